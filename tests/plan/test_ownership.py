"""Each row of the ownership table, and conflicts between owners."""

import json
import re
import shutil
import stat

import pytest

from dswr.model.codes import Code
from tests.support.account import SERVER_COMMAND, Home

CODEX = {"agents": ["codex"], "search": "forced", "fetch": "forced"}
CLAUDE = {"agents": ["claude-code"], "search": "forced", "fetch": "forced"}
CONFIG = ".codex/config.toml"
FACTS = ".local/state/dswr/facts.json"


def replace_text(home, name, old, new):
    assert old in home.read_text(name)
    home.write(name, home.read_text(name).replace(old, new))


def edit_entry(home, **changes):
    state = home.read_json(".claude.json")
    state["mcpServers"]["deepseek"] |= changes
    home.write(".claude.json", state)


def test_add_absent_values_and_remove_them(any_home):
    with any_home.converged(agents=["claude-code", "codex"], search="forced", fetch="forced"):
        assert any_home.read_json(".claude.json")["mcpServers"]["deepseek"]["command"] == SERVER_COMMAND[0]
        assert any_home.read_toml(CONFIG)["web_search"] == "disabled"
        assert any_home.read_tree()[FACTS][0] == any_home.read_tree()[".claude.json"][0] == 0o600
    assert any_home.read_tree() == {}


def test_equal_value_stays_unmanaged(any_home):
    any_home.write(".claude/settings.json", '{"permissions":{"deny":["WebFetch"]}}')
    with any_home.converged(**CLAUDE):
        assert (
            any_home.read_text(".claude/settings.json") == '{"permissions":{"deny":["WebFetch","WebSearch"]}}'
        )


def test_later_writes_keep_prior_value(any_home):
    any_home.write(".config/deepseek-web-retrieval/config.json", '{"count": 7}')
    before = any_home.read_tree()
    for count in (20, 30):
        any_home.converge(**CODEX, settings={"count": count})
        assert any_home.read_json(".config/deepseek-web-retrieval/config.json") == {"count": count}
    any_home.uninstall()
    assert any_home.read_tree() == before


def test_unmanaged_server_with_same_name_requires_force(any_home):
    mine = '[mcp_servers.deepseek]\n# why\nurl = "https://mine.example/?k=CANARY"\n\n[other]\na = 1\n'
    any_home.write(CONFIG, mine)
    before = any_home.read_tree()
    refused = any_home.converge(**CODEX, exit_code=1)
    assert "mcp_servers.deepseek" in any_home.converge_refused(**CODEX).get_message(
        Code.UNMANAGED_VALUE_CONFLICT
    )
    assert any_home.read_tree() == before

    forced = any_home.converge("--force", "--diff", **CODEX)
    assert "url" not in any_home.read_toml(CONFIG)["mcp_servers"]["deepseek"]
    paths_with_text = {
        name: mode for name, (mode, data, _) in any_home.read_tree().items() if b"CANARY" in (data or b"")
    }
    assert [(name.rpartition("-")[0], mode) for name, mode in paths_with_text.items()] == [
        (".local/state/dswr/replaced", 0o600)
    ]
    uninstalled = any_home.uninstall("--diff")
    assert "CANARY" not in refused.text + forced.text + uninstalled.text
    assert any_home.read_tree() == before


def test_drifted_setting_becomes_prior_value(any_home):
    any_home.write(CONFIG, 'web_search = "live"\n')
    any_home.converge(**CODEX)
    replace_text(any_home, CONFIG, '"disabled"', "'cached'")
    assert (
        '"cached" -> "disabled"  (edited since'
        in any_home.converge("--check", "--exit-code", **CODEX, exit_code=3).out
    )
    any_home.converge(**CODEX)
    any_home.uninstall()
    assert any_home.read_text(CONFIG) == "web_search = 'cached'\n"


def test_deleted_entry_is_drift(any_home):
    any_home.converge(**CLAUDE)
    any_home.write(".claude.json", {"mcpServers": {}})
    any_home.converge("--check", "--exit-code", **CLAUDE, exit_code=3)
    any_home.converge(**CLAUDE)
    assert "deepseek" in any_home.read_json(".claude.json")["mcpServers"]


def test_remove_empty_parent_of_deleted_entry(any_home):
    any_home.write(".claude.json", '{"n": 1}')
    any_home.converge(**CLAUDE)
    any_home.write(".claude.json", '{"n": 1, "mcpServers": {}}')
    assert ("change", "layout") in [
        (change["action"], change["what"]) for change in any_home.uninstall("--json").changes
    ]
    assert any_home.read_text(".claude.json") == '{"n": 1}'


