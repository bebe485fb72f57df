"""Random additions over several runs, undone in any order, with and without edits by the user."""

import copy
import json
import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from dswr_modules.editors import open_document
from dswr_modules.editors.base import EditError
from dswr_modules.values import MISSING
from tests.editors.samples import BLANK_TEXTS, PLAIN_TEXTS, SAMPLES_BY_SYNTAX
from tests.editors.support import ENTRY, EditedFile, iter_paths, serialize_canonical, set_expected_value

PROPERTY_SETTINGS = settings(derandomize=True, database=None, deadline=None, max_examples=50)
randoms = st.randoms(use_true_random=True)
KEYS = ["p", "q", "l", "mcp_servers", "a b", "s"]
VALUES = [1, "x", True, {}, [], {"k": {}}, [{"name": "ours"}], ENTRY]
COMMENTS = {"json": "// user", "toml": "# user", "yaml": "# user"}


def add_random_values(file, random):
    """Add values in several runs, and compare each result with a model. Return the added paths."""
    model = copy.deepcopy(file.value) if file.data else {}
    added = []
    for _ in range(random.randint(1, 3)):
        edits = []
        for _ in range(random.randint(1, 3)):
            is_yaml = file.syntax == "yaml"
            parents = [
                (p, v) for p, v in iter_paths(model) if isinstance(v, dict | list) or (v is None and is_yaml)
            ]
            path, parent = random.choice(parents)
            value = copy.deepcopy(random.choice(VALUES))
            if isinstance(parent, list):
                edits.append(("append_item", path, {"name": f"ours {len(added)}"}))
                set_expected_value(model, (*path, None), {"name": f"ours {len(added)}"})
                added.append((*path, len(parent) - 1))
                continue
            unused_keys = [key for key in [*KEYS, f"k{len(added)}"] if key not in (parent or {})]
            path = (*path, random.choice(unused_keys), *random.choices(KEYS, k=random.choice([0, 0, 1, 2])))
            is_append = random.random() < 0.25
            edits.append(("append_item" if is_append else "set_value", path, copy.deepcopy(value)))
            set_expected_value(model, (*path, None) if is_append else path, value)
            added.append((*path, 0) if is_append else path)
        assert serialize_canonical(file.apply_edits(*edits).value) == serialize_canonical(model)
    return added


def delete_in_random_order(file, added, random):
    random.shuffle(added)
    while added:
        deleted = []
        for _ in range(min(len(added), random.randint(1, 3))):
            if added:
                deleted.append(path := added.pop())
                added = [update_path_index(other, path) for other in added if other[: len(path)] != path]
        file.delete_values(*deleted)


def update_path_index(path, deleted):
    """Return `path` with its list index adjusted for the deletion of the item at `deleted`."""
    depth = len(deleted) - 1
    if (
        isinstance(deleted[-1], int)
        and len(path) > depth
        and path[:depth] == deleted[:-1]
        and path[depth] > deleted[-1]
    ):
        return (*path[:depth], path[depth] - 1, *path[depth + 1 :])
    return path


def choose_sample(syntax, random):
    text = random.choice(SAMPLES_BY_SYNTAX[syntax] + BLANK_TEXTS)
    if text and random.random() < 0.3:
        text = re.sub(r"\r?\n", lambda _: random.choice(["\r\n", "\r\n", "\n"]), text)
    return EditedFile(syntax, text.rstrip("\r\n") if text and random.random() < 0.3 else text)


@pytest.mark.parametrize("syntax", SAMPLES_BY_SYNTAX)
@PROPERTY_SETTINGS
@given(random=randoms)
def test_undo_additions_in_any_order(syntax, random):
    file = choose_sample(syntax, random)
    delete_in_random_order(file, add_random_values(file, random), random)
    file.assert_undone()


@pytest.mark.parametrize("syntax", SAMPLES_BY_SYNTAX)
@PROPERTY_SETTINGS
@given(random=randoms)
def test_preserve_comments_next_to_managed_keys(syntax, random):
    file = choose_sample(syntax, random)
    added = add_random_values(file, random)
    file.set_value(path := random.choice([("marker",), ("made", "marker")]), 7)
    line = re.search(r"(?m)^[ \t]*\"?marker\W+7,?(?=\r?$)", file.text)
    if line:
        comment = COMMENTS[syntax]
        file.replace_as_user(line[0], f"{comment} above\n{line[0]} {comment} beside")
    expected = sorted(re.findall(r"user \w+", file.text))
    delete_in_random_order(file, [*added, path], random)
    assert sorted(re.findall(r"user \w+", file.text if file.data else "")) == expected
    assert b"marker" not in (file.data or b"")


@pytest.mark.parametrize("syntax", SAMPLES_BY_SYNTAX)
@PROPERTY_SETTINGS
@given(random=randoms)
def test_preserve_unmanaged_keys(syntax, random):
    file = choose_sample(syntax, random)
    before = file.value if file.data else {}
    added = add_random_values(file, random)
    file.data = EditedFile(syntax, file.data).set_value(("users",), {"x": 1}).data
    delete_in_random_order(file, added, random)
    assert serialize_canonical(file.value) == serialize_canonical({**before, "users": {"x": 1}})


