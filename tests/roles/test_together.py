"""All agents at once, and the files that they share."""

import random
from pathlib import Path

import pytest

from dswr.roles.catalog import list_builtin_agents
from tests.roles.harness import get_refusal

CORPUS = Path(__file__).parents[3] / "shared/corpus/configs"
SAMPLES = sorted(CORPUS.glob("*/*")) or [
    pytest.param(None, marks=pytest.mark.skip(reason=f"{CORPUS} is missing"))
]
SAMPLE_PATHS = {
    "claude": [".claude/settings.json", "p/.claude/settings.json"],
    "claude-mcp": [".claude.json", "p/.mcp.json"],
    "codex": [".codex/config.toml", "p/.codex/config.toml"],
    "continue": [".continue/config.yaml"],
    "cursor": [".cursor/mcp.json", "p/.cursor/mcp.json"],
    "gemini": [".gemini/settings.json", "p/.gemini/settings.json"],
    "opencode": [".config/opencode/opencode.json", "p/opencode.json"],
}
PROJECT_AGENTS = [agent for agent in list_builtin_agents() if agent not in ("cline", "continue")]


def build_variables(agents):
    overrides = {"cursor": {"search": "preferred"}, "opencode": {"version": "2"}}
    return {
        "agents": {agent: overrides.get(agent, {}) for agent in agents},
        "search": "forced",
        "fetch": "forced",
        "rules": {"testing": "Run the tests."},
        "servers": {"gh": {"command": "gh-mcp", "args": ["stdio"]}},
        "scopes": [
            "global",
            {"path": "~/p", "agents": [agent for agent in agents if agent in PROJECT_AGENTS]},
        ],
    }


@pytest.mark.parametrize("sample", [None, *SAMPLES], ids=lambda path: path and "/".join(path.parts[-2:]))
def test_converge_all_agents_twice_and_remove_them_in_any_order(home, sample):
    home.create_project("p")
    home.write(".continue/config.yaml", "name: mine\nversion: 1.0.0\n")
    for path in SAMPLE_PATHS[sample.parent.name] if sample else ():
        home.write(path, sample.read_bytes())
    before, agents = home.read_tree(), list(list_builtin_agents())
    assert len(agents) == 10
    first = home.run_dswr("converge", home.write_inventory(**build_variables(agents)), "--json")
    refusals = [text for section in first.json["machines"][0]["sections"] for text in section["refusals"]]
    # Continue has no switch for a server, so a sample that holds a web server cannot be forced.
    assert not refusals or sample.parent.name == "continue", refusals
    tree_with_times = home.read_tree(times=True)
    home.converge(**build_variables(agents), exit_code=first.exit_code)
    assert home.read_tree(times=True) == tree_with_times

    random.Random(str(sample and sample.parts[-2:])).shuffle(agents)
    while len(agents) > 1:
        agents.pop()
        run = home.run_dswr("converge", home.write_inventory(**build_variables(agents)), "--json")
        assert run.json["add"] == 0  # the remaining agents lost nothing
    home.uninstall()
    assert home.read_tree() == before


def test_keep_one_copy_in_shared_files_until_last_agent_is_removed(home):
    project = home.create_project()
    home.write("project/AGENTS.md", "# Notes\n")
    for agents in (["claude-code", "copilot", "codex", "pi"], ["copilot", "pi"]):
        home.converge(agents=agents, scopes=[project], rules={"testing": "Run the tests."})
        assert home.read_text("project/AGENTS.md").count("Run the tests.") == 1
        assert list(home.read_json("project/.mcp.json")["mcpServers"]) == ["deepseek"]


def test_refuse_agents_that_disagree_on_shared_entry(home):
    agents = {"claude-code": {}, "copilot": {"fetch": "off"}}
    assert get_refusal(home, "claim-conflict", agents=agents, scopes=[home.create_project()])
    assert not (home / "project/.mcp.json").exists()


def test_detect_competitor_added_for_another_agent_in_same_run(home):
    agents = {"claude-code": {}, "devin": {"search": "forced"}}
    with home.converged(agents=agents, servers={"tavily": {"command": "t", "agents": ["claude-code"]}}):
        assert "tavily" in home.read_text(".config/devin/config.json")


def test_refuse_mcp_json_that_would_hide_copilot_servers(home):
    home.write("project/.github/mcp.json", {"mcpServers": {"mine": {"command": "m"}}})
    assert ".github/mcp.json" in get_refusal(
        home, "servers-would-be-hidden", agents=["claude-code", "copilot"], scopes=["~/project"]
    )
    assert not (home / "project/.mcp.json").exists()


@pytest.mark.parametrize("agent", list_builtin_agents())
def test_detect_agent_by_command(home, agent):
    command = {"claude-code": "claude", "continue": "cn", "cursor": "cursor-agent"}.get(agent, agent)
    home.write(f"bin/{command}", "#!/bin/sh\nexit 1\n").chmod(0o755)
    assert home.converge("--check", "--json").json["machines"][0]["sections"] == []
    home.env["PATH"] += f":{home / 'bin'}"
    sections = home.run_dswr("converge", home.write_inventory(), "--check", "--json").json["machines"][0][
        "sections"
    ]
    assert [section["agent"] for section in sections] == [agent]


@pytest.mark.parametrize(
    ("agent", "name", "data"),
    [
        ("claude-code", ".claude/settings.json", {"permissions": {"deny": True}}),
        ("copilot", ".copilot/settings.json", {"disabledMcpServers": 5}),
        ("cline", ".cline/data/settings/cline_mcp_settings.json", {"mcpServers": ["a"]}),
        ("gemini", ".gemini/settings.json", {"mcp": {"allowed": True}}),
    ],
)
def test_value_of_wrong_type_refuses_one_agent_and_names_file(home, agent, name, data):
    home.write(name, data)
    assert name in get_refusal(
        home, "unexpected-type", agents=[agent, "codex"], search="forced", fetch="forced"
    )
    assert home.read_toml(".codex/config.toml")["web_search"] == "disabled"


@pytest.mark.parametrize(
    ("agent", "name", "old", "new"),
    [
        ("codex", ".codex/config.toml", "command =", 'disabled_tools = ["deepseek_fetch"]\ncommand ='),
        ("codex", ".codex/config.toml", "command =", "enabled = false\ncommand ="),
        ("gemini", ".gemini/settings.json", '"command"', '"includeTools": ["deepseek_fetch"], "command"'),
        ("copilot", ".copilot/mcp-config.json", '"command"', '"disabled": true, "command"'),
    ],
)
def test_check_fails_if_entry_disables_forced_tool(home, agent, name, old, new):
    home.converge(agents=[agent], search="forced", fetch="forced")
    home.write(name, home.read_text(name).replace(old, new))
    assert get_refusal(
        home, "forced-tool-disabled", "--check", agents=[agent], search="forced", fetch="forced"
    )
