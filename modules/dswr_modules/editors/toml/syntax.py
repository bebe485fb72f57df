"""Parsing, scanning and serializing TOML 1.1. Only `parse_toml` validates; the scanners require valid text.

The patterns are compiled on first use, because a run that edits no TOML file needs none of them.
"""

import re
import tomllib
from collections.abc import Iterator
from typing import Any
lazy from datetime import date, time

from dswr_modules.editors.base import EditError
from dswr_modules.editors.literals import build_escape_table, join_members
from dswr_modules.editors.tree_values import NestingTooDeepError
from dswr_modules.values import KeyPath
lazy from dswr_modules.editors.codes import EditCode
lazy from dswr_modules.editors.errors import NumberTooLongError, describe_type
lazy from dswr_modules.editors.flow import MemberSpan

BARE_KEY = r"[A-Za-z0-9_-]+"
_SINGLE_LINE_STRING = r""""[^"\\]*(?:\\.[^"\\]*)*"|'[^']*\'"""
_STRING = r'"""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*"{3,5}' + r"|'''.*?'{3,5}|" + _SINGLE_LINE_STRING
# These patterns need the DOTALL flag.
DOTTED_KEY = rf"(?:[A-Za-z0-9_. \t-]+|{_SINGLE_LINE_STRING})++"
SCALAR = rf"{_STRING}|[\w:.+-]+(?: \d[\w:.+-]*)?"
_BRACKET = rf"{_STRING}|#[^\n]*|([\[{{])|([\]}}])"

_ESCAPES = build_escape_table()


def parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # These messages of tomllib quote a key or a character of the file, so they are replaced.
        quoting = r"(Cannot declare|Cannot mutate|Cannot redefine|Duplicate)|(Found invalid|Illegal) char"
        reason = error.msg[0].lower() + error.msg[1:]
        if match := re.match(quoting, error.msg):
            reason = "a key or table is defined twice" if match[1] else "a character is not allowed here"
        message = f"line {error.lineno}, column {error.colno}: not valid TOML: {reason}"
        raise EditError(message, EditCode.INVALID_SYNTAX) from None
    except RecursionError:
        raise NestingTooDeepError from None
    except ValueError:
        raise NumberTooLongError from None


def split_dotted_key(text: str) -> tuple[str, ...]:
    """Return the unquoted parts of the dotted key `text`."""
    if '"' not in text and "'" not in text:
        return tuple(text.replace(".", " ").split())
    keys = re.findall(f"{BARE_KEY}|{_SINGLE_LINE_STRING}", text)
    for index, key in enumerate(keys):
        if key[0] in "'\"":
            keys[index] = parse_toml(f"k={key}")["k"] if "\\" in key else key[1:-1]
    return tuple(keys)


def scan_key(text: str, offset: int) -> tuple[tuple[str, ...], int]:
    """Return the keys of the key/value pair at `offset`, and the offset of its value."""
    match = re.compile(rf"(?s)({DOTTED_KEY})=[ \t]*").match(text, offset)
    return (split_dotted_key(match[1]), match.end()) if match else ((), offset)


def find_value_end(text: str, offset: int) -> int:
    """Return the end offset of the value that starts at `offset`."""
    if not text.startswith(("[", "{"), offset):
        scalar = re.compile("(?s)" + SCALAR).match(text, offset)
        return scalar.end() if scalar else offset
    depth = 0
    for match in re.compile("(?s)" + _BRACKET).finditer(text, offset):
        if match.lastindex:
            depth += 1 if match[1] else -1
            if not depth:
                return match.end()
    return offset


class TomlDialect:
    indent_unit = "  "
    comma_space = brace_padding = " "
    should_expand_empty = False

    def __init__(self, newline: str) -> None:
        self.newline = newline
        self.trivia_pattern = re.compile(r"(?:[ \t\r\n]+|#[^\n]*)*")
        self._match_bare_key = re.compile(BARE_KEY).fullmatch

    def scan_members(self, text: str) -> Iterator[MemberSpan]:
        end = 1
        while (trivia := self.trivia_pattern.match(text, end)) and (start := trivia.end()) < len(text) - 1:
            if text[start] == ",":
                end = start + 1
                continue
            keys, value_start = scan_key(text, start) if text[0] == "{" else ((), start)
            end = find_value_end(text, value_start)
            yield keys, start, value_start, end

    def serialize_path(self, path: KeyPath) -> str:
        """Return `path` as a dotted key. TOML omits the indexes of arrays of tables."""
        return ".".join([self._quote_key(key) for key in path if isinstance(key, str)])

    def serialize_key(self, keys: KeyPath) -> str:
        return f"{self.serialize_path(keys)} = "

    def serialize_value(self, value: Any, indent: str | None = None) -> str:
        """Serialize `value` on one line.

        tomlkit is not used here: it formats escapes, inline tables and times differently, and importing it
        takes longer than a whole edit.
        """
        if isinstance(value, str):
            return _quote_string(value)
        if isinstance(value, dict):
            pairs = [
                f"{self._quote_key(key)} = {self.serialize_value(member)}" for key, member in value.items()
            ]
            return join_members("{}", pairs, self.brace_padding)
        if isinstance(value, list):
            return join_members("[]", map(self.serialize_value, value))
        if isinstance(value, int | float):
            return repr(value).lower()
        if isinstance(value, date | time):
            return value.isoformat()
        raise EditError(f"{describe_type(value)} cannot be serialized as TOML", EditCode.UNSUPPORTED_VALUE)

    def _quote_key(self, key: str) -> str:
        return key if self._match_bare_key(key) else _quote_string(key)


def _quote_string(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'
