import itertools

import pytest

from dswr.model.machine import TIERS
from tests.roles.harness import get_refusal, list_planned_codes

CLAUDE = {"agents": ["claude-code"]}
FORCED = {**CLAUDE, "search": "forced", "fetch": "forced"}
SETTINGS = ".claude/settings.json"


def read_denied_tools(home, name=SETTINGS):
    return home.read_json(name)["permissions"]["deny"] if (home / name).exists() else []


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize(("search", "fetch"), list(itertools.product(TIERS, TIERS))[1:])
def test_converge_each_pair_of_tiers(home, shared, search, fetch):
    root, scope = ("project/", home.create_project()) if shared else ("", "global")
    tools = {
        "WebSearch": (search, "SEARCH", "deepseek_web_search"),
        "WebFetch": (fetch, "FETCH", "deepseek_fetch"),
    }
    with home.converged(**CLAUDE, search=search, fetch=fetch, scopes=[scope]):
        entry = home.read_json("project/.mcp.json" if shared else ".claude.json")["mcpServers"]["deepseek"]
        rules = "".join(path.read_text() for path in (home / f"{root}.claude/rules").glob("*.md"))
        assert entry["alwaysLoad"] is True
        for built_in, (tier, switch, tool) in tools.items():
            assert (entry["env"].get(f"DEEPSEEK_ENABLE_{switch}") == "false") == (tier == "off")
            assert (tool in rules) == (tier in ("preferred", "forced"))
            assert (built_in in read_denied_tools(home, root + SETTINGS)) == (tier == "forced")
            assert (built_in in read_denied_tools(home, "project/.claude/settings.local.json")) == (
                shared and tier == "forced"
            )


def test_refuse_both_tiers_off_without_other_resources(home):
    assert get_refusal(home, "nothing-to-install", **CLAUDE, search="off", fetch="off")
    with home.converged(
        **CLAUDE, search="off", fetch="off", rules={"style": "Be brief."}, server_command=None
    ):
        assert [name for name, (_, data, _) in home.read_tree().items() if data and ".local" not in name] == [
            ".claude/rules/dswr-style.md"
        ]


def test_rules_do_not_hide_agents_md(home):
    project = home.create_project()
    home.write("project/AGENTS.md", "# Notes\n")
    with home.converged(**FORCED, scopes=[project]):
        assert not list((home / "project").rglob("CLAUDE*.md"))
        assert home.read_text("project/AGENTS.md") == "# Notes\n"


def test_prefer_legacy_state_file_if_it_exists(home):
    home.write(".claude/.config.json", "{}")
    with home.converged(**CLAUDE):
        assert "deepseek" in home.read_json(".claude/.config.json")["mcpServers"]
        assert not (home / ".claude.json").exists()


SERVERS = {
    "a": ({"command": "npx", "args": ["-y", "@modelcontextprotocol/server-brave-search@1.2"]}, "search"),
    "b": ({"command": "uvx", "args": ["mcp-server-fetch"]}, "fetch"),
    "c": ({"type": "http", "url": "https://mcp.exa.ai/mcp"}, "both"),
    "d": ({"command": "node", "args": ["/opt/firecrawl-mcp/dist/index.js"]}, "both"),
    "fetch": ({"command": "x"}, "fetch"),
    "Tavily": ({"command": "x"}, "both"),
    "elasticsearch": ({"command": "npx", "args": ["@elastic/mcp-server-elasticsearch"]}, None),
    "docs": ({"type": "http", "url": "https://example.com/mcp?ref=tavily"}, None),
    "code-search": ({"command": "/home/jina/bin/hexagon", "args": ["--root", "/src/exa"]}, None),
    "git-fetch": ({"command": "x"}, None),
}


@pytest.mark.parametrize("forced", [{"search"}, {"fetch"}, {"search", "fetch"}])
def test_match_competitors_by_whole_words_and_packages(home, forced):
    home.write(".claude.json", {"mcpServers": {name: entry for name, (entry, _) in SERVERS.items()}})
    with home.converged(**CLAUDE, **dict.fromkeys(forced, "forced")):
        expected = {f"mcp__{name}" for name, (_, kind) in SERVERS.items() if kind in {*forced, "both"}}
        assert set(read_denied_tools(home)) - {"WebSearch", "WebFetch"} == expected


def test_add_and_exempt_competitors(home):
    local = {"/any/where": {"mcpServers": {"my.exa": {"command": "x"}}}}
    home.write(".claude.json", {"mcpServers": {"tavily": {}, "intranet": {}}, "projects": local})
    with home.converged(**FORCED, competitors={"add": ["intranet"], "exempt": ["tavily"]}):
        assert read_denied_tools(home) == ["WebSearch", "WebFetch", "mcp__my_exa", "mcp__intranet"]