def test_keep_added_keys_until_entry_is_removed(any_home):
    any_home.converge(**CLAUDE)
    edit_entry(any_home, timeout=5, env={"DEEPSEEK_API_KEY": "${DEEPSEEK_API_KEY:-}", "MINE": "CANARY"})
    any_home.converge("--exit-code", **CLAUDE)
    for fetch, switch in (("off", {"DEEPSEEK_ENABLE_FETCH": "false"}), ("forced", {})):
        any_home.converge(**{**CLAUDE, "fetch": fetch})
        entry = any_home.read_json(".claude.json")["mcpServers"]["deepseek"]
        assert entry["timeout"] == 5
        assert entry["env"] == {"DEEPSEEK_API_KEY": "${DEEPSEEK_API_KEY:-}", "MINE": "CANARY", **switch}
    report = any_home.uninstall("--diff").text
    assert "also removes your edits to env.MINE, timeout" in report
    assert "CANARY" not in report
    assert not (any_home / ".claude.json").exists()


def test_revert_literal_in_entry_without_showing_it(home):
    home.converge(**CLAUDE)
    edit_entry(home, env={"DEEPSEEK_API_KEY": "canary"})
    run = home.converge("--diff", **CLAUDE)
    assert "env.DEEPSEEK_API_KEY" in run.out
    assert "canary" not in run.text + home.read_text(FACTS) + home.read_text(".claude.json")


def test_uninstall_keeps_entry_with_other_command(any_home):
    any_home.converge(**CLAUDE)
    edit_entry(any_home, command="npx", args=["other"])
    kept = any_home.read_json(".claude.json")
    assert "~/.claude.json: mcpServers.deepseek" in any_home.uninstall("--json").get_message(Code.EDIT_KEPT)
    assert any_home.read_json(".claude.json") == kept


def test_refuse_entry_changed_to_url(home):
    home.converge(**CLAUDE)
    home.write(".claude.json", {"mcpServers": {"deepseek": {"type": "http", "url": "https://mine.example"}}})
    assert Code.UNMANAGED_VALUE_CONFLICT in home.converge_refused(**CLAUDE).diagnostic_codes


def test_uninstall_keeps_edited_text(any_home):
    any_home.converge(agents=["claude-code", "codex"])
    for name in (".codex/AGENTS.md", ".claude/rules/dswr-deepseek.md"):
        replace_text(any_home, name, "To search", "My words. To search")
    any_home.uninstall()
    assert "My words" in any_home.read_text(".codex/AGENTS.md")
    assert "My words" in any_home.read_text(".claude/rules/dswr-deepseek.md")


def test_unmanaged_entry_for_same_server_only_gains_keys(any_home):
    any_home.write(CONFIG, '[mcp_servers.gh]\ncommand = "gh-mcp" # mine\n')
    with any_home.converged(agents=["codex"], servers={"gh": {"command": "gh-mcp", "env": {"LOG": "info"}}}):
        assert any_home.read_toml(CONFIG)["mcp_servers"]["gh"]["env"] == {"LOG": "info"}


def test_lower_tier_removes_files_of_higher_tier(any_home):
    any_home.converge(**CLAUDE)
    assert {".claude/settings.json", ".claude/rules/dswr-deepseek.md"} < set(any_home.read_tree())
    any_home.converge(agents=["claude-code"], search="optional", fetch="optional")
    assert not (any_home / ".claude").exists()
    assert "deepseek" in any_home.read_json(".claude.json")["mcpServers"]


@pytest.mark.parametrize("order", [("company.yml", "team.yml"), ("team.yml", "company.yml")])
def test_two_owners_share_equal_claims(any_home, order):
    any_home.write(CONFIG, 'web_search = "live"\n')
    before = any_home.read_tree()
    any_home.converge(name="company.yml", **CODEX)
    shared = any_home.read_text(CONFIG)
    any_home.converge(name="team.yml", **CODEX)
    any_home.uninstall(name=order[0])
    assert any_home.read_text(CONFIG) == shared
    any_home.uninstall(name=order[1])
    assert any_home.read_tree() == before


def test_second_owner_adds_server_and_keeps_first_owner(any_home):
    any_home.converge(name="company.yml", **CODEX)
    team = {"agents": ["codex"], "search": "off", "fetch": "off", "servers": {"gh": {"command": "gh-mcp"}}}
    with any_home.converged(name="team.yml", **team):
        assert set(any_home.read_toml(CONFIG)["mcp_servers"]) == {"deepseek", "gh"}


