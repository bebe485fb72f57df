import itertools

import pytest

from dswr.model.machine import TIERS
from tests.roles.harness import get_refusal, list_planned_codes

PI = {"agents": ["pi"]}
MCP = {**PI, "integration": "mcp"}
FORCED = {"search": "forced", "fetch": "forced"}
SERVERS, SETTINGS, TRUST = ".pi/agent/mcp.json", ".pi/agent/settings.json", ".pi/agent/trust.json"
EXTENSION = ".pi/agent/extensions/dswr.js"
EXA = {"mcpServers": {"exa": {"url": "https://mcp.exa.ai/mcp"}}}


@pytest.mark.parametrize(("search", "fetch"), list(itertools.product(TIERS, TIERS))[1:])
def test_converge_each_pair_of_tiers(home, search, fetch):
    with home.converged(**PI, search=search, fetch=fetch):
        assert f'[SEARCH]: "{search}", [FETCH]: "{fetch}"' in home.read_text(EXTENSION)
        assert ("const COMPETITORS = null" in home.read_text(EXTENSION)) == ("forced" not in (search, fetch))
        assert [path.name for path in (home / ".pi/agent").iterdir()] == ["extensions"]
    with home.converged(**MCP, search=search, fetch=fetch):
        entry = home.read_json(SERVERS)["mcpServers"]["deepseek"]
        assert entry["exposure"] == "direct" and "$" not in home.read_text(SERVERS)
        assert ("DEEPSEEK_ENABLE_FETCH" in entry.get("env", {})) == (fetch == "off")
        assert (home / ".pi/agent/AGENTS.md").exists() == bool({search, fetch} & {"preferred", "forced"})


def test_switching_integration_keeps_competitor_disabled_and_restorable(home):
    home.write(SERVERS, {"mcpServers": {"exa": {"command": "exa", "enabled": True}}})
    before = home.read_tree()
    for variables in PI, MCP, PI:
        home.converge(**variables, **FORCED)
        servers = home.read_json(SERVERS)["mcpServers"]
        assert servers["exa"]["enabled"] is False
        assert (home / EXTENSION).exists() == (variables is PI) == ("deepseek" not in servers)
    home.uninstall()
    assert home.read_tree() == before


@pytest.mark.parametrize(
    "names", [[], ["CLAUDE.md"], ["AGENTS.md", "CLAUDE.md"], ["AGENTS.override.md", "AGENTS.md"]]
)
def test_write_rules_to_file_that_pi_reads(home, names):
    for name in names:
        home.write(f"project/{name}", "# Notes")
    with home.converged(**PI, scopes=[home.create_project()], rules={"fern": "Water it."}):
        texts = {path.name: path.read_text() for path in (home / "project").glob("*.md")}
        assert sorted(texts) == sorted(names or ["AGENTS.md"])
        assert [name for name in texts if "Water it." in texts[name]] == (names or ["AGENTS.md"])[:1]


def test_write_block_shared_with_codex_once(home):
    with home.converged(agents=["pi", "codex"], integration="mcp", scopes=[home.create_project()]):
        assert home.read_text("project/AGENTS.md").count("deepseek_fetch") == 1


@pytest.mark.parametrize(
    ("decisions", "default", "is_pending"),
    [
        ({}, "ask", True),
        ({}, "always", False),
        ({"": True}, "ask", False),
        ({"": True, "project": False}, "always", True),
    ],
)
def test_apply_nearest_trust_decision(home, decisions, default, is_pending):
    home.write(TRUST, {str(home / name): trusted for name, trusted in decisions.items()})
    home.write(SETTINGS, {"defaultProjectTrust": default})
    variables = {**PI, "scopes": [home.create_project()]}
    assert ("trust-pending" in list_planned_codes(home, **variables)) == is_pending
    with home.converged(**variables, trust_projects=True):
        assert home.read_json(TRUST)[str(home / "project")] is True


