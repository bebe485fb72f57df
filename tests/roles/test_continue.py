import pytest
import yaml

from tests.roles.harness import get_refusal
from tests.support.account import SERVER_COMMAND
from tests.support.agents import AGENTS, FETCH, Model
from tests.support.stub_server import COMMAND

CONTINUE = {"agents": ["continue"]}
FORCED = CONTINUE | {"search": "forced", "fetch": "forced"}
CONFIG, PERMISSIONS = ".continue/config.yaml", ".continue/permissions.yaml"
CONFIG_HEADER = "# Mine.\nname: mine\nversion: 1.0.0\n"


def test_write_forced_tiers_and_server_entries(home):
    home.write(CONFIG, CONFIG_HEADER)
    docs = {"url": "https://a.example", "bearer_token_env": "T", "disabled_tools": ["drop"]}
    with home.converged("--json", **FORCED, servers={"docs": docs}, allow_tools=True) as run:
        assert yaml.safe_load(home.read_text(CONFIG))["mcpServers"] == [
            {
                "name": "docs",
                "type": "streamable-http",
                "url": "https://a.example",
                "requestOptions": {"headers": {"Authorization": "Bearer ${{ secrets.T }}"}},
            },
            {"name": "deepseek", "command": SERVER_COMMAND[0], "args": ["serve"]},
        ]
        assert yaml.safe_load(home.read_text(PERMISSIONS)) == {
            "exclude": ["drop", "Fetch"],
            "allow": ["deepseek_web_search", "deepseek_fetch"],
        }
        assert "--auto" in run.get_message("forced-conditional")


def test_refuse_to_create_config(home):
    assert get_refusal(home, "config-missing", **CONTINUE)
    assert home.read_tree() == {}
    with home.converged(**CONTINUE, search="off", fetch="off", rules={"a": "Test."}):
        assert [path.name for path in (home / ".continue").iterdir()] == ["rules"]


@pytest.mark.parametrize("entry", ["{name: exa, command: x}", "{uses: exa/exa-mcp}"])
def test_refuse_forced_beside_competitor(home, entry):
    home.write(CONFIG, f"{CONFIG_HEADER}mcpServers:\n  - {entry}\n  - uses: acme/docs\n")
    assert get_refusal(home, "competitor-switch-missing", **FORCED)
    home.converge(**FORCED, competitors={"exempt": ["exa", "exa/exa-mcp"]})


@pytest.mark.parametrize(
    ("text", "code"),
    [("deny: []\n", "permissions-format"), ("exclude: [deepseek_fetch]\n", "forced-tool-disabled")],
)
def test_refuse_forced_under_conflicting_permissions(home, text, code):
    home.write(CONFIG, CONFIG_HEADER)
    home.write(PERMISSIONS, text)
    assert PERMISSIONS in get_refusal(home, code, **FORCED)
    home.converge(**CONTINUE)


def test_refuse_server_with_timeout(home):
    home.write(CONFIG, CONFIG_HEADER)
    assert "60 s" in get_refusal(
        home, "unsupported-field", **CONTINUE, servers={"a": {"command": "a", "timeout": 5}}
    )


def test_project_accepts_only_rules(home):
    scopes = [home.create_project()]
    assert "search and fetch to off" in get_refusal(home, "global-scope-only", **CONTINUE, scopes=scopes)
    with home.converged(**CONTINUE, scopes=scopes, search="off", fetch="off", rules={"a": "Test."}):
        assert home.read_text("project/.continue/rules/dswr-a.md").endswith("---\nTest.\n")


def test_relocate_files_by_environment_variable(home):
    home.env["CONTINUE_GLOBAL_DIR"] = str(home / "moved")
    home.write("moved/config.yaml", CONFIG_HEADER)
    with home.converged(**FORCED):
        assert "deepseek" in home.read_text("moved/config.yaml") and not (home / ".continue").exists()


@pytest.mark.e2e
def test_real_agent_restores_fetch_in_auto_mode_and_reads_rule_literally(home):
    rule = "First.\n---\nalwaysApply: false\n---\nMind the gap."
    with Model() as model:
        agent = AGENTS["continue"](home.path, model).write_seed_files()
        home.converge(**FORCED, server_command=COMMAND, rules={"gap": rule})
        plain, auto = agent.run(home.path), agent.run(home.path, flags=["--auto"])
    assert auto.has_tool(FETCH) and not plain.has_tool(FETCH)
    assert rule in plain.prompt
