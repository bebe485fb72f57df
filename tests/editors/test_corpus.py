"""Edits at every path of every sample and of every file in the optional corpus of public files."""

import copy
from pathlib import Path

import pytest

from tests.editors.samples import SAMPLES_BY_SYNTAX
from tests.editors.support import ENTRY, EditedFile, iter_paths, serialize_canonical, set_expected_value

CORPUS = Path(__file__).parents[3] / "shared" / "corpus"
SUFFIXES = {".json": "json", ".jsonc": "json", ".toml": "toml", ".yaml": "yaml"}
SAMPLE_CASES = [
    pytest.param(syntax, text.encode(), id=f"{syntax}-{number}")
    for syntax, texts in SAMPLES_BY_SYNTAX.items()
    for number, text in enumerate(texts)
]
CORPUS_CASES = [
    pytest.param(SUFFIXES[path.suffix], path.read_bytes(), id=str(path.relative_to(CORPUS)))
    for path in sorted(CORPUS.rglob("*"))
    if path.suffix in SUFFIXES
]
SKIPPED_CORPUS_CASE = pytest.param(None, None, id="corpus", marks=pytest.mark.skip(f"no corpus in {CORPUS}"))
CASES = SAMPLE_CASES + (CORPUS_CASES or [SKIPPED_CORPUS_CASE])


def list_newline_variants(data):
    crlf = data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
    return dict.fromkeys([data, crlf, data.rstrip(b"\r\n"), crlf.rstrip(b"\r\n")])


@pytest.mark.parametrize(("syntax", "original"), CASES)
def test_add_and_undo_in_every_container(syntax, original):
    for data in list_newline_variants(original):
        file = EditedFile(syntax, data)
        expected = copy.deepcopy(file.value)
        edits, added = [], []
        for path, value in iter_paths(file.value):
            if isinstance(value, dict):
                for keys, new_value in [(("new key",), "x"), (("made", "ours"), ENTRY)]:
                    edits.append(("set_value", path + keys, new_value))
                    added.append(path + keys)
                    set_expected_value(expected, path + keys, new_value)
            elif isinstance(value, list):
                edits.append(("append_item", path, ENTRY))
                added.append((*path, len(value)))
                set_expected_value(expected, (*path, None), ENTRY)
        file.apply_edits(*edits)
        assert serialize_canonical(file.value) == serialize_canonical(expected)
        if b"\r\n" in data and b"\n" not in data.replace(b"\r\n", b""):
            assert b"\n" not in file.data.replace(b"\r\n", b"")
        file.delete_values(*added).assert_undone()


@pytest.mark.parametrize(("syntax", "original"), CASES)
def test_replace_and_restore_each_value(syntax, original):
    file = EditedFile(syntax, original)
    before = file.value
    for path, _ in list(iter_paths(before))[1:25]:
        source = file.open_document().get_source(path)
        for new_value in [ENTRY] if isinstance(path[-1], int) else [ENTRY, "x"]:
            expected = copy.deepcopy(before)
            set_expected_value(expected, path, new_value)
            assert serialize_canonical(file.set_value(path, new_value).value) == serialize_canonical(expected)
            file.apply_edits(("restore_source", path, source)).assert_undone()


@pytest.mark.parametrize(("syntax", "original"), CASES)
def test_delete_and_restore_each_key(syntax, original):
    before = EditedFile(syntax, original).value
    for path, value in list(iter_paths(before))[1:25]:
        if any(isinstance(key, int) for key in path):
            continue
        file = EditedFile(syntax, original)
        source = file.open_document().get_source(path)
        assert path not in dict(iter_paths(file.delete_values(path).value))
        assert serialize_canonical(
            file.apply_edits(("restore_source", path, source)).value
        ) == serialize_canonical(before)
        if syntax == "toml" and source.startswith(('{"parts":[["tables"', '{"parts":[["pairs"')):
            assert file.data == original, (path, value)
