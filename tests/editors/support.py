"""A file that is edited over several runs, and parsers that are independent of the editors."""

import json
import re
import tomllib
from contextlib import contextmanager
from functools import lru_cache
from itertools import pairwise

import json5
import pytest
import tomlkit
import yaml

from dswr_modules.editors import open_document
from dswr_modules.editors.base import EditError

ENTRY = {"command": 'C:\\Users\\u\\a "b".exe', "args": ["serve", "é\n"], "env": {"A": "1"}, "on": True}


class EditedFile:
    """The content of a file and its undo metadata, which is serialized as JSON between runs."""

    def __init__(self, syntax, data):
        self.syntax = syntax
        self.data = data.encode() if isinstance(data, str) else data
        self.original = self.data
        self.undo_metadata = {}

    def open_document(self):
        return open_document(self.syntax, self.data, json.loads(json.dumps(self.undo_metadata)))

    def apply_edits(self, *edits):
        """Apply `edits` in one run. Each is the name of a `Document` method, followed by its arguments."""
        document = self.open_document()
        for method, *arguments in edits:
            getattr(document, method)(*arguments)
        self.data, self.undo_metadata = document.serialize_file()
        return self

    def set_value(self, path, value):
        return self.apply_edits(("set_value", path, value))

    def append_item(self, path, value):
        return self.apply_edits(("append_item", path, value))

    def delete_values(self, *paths):
        return self.apply_edits(*(("delete_value", path) for path in paths))

    def replace_as_user(self, old, new):
        assert old.encode() in self.data
        self.data = self.data.replace(old.encode(), new.encode())
        return self

    @property
    def text(self):
        return self.data.decode()

    @property
    def value(self):
        return PARSERS[self.syntax](self.data.decode("utf-8-sig")) or {}

    def assert_undone(self):
        assert (self.data, self.undo_metadata) == (self.original, {})


@contextmanager
def expect_error(code, match=None):
    with pytest.raises(EditError, match=match) as caught:
        yield
    assert caught.value.code == code


def parse_jsonc(text):
    """Parse with both `json5` and `json`. `json5` alone would accept syntax that agents reject."""
    tokens = re.findall(r'(?s)"(?:\\.|[^"\\])*"|//[^\r\n]*|/\*.*?\*/|[\w.+-]+|\S', text)
    tokens = [token for token in tokens if not token.startswith("/")]
    if not tokens:
        return {}
    pairs = pairwise([*tokens, ""])
    value = json.loads(
        " ".join(token for token, following in pairs if token != "," or following not in ("]", "}"))
    )
    assert serialize_canonical(json5.loads(text)) == serialize_canonical(value)
    return value


def parse_toml(text):
    """Parse with both `tomlkit` and `tomllib`. The editor verifies its own output with `tomllib`."""
    value = tomllib.loads(text)
    assert _parse_with_tomlkit(text) == serialize_canonical(value)
    return value


@lru_cache
def _parse_with_tomlkit(text):
    # tomlkit keeps CRLF inside multiline strings, and tomllib converts it to LF. TOML permits both.
    return serialize_canonical(tomlkit.parse(text.replace("\r\n", "\n")).unwrap())


class _YamlLoader(yaml.SafeLoader):
    """Loads "=" as a string, as YAML 1.2 does. `SafeLoader` has no constructor for it."""


_YamlLoader.add_constructor("tag:yaml.org,2002:value", yaml.SafeLoader.construct_yaml_str)


def parse_yaml(text):
    return yaml.load(text, _YamlLoader)


PARSERS = {"json": parse_jsonc, "toml": parse_toml, "yaml": parse_yaml}


def iter_paths(value, path=()):
    """Yield every path in `value`, with the value at that path."""
    yield path, value
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(key, str) or isinstance(value, list):
                yield from iter_paths(member, (*path, key))


def set_expected_value(root, path, value):
    """Apply `set_value` to the model `root`, or `append_item` if `path` ends with None."""
    for key, next_key in pairwise(path):
        if (root[key] if isinstance(key, int) else root.get(key)) is None:
            root[key] = [] if next_key is None else {}
        root = root[key]
    if path[-1] is None:
        root.append(value)
    else:
        root[path[-1]] = value


def serialize_canonical(value):
    """Return a string for comparing values: types count, key order does not, and NaN equals NaN."""
    return json.dumps(value, sort_keys=True, default=lambda scalar: [type(scalar).__name__, str(scalar)])
