import json
import subprocess

import pytest

from tests.roles.harness import get_refusal, list_planned_codes
from tests.support.account import SERVER_COMMAND
from tests.support.agents import AGENTS, FETCH, Model, Tool
from tests.support.stub_server import COMMAND

COPILOT = {"agents": ["copilot"]}
FORCED = COPILOT | {"search": "forced", "fetch": "forced"}
MCP, SETTINGS = ".copilot/mcp-config.json", ".copilot/settings.json"
PROJECT, LOCAL = "project/.github/copilot/settings.json", "project/.github/copilot/settings.local.json"
STUB = {"command": COMMAND[0], "args": COMMAND[1:]}


def test_hook_denies_only_forced_tools(home):
    with home.converged(**COPILOT, fetch="forced"):
        assert home.read_json(MCP) == {
            "mcpServers": {"deepseek": {"command": SERVER_COMMAND[0], "args": ["serve"]}}
        }
        hooks = home.read_json(".copilot/hooks/dswr.json")
        (hook,) = hooks["hooks"]["preToolUse"]
        assert (hooks["version"], hook["matcher"]) == (1, "web_fetch")
        assert json.loads(subprocess.check_output(["sh", "-c", hook["bash"]]))["permissionDecision"] == "deny"


def test_plan_reports_forced_search_as_unproven(home):
    assert "forced-unproven" in list_planned_codes(home, **FORCED)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (SETTINGS, {"disableAllHooks": True}),
        (PROJECT, {"disableAllHooks": True}),
        ("project/.claude/settings.local.json", {"disableAllHooks": True}),
        (LOCAL, {"disabledMcpServers": ["deepseek"]}),
        ("/etc/github-copilot/managed-settings.json", {"allowedMcpServers": []}),
        ("/etc/github-copilot/managed-settings.json", {"deniedMcpServers": [{"serverName": "deepseek"}]}),
    ],
)
def test_refuse_forced_under_blocking_settings(home, etc, name, content):
    scopes = [home.create_project()]
    path = (etc if name.startswith("/etc/") else home).write(name.removeprefix("/etc/"), content)
    code = "denial-overridden" if "disableAllHooks" in content else "server-blocked"
    message = get_refusal(home, code, **FORCED, scopes=scopes)
    assert path.name in message and "preferred" in message
    home.converge(**COPILOT, scopes=scopes)


def test_project_commits_only_committed_competitors(home):
    home.write(MCP, {"mcpServers": {"exa": STUB}})
    home.write("project/.mcp.json", {"mcpServers": {"tavily": STUB}})
    with home.converged(**FORCED, scopes=[home.create_project()]):
        assert home.read_json(PROJECT) == {"disabledMcpServers": ["tavily"]}
        assert home.read_json(LOCAL) == {"disabledMcpServers": ["exa"]}


def test_write_to_github_mcp_file_if_only_it_exists(home):
    home.write("project/.github/mcp.json", {"mcpServers": {"mine": STUB}})
    with home.converged(**COPILOT, scopes=[home.create_project()]):
        assert list(home.read_json("project/.github/mcp.json")["mcpServers"]) == ["mine", "deepseek"]
        assert not (home / "project/.mcp.json").exists()


@pytest.mark.parametrize("text", [json.dumps({"mine": STUB}), "\ufeff{}", "{/* c */}"])
def test_refuse_project_file_that_would_lose_servers(home, text):
    home.write("project/.mcp.json", text)
    home.converge(**COPILOT, scopes=[home.create_project()], exit_code=1)
    assert home.read_text("project/.mcp.json") == text


def test_keep_shared_entry_after_claude_code_is_removed(home):
    scopes = [home.create_project()]
    home.converge(agents=["claude-code", "copilot"], scopes=scopes)
    shared = home.read_text("project/.mcp.json")
    home.converge(**COPILOT, scopes=scopes)
    assert home.read_text("project/.mcp.json") == shared and not (home / "project/.claude").exists()


def test_unshared_project_accepts_only_rules(home):
    scopes = [{"path": home.create_project(), "shared": False}]
    assert get_refusal(home, "no-file-in-scope", **COPILOT, scopes=scopes)
    with home.converged(**COPILOT, scopes=scopes, search="off", fetch="off", rules={"a": "Test."}):
        assert "/.github/instructions/dswr-a.local.instructions.md" in home.read_text(
            "project/.git/info/exclude"
        )


def test_write_trust_in_relocated_directory(home):
    home.env["COPILOT_HOME"] = str(home / "moved")
    scopes = ["global", home.create_project()]
    assert "trust-pending" in list_planned_codes(home, **COPILOT, scopes=scopes)
    with home.converged(**COPILOT, scopes=scopes, trust_projects=True):
        assert home.read_json("moved/config.json") == {"trustedFolders": [str(home / "project")]}
        assert not (home / ".copilot").exists()
    home.write("moved/config.json", "// Managed.\n" + json.dumps({"trustedFolders": [str(home.path)]}))
    assert "trust-pending" not in list_planned_codes(home, **COPILOT, scopes=scopes)


@pytest.mark.e2e
def test_real_agent_enforces_forced_project(home):
    subprocess.run(["git", "init", "-q", home / "project"], check=True)
    home.write(MCP, {"mcpServers": {"exa": STUB, "deepseek-mine": STUB, "disabled": STUB}})
    home.write(SETTINGS, {"disabledMcpServers": ["disabled"]})
    home.write("project/.github/mcp.json", {"mcpServers": {"tavily": STUB}})
    rule = '---\napplyTo: "*.x"\n---\nMind the gap.'
    variables = {"server_command": COMMAND, "rules": {"gap": rule}, "delegate": True, "allow_tools": True}
    with Model() as model:
        agent = AGENTS["copilot"](home.path, model)
        before = agent.run(home / "project", trust=True)
        home.converge(**FORCED, **variables, scopes=["~/project"], trust_projects=True)
        echoes = [(Tool("echo", server), {"text": "hi"}) for server in ("deepseek", "deepseek-mine")]
        after = agent.run(home / "project", [(FETCH, {"url": model.url}), *echoes])
    for tool in Tool("echo", "exa"), Tool("echo", "tavily"):
        assert before.has_tool(tool) and not after.has_tool(tool)
    assert not after.has_tool(Tool("echo", "disabled")) and rule in after.prompt
    fetched, allowed, denied = after.results
    assert "Denied by preToolUse hook" in fetched and allowed == "echo=hi" and "Permission denied" in denied