def test_refuse_competitor_in_inventory(home):
    assert '"t"' in get_refusal(
        home, "competitor-in-inventory", **FORCED, servers={"t": {"command": "tavily-mcp"}}
    )
    assert home.read_tree() == {}


@pytest.mark.parametrize(
    ("name", "policy", "code"),
    [
        ("managed-mcp.json", {}, "server-blocked"),
        ("managed-settings.json", {"allowedMcpServers": []}, "server-blocked"),
        ("managed-settings.json", {"allowManagedPermissionRulesOnly": True}, "denial-overridden"),
        ("managed-settings.d/10.json", {"deniedMcpServers": [{"serverName": "deepseek"}]}, "server-blocked"),
    ],
)
def test_refuse_forced_under_blocking_policy(home, etc, name, policy, code):
    etc.write(f"claude-code/{name}", policy)
    assert name in get_refusal(home, code, **FORCED)
    assert home.read_tree() == {}
    assert name in home.converge("--json", **CLAUDE).get_message("managed-policy")


def test_only_report_policy_that_allows_server(home, etc):
    etc.write("claude-code/managed-settings.json", {"allowedMcpServers": [{"serverName": "deepseek"}]})
    assert "managed-policy" in home.converge("--json", **FORCED).diagnostic_codes


@pytest.mark.parametrize("name", [SETTINGS, f"project/{SETTINGS}", "project/.claude/settings.local.json"])
@pytest.mark.parametrize("rule", ["mcp__deepseek", "mcp__deepseek__*", "mcp__deepseek__deepseek_fetch"])
def test_refuse_forced_if_user_denies_tools(home, name, rule):
    home.write(name, {"permissions": {"deny": [rule]}})
    assert get_refusal(home, "forced-tool-disabled", **FORCED, scopes=[home.create_project()])


def test_refuse_forced_if_local_server_has_same_name(home):
    local = {str(home / "project"): {"mcpServers": {"deepseek": {"command": "chat"}}}}
    home.write(".claude.json", {"projects": local})
    assert ".mcp.json" in get_refusal(home, "server-name-conflict", **FORCED, scopes=[home.create_project()])


def test_plan_reports_billing_key_limits_rules_and_trust(home):
    home.write(".claude/CLAUDE.md", "Use deepseek, not tavily.\nAlways use Tavily; CANARY\n")
    codes = ["forced-billing", "api-key-missing", "forced-fetch-limits", "conflicting-rule", "trust-pending"]
    variables = {**FORCED, "scopes": ["global", home.create_project()]}
    plan = home.converge("--check", "--json", **variables)
    assert set(codes) <= set(plan.diagnostic_codes)
    assert "~/.claude/CLAUDE.md:2 " in plan.get_message("conflicting-rule")
    assert "CANARY" not in plan.out
    assert "CLAUDE.md:1" not in plan.out
    home.env["DEEPSEEK_API_KEY"] = "dummy"
    planned_codes = list_planned_codes(home, **variables, trust_projects=True)
    assert [code in planned_codes for code in codes] == [True, False, True, True, False]


def test_write_settings_to_shared_file_and_overrides_to_entry(home):
    agents = {"claude-code": {"settings": {"blockedDomains": ["a.example", "b.example"]}}}
    with home.converged(agents=agents, settings={"count": 20}):
        assert home.read_json(".config/deepseek-web-retrieval/config.json") == {"count": 20}
        env = home.read_json(".claude.json")["mcpServers"]["deepseek"]["env"]
        assert env["DEEPSEEK_SEARCH_BLOCKED_DOMAINS"] == "a.example,b.example"


def test_delegation_prompts_for_approval_and_writes_only_named_routes(home):
    home.write(".deepseek-mcp/routing.json", {"code": "claude", "plan": "claude"})
    with home.converged(
        "--json", **CLAUDE, delegate=True, allow_tools=True, routing={"code": "deepseek"}
    ) as run:
        assert "China" in run.get_message("delegation-data-location")
        assert home.read_json(SETTINGS)["permissions"] == {
            "allow": ["mcp__deepseek"],
            "ask": ["mcp__deepseek__approve_actions"],
        }
        assert home.read_json(".deepseek-mcp/routing.json") == {"code": "deepseek", "plan": "claude"}
        kinds = ["plan", "code", "review", "fix", "debug", "tests", "effort", "approve"]
        commands = {path.stem for path in (home / ".claude/commands").iterdir()}
        assert commands == {"route", "ds", *(f"ds-{kind}" for kind in kinds)}
        assert "`bugfix`" in home.read_text(".claude/commands/ds-fix.md")


def test_refuse_only_server_with_expandable_text(home):
    servers = {"bad": {"command": "x", "args": ["${HOME}"]}, "good": {"command": "y"}}
    assert "server bad:" in get_refusal(home, "expanded-text", **CLAUDE, servers=servers)
    assert set(home.read_json(".claude.json")["mcpServers"]) == {"deepseek", "good"}
