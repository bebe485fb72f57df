import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dswr_modules.editors.base import EditError
from dswr_modules.editors.codes import EditCode
from dswr_modules.editors.toml.caching_parser import CachingParser
from dswr_modules.editors.toml.document import CACHING_MIN_LENGTH
from dswr_modules.editors.toml.syntax import parse_toml
from tests.editors.support import EditedFile, expect_error, set_expected_value

ENTRY_PATH = ("mcp_servers", "deepseek")
SPLIT_TABLE = (
    "[mcp_servers.deepseek] # remote\n# why\nurl = 'u'\n\n"
    "[mcp_servers.mine]\ncommand='m'\n\n[mcp_servers.deepseek.env]\nA = 'b'\n"
)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[features]\na=true", "k = 1\n[features]\na=true"),
        ("# about f\n[f]\n", "k = 1\n# about f\n[f]\n"),
        ("a = 1 # why\r\n\r\n# about f\r\n[f]\r\n", "a = 1 # why\r\nk = 1\r\n\r\n# about f\r\n[f]\r\n"),
    ],
)
def test_insert_root_key_above_first_header(before, after):
    file = EditedFile("toml", before).set_value(("k",), 1)
    assert file.text == after
    file.delete_values(("k",)).assert_undone()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "[mcp_servers.mine]\n# why\ncommand='m'\nextra=1\n\n# about z\n[z]\n",
            "[mcp_servers.mine]\n# why\ncommand='m'\nextra=1\n\n"
            "[mcp_servers.deepseek]\nenv = { A = 1 }\n\n# about z\n[z]\n",
        ),
        ("mcp_servers = {}\n", "mcp_servers = { deepseek = { env = { A = 1 } } }\n"),
        ("mcp_servers.m.x = 1\n", "mcp_servers.m.x = 1\nmcp_servers.deepseek = { env = { A = 1 } }\n"),
    ],
)
def test_add_entry_in_style_of_parent(before, after):
    file = EditedFile("toml", before).set_value(ENTRY_PATH, {"env": {"A": 1}})
    assert file.text == after
    file.delete_values(ENTRY_PATH).assert_undone()


def test_replace_and_restore_split_table_among_other_edits():
    file = EditedFile("toml", SPLIT_TABLE)
    source = file.open_document().get_source(ENTRY_PATH)
    file.set_value(ENTRY_PATH, {"command": "c"}).set_value(("web_search",), "disabled").set_value(
        ("mcp_servers", "mine", "on"), False
    )
    assert file.value["mcp_servers"]["deepseek"] == {"command": "c"}
    assert "mine" not in json.loads(source)["parts"][0][-1]
    file.apply_edits(("restore_source", ENTRY_PATH, source)).delete_values(
        ("web_search",), ("mcp_servers", "mine", "on")
    ).assert_undone()


def test_serialize_table_if_fragments_no_longer_fit():
    source = EditedFile("toml", SPLIT_TABLE).open_document().get_source(ENTRY_PATH)
    file = EditedFile("toml", "mcp_servers = { deepseek = 1 }\n").apply_edits(
        ("restore_source", ENTRY_PATH, source)
    )
    assert file.text == 'mcp_servers = { deepseek = { url = "u", env = { A = "b" } } }\n'


@pytest.mark.parametrize(
    "fragments",
    [
        [],
        [["tables", [], [], 0, "[mcp_servers.deepseek]\n[mcp_servers.evil]\n"]],
        [["tables", [], [], 0, "evil = 1\n[mcp_servers.deepseek]\n"]],
        [["tables", [], [], 0, "[mcp_servers.deepseek]\n# evil\n"]],
        [["tables", [], [], 0, ""]],
        [["pairs", ["mcp_servers"], [], 0, "deepseek.a = 1\nevil.a = 1\n"]],
        [["pairs", [[]], [], 0, "a = 1\n"]],
        [["member", ["mcp_servers"], [], 0, "deepseek.a = 1 # evil"]],
    ],
)
def test_reject_forged_fragments(fragments):
    with expect_error(EditCode.INVALID_SOURCE, "mcp_servers.deepseek"):
        EditedFile("toml", SPLIT_TABLE).apply_edits(
            ("restore_source", ENTRY_PATH, json.dumps({"parts": fragments}))
        )