def test_tier_conflict_names_both_owners_and_force_takes_over(any_home):
    any_home.converge(name="company.yml", **CODEX)
    message = any_home.converge_refused(name="team.yml", agents=["codex"]).get_message(Code.OWNER_CONFLICT)
    assert re.search("company.yml.*search forced.*team.yml.*search preferred", message)
    run = any_home.converge("--force", "--json", name="team.yml", agents=["codex"])
    assert "company.yml" in run.get_message(Code.OWNER_TAKEN_OVER)
    assert "web_search" not in any_home.read_toml(CONFIG)
    any_home.uninstall(name="team.yml")
    any_home.uninstall(name="company.yml")
    assert any_home.read_tree() == {}


def test_value_conflict_names_both_owners_and_force_takes_over(home):
    home.converge(name="company.yml", agents=["codex"], settings={"count": 5})
    run = home.converge("--json", name="team.yml", agents=["claude-code"], settings={"count": 6}, exit_code=1)
    for name in ("count", "company.yml (codex, global)", "team.yml (claude-code, global)"):
        assert name in run.get_message(Code.OWNER_CONFLICT)
    home.converge("--force", name="team.yml", agents=["claude-code"], settings={"count": 6})
    home.uninstall(name="company.yml")
    assert home.read_json(".config/deepseek-web-retrieval/config.json") == {"count": 6}


def test_unselected_scope_stays_until_prune(any_home):
    any_home.converge(agents=["codex"], scopes=["global", any_home.create_project()])
    message = any_home.converge("--exit-code", "--json", agents=["codex"]).get_message(
        Code.OTHER_SCOPES_REMAIN
    )
    assert "~/project" in message
    assert "--prune" in message
    assert (any_home / "project/.codex/config.toml").exists()
    any_home.converge("--prune", agents=["codex"])
    assert [path.name for path in (any_home / "project").iterdir()] == [".git"]


def test_refused_agent_keeps_its_values(any_home):
    any_home.converge(**CODEX)
    run = any_home.converge_refused(**{**CODEX, "fetch": "preferred"})
    assert "search" in run.refusals


def test_failed_detection_removes_nothing(any_home):
    project = any_home.create_project()
    any_home.write(".codex/auth.json", "{}")
    any_home.converge(scopes=[project])
    (any_home / ".codex/auth.json").unlink()
    (any_home / ".codex").rmdir()
    before = any_home.read_tree()
    assert "project/.codex/config.toml" in before
    any_home.converge("--prune", scopes=[project])
    assert any_home.read_tree() == before


def test_unmatched_glob_removes_nothing(any_home):
    any_home.create_project("src/a")
    any_home.converge(**CLAUDE, scopes=["~/src/*"])
    (any_home / "src").rename(any_home / "unmounted")
    before = any_home.read_tree()
    assert json.loads(before[".claude.json"][1])["projects"]
    run = any_home.converge("--prune", "--json", **CLAUDE, scopes=["~/src/*"])
    assert "~/src/*" in run.get_message(Code.GLOB_UNMATCHED)
    assert any_home.read_tree() == before


def test_state_absent_uninstalls_one_agent_or_all(any_home):
    any_home.converge(agents=["claude-code", "codex"])
    any_home.converge(agents={"claude-code": {"state": "absent"}, "codex": {}})
    assert not (any_home / ".claude.json").exists()
    assert (any_home / CONFIG).exists()
    any_home.converge("--exit-code", state="absent", exit_code=3)
    assert any_home.read_tree() == {}


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ("", Code.STATE_CORRUPT),
        ('{"format": 1}', Code.STATE_CORRUPT),
        ("[]", Code.STATE_CORRUPT),
        ('{"format": 2}', Code.STATE_FORMAT_UNSUPPORTED),
    ],
)
def test_invalid_facts_are_not_treated_as_empty(any_home, content, code):
    any_home.converge(**CODEX)
    any_home.write(FACTS, content)
    before = any_home.read_tree()
    assert FACTS in any_home.converge_refused(**CODEX).get_message(code)
    assert FACTS in any_home.uninstall("--json", exit_code=1).get_message(code)
    assert any_home.read_tree() == before


