"""The behavior that the JSON, TOML and YAML editors have in common."""

import copy
import subprocess
import sys

import pytest

from dswr_modules.editors import SYNTAXES, open_document
from dswr_modules.editors.base import EditError
from dswr_modules.editors.codes import EditCode
from dswr_modules.editors.tree_values import MAX_DEPTH
from dswr_modules.values import MISSING, are_equal
from tests.editors.samples import BLANK_TEXTS, SAMPLES_BY_SYNTAX
from tests.editors.support import ENTRY, EditedFile, expect_error

parametrize_syntax = pytest.mark.parametrize("syntax", SAMPLES_BY_SYNTAX)


def create_user_file(syntax, **values):
    return EditedFile(
        syntax,
        EditedFile(syntax, None).apply_edits(*(("set_value", (k,), v) for k, v in values.items())).data,
    )


@parametrize_syntax
@pytest.mark.parametrize("blank", BLANK_TEXTS)
def test_restore_blank_file(syntax, blank):
    file = EditedFile(syntax, blank)
    assert file.open_document().get(()) == {}
    assert file.set_value(("servers", "deepseek"), ENTRY).value == {"servers": {"deepseek": ENTRY}}
    file.delete_values(("servers", "deepseek")).assert_undone()


@parametrize_syntax
def test_preserve_unmanaged_entries_and_items(syntax):
    file = create_user_file(
        syntax, servers={"deepseek-mine": {"url": "u"}}, permissions={"deny": ["WebFetch"]}
    )
    file.set_value(("servers", "deepseek"), ENTRY).append_item(("permissions", "deny"), "WebSearch")
    assert file.value["permissions"] == {"deny": ["WebFetch", "WebSearch"]}
    file.delete_values(("servers", "deepseek"), ("permissions", "deny", 1)).assert_undone()


@parametrize_syntax
def test_keep_empty_mapping_that_was_set_as_value(syntax):
    file = EditedFile(syntax, None).set_value(("a", "ours"), {}).set_value(("a", "ours", "env", "K"), 1)
    assert file.delete_values(("a", "ours", "env", "K")).value == {"a": {"ours": {}}}
    file.delete_values(("a", "ours")).assert_undone()


@parametrize_syntax
def test_prune_created_parents_after_user_deleted_key(syntax):
    file = EditedFile(syntax, None).set_value(("p", "k"), 1)
    file.data = create_user_file(syntax, p={}).data
    file.delete_values(("p", "k")).assert_undone()


@parametrize_syntax
def test_report_path_and_types_of_mismatch(syntax):
    file = create_user_file(syntax, a={"text": "secret", "list": [1]})
    for edit, message in [
        (("set_value", ("a", "text", "k"), 1), "a.text is a string, not a mapping"),
        (("set_value", ("a", "list", "k"), 1), "a.list is a list, not a mapping"),
        (("append_item", ("a",), 1), "a is a mapping, not a list"),
        (("append_item", ("a", "list", 0), 1), "a.list[0] is a number, not a list"),
        (("set_value", ("a", "list", 1), 1), "a.list[1] does not exist"),
    ]:
        with pytest.raises(EditError) as caught:
            file.apply_edits(edit)
        assert str(caught.value) == message
        assert caught.value.code == (EditCode.INVALID_PATH if "exist" in message else EditCode.TYPE_MISMATCH)
    assert file.open_document().get(("a", "text", "k")) is MISSING


@parametrize_syntax
def test_edit_without_mutating_values_of_caller(syntax):
    file = EditedFile(syntax, None).set_value(("p", "a"), 1)
    undo_metadata, value = copy.deepcopy(file.undo_metadata), {"x": [1]}
    document = open_document(syntax, file.data, undo_metadata)
    earlier_value = document.get(("p",))
    document.set_value(("p", "b"), value)
    value["x"].append(2)
    document.delete_value(("p", "a"))
    assert (earlier_value, undo_metadata, document.get(("p",))) == (
        {"a": 1},
        file.undo_metadata,
        {"b": {"x": [1]}},
    )


@parametrize_syntax
def test_return_original_bytes_without_edits(syntax):
    data = create_user_file(syntax, a=1).data
    assert open_document(syntax, data).serialize_file()[0] is data


@pytest.mark.parametrize(
    ("syntax", "template"), [("json", '{{"a":{}}}'), ("toml", "a={}"), ("yaml", "a: {}")]
)
def test_limit_nesting_depth(syntax, template):
    EditedFile(syntax, template.format("[" * MAX_DEPTH + "]" * MAX_DEPTH)).append_item(
        ("a", *[0] * (MAX_DEPTH - 2)), 1
    )
    for depth in MAX_DEPTH + 1, 100_000:
        with expect_error(EditCode.LIMIT_EXCEEDED, f"more than {MAX_DEPTH}"):
            EditedFile(syntax, template.format("[" * depth + "]" * depth)).open_document()
    with expect_error(EditCode.LIMIT_EXCEEDED, f"more than {MAX_DEPTH}"):
        EditedFile(syntax, None).set_value(("a",) * 2000, 1)


@pytest.mark.parametrize(
    ("syntax", "text"),
    [
        ("json", '{"secret": secret}'),
        ("json", '["secret"]'),
        ("toml", "[secret]\n[secret]"),
        ("toml", "a = {secret = 1, secret = 2}"),
        ("toml", "secret = {}\nsecret.a = 1"),
        ("toml", "[secret.a]\n[secret]\na.b = 1"),
        ("yaml", "a: *secret"),
        ("yaml", "a: !secret secret"),
        ("yaml", "a: !!int secret"),
        ("yaml", "a: !!bool secret"),
        ("yaml", "a: secret: secret"),
        ("yaml", "a: secret\x01"),
        ("yaml", "secret"),
    ],
)
def test_omit_file_content_from_errors(syntax, text):
    with pytest.raises(EditError) as caught:
        EditedFile(syntax, text).open_document()
    assert "secret" not in str(caught.value)
    assert caught.value.__cause__ is None


@pytest.mark.parametrize("syntax", SYNTAXES)
@pytest.mark.parametrize(
    ("encoding", "reason"), [("utf-16", "UTF-16"), ("utf-16-le", "UTF-16"), ("cp1252", "not UTF-8")]
)
def test_report_unsupported_encoding(syntax, encoding, reason):
    with expect_error(EditCode.INVALID_ENCODING, reason):
        open_document(syntax, "# é\n".encode(encoding))


def test_compare_types_and_nan_in_strict_mode():
    assert not are_equal({"a": [1]}, {"a": [True]}, is_strict=True)
    assert not are_equal({"a": 1.0}, {"a": 1}, is_strict=True)
    assert are_equal({"a": float("nan")}, {"a": float("nan")}, is_strict=True)


def test_distinguish_only_booleans_from_numbers_by_default():
    assert not are_equal({"a": [1]}, {"a": [True]})
    assert are_equal({"a": 1.0}, {"a": 1})
    assert not are_equal(float("nan"), float("nan"))


@pytest.mark.parametrize("syntax", SYNTAXES)
def test_import_only_requested_editor(syntax):
    script = (
        "import sys; from dswr_modules.editors import open_document; "
        f"open_document({syntax!r}, None); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert [name for name in SYNTAXES if f"dswr_modules.editors.{name}" in modules] == [syntax]