def test_preserve_comments_of_deleted_table():
    file = (
        EditedFile("toml", "a = 1\n")
        .set_value(ENTRY_PATH, {"x": 1})
        .replace_as_user("x = 1", "# above\nx = 1 # beside")
    )
    assert file.delete_values(ENTRY_PATH).text == "a = 1\n# above\n# beside\n"


def test_keep_created_table_with_comment():
    file = EditedFile("toml", None).set_value(("features", "x"), 1).replace_as_user("x = 1", "# mine\nx = 1")
    assert file.delete_values(("features", "x")).text == "[features]\n# mine\n"


def test_accept_only_mappings_in_array_of_tables():
    file = EditedFile("toml", "[[s]]\na = 1\n[s.env]\n\n[t]\n")
    assert file.append_item(("s",), {"a": 2}).text == "[[s]]\na = 1\n[s.env]\n\n[[s]]\na = 2\n\n[t]\n"
    for edit in ("append_item", ("s",), 1), ("set_value", ("s", 0), 1):
        with expect_error(EditCode.TYPE_MISMATCH, "^s is an array of tables"):
            file.apply_edits(edit)


def test_reject_null():
    with expect_error(EditCode.UNSUPPORTED_VALUE, "^null "):
        EditedFile("toml", "").set_value(("a",), None)


def test_reject_restore_below_scalar():
    with expect_error(EditCode.TYPE_MISMATCH, "^a is a string"):
        EditedFile("toml", 'a = "b\\tc"\n').apply_edits(("restore_source", ("a", "x"), "1"))


def test_serialize_escapes_numbers_and_times():
    value = ["\b\f\x1b\n", {"a b": {}}, 1e22, float("-inf"), datetime(2020, 1, 2, 3, 4, 5, 60, UTC)]
    file = EditedFile("toml", None).set_value(("k",), value)
    assert file.text == (
        'k = ["\\u0008\\u000C\\u001B\\n", { "a b" = {} }, 1e+22, -inf, 2020-01-02T03:04:05.000060+00:00]\n'
    )
    assert file.value == {"k": value}


def test_edit_and_undo_large_file():
    text = "\n".join(f'[projects."/src/p{n}"]\nenv = {{ A = 1 }}\n' for n in range(200))
    assert len(text) > CACHING_MIN_LENGTH
    file, path = EditedFile("toml", text), ("projects", "/src/p7", "env", "B")
    expected = file.value
    set_expected_value(expected, path, 2)
    assert file.set_value(path, 2).value == expected
    file.delete_values(path).assert_undone()


TOML_LINES = [
    *(
        "[a]",
        "[a.b]",
        ' ["a".b] # c',
        "[a.b.c]",
        "[b]",
        '["a.b"]',
        "[ a ]",
        "[[a]]",
        "[a]x",
        "[a] #\x01",
        "[1]",
    ),
    *("a = 1", "b = 1.0", "b.c = true", "b = {}", "c = [", "]", 'c = """', '"""', "# c", "", "\r"),
]


def try_parse(parse_text, text):
    try:
        return repr(parse_text(text))
    except EditError as error:
        return str(error)


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(lines=st.lists(st.sampled_from(TOML_LINES), max_size=6), newline=st.sampled_from(["\n", "\r\n"]))
def test_caching_parser_matches_tomllib(lines, newline):
    parser = CachingParser()
    for text in newline.join(lines), newline.join(reversed(lines)):
        assert try_parse(parser.parse_text, text) == try_parse(parse_toml, text)
