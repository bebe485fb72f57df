"""Seeded properties of the state codec: a round trip is exact, and corrupt input is refused without a traceback."""

import json
import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dswr.errors import RefusalError
from dswr.model.claims import Claimant, ManagedFile
from dswr.model.codes import Code
from dswr.state import codec
from dswr.state.records import FileState, Installation, Record, State
from dswr_modules.editors import TOLERANCES
from dswr_modules.item import make_item_slot
from dswr_modules.slots import Slot

PROJECT = "/project"
STATE_PATHS = {".local/state/dswr/facts.json": None, "project/.dswr.lock": PROJECT}
DELETE = sentinel("DELETE")
REPLACEMENTS = [DELETE, None, True, 1, "", "x", "\0", [], ["x"], {}, {"x": 1}]

strings = st.text(st.sampled_from('a"\\\né \udc80'), max_size=3)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | strings,
    lambda members: st.lists(members, max_size=2) | st.dictionaries(strings, members, max_size=2),
    max_leaves=3,
)
key_paths = st.lists(strings, min_size=1, max_size=2).map(tuple)
slots = st.builds(
    lambda path, inner: Slot("key", path, inner=inner), key_paths, st.just(()) | key_paths
) | st.builds(make_item_slot, key_paths, values)
optional_strings = st.none() | strings.filter(bool)


@st.composite
def generate_state(draw, project):
    scopes, prefix = st.just(project) if project else strings, f"{project or ''}/"
    claimants = st.lists(st.builds(Claimant, strings, strings, scopes, strings), min_size=1, max_size=2)
    records = st.builds(
        Record,
        values,
        claimants.map(sorted).map(tuple),
        st.booleans(),
        optional_strings,
        st.booleans(),
        optional_strings,
    )
    files = {}
    for name in draw(st.sets(strings, min_size=1, max_size=2).map(sorted)):
        file = ManagedFile(
            prefix + name, "json", TOLERANCES, project, bool(project), seed=draw(optional_strings)
        )
        file_records = draw(st.dictionaries(slots, records, min_size=1, max_size=2))
        files[file.path] = FileState(file, draw(st.dictionaries(strings, values, max_size=1)), file_records)
    directories = frozenset(prefix + name for name in draw(st.lists(strings, max_size=2)))
    claimant = Claimant(draw(strings), draw(strings), draw(scopes))
    tiers = {"search": "forced", "fetch": "off"}
    if project:
        return State(files, directories, {claimant: Installation(tiers, is_shared=True)})
    resources = tiers | {"servers": list(draw(key_paths)), "rules": []}
    launches = {draw(strings): {"file": "/plugin.js", "argv": list(draw(key_paths)), "env": {}}}
    installation = Installation(resources, draw(st.booleans()), "native", ("runtime",), launches)
    return State(
        files,
        directories,
        {claimant: installation},
        draw(optional_strings),
        draw(st.booleans()),
        draw(key_paths),
    )


def decode_bytes(data, project):
    return codec.decode_state(codec.parse_stored_json(data, "state"), project, "state")


def iter_json_paths(value, prefix=()):
    members = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, member in members:
        yield (*prefix, key)
        yield from iter_json_paths(member, (*prefix, key))


def list_mutations(text):
    return [(path, replacement) for path in iter_json_paths(json.loads(text)) for replacement in REPLACEMENTS]


def apply_mutation(text, path, replacement):
    parent = root = json.loads(text)
    for key in path[:-1]:
        parent = parent[key]
    if replacement is DELETE:
        del parent[path[-1]]
    else:
        parent[path[-1]] = replacement
    return json.dumps(root).encode()


@pytest.fixture
def converged_home(home):
    home.write(".codex/config.toml", 'web_search = "live"\n')
    home.write("project/.mcp.json", {"mcpServers": {"deepseek": {"url": "https://mine.example"}}})
    scopes = ["global", home.create_project()]
    home.converge("--force", agents=["claude-code", "codex"], search="forced", fetch="forced", scopes=scopes)
    return home


@pytest.mark.parametrize("project", [None, PROJECT])
@settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck), max_examples=50
)
@given(st.data())
def test_state_round_trips(project, data):
    state = data.draw(generate_state(project))
    serialized = codec.serialize_state(codec.encode_state(state, project))
    assert decode_bytes(serialized, project) == state


@pytest.mark.parametrize("state_path", STATE_PATHS)
def test_mutated_state_decodes_or_is_corrupt(converged_home, state_path):
    text, corrupt_count = converged_home.read_text(state_path), 0
    for mutation in random.Random(0).sample(list_mutations(text), 600):
        try:
            decode_bytes(apply_mutation(text, *mutation), STATE_PATHS[state_path])
        except RefusalError as refusal:
            assert refusal.code == Code.STATE_CORRUPT, mutation
            corrupt_count += 1
    assert 0 < corrupt_count < 600


@pytest.mark.parametrize("state_path", STATE_PATHS)
def test_mutated_state_causes_no_traceback(converged_home, state_path):
    home, text = converged_home, converged_home.read_text(state_path)
    for mutation in random.Random(0).sample(list_mutations(text), 60):
        home.write(state_path, apply_mutation(text, *mutation))
        for command in ("converge", "uninstall"):
            run = home.run_dswr(command, home.directory / "inventory.yml", "--check", "--json")
            assert run.exit_code in (0, 1), mutation
            assert Code.INTERNAL_ERROR not in run.diagnostic_codes, mutation


def test_installation_that_needs_unrecorded_runtime_is_no_internal_error(converged_home):
    home, path = converged_home, ".local/state/dswr/facts.json"
    home.write(path, apply_mutation(home.read_text(path), ("installs", 0, "needs"), ["runtime"]))
    run = home.run_dswr("uninstall", "--host", "gemini", "--scope", "global", "--check", "--json")
    assert Code.INTERNAL_ERROR not in run.diagnostic_codes
