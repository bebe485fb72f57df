"""The Markdown, lines and text editors."""

import pytest

from dswr_modules.editors.codes import EditCode
from dswr_modules.values import MISSING
from tests.editors.support import EditedFile, expect_error

BEGIN, END = "<!-- dswr:web begin -->\n", "<!-- dswr:web end -->\n"


def test_append_and_replace_block():
    file = EditedFile("markdown", "# Notes").set_value(("web",), "one")
    assert file.text == f"# Notes\n\n{BEGIN}one\n{END}"
    assert file.set_value(("web",), "two\n").text == f"# Notes\n\n{BEGIN}two\n{END}"
    file.delete_values(("web",)).assert_undone()


def test_edit_block_with_crlf():
    file = EditedFile("markdown", "a\n").set_value(("web",), "one\ntwo").replace_as_user("\n", "\r\n")
    assert file.open_document().get(()) == {"web": "one\ntwo"}
    assert file.set_value(("web",), "x\ny").text == f"a\n\n{BEGIN}x\ny\n{END}".replace("\n", "\r\n")
    assert file.delete_values(("web",)).text == "a\r\n"


@pytest.mark.parametrize("before", [None, "# Notes"])
def test_preserve_text_around_block(before):
    file = EditedFile("markdown", before).set_value(("web",), "one")
    file.data = b"top\n" + file.data + b"more\n"
    assert file.delete_values(("web",)).text == ("top\n# Notes\nmore\n" if before else "top\nmore\n")


@pytest.mark.parametrize(
    "text", [BEGIN, END, END + BEGIN, (BEGIN + END) * 2, BEGIN * 2 + END * 2, BEGIN + END.replace("web", "x")]
)
def test_reject_invalid_markers(text):
    with expect_error(EditCode.INVALID_MARKERS, r"^line \d+, column 1:"):
        EditedFile("markdown", "mine\n" + text).open_document()


@pytest.mark.parametrize(("block", "source"), [("web", f"{END}evil\n{BEGIN}"), ("web", "x"), ("a\nb", "x\n")])
def test_reject_forged_block(block, source):
    with expect_error(EditCode.INVALID_SOURCE if block == "web" else EditCode.INVALID_PATH):
        EditedFile("markdown", BEGIN + END).apply_edits(("restore_source", (block,), source))


def test_keep_newline_if_user_appended_line():
    file = EditedFile("lines", "a").append_item((), "ours")
    file.data += b"mine\n"
    file.delete_values((1,))
    assert (file.text, file.undo_metadata) == ("a\nmine\n", {})


def test_reject_line_with_newline():
    with expect_error(EditCode.UNSUPPORTED_VALUE):
        EditedFile("lines", None).append_item((), "a\n*")


def test_replace_and_restore_text_file_with_bom_and_crlf():
    file = EditedFile("text", "\ufeffa\r\nb\n")
    assert file.open_document().get(()) == "a\nb\n"
    source = file.open_document().get_source(())
    assert file.set_value((), "x\n").text == "\ufeffx\r\n"
    assert file.delete_values(()).data is None
    assert file.open_document().get(()) is MISSING
    file.apply_edits(("restore_source", (), source)).assert_undone()
