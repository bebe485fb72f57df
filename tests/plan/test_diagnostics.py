"""The diagnostics of planning that no test of a larger behavior produces."""

import re
import shutil
from pathlib import Path

import pytest

from dswr.model.codes import Code
from tests.support.account import Home

CONFIG = ".codex/config.toml"
UNMANAGED_SERVER = '[mcp_servers.deepseek]\nurl = "https://mine.example"\n'


def test_every_code_is_asserted_by_a_test():
    sources = "".join(path.read_text() for path in Path(__file__).parents[1].rglob("test_*.py"))
    assert set(Code.__members__) - set(re.findall(r"\bCode\.(\w+)", sources)) == set()


def test_backup_stays_if_its_slot_was_edited(home):
    home.write(CONFIG, UNMANAGED_SERVER)
    home.converge("--force", agents=["codex"])
    home.write(CONFIG, '[mcp_servers.deepseek]\ncommand = "other"\n')
    [backup_path] = (home / ".local/state/dswr").glob("replaced-*")
    assert backup_path.name in home.uninstall("--json").get_message(Code.BACKUP_LEFT)
    assert "mine.example" in backup_path.read_text()


def test_clone_has_no_backup_to_restore(home, tmp_path):
    home.write(f"project/{CONFIG}", UNMANAGED_SERVER)
    home.converge("--force", agents=["codex"], scopes=[home.create_project()])
    clone = Home(tmp_path / "clone")
    shutil.copytree(home / "project", clone / "project")
    clone.write_inventory(agents=["codex"], scopes=["~/project"])
    assert "mcp_servers.deepseek" in clone.uninstall("--json").get_message(Code.BACKUP_MISSING)


def test_note_names_backup_of_reverted_edit(home):
    home.converge(agents=["codex"], rules={"style": "Original."})
    home.write(".codex/AGENTS.md", home.read_text(".codex/AGENTS.md").replace("Original.", "Edited."))
    run = home.converge("--json", agents=["codex"], rules={"style": "Original."})
    [backup_path] = (home / ".local/state/dswr").glob("edited-*")
    assert backup_path.name in run.get_message(Code.EDIT_BACKED_UP)


def test_refuse_two_values_for_one_slot_in_one_run(home):
    (home / ".gemini").mkdir()
    (home / ".gemini/GEMINI.md").symlink_to(home.write(".codex/AGENTS.md", ""))
    agents = {"codex": {"rules": {"style": "One."}}, "gemini": {"rules": {"style": "Two."}}}
    run = home.converge("--json", agents=agents, search="off", fetch="off", exit_code=1)
    assert home.read_text(".codex/AGENTS.md") == ""
    message = run.get_message(Code.CLAIM_CONFLICT)
    for name in ("block style", "codex", "gemini"):
        assert name in message


def test_refuse_committed_file_that_is_also_global(home):
    (home / ".codex").mkdir()
    (home / CONFIG).symlink_to(home.write(f"project/{CONFIG}", ""))
    run = home.converge_refused(agents=["codex"], scopes=["global", home.create_project()])
    for path in (f"~/{CONFIG}", f"~/project/{CONFIG}"):
        assert path in run.get_message(Code.FILE_SHARED_BY_SCOPES)


@pytest.mark.parametrize(
    ("agent", "server", "code", "field"),
    [
        ("claude-code", {"command": "x", "args": ["${HOME}"]}, Code.EXPANDED_TEXT, "env_vars"),
        (
            "cline",
            {"url": "https://example.com", "bearer_token_env": "T"},
            Code.UNSUPPORTED_FIELD,
            "bearer_token_env",
        ),
    ],
)
def test_refuse_server_that_agent_cannot_express(home, agent, server, code, field):
    message = home.converge("--json", agents=[agent], servers={"docs": server}, exit_code=1).get_message(code)
    assert "server docs" in message
    assert field in message


def test_refuse_reserved_rule_name(home):
    home.write("../roles/style/meta.yml", "agent: Style\nfiles: {}")
    home.write("../roles/style/tasks.yml", "- {name: Add a rule, rule: {name: style, text: One.}}")
    run = home.converge_refused(
        roles=["style"], agents=["style"], search="off", fetch="off", rules={"style": "Two."}
    )
    assert '"style"' in run.get_message(Code.NAME_RESERVED)


def test_unexpected_type_names_file_and_key_but_not_value(home):
    home.write("../roles/lint/meta.yml", "files: {config: {syntax: json, path: ~/.lint.json}}")
    task = {
        "name": "Add one",
        "key": {"file": "config", "path": ["b"], "value": "{{ get(files.config, 'a') + 1 }}"},
    }
    home.write("../roles/lint/tasks.yml", [task])
    home.write(".lint.json", {"a": "CANARY"})
    run = home.converge_refused(roles=["lint"], agents=[])
    assert "~/.lint.json at a" in run.get_message(Code.UNEXPECTED_TYPE)
    assert "CANARY" not in run.text
