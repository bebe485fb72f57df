"""Cursor is not installable here, so these tests compare its files with the formats in its docs."""

import pytest

from tests.roles.harness import get_refusal
from tests.support.account import SERVER_COMMAND

CURSOR = {"agents": ["cursor"]}
FORCED = CURSOR | {"fetch": "forced"}
MCP, USER, PROJECT = ".cursor/mcp.json", ".cursor/cli-config.json", "project/.cursor/cli.json"


def build_permissions(allow=(), deny=()):
    return {"permissions": {"allow": list(allow), "deny": list(deny)}}


def test_write_servers_and_rules(home):
    servers = {"docs": {"url": "https://a.example", "bearer_token_env": "T"}}
    with home.converged(**CURSOR, servers=servers, rules={"a": "---\nRead @notes.md"}):
        assert home.read_json(MCP)["mcpServers"] == {
            "docs": {"url": "https://a.example", "headers": {"Authorization": "Bearer ${env:T}"}},
            "deepseek": {
                "type": "stdio",
                "command": SERVER_COMMAND[0],
                "args": ["serve"],
                "env": {"DEEPSEEK_API_KEY": "${env:DEEPSEEK_API_KEY}"},
            },
        }
        assert (
            home.read_text(".cursor/rules/dswr-a.mdc")
            == "---\nalwaysApply: true\n---\n---\nRead \\@notes.md\n"
        )
        assert not (home / USER).exists()


def test_refuse_forced_search(home):
    assert "search to preferred" in get_refusal(home, "web-tool-switch-missing", **CURSOR, search="forced")
    assert home.read_tree() == {}


def test_new_config_has_required_keys(home):
    home.write(MCP, {"mcpServers": {"fetch": {"command": "x"}}})
    with home.converged("--json", **FORCED) as run:
        required = {"version": 1, "editor": {"vimMode": False}}
        assert home.read_json(USER) == required | build_permissions(deny=["WebFetch(*)", "Mcp(fetch:*)"])
        assert "forced-unproven" in run.diagnostic_codes


def test_project_lists_repeat_global_permissions(home):
    with home.converged(**FORCED, allow_tools=True, scopes=["global", home.create_project()]):
        assert home.read_json(PROJECT) == build_permissions(["Mcp(deepseek:*)"], ["WebFetch(*)"])
        assert home.read_json(PROJECT)["permissions"] == home.read_json(USER)["permissions"]


@pytest.mark.parametrize("variables", [FORCED, CURSOR | {"allow_tools": True}])
@pytest.mark.parametrize("kind", ["allow", "deny"])
def test_refuse_to_hide_user_permissions(home, variables, kind):
    scopes, user_permissions = [home.create_project()], build_permissions(**{kind: ["Shell(rm)"]})
    home.write(USER, user_permissions)
    assert f"{kind} list" in get_refusal(home, "permissions-would-be-hidden", **variables, scopes=scopes)
    home.write(PROJECT, user_permissions)
    with home.converged(**variables, scopes=scopes):
        assert "Shell(rm)" in home.read_json(PROJECT)["permissions"][kind]


def test_refuse_project_that_would_replace_competitor_denial(home):
    home.write(MCP, {"mcpServers": {"exa": {"command": "x"}}})
    message = get_refusal(
        home, "competitor-in-user-config", **FORCED, scopes=["global", home.create_project()]
    )
    assert "only the global scope" in message
    assert "Mcp(exa:*)" in home.read_text(USER) and not (home / PROJECT).exists()


def test_unshared_project_accepts_only_rules(home):
    variables = CURSOR | {
        "scopes": [{"path": home.create_project(), "shared": False}],
        "rules": {"a": "Test."},
    }
    assert get_refusal(home, "no-file-in-scope", **variables)
    with home.converged(**variables, search="off", fetch="off"):
        assert (home / "project/.cursor/rules/dswr-a.local.mdc").exists()


@pytest.mark.parametrize(
    ("variable", "directory"), [("CURSOR_CONFIG_DIR", "x"), ("XDG_CONFIG_HOME", "x/cursor")]
)
def test_relocate_only_cli_config(home, variable, directory):
    home.env[variable] = str(home / "x")
    with home.converged(**FORCED):
        assert (home / directory / "cli-config.json").exists() and (home / MCP).exists()
        assert not (home / USER).exists()