@pytest.mark.parametrize("syntax", SAMPLES_BY_SYNTAX)
@PROPERTY_SETTINGS
@given(random=randoms)
def test_serialize_expected_value_after_random_edits(syntax, random):
    file = choose_sample(syntax, random)
    add_random_values(file, random)
    document, saved = file.open_document(), []
    for _ in range(8):
        path, value = random.choice(list(iter_paths(document.get(()))))
        action = random.choice(["add", "set_value", "delete_value", "restore_source"]) if path else "add"
        if action == "add" and isinstance(value, dict):
            document.set_value((*path, random.choice(KEYS)), random.choice(VALUES))
        elif action == "add" and isinstance(value, list):
            document.append_item(path, ENTRY)
        elif action == "set_value":
            saved.append((path, document.get_source(path), value))
            document.set_value(path, ENTRY if isinstance(path[-1], int) else random.choice(VALUES))
        elif action == "delete_value":
            document.delete_value(path)
        elif action == "restore_source" and saved and document.get(saved[-1][0]) is not MISSING:
            path, source, value = saved.pop()
            if isinstance(path[-1], str):
                document.restore_source(path, source)
                assert serialize_canonical(document.get(path)) == serialize_canonical(value)
    data, _ = document.serialize_file()
    assert serialize_canonical(EditedFile(syntax, data or b"").value) == serialize_canonical(document.get(()))


@pytest.mark.parametrize("syntax", ["json", "yaml"])
@PROPERTY_SETTINGS
@given(random=randoms)
def test_undo_after_agent_reformats_file(syntax, random):
    file = choose_sample(syntax, random)
    before = file.value if file.data else {}
    added = add_random_values(file, random)
    if syntax == "json":
        text = json.dumps(file.value, indent=random.choice([None, 2, "\t"]))
    else:
        text = yaml.safe_dump(file.value, default_flow_style=False, indent=random.choice([2, 4]))
    file.data = text.replace("\n", "\r\n").encode()
    delete_in_random_order(file, added, random)
    assert file.undo_metadata == {}
    assert (
        file.data is None
        if file.original is None
        else serialize_canonical(file.value) == serialize_canonical(before)
    )


@pytest.mark.parametrize("syntax", SAMPLES_BY_SYNTAX)
@PROPERTY_SETTINGS
@given(
    key=st.text(),
    text=st.text() | st.from_regex(r"[-+.:\d_eExo ~#]*|(?i:no|y|null)", fullmatch=True),
    number=st.floats(allow_nan=False, allow_infinity=False),
)
def test_round_trip_values(syntax, key, text, number):
    value = {key: [text, number, {key: text}]}
    assert serialize_canonical(
        EditedFile(syntax, None).set_value((key,), value).value
    ) == serialize_canonical({key: value})


forged_values = st.recursive(
    st.sampled_from([None, True, 0, -1, "", "p", "\n", "evil", " /*evil*/", "\n#evil\n", " &evil", [0, 0]]),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=4,
)
annotations = st.dictionaries(
    st.sampled_from(["made", "gap", "was", "blank", "header", "commented"]), forged_values
)
records = st.builds(
    lambda path, annotations: {"path": path, **annotations},
    st.sampled_from([[], ["p"]]) | forged_values,
    annotations,
)
forged_metadata = st.fixed_dictionaries(
    {"notes": st.lists(records, max_size=3) | forged_values, "file": forged_values, "unended": forged_values}
)


@PROPERTY_SETTINGS
@given(undo_metadata=forged_metadata)
def test_preserve_content_with_forged_undo_metadata(undo_metadata):
    for syntax, text in [
        ("json", '{"p": {"x": 1}, "u": 1}'),
        ("toml", "u = 1\n[p]\nx = 1\n"),
        ("yaml", "p:\n  x: 1\nu: 1\n"),
    ]:
        file = EditedFile(syntax, text)
        file.undo_metadata = undo_metadata
        value = file.delete_values(("p", "x")).value
        assert value["u"] == 1
        assert not value.get("p")
        assert "evil" not in file.text


@pytest.mark.parametrize("syntax", SAMPLES_BY_SYNTAX)
@PROPERTY_SETTINGS
@given(source=st.text(alphabet="1a\"'[]{}=:,#/*&- \n", max_size=12))
def test_restore_one_value_or_reject_forged_source(syntax, source):
    file = EditedFile(syntax, None).set_value(("a",), 0).set_value(("z",), 0)
    try:
        file.apply_edits(("restore_source", ("a",), source))
    except EditError:
        return
    assert list(file.value) == ["a", "z"]
    assert file.value["z"] == 0


block_texts = st.lists(st.sampled_from(["a", "\n", " ", "\\", "<!-- dswr:b0 end -->", "\u2028"]), max_size=6)


@PROPERTY_SETTINGS
@given(random=randoms, texts=st.lists(block_texts.map(lambda parts: "".join(parts).rstrip("\n")), max_size=4))
def test_undo_blocks_in_any_order(random, texts):
    file = EditedFile("markdown", random.choice(PLAIN_TEXTS + BLANK_TEXTS))
    blocks = {f"b{number}": text for number, text in enumerate(texts)}
    for block, text in blocks.items():
        file.set_value((block,), text)
    for block in random.sample(list(blocks), len(blocks)):
        assert file.open_document().get(()) == blocks
        file.delete_values((block,))
        del blocks[block]
    file.assert_undone()


@PROPERTY_SETTINGS
@given(random=randoms, count=st.integers(1, 4))
def test_undo_lines_in_any_order(random, count):
    file = EditedFile("lines", random.choice(PLAIN_TEXTS + BLANK_TEXTS))
    ours = [f"/ours{number}" for number in range(count)]
    for line in ours:
        file.append_item((), line)
    assert open_document("lines", file.data).get(())[-count:] == ours
    for line in random.sample(ours, count):
        file.delete_values((file.open_document().get(()).index(line),))
    file.assert_undone()
