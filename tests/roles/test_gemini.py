import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dswr.roles.functions import escape_imports, find_nearest_ancestor
from tests.roles.harness import get_refusal, list_planned_codes
from tests.support.account import SERVER_COMMAND
from tests.support.agents import AGENTS, SEARCH, Model, Tool
from tests.support.stub_server import COMMAND, HttpStub

GEMINI = {"agents": ["gemini"]}
FORCED = GEMINI | {"search": "forced", "fetch": "forced"}
USER, PROJECT = ".gemini/settings.json", "project/.gemini/settings.json"
TRUST = ".gemini/trustedFolders.json"
STUB = {"command": COMMAND[0], "args": COMMAND[1:]}


def build_allow_list(*names):
    return {"security": {"environmentVariableRedaction": {"allowed": list(names)}}}


def test_forced_names_api_key_only_in_allow_list(home):
    with home.converged("--json", **FORCED, allow_tools=True) as run:
        assert home.read_json(USER) == {
            "mcpServers": {"deepseek": {"command": SERVER_COMMAND[0], "args": ["serve"], "trust": True}},
            "tools": {"exclude": ["google_web_search", "web_fetch"]},
            **build_allow_list("DEEPSEEK_API_KEY"),
        }
        assert "deepseek_web_search" in home.read_text(".gemini/GEMINI.md")
        assert "DEEPSEEK_API_KEY" in run.get_message("variable-shared")


def test_key_file_needs_no_allow_list(home):
    home.env["MY_KEY"] = "canary"
    with home.converged(**GEMINI, api_key_env="MY_KEY"):
        assert list(home.read_json(USER)) == ["mcpServers"]


def test_write_no_allow_list_in_project(home):
    home.write(USER, build_allow_list("MINE"))
    with home.converged(**FORCED, scopes=[home.create_project()]):
        assert home.read_json(USER) == build_allow_list("MINE", "DEEPSEEK_API_KEY")
        assert list(home.read_json(PROJECT)) == ["mcpServers", "tools"]


@pytest.mark.parametrize(
    "server", [STUB | {"env_vars": ["T"]}, {"url": "https://a.example", "bearer_token_env": "T"}]
)
def test_refuse_only_server_that_project_allow_list_omits(home, server):
    variables = GEMINI | {"scopes": [home.create_project()], "servers": {"docs": server}}
    home.write(PROJECT, build_allow_list("OTHER"))
    message = get_refusal(home, "variable-withheld", **variables)
    assert " T " in message and "DEEPSEEK_API_KEY" in message
    assert list(home.read_json(PROJECT)["mcpServers"]) == ["deepseek"]
    home.write(PROJECT, build_allow_list("T"))
    home.converge(**variables)
    assert "docs" in home.read_json(PROJECT)["mcpServers"]


def test_project_disables_only_committed_competitors(home):
    project = home.create_project()
    home.write(USER, {"mcpServers": {"exa": STUB, "elasticsearch": STUB}})
    home.write(PROJECT, {"mcpServers": {"tavily": STUB}})
    assert '"exa"' in get_refusal(home, "competitor-in-user-config", "--check", **FORCED, scopes=[project])
    with home.converged(**FORCED, scopes=["global", project]):
        assert home.read_json(USER)["mcp"] == {"excluded": ["exa"]}
        assert home.read_json(PROJECT)["mcp"] == {"excluded": ["tavily"]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (USER, {"mcp": {"excluded": ["deepseek"]}}),
        (USER, {"mcp": {"allowed": ["other"]}}),
        (".gemini/mcp-server-enablement.json", {"deepseek": {"enabled": False}}),
        ("/etc/gemini-cli/settings.json", {"mcp": {"allowed": ["other"]}}),
        ("/etc/gemini-cli/policies/a.toml", '[[rule]]\nmcpName = "*"\ndecision = "deny"\n'),
    ],
)
def test_refuse_forced_if_server_is_blocked(home, etc, name, content):
    (etc if name.startswith("/etc/") else home).write(name.removeprefix("/etc/"), content)
    code = "forced-tool-disabled" if "enablement" in name else "server-blocked"
    assert name.removeprefix("/etc/") in get_refusal(home, code, **FORCED)
    home.converge(**GEMINI)


@pytest.mark.parametrize("text", ['{"a": 1,}', "\ufeff{}"])
def test_refuse_syntax_that_gemini_rejects(home, text):
    home.write(USER, text)
    home.converge(**GEMINI, exit_code=1)
    assert home.read_text(USER) == text


