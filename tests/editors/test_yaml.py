import pytest

from dswr_modules.editors.base import EditError
from dswr_modules.editors.codes import EditCode
from tests.editors.support import EditedFile, expect_error

ANCHORS = "# c\na: &x {k: 1}\nb: *x\nc:\n  <<: *x\n  own: 1\nd:\n  e: &y 1\nf: *y\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("---\n", "---\nl:\n  - name: d\n    args:\n      - a\n"),
        ("l: [] # none\nz: 1", "l: # none\n  - name: d\n    args:\n      - a\nz: 1"),
        ("l:\r\n", "l:\r\n  - name: d\r\n    args:\r\n      - a\r\n"),
        ("l:\n- name: m\n\n# z\nz: 1\n", "l:\n- name: m\n- name: d\n  args:\n  - a\n\n# z\nz: 1\n"),
        ("l: [{name: m}]\n", "l: [{name: m}, {name: d, args: [a]}]\n"),
    ],
)
def test_append_item_in_style_of_file(before, after):
    file = EditedFile("yaml", before).append_item(("l",), {"name": "d", "args": ["a"]})
    assert file.text == after
    file.delete_values(("l", len(file.value["l"]) - 1)).assert_undone()


def test_preserve_anchors():
    file = EditedFile("yaml", ANCHORS).set_value(("z",), 1).set_value(("c", "own"), 2)
    assert file.text == ANCHORS.replace("own: 1", "own: 2") + "z: 1\n"


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (("set_value", ("b", "k"), 2), "b is an alias"),
        (("set_value", ("a", "new"), 2), "a has an anchor"),
        (("set_value", ("d", "e"), 2), "d.e has an anchor"),
        (("delete_value", ("d",)), "d has an anchor"),
        (("delete_value", ("c", "k")), "c.k comes from a merge"),
        (("get_source", ("b",)), "b cannot be backed up"),
    ],
)
def test_reject_edit_of_shared_value(edit, reason):
    with expect_error(EditCode.SHARED_VALUE, reason):
        EditedFile("yaml", ANCHORS).apply_edits(edit)


@pytest.mark.parametrize(
    "text", ["no", "Y", "off", "~", "0o17", "1e3", "e1", "1_000", "1:30", "2001-01-01", "=", "<<"]
)
def test_quote_ambiguous_strings(text):
    assert EditedFile("yaml", None).set_value((text,), text).text == f'"{text}": "{text}"\n'


def test_limit_alias_expansion():
    alias_bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    for text in alias_bomb, "a: &a [*a]":
        with expect_error(EditCode.LIMIT_EXCEEDED, "more than 100,000"):
            EditedFile("yaml", text).open_document()


@pytest.mark.parametrize(
    "text", ["? a\n: 1\n", "{ ?: { }}", "a: 1\rb: 2\n", "k: 1\nk: 2\n", "a: 1\n---\nb: 2\n"]
)
def test_reject_unsupported_layout(text):
    with pytest.raises(EditError):
        EditedFile("yaml", text).set_value(("k",), 3)


def test_reject_duplicate_of_ambiguous_key():
    with expect_error(EditCode.DUPLICATE_KEY, "^on .*quote it"):
        EditedFile("yaml", "on: 1\n").set_value(("on",), 2)


@pytest.mark.parametrize(("text", "path"), [("a:\n  80: x\n", ("a",)), ("a: [x?y]\n", ("a", 0))])
def test_restore_source_that_serializer_cannot_produce(text, path):
    file = EditedFile("yaml", text)
    source = file.open_document().get_source(path)
    file.set_value(path, "z").apply_edits(("restore_source", path, source)).assert_undone()


def test_restore_source_after_indentation_changes():
    source = EditedFile("yaml", "p:\n  k:\n    a: 1\n").open_document().get_source(("p", "k"))
    file = EditedFile("yaml", "p:\n    k: 0\n").apply_edits(("restore_source", ("p", "k"), source))
    assert file.text == "p:\n    k:\n        a: 1\n"


def test_keep_created_list_with_comment():
    file = EditedFile("yaml", "a: 1\n").append_item(("l",), "x").replace_as_user("  - x", "  # mine\n  - x")
    assert file.delete_values(("l", 0)).text == "a: 1\nl: []\n  # mine\n"


def test_resolve_named_item_after_user_moves_and_edits_it():
    file = EditedFile("yaml", "l:\n- name: a\n- name: b\n").set_value(("l", 0, "env", "K"), 1)
    file.replace_as_user("- name: b\n", "  more: 1\n").replace_as_user("l:\n", "l:\n- name: b\n")
    file.delete_values(("l", 1, "env", "K"))
    assert (file.text, file.undo_metadata) == ("l:\n- name: b\n- name: a\n  more: 1\n", {})
