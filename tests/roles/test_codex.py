import itertools

import pytest

from dswr.model.machine import TIERS
from tests.roles.harness import get_refusal, list_planned_codes

CODEX = {"agents": ["codex"]}
FORCED = {**CODEX, "search": "forced", "fetch": "forced"}
CONFIG = ".codex/config.toml"
COMPETITOR = '[mcp_servers.exa]\nurl = "https://mcp.exa.ai/mcp"\n'


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize(("search", "fetch"), list(itertools.product(TIERS, TIERS))[1:])
def test_converge_each_pair_of_tiers(home, shared, search, fetch):
    root, scope = ("project/", home.create_project()) if shared else ("", "global")
    variables = {**CODEX, "search": search, "fetch": fetch, "scopes": [scope]}
    if (search == "forced") != (fetch == "forced"):
        forced_tool = "search" if search == "forced" else "fetch"
        assert f"{forced_tool} to preferred" in get_refusal(home, "web-tool-switch-missing", **variables)
        return
    with home.converged(**variables):
        config = home.read_toml(root + CONFIG)
        entry = config["mcp_servers"]["deepseek"]
        assert entry["omit_tools_from"] == ["deferred"]
        assert {"DEEPSEEK_API_KEY", "HTTPS_PROXY", "DEEPSEEK_SEARCH_COUNT"} < set(entry["env_vars"])
        assert (entry.get("env", {}).get("DEEPSEEK_ENABLE_FETCH") == "false") == (fetch == "off")
        assert (config.get("web_search") == "disabled") == (search == "forced")


@pytest.mark.parametrize(
    ("files", "written"),
    [
        ({"AGENTS.md": "# Notes"}, "AGENTS.md"),
        ({"AGENTS.md": "# Notes", "AGENTS.override.md": ""}, CONFIG),
        ({"AGENTS.md": "# Notes", "CLAUDE.md": "# Notes"}, "AGENTS.md"),
        ({"CLAUDE.md": "# Notes"}, CONFIG),
        ({"AGENTS.md": "x" * 32_700}, CONFIG),
        ({"TEAM.md": "# Notes", CONFIG: 'project_doc_fallback_filenames = ["TEAM.md"]\n'}, CONFIG),
    ],
)
def test_write_project_rule_where_it_is_read_and_hides_no_file(home, files, written):
    project = home.create_project()
    for name, text in files.items():
        home.write(f"project/{name}", text)
    with home.converged(**CODEX, scopes=[project]):
        paths = {name for name, (_, data, _) in home.read_tree().items() if b"Prefer them" in (data or b"")}
        assert paths - {"project/.dswr.lock"} == {f"project/{written}"}


@pytest.mark.parametrize(("override", "written"), [("", "AGENTS.md"), ("mine", "AGENTS.override.md")])
def test_leave_empty_global_override_empty(home, override, written):
    home.write(".codex/AGENTS.override.md", override)
    with home.converged(**CODEX):
        assert "Prefer them" in home.read_text(f".codex/{written}")


def test_refuse_to_hide_user_instructions(home):
    home.write("project/CLAUDE.md", "# Notes")
    home.write(CONFIG, 'developer_instructions = "mine"\n')
    assert get_refusal(home, "instructions-in-use", **CODEX, scopes=["~/project"])


def test_disable_competitor_in_file_that_defines_it(home):
    project = home.create_project()
    home.write(CONFIG, COMPETITOR)
    home.write(f"project/{CONFIG}", '[mcp_servers.tavily]\ncommand = "t"\nenabled = true\n')
    assert '"exa"' in get_refusal(home, "competitor-in-user-config", **FORCED, scopes=[project])
    with home.converged(**FORCED, scopes=["global", project]):
        assert home.read_toml(CONFIG)["mcp_servers"]["exa"]["enabled"] is False
        committed = home.read_toml(f"project/{CONFIG}")["mcp_servers"]
        assert (set(committed), committed["tavily"]["enabled"]) == ({"tavily", "deepseek"}, False)


def test_remove_competitor_and_force_in_one_run(home):
    home.converge(**CODEX, servers={"tavily": {"command": "t"}})
    assert "tavily" in home.read_toml(CONFIG)["mcp_servers"]
    home.converge(**FORCED)
    assert set(home.read_toml(CONFIG)["mcp_servers"]) == {"deepseek"}


@pytest.mark.parametrize(
    ("name", "policy", "code"),
    [
        ("managed_config.toml", 'web_search = "live"', "denial-overridden"),
        ("requirements.toml", "[mcp_servers.other]", "server-blocked"),
    ],
)
def test_refuse_forced_under_blocking_policy(home, etc, name, policy, code):
    etc.write(f"codex/{name}", policy)
    assert name in get_refusal(home, code, **FORCED)
    assert home.read_tree() == {}


def test_write_trust_only_if_requested(home):
    project = home.create_project()
    assert "trust-pending" in list_planned_codes(home, **CODEX, scopes=[project])
    with home.converged(**CODEX, scopes=[project], trust_projects=True):
        assert home.read_toml(CONFIG) == {"projects": {str(home / "project"): {"trust_level": "trusted"}}}


def test_write_rule_text_literally(home):
    text = "{{ 7 * 7 }} {% raw %} $HOME\n<!-- dswr:style end -->\nmore"
    with home.converged(**CODEX, rules={"style": text}):
        written = home.read_text(".codex/AGENTS.md")
        assert "{{ 7 * 7 }} {% raw %} $HOME" in written
        assert written.splitlines().count("<!-- dswr:style end -->") == 1


def test_remove_dropped_server_and_keep_refused_server(home):
    servers = {name: {"command": name} for name in "ab"}
    home.converge(**CODEX, servers=servers)
    home.write(CONFIG, home.read_text(CONFIG).replace('command = "a"', 'url = "https://mine.example"'))
    assert "server a:" in get_refusal(home, "unmanaged-value-conflict", **CODEX, servers={"a": servers["a"]})
    assert set(home.read_toml(CONFIG)["mcp_servers"]) == {"deepseek", "a"}
