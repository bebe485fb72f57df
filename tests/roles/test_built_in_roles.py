"""Properties of all built-in roles. They are validated here, and not at run time."""

import json
import re
import shutil
import statistics
import subprocess
import sys

import jsonschema
import pytest
import yaml

from docs.generate import iter_diagnostic_codes
from dswr.roles.catalog import Catalog, list_builtin_agents
from dswr.roles.schema import META, TASKS
from tests.roles.harness import ROOT, read_manual_examples

ROLES = ROOT / "roles"
ROLE_FILES = {
    str(path.relative_to(ROOT)): path.read_text()
    for meta in [*ROLES.rglob("meta.yml"), ROOT / "tests/roles/acme_with_tasks/meta.yml"]
    for path in meta.parent.glob("*.yml")
} | {f"manual/{name}": text for name, text in read_manual_examples().items() if name.startswith("roles/")}
DIAGNOSTIC_MODULES = ("refuse", "note", "waits")


def load_schema(stem):
    return json.loads((ROLES / f"{stem}.schema.json").read_text())


@pytest.mark.parametrize("name", ROLE_FILES)
def test_role_file_satisfies_validator_and_json_schema(name):
    stem, validator = ("meta", META) if name.endswith("meta.yml") else ("tasks", TASKS)
    document = yaml.safe_load(ROLE_FILES[name])
    validator.validate_value(document)
    jsonschema.validate(document, load_schema(stem))


@pytest.mark.parametrize(
    ("stem", "text"),
    [
        ("meta", "files: {a: {syntax: json}}"),
        ("meta", "capabilities: {rules: tasks}"),
        ("meta", "{agent: A, capabilities: {skills: {}}}"),
        ("meta", "{agent: A, capabilities: {mcp_servers: {file: a}}}"),
        ("tasks", "[{name: a, note: b, refuse: c}]"),
        ("tasks", "[{note: b}]"),
        ("tasks", "[{name: a, block: {file: a, block: b}}]"),
        ("tasks", "[{capabilities: [rules], when: true}]"),
    ],
)
def test_json_schema_rejects_invalid_file(stem, text):
    assert not jsonschema.Draft7Validator(load_schema(stem)).is_valid(yaml.safe_load(text))


@pytest.mark.parametrize("agent", list_builtin_agents())
def test_copy_of_built_in_role_passes_checks_of_own_roles(tmp_path, agent):
    shutil.copytree(ROLES, tmp_path / "roles")
    catalog, built_in = Catalog(str(tmp_path), [agent]), Catalog()
    assert catalog[agent].expressions == built_in[agent].expressions
    # Each built-in key name is in entry_format.yml, because agents read each other's files.
    assert catalog.entry_format._replace(variable_references=()) == built_in.entry_format._replace(
        variable_references=()
    )


def test_used_and_described_codes_agree():
    tasks = [*yaml.safe_load(path.read_text()) for path in ROLES.rglob("tasks.yml")]
    used = {task.get("code") for task in tasks if task.keys() & set(DIAGNOSTIC_MODULES)}
    described = yaml.safe_load((ROLES / "common/codes.yml").read_text())
    assert used | {f"role-{module}" for module in DIAGNOSTIC_MODULES} == described.keys()
    all_codes = [code for code, _ in iter_diagnostic_codes()]
    assert [code for code in described if all_codes.count(code) != 1] == []


def test_median_role_has_under_100_lines_of_at_most_120_columns():
    texts = [
        "".join(path.read_text() for path in (ROLES / agent).glob("*.yml")) for agent in list_builtin_agents()
    ]
    assert statistics.median(text.count("\n") for text in texts) < 100
    assert max(len(line) for text in texts for line in text.splitlines()) <= 120


def test_plan_of_built_in_roles_imports_neither_jinja_nor_role_schema(home):
    home.write(".continue/config.yaml", "name: mine\nversion: 1.0.0\nmcpServers: [{name: a, command: a}]\n")
    for name in (".cursor/mcp.json", ".gemini/settings.json", ".pi/agent/mcp.json"):
        home.write(name, {"mcpServers": {"exa": {"command": "x"}}})
    agents = {agent: {} for agent in list_builtin_agents()} | {
        "cursor": {"search": "preferred"},
        "opencode": {"version": "2"},
    }
    project = {
        "path": home.create_project(),
        "agents": ["claude-code", "codex", "copilot", "devin", "gemini", "pi"],
    }
    inventory = home.write_inventory(
        agents=agents,
        search="forced",
        fetch="forced",
        rules={"a": "Test."},
        servers={"s": {"command": "s", "env_vars": ["T"]}},
        scopes=["global", project],
    )
    script = (
        "import sys; from dswr import cli; assert cli.main(sys.argv[1:]) == 0; "
        "assert not {'jinja2', 'dswr.roles.schema'} & sys.modules.keys()"
    )
    result = subprocess.run(
        [sys.executable, "-c", script, "converge", inventory, "--check"],
        env=home.env,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_edit_server_files_with_comments_and_trailing_commas(home):
    texts = {
        ".config/deepseek-web-retrieval/config.json": '\ufeff// mine\n{"count": 5,}\n',
        ".deepseek-mcp/routing.json": '\ufeff{/* mine */ "code": "claude",}\n',
    }
    for name, text in texts.items():
        home.write(name, text)
    with home.converged(
        agents=["codex"], settings={"count": 20}, delegate=True, routing={"code": "deepseek"}
    ):
        for name, text in texts.items():
            assert home.read_text(name) == text.replace("5", "20").replace("claude", "deepseek")


def test_core_and_modules_name_no_agent_and_no_vendor():
    names = "|".join(name.split("-")[0] for name in list_builtin_agents() if name not in ("continue", "pi"))
    sources = [
        *(ROOT / "dswr").rglob("*.py"),
        *(ROOT / "dswr").rglob("*.sh"),
        *(ROOT / "modules").rglob("*.py"),
    ]
    assert len(sources) > 40
    pattern = rf"(?i:\b(?:{names})\b|deepseek)|\bPi\b|\bContinue\b"
    assert [path.name for path in sources if re.search(pattern, path.read_text())] == []
