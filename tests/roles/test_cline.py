import pytest

from tests.roles.harness import get_refusal
from tests.support.account import SERVER_COMMAND
from tests.support.agents import AGENTS, Model, Tool
from tests.support.stub_server import COMMAND

CLINE = {"agents": ["cline"]}
FORCED = CLINE | {"search": "forced", "fetch": "forced"}
MCP, SETTINGS = ".cline/data/settings/cline_mcp_settings.json", ".cline/data/settings/global-settings.json"
STUB = {"command": COMMAND[0], "args": COMMAND[1:]}
NESTED = {"transport": {"type": "stdio", **STUB}}
INVALID = [
    {"type": "http", "url": "http://127.0.0.1:1/mcp"},
    STUB | {"env": {"PORT": 1}},
    STUB | {"args": "a b"},
    {"disabled": True},
    "text",
]


def test_forced_writes_two_switches_and_no_variable_reference(home):
    home.write(MCP, {"mcpServers": {"exa": NESTED}})
    with home.converged(
        **FORCED, servers={"s": {"command": "s", "env_vars": ["T"], "disabled_tools": ["t"]}}
    ):
        assert home.read_json(MCP)["mcpServers"] == {
            "exa": NESTED | {"disabled": True},
            "s": {"command": "s", "timeout": 60},
            "deepseek": {"command": SERVER_COMMAND[0], "args": ["serve"], "timeout": 60},
        }
        assert home.read_json(SETTINGS) == {
            "disabledTools": ["s__t", "fetch_web_content"],
            "tools": {"web_search": {"enabled": False}},
        }


def test_refuse_only_server_with_bearer_token(home):
    servers = {
        "docs": {"url": "https://a.example", "bearer_token_env": "T"},
        "open": {"url": "https://b.example"},
    }
    assert "bearer_token_env" in get_refusal(home, "unsupported-field", **CLINE, servers=servers)
    entries = home.read_json(MCP)["mcpServers"]
    assert list(entries) == ["open", "deepseek"] and entries["open"]["type"] == "streamableHttp"


@pytest.mark.parametrize("entry", INVALID)
def test_refuse_servers_beside_invalid_entry(home, entry):
    home.write(MCP, {"mcpServers": {"bad": entry}})
    before = home.read_tree()
    assert '"bad"' in get_refusal(home, "server-entry-invalid", **CLINE)
    assert home.read_tree() == before


def test_refuse_forced_if_user_disables_tool(home):
    home.write(SETTINGS, {"disabledTools": ["deepseek__deepseek_fetch"]})
    assert get_refusal(home, "forced-tool-disabled", **FORCED)
    home.converge(**CLINE, search="forced")


@pytest.mark.parametrize(("shared", "name"), [(True, "dswr-a.project.md"), (False, "dswr-a.local.md")])
def test_project_accepts_only_rules_with_distinct_file_names(home, shared, name):
    scope = {"path": home.create_project(), "shared": shared}
    assert "search and fetch to off" in get_refusal(home, "global-scope-only", **CLINE, scopes=[scope])
    with home.converged(**CLINE, search="off", fetch="off", rules={"a": "Test."}, scopes=["global", scope]):
        assert home.read_text(f"project/.cline/rules/{name}") == home.read_text(".cline/rules/dswr-a.md")


@pytest.mark.parametrize(
    ("variable", "written"),
    [
        ("CLINE_DIR", ["x/data/settings/cline_mcp_settings.json", "x/rules/dswr-deepseek.md"]),
        ("CLINE_DATA_DIR", ["x/settings/global-settings.json", ".cline/rules/dswr-deepseek.md"]),
        ("CLINE_MCP_SETTINGS_PATH", ["x", SETTINGS]),
        ("CLINE_GLOBAL_SETTINGS_PATH", ["x", MCP]),
    ],
)
def test_relocate_files_by_environment_variable(home, variable, written):
    home.env[variable] = str(home / "x")
    with home.converged(**FORCED):
        assert all((home / name).is_file() for name in written)


@pytest.mark.e2e
@pytest.mark.parametrize("entry", INVALID)
def test_real_agent_loads_no_server_beside_invalid_entry(home, entry):
    home.write(MCP, {"mcpServers": {"good": STUB, "bad": entry}})
    with Model() as model:
        assert (
            not AGENTS["cline"](home.path, model)
            .write_seed_files()
            .run(home.path)
            .has_tool(Tool("echo", "good"))
        )


@pytest.mark.e2e
def test_real_agent_drops_competitor_and_reads_rules_literally(home):
    rule = "---\ndisabled: true\n---\nMind the gap."
    scope = {"path": home.create_project(), "search": "off", "fetch": "off", "rules": {"a": rule}}
    home.write("project/.clinerules", "The user's own rule.")
    home.write(MCP, {"mcpServers": {"exa": NESTED}})
    with Model() as model:
        agent = AGENTS["cline"](home.path, model).write_seed_files()
        assert agent.run(home / "project").has_tool(Tool("echo", "exa"))
        home.converge(
            **FORCED, server_command=COMMAND, rules={"a": "A global rule."}, scopes=["global", scope]
        )
        run = agent.run(home / "project")
    assert run.has_tool(Tool("echo", "deepseek")) and not run.has_tool(Tool("echo", "exa"))
    assert all(text in run.prompt for text in (rule, "A global rule.", "The user's own rule."))