@pytest.mark.parametrize(
    ("variables", "settings", "code", "subject"),
    [
        (MCP, {"packages": ["npm:pi-web-access@1.0.0"]}, "competitor-switch-missing", "native"),
        (MCP, {"packages": [{"source": "npm:pi-tavily"}]}, "competitor-switch-missing", "packages"),
        (MCP, {"extensions": ["./brave-search.ts"]}, "competitor-switch-missing", "extensions"),
        (MCP, {"extensions": ["-builtin:mcp"]}, "mcp-disabled", "-builtin:mcp"),
        (PI, {"extensions": ["-extensions/dswr.js"]}, "plugin-disabled", "`extensions`"),
        (PI, {"extensions": "one.js"}, "unexpected-type", "~/.pi/agent/settings.json"),
        (PI, "{} // comment", "file-rejected-extension", "comment"),
    ],
)
def test_refuse_forced_if_it_cannot_be_enforced(home, variables, settings, code, subject):
    home.write(SETTINGS, settings)
    before = home.read_tree()
    assert subject in get_refusal(home, code, **variables, **FORCED)
    assert home.read_tree() == before


def test_allow_forced_beside_disabled_exempt_or_unrelated_packages(home):
    packages = [{"source": "npm:pi-tavily", "extensions": []}, "npm:pi-exa", "npm:pi-elasticsearch"]
    home.write(SETTINGS, {"packages": packages, "extensions": ["-extensions/kagi.js"]})
    with home.converged(**MCP, **FORCED, competitors={"exempt": ["npm:pi-exa"]}):
        assert "deepseek" in home.read_json(SERVERS)["mcpServers"]


def test_project_needs_global_scope_to_disable_user_competitor(home):
    home.write(SERVERS, EXA)
    project = home.create_project()
    assert '"exa"' in get_refusal(home, "competitor-in-user-config", **PI, **FORCED, scopes=[project])
    with home.converged(**PI, **FORCED, scopes=["global", project]):
        assert not (home / "project/.pi/mcp.json").exists()
    home.write("project/.pi/mcp.json", EXA)  # replaces the user's
    with home.converged(**PI, **FORCED, scopes=[project]):
        assert home.read_json("project/.pi/mcp.json")["mcpServers"]["exa"]["enabled"] is False


def test_unshared_project_accepts_extension_but_no_server(home):
    scopes = [{"path": home.create_project(), "shared": False}]
    with home.converged(**PI, **FORCED, scopes=scopes):
        assert "/.pi/extensions/dswr.local.js" in home.read_text("project/.git/info/exclude")
    assert get_refusal(home, "no-file-in-scope", **MCP, scopes=scopes)


def test_write_inventory_servers_in_relocated_directory(home):
    home.env["PI_CODING_AGENT_DIR"] = str(home / "moved")
    servers = {
        "notes": {"command": "n", "env_vars": ["T"], "timeout": 5, "disabled_tools": ["drop"]},
        "docs": {"url": "https://docs.example/mcp", "bearer_token_env": "T"},
    }
    with home.converged(**PI, servers=servers):
        assert not (home / ".pi").exists()
        assert home.read_json("moved/mcp.json")["mcpServers"] == {
            "notes": {"command": "n", "timeout": 5, "exposure": "direct", "toolExposure": {"drop": "hidden"}},
            "docs": {
                "url": "https://docs.example/mcp",
                "headers": {"Authorization": "Bearer ${T}"},
                "exposure": "direct",
            },
        }


@pytest.mark.parametrize("text", ["!date", "$HOME", "a$$b"])
def test_refuse_text_that_pi_would_run_or_expand(home, text):
    servers = {"notes": {"command": "n", "env": {"MODE": text}}}
    assert "its env" in get_refusal(home, "expanded-text", **PI, servers=servers)
    assert (home / EXTENSION).exists() and not (home / SERVERS).exists()