def test_write_rotate_and_remove_api_key(any_home):
    path = any_home / ".config/deepseek-web-retrieval/api-key"
    variables = {**CODEX, "api_key_env": "TEAM_KEY"}
    assert "TEAM_KEY" in any_home.converge("--json", **variables, exit_code=2).get_message(
        Code.API_KEY_UNUSABLE
    )
    assert any_home.read_tree() == {}
    for key in ("CANARY-one", "CANARY-two"):
        any_home.env["TEAM_KEY"] = key
        output = (
            any_home.converge("--diff", "--check", "--json", **variables).text
            + any_home.converge("--diff", **variables).text
        )
        assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == (f"{key}\n", 0o600)
        assert "CANARY" not in output + any_home.read_text(FACTS)
    del any_home.env["TEAM_KEY"]
    assert "TEAM_KEY" in any_home.converge("--check", "--exit-code", **variables).out
    assert "CANARY" not in any_home.uninstall("--diff").text
    assert any_home.read_tree() == {}


def test_unmanaged_key_file_is_never_replaced(any_home):
    path = any_home.write(".config/deepseek-web-retrieval/api-key", "unmanaged")
    any_home.env["TEAM_KEY"] = "managed"
    run = any_home.converge("--force", "--json", **CODEX, api_key_env="TEAM_KEY", exit_code=1)
    assert "api-key" in run.get_message(Code.SECRET_CONFLICT)
    any_home.uninstall()
    assert path.read_text() == "unmanaged"


def test_back_up_edited_text_before_reverting_it(any_home):
    any_home.converge(**CODEX)
    replace_text(any_home, ".codex/AGENTS.md", "To search", "My words. To search")
    assert "My words" not in any_home.converge("--diff", **CODEX).text
    paths_with_text = [
        (name, mode) for name, (mode, data, _) in any_home.read_tree().items() if b"My words" in (data or b"")
    ]
    assert [(name.rpartition("-")[0], mode) for name, mode in paths_with_text] == [
        (".local/state/dswr/edited", 0o600)
    ]
    any_home.uninstall()
    assert any_home.read_tree() == {}


def test_revert_edited_command_unless_entry_has_other_keys(home):
    home.converge(**CLAUDE)
    edit_entry(home, command="other")
    home.converge(**CLAUDE)
    assert home.read_json(".claude.json")["mcpServers"]["deepseek"]["command"] == SERVER_COMMAND[0]
    edit_entry(home, command="docker", env={"MY_TOKEN": "only copy"})
    assert "mcpServers.deepseek" in home.converge_refused(**CLAUDE).get_message(Code.UNMANAGED_VALUE_CONFLICT)


def test_competitor_conflicts_with_forced_tier_of_other_owner(home):
    exa = {"agents": ["codex"], "search": "off", "fetch": "off", "servers": {"exa": {"command": "x"}}}
    home.converge(name="a.yml", **CODEX)
    assert "a.yml" in home.converge("--json", name="b.yml", **exa, exit_code=1).refusals
    home.uninstall(name="a.yml")
    home.converge(name="b.yml", **exa)
    assert "b.yml" in home.converge("--json", name="a.yml", **CODEX, exit_code=1).refusals
    home.converge("--force", name="a.yml", **CODEX)
    home.converge("--exit-code", name="a.yml", **CODEX)
    assert home.read_toml(CONFIG)["mcp_servers"]["exa"]["enabled"] is False


def test_uninstall_names_remaining_owner(home):
    home.converge(**CODEX)
    run = home.run_dswr("uninstall", home.write_inventory("renamed.yml", **CODEX), "--json")
    assert "inventory.yml" in run.get_message(Code.OTHER_OWNER_REMAINS)


@pytest.mark.parametrize("corruption", [{"launches": {"x": 5}}, {"scope": "/a\0b"}, {"needs": "runtime"}])
def test_refuse_corrupt_installation_record(home, corruption):
    home.converge(**CODEX)
    facts = home.read_json(FACTS)
    facts["installs"][0] |= corruption
    home.write(FACTS, facts)
    assert FACTS in home.run_dswr("verify", "--json").get_message(Code.STATE_CORRUPT)


def test_uninstall_in_copied_home_leaves_original(home, tmp_path):
    home.converge(**CODEX, scopes=["global", home.create_project()])
    shutil.copytree(home.path, tmp_path / "copy/home")
    copy, before = Home(tmp_path / "copy"), home.read_tree()
    copy.run_dswr("uninstall", "--all")
    assert home.read_tree() == before
    assert all(name.startswith("project/.git") for name in copy.read_tree().keys() - {"project"})
