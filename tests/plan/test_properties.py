"""Exact plans, idempotence, byte preservation and exact uninstall, over random homes, inventories and edits."""

import json
import tempfile

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dswr.model.machine import TIERS
from dswr.roles.catalog import list_builtin_agents
from dswr.templating import is_template
from tests.support.account import Home

SEEDED = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))

COMPETITOR = {"command": "npx", "args": ["tavily-mcp"]}
JSON_FILES = {
    ".claude.json": [
        {},
        {"mcpServers": {}},
        {"n": 1.0, "mcpServers": {"mine": {"command": "m"}, "t": COMPETITOR}},
    ],
    ".claude/settings.json": [
        {},
        {"permissions": {"deny": []}},
        {"permissions": {"deny": ["WebFetch", "X"]}},
    ],
    "p/.mcp.json": [{"mcpServers": {"t": COMPETITOR}}, {"mcpServers": {"deepseek-mine": {"command": "m"}}}],
    ".gemini/settings.json": [{}, {"tools": {"exclude": ["x"]}, "mcpServers": {"t": COMPETITOR}}],
    ".config/opencode/opencode.json": [{}, {"theme": "é", "permission": {"bash": "ask"}}],
}
TOML = ["", "web_search = 'live' # why\n", "[features]\na=true\n", "[mcp_servers.exa]\n# why\ncommand='x'\n"]
MARKDOWN = ["", "# Notes\n", "# Notes\n\ntext\n\n\n"]
TEXT_FILES = {
    ".codex/config.toml": TOML,
    "p/.codex/config.toml": TOML,
    ".continue/config.yaml": ["name: t # mine\nversion: 1.0.0\n"],
    **dict.fromkeys([".codex/AGENTS.md", "p/AGENTS.md", "p/CLAUDE.md", "p/AGENTS.override.md"], MARKDOWN),
}


@st.composite
def vary_encoding(draw, texts):
    text = draw(texts)
    text = text.rstrip("\n") if draw(st.booleans()) else text
    return draw(st.sampled_from(["", "", "\ufeff"])) + text.replace(
        "\n", draw(st.sampled_from(["\n", "\r\n"]))
    )


def serialize_json(values):
    indents = st.sampled_from([None, 2, 4, "\t"])
    return st.builds(
        lambda value, indent: json.dumps(value, indent=indent) + "\n", st.sampled_from(values), indents
    )


homes = st.fixed_dictionaries(
    {},
    optional={name: vary_encoding(serialize_json(values)) for name, values in JSON_FILES.items()}
    | {name: vary_encoding(st.sampled_from(texts)) for name, texts in TEXT_FILES.items()},
)
tiers = st.one_of(st.just(("forced", "forced")), st.tuples(st.sampled_from(TIERS), st.sampled_from(TIERS)))
words = st.text(st.sampled_from("ab \"'\\#é{}<>!-\t"), min_size=1, max_size=6).map(lambda text: f"w{text}w")
servers = st.fixed_dictionaries(
    {"command": st.just("s")},
    optional={"args": st.lists(words.filter(lambda word: not is_template(word)), max_size=2)},
)
inventories = st.builds(
    lambda pair, rest: {"search": pair[0], "fetch": pair[1], **rest},
    tiers,
    st.fixed_dictionaries(
        {
            "agents": st.lists(st.sampled_from(list_builtin_agents()), min_size=1, max_size=4, unique=True),
            "scopes": st.sampled_from([["global"], ["~/p"], ["global", "~/p"], ["global", "~/p*"]]),
        },
        optional={
            "allow_tools": st.booleans(),
            "trust_projects": st.booleans(),
            "delegate": st.booleans(),
            "integration": st.just("mcp"),
            "settings": st.just({"count": 3}),
            "servers": st.dictionaries(st.sampled_from("ab"), servers),
            "rules": st.dictionaries(st.sampled_from("ab"), words),
        },
    ),
)
runs = st.lists(st.tuples(st.sampled_from(["a.yml", "b.yml"]), inventories), min_size=1, max_size=3)


def create_home(directory, files):
    home = Home(directory)
    home.create_project("p")
    for name, text in files.items():
        home.write(name, text)
    return home


def converge_and_check_plan(home, name, variables):
    """Assert that `--check` predicts the run and that a second run writes nothing. A refusal is allowed."""
    inventory, before = home.write_inventory(name, **variables), home.read_tree(times=True)
    plan = home.run_dswr("converge", inventory, "--check", "--json")
    assert plan.exit_code in (0, 1), plan.text
    assert plan.json["machines"][0]["error"] is None
    assert home.read_tree(times=True) == before
    result = home.run_dswr("converge", inventory, "--json")
    assert (result.exit_code, result.json) == (plan.exit_code, {**plan.json, "check": False})

    after = home.read_tree(times=True)
    planned = {change["file"][2:] for change in plan.changes}
    files = {path for tree in (before, after) for path, (_, data, _) in tree.items() if data is not None}
    modified = {path for path in files if before.get(path) != after.get(path)}
    assert {path for path in modified if not path.endswith((".dswr.lock", "facts.json"))} == planned

    second_run = home.run_dswr("converge", inventory, "--json")
    assert (second_run.exit_code, home.read_tree(times=True)) == (result.exit_code, after), second_run.text


def is_subsequence(original, text):
    remaining = iter(text)
    return all(character in remaining for character in original)


@settings(SEEDED, max_examples=80)
@given(homes, runs, st.booleans())
def test_uninstall_restores_every_byte_after_any_runs(files, runs, is_reversed):
    with tempfile.TemporaryDirectory() as directory:
        home = create_home(directory, files)
        original = home.read_tree()
        for name, variables in runs:
            converge_and_check_plan(home, name, variables)
            for path, text in files.items():  # apart from one replaced value, text is only added
                assert is_subsequence(text.replace("'live'", ""), home.read_text(path))
        for name in sorted({name for name, _ in runs}, reverse=is_reversed):
            home.uninstall(name=name)
        assert home.read_tree() == original


def apply_user_edit(name, text):
    """Return `text` with an edit that does not depend on whether it has managed entries."""
    bom, text = ("\ufeff", text[1:]) if text.startswith("\ufeff") else ("", text)
    if name.endswith(".json"):
        return bom + text.replace("{", '{"later": [1], ', 1)
    return (
        bom
        + ("later = 1 # mine" if name.endswith(".toml") else "# later")
        + "\r\n"["\r" not in text :]
        + text
    )


@settings(SEEDED, max_examples=40)
@given(homes, inventories, st.data())
def test_later_edits_survive_uninstall(files, variables, data):
    with tempfile.TemporaryDirectory() as directory:
        home = create_home(directory, files)
        original = home.read_tree()
        converge_and_check_plan(home, "a.yml", variables)
        editable = sorted(name for name, text in files.items() if len(text) > 8 and "\n" in text.strip())
        edited = data.draw(st.lists(st.sampled_from(editable), unique=True)) if editable else []
        for name in edited:
            home.write(name, apply_user_edit(name, home.read_text(name)))
            original[name] = (original[name][0], apply_user_edit(name, files[name]).encode(), False)
        converge_and_check_plan(home, "a.yml", variables)
        home.uninstall(name="a.yml")
        assert home.read_tree() == original
