"""Devin is not installable here, so these tests compare its files with the formats in its docs."""

import os
from types import SimpleNamespace

import pytest

from tests.roles.harness import get_refusal
from tests.support.account import SERVER_COMMAND

DEVIN = {"agents": ["devin"]}
FORCED = DEVIN | {"search": "forced", "fetch": "forced"}
MCP, CONFIG = ".config/devin/mcp_config.json", ".config/devin/config.json"
SHARED, LOCAL = "project/.devin/config.json", "project/.devin/config.local.json"
DENIED = ["web_search", "Fetch(https://*)", "Fetch(http://*)"]
COMPETITOR = {"exa": {"command": "x"}}


def test_write_forced_tiers_in_global_scope(home):
    with home.converged("--json", **FORCED, allow_tools=True) as run:
        env = {"DEEPSEEK_API_KEY": "${env:DEEPSEEK_API_KEY}"}
        assert home.read_json(MCP) == {
            "mcpServers": {"deepseek": {"command": SERVER_COMMAND[0], "args": ["serve"], "env": env}}
        }
        assert home.read_json(CONFIG) == {
            "disabled_tools": ["web_search", "webfetch"],
            "permissions": {"allow": ["mcp__deepseek__*"]},
        }
        assert "deepseek_fetch" in home.read_text(".config/devin/AGENTS.md")
        assert "forced-unproven" in run.diagnostic_codes


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (MCP, {"mcpServers": COMPETITOR}),
        (".claude.json", {"mcpServers": COMPETITOR}),
        (".cursor/mcp.json", {"mcpServers": COMPETITOR}),
        (".codeium/windsurf/mcp_config.json", {"mcpServers": COMPETITOR}),
        (".config/opencode/opencode.jsonc", {"mcp": {"servers": COMPETITOR}}),
        (".config/zed/settings.json", {"context_servers": COMPETITOR}),
        ("project/.mcp.json", {"mcpServers": COMPETITOR}),
        ("project/.vscode/mcp.json", {"servers": COMPETITOR}),
    ],
)
def test_deny_imported_competitors_and_commit_only_committed_ones(home, name, content):
    before = home.write(name, content).read_bytes()
    with home.converged(**FORCED, scopes=[home.create_project()]):
        if name.startswith("project/"):
            assert home.read_json(SHARED) == {"permissions": {"deny": [*DENIED, "mcp__exa__*"]}}
        else:
            assert home.read_json(SHARED) == {"permissions": {"deny": DENIED}}
            assert home.read_json(LOCAL) == {"permissions": {"deny": ["mcp__exa__*"]}}
        assert (home / name).read_bytes() == before


def test_unshared_project_gets_only_local_files(home):
    with home.converged(**FORCED, scopes=[{"path": home.create_project(), "shared": False}]):
        written = {path.name for path in (home / "project/.devin").rglob("*.*")}
        assert written == {"config.local.json", "mcp_config.local.json", "dswr-deepseek.local.md"}
        assert home.read_text("project/.devin/rules/dswr-deepseek.local.md").startswith(
            "---\ntrigger: always_on\n---\n"
        )


def test_refuse_forced_if_user_denies_server(home):
    home.write(CONFIG, '// Mine.\n{"permissions": {"deny": ["mcp__deepseek__*"]}}')
    assert get_refusal(home, "forced-tool-disabled", **FORCED)


def test_refuse_server_with_bearer_token(home):
    servers = {"docs": {"url": "https://a.example", "bearer_token_env": "T"}}
    assert "bearer_token_env" in get_refusal(home, "unsupported-field", **DEVIN, servers=servers)


@pytest.mark.parametrize(
    ("system", "directory"), [("Linux", "xdg"), ("Darwin", "xdg"), ("Windows", "roaming")]
)
def test_locate_config_directory_on_each_system(home, monkeypatch, system, directory):
    monkeypatch.setattr(os, "uname", lambda: SimpleNamespace(sysname=system))
    home.env |= {"XDG_CONFIG_HOME": str(home / "xdg"), "APPDATA": str(home / "roaming")}
    assert f"~/{directory}/devin/mcp_config.json" in home.converge("--check", **DEVIN).out