def test_refuse_expandable_text(home):
    assert get_refusal(home, "expanded-text", **GEMINI, servers={"a": {"command": "a$HOME"}})


@pytest.mark.parametrize(
    ("trust", "is_pending"),
    [
        ({}, True),
        ({"": "TRUST_FOLDER"}, False),
        ({"other": "TRUST_PARENT"}, False),
        ({"proj": "TRUST_FOLDER", "a/b": "TRUST_PARENT"}, True),
        ({"": "TRUST_FOLDER", "project": "DO_NOT_TRUST"}, True),
    ],
)
def test_report_pending_trust(home, trust, is_pending):
    home.write(TRUST, {str(home / name): level for name, level in trust.items()})
    assert (
        "trust-pending" in list_planned_codes(home, **GEMINI, scopes=[home.create_project()])
    ) == is_pending


def test_write_trust_in_relocated_directory(home):
    home.env["GEMINI_CLI_HOME"] = str(home / "moved")
    with home.converged(**GEMINI, scopes=["global", home.create_project()], trust_projects=True):
        assert home.read_json(f"moved/{TRUST}") == {str(home / "project"): "TRUST_FOLDER"}
        assert not (home / ".gemini").exists()


def test_refuse_unshared_project(home):
    scope = {"path": home.create_project(), "shared": False}
    assert get_refusal(home, "no-file-in-scope", **GEMINI, scopes=[scope])
    assert not (home / USER).exists()


@pytest.mark.parametrize("directories", [None, 1, [1], ["/ab"], {"/a/b/c": True}])
def test_find_nearest_ancestor_matches_only_whole_directories(directories):
    assert find_nearest_ancestor(directories, "/a/b") is None


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("@a./ \n`"))
def test_escape_imports_only_outside_code(text):
    escaped, code = escape_imports(text), r"(?s)((`+).*?\2)"
    assert escaped.replace("\\", "") == text
    assert re.findall(code, escaped) == re.findall(code, text)
    assert not re.search(r"(?<!\S)@[a./]", re.sub(code, "#", escaped))


@pytest.mark.e2e
def test_real_agent_passes_secrets_and_does_not_save_them(home):
    with Model() as model, HttpStub("canary-1") as stub:
        agent = AGENTS["gemini"](home.path, model).write_seed_files()
        docs = {"url": stub.url, "bearer_token_env": "DOCS_TOKEN"}
        home.converge(
            **GEMINI, server_command=COMMAND, servers={"docs": docs, "s": STUB | {"env_vars": ["STUB_KEY"]}}
        )
        env = {"DOCS_TOKEN": "canary-1", "STUB_KEY": "canary-2", "DEEPSEEK_API_KEY": "canary-3"}
        agent.run_command("mcp", "add", "--scope", "user", "added", "true", env=env)
        assert "added" in home.read_json(USER)["mcpServers"] and "canary" not in home.read_text(USER)
        run = agent.run(home.path, [(Tool("report", "s"), {})], env=env, trust=True, approve=True)
    assert run.has_tool(Tool("echo", "docs")) and "STUB_KEY=canary-2" in run.results[0]


@pytest.mark.e2e
def test_real_agent_merges_project_switches_and_imports_no_file(home):
    scopes = ["global", {"path": home.create_project(), "rules": {"read": "First read @notes.md."}}]
    home.write("project/notes.md", "Imported text.")
    home.write(PROJECT, {"mcpServers": {"tavily": STUB}})
    with Model() as model:
        agent = AGENTS["gemini"](home.path, model).write_seed_files()
        home.write(USER, home.read_json(USER) | {"mcpServers": {"exa": STUB, "mine": STUB}})
        before = agent.run(home / "project", trust=True, approve=True)
        home.converge(**FORCED, server_command=COMMAND, scopes=scopes, trust_projects=True)
        after = agent.run(home / "project", approve=True)
    for tool in SEARCH, Tool("echo", "exa"), Tool("echo", "tavily"):
        assert before.has_tool(tool) and not after.has_tool(tool)
    assert after.has_tool(Tool("echo", "mine")) and after.has_tool(Tool("echo", "deepseek"))
    assert "@notes.md." in after.prompt and "Import" not in after.prompt.partition("First read")[2][:200]
