import pytest

from dswr_modules.editors import TOLERANCES, open_document
from dswr_modules.editors.codes import EditCode
from tests.editors.support import EditedFile, expect_error


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{/*c*/"theme":"x",}', '{/*c*/"theme":"x","k":[1,2],}'),
        ('{ "a": 1 }', '{ "a": 1, "k": [1, 2] }'),
        ("{}", '{\n  "k": [\n    1,\n    2\n  ]\n}'),
        ('{\n "a": 1 // why\n}\n', '{\n "a": 1, // why\n "k": [\n  1,\n  2\n ]\n}\n'),
        (
            '\ufeff{\r\n\t"a": [12345678901234567890, 1.0, "\\u00e9"]\r\n}',
            '\ufeff{\r\n\t"a": [12345678901234567890, 1.0, "\\u00e9"],'
            '\r\n\t"k": [\r\n\t\t1,\r\n\t\t2\r\n\t]\r\n}',
        ),
    ],
)
def test_add_member_in_style_of_file(before, after):
    file = EditedFile("json", before).set_value(("k",), [1, 2])
    assert file.text == after
    file.delete_values(("k",)).assert_undone()


@pytest.mark.parametrize(
    ("text", "tolerance", "location"),
    [
        ('{"u": "//", \n /* c */ "a": 1}', "comments", "line 2, column 2: a comment"),
        ('{"u": ",]", "a": [1, /**/ ]}', "trailing-commas", "line 1, column 20: a trailing comma"),
        ("\ufeff{}", "bom", "line 1, column 1: a byte order mark"),
    ],
)
def test_reject_extension_that_is_not_tolerated(text, tolerance, location):
    assert isinstance(open_document("json", text.encode()).get(()), dict)
    with expect_error(EditCode.REJECTED_EXTENSION, f"{location}.* whole file"):
        open_document("json", text.encode(), tolerances=TOLERANCES - {tolerance})


@pytest.mark.parametrize(
    "text",
    [
        "{,}",
        '{"a":[,]}',
        '{"a":[1,,]}',
        '{"a":,}',
        "{} /* open",
        '{"a":NaN}',
        "{}{}",
        '{"a":' + "1" * 5000 + "}",
    ],
    ids=lambda text: text[:12],
)
def test_reject_invalid_json_despite_tolerances(text):
    with expect_error(EditCode.LIMIT_EXCEEDED if len(text) > 5000 else EditCode.INVALID_SYNTAX):
        EditedFile("json", text).open_document()


def test_report_location_in_truncated_file():
    with expect_error(EditCode.INVALID_SYNTAX, "^line 1, column 23:"):
        EditedFile("json", '{"mcpServers":{"mine":').open_document()


def test_reject_only_paths_through_duplicate_key():
    file = EditedFile("json", '{"a": {"x": 1}, "\\u0061": {"x": 2}}')
    assert file.open_document().get(("a", "x")) == 2
    file.set_value(("b",), 1).delete_values(("b",)).assert_undone()
    with expect_error(EditCode.DUPLICATE_KEY, "^a "):
        file.set_value(("a", "y"), 1)


def test_report_location_of_bare_cr():
    with expect_error(EditCode.UNSUPPORTED_LAYOUT, "^line 1, column 5: .*CR"):
        EditedFile("json", "{//c\r}").set_value(("k",), 1)


def test_reject_null_parent():
    with expect_error(EditCode.TYPE_MISMATCH, "^a is null, not a mapping"):
        EditedFile("json", '{"a": null}').set_value(("a", "b"), 1)


def test_keep_created_parent_with_comment():
    file = EditedFile("json", "{}\n").set_value(("p", "k"), 1).replace_as_user('"k"', '// mine\n    "k"')
    assert file.delete_values(("p", "k")).text == '{\n  "p": {\n    // mine\n  }\n}\n'
    assert file.undo_metadata == {}


def test_keep_root_object_of_created_file_with_comment():
    file = EditedFile("json", None).set_value(("k",), 1).replace_as_user("{", "// mine\n{")
    assert file.delete_values(("k",)).text == "// mine\n{}\n"


def test_resolve_annotations_after_list_is_reordered():
    file = EditedFile("json", '{"l":[{"id":1},{"id":2,"env":{"k":1}}]}').set_value(("l", 0, "env", "k"), 1)
    file.data = b'{"l":[{"id":2,"env":{"k":1}},{"id":1,"env":{"k":1}}]}'
    file.delete_values(("l", 0, "env", "k"), ("l", 1, "env", "k"))
    assert (file.data, file.undo_metadata) == (b'{"l":[{"id":2,"env":{}},{"id":1}]}', {})
