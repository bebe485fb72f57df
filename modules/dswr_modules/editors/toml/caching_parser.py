"""A parser for large TOML files that passes each distinct table body to `tomllib` only once.

`tomllib` reads one character at a time in Python. Most of that work is repeated: an agent adds a table with the
same body for each trusted project, and verifying an edit parses all unchanged tables a second time.
"""

import re
from functools import cache
from typing import Any

from dswr_modules.editors.base import EditError
from dswr_modules.editors.toml.syntax import BARE_KEY, parse_toml, split_dotted_key

type _Table = dict[str, Any]

_KEY = rf'(?:{BARE_KEY}|"[^"\\\x00-\x1f\x7f]*")'
_LINE_END = r"[ \t]*(?:#[^\x00-\x08\n-\x1f\x7f]*)?(?:\r?\n|\Z)"
# Matches each line that starts with a bracket. The group is None unless the line is a simple table header.
_HEADER = re.compile(rf"(?m)^[ \t]*\[(?:({_KEY}(?:\.{_KEY}){{0,15}})\]{_LINE_END})?")


class _ConflictError(Exception):
    """A header leads through a key that a key/value pair defined."""


class CachingParser:
    """Parses versions of one file. The results share values, which must not be mutated."""

    def __init__(self) -> None:
        self._parse_body = cache(parse_toml)
        self._split_header = cache(split_dotted_key)

    def parse_text(self, text: str) -> _Table:
        """Return what `parse_toml` returns for `text`, or raise what it raises."""
        try:
            root = self._try_parse_tables(text)
        except _ConflictError, EditError:
            root = None
        return parse_toml(text) if root is None else root

    def _try_parse_tables(self, text: str) -> _Table | None:
        """Return None if `text` has an array of tables, an unusual header, or a key that is defined twice."""
        # A line in a multiline string or array can look like a header. The body before that line is then
        # incomplete, and raises `EditError`.
        root_body, *sections = _HEADER.split(text)
        headers, bodies = sections[::2], sections[1::2]
        if None in headers:
            return None
        paths = list(map(self._split_header, headers))
        if len(set(paths)) < len(paths):
            return None
        tables: dict[tuple[str, ...], _Table] = {(): dict(self._parse_body(root_body))}
        for path, pairs in zip(paths, map(self._parse_body, bodies), strict=True):
            table = _ensure_table(tables, path)
            if table and not table.keys().isdisjoint(pairs):
                return None
            table.update(pairs)
        return tables[()]


def _ensure_table(tables: dict[tuple[str, ...], _Table], path: tuple[str, ...]) -> _Table:
    """Return the table at `path`, adding it and its parents to `tables` if they are missing."""
    table = tables.get(path)
    if table is None:
        parent = _ensure_table(tables, path[:-1])
        if path[-1] in parent:
            raise _ConflictError
        table = parent[path[-1]] = tables[path] = {}
    return table
