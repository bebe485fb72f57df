"""Reads and edits one routing file, a JSON5 object that users also edit by hand.

An edit changes only the bytes of its own entry, so comments and formatting are preserved.
"""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

lazy import json5

from dswr_server.delegate.workspace.versions import FileVersion, read_version, replace_file
from dswr_server.errors import ToolError
from dswr_server.settings.json_file import read_json5_object

type _Token = re.Match[str]

_TOKEN = re.compile(
    r"(?P<comment>//[^\r\n\u2028\u2029]*|/\*.*?\*/)"
    r"""|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[][{},:]|[^][{},:/"'\s\ufeff]+""",
    re.DOTALL,
)


class _Member(NamedTuple):
    """The tokens of one top-level `key: value` pair."""

    key: _Token
    value: _Token  # the last token of the value
    comma: _Token | None

    @property
    def name(self) -> str:
        return self.key[0].strip("\"'")


def read_routing_file(path: str) -> dict[str, object]:
    """Return the object in the file at `path`, or {} if there is no regular file. Raise ToolError if it is invalid."""
    # A cloned repository can link the path to a device or a FIFO, which would block the read.
    if not os.path.isfile(path):
        return {}
    try:
        return read_json5_object(path)
    except ValueError as error:
        raise ToolError(f"{path} cannot be used: {error}") from None


def update_routing_file(path: str, changes: Mapping[str, str | None]) -> None:
    """Set each key of `changes` in the file at `path`, or remove it if its value is None.

    Raises ToolError, and writes nothing, if the edit would lose a comment or change another entry.
    """
    real_path = os.path.realpath(path)
    old_version = read_version(real_path)
    expected_entries = read_routing_file(path)
    old_data = old_version.data if old_version else b""
    if b"\0" in old_data:
        raise ToolError(f"{path} was not changed, because it is not UTF-8; edit it by hand")
    text = _ensure_object(old_data.decode())
    old_comments = _list_comments(text)
    for key, value in changes.items():
        if value is None:
            text = _remove_entry(text, key)
            expected_entries.pop(key, None)
        else:
            text = _set_entry(text, key, value)
            expected_entries[key] = value
    if _list_comments(text) != old_comments:
        raise ToolError(
            f"{path} was not changed, because an entry to remove contains a comment; edit it by hand"
        )
    if json5.parse(text)[0] != expected_entries:
        raise ToolError(f"{path} was not changed, because it cannot be edited safely; edit it by hand")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    replace_file(real_path, FileVersion(text.encode(), old_version.mode if old_version else 0o644))


def _list_comments(text: str) -> list[str]:
    return [token[0] for token in _TOKEN.finditer(text) if token["comment"]]


def _list_syntax_tokens(text: str) -> list[_Token]:
    return [token for token in _TOKEN.finditer(text) if not token["comment"]]


def _list_members(text: str) -> list[_Member]:
    members = []
    tokens: list[_Token] = []
    depth = 0
    for token in _list_syntax_tokens(text)[1:-1]:
        depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
        if token[0] == "," and depth == 0:
            members.append(_Member(tokens[0], tokens[-1], token))
            tokens = []
        else:
            tokens.append(token)
    return [*members, _Member(tokens[0], tokens[-1], None)] if tokens else members


def _detect_newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _has_final_line_comment(text: str) -> bool:
    return any(token.end() == len(text) and token[0].startswith("//") for token in _TOKEN.finditer(text))


def _ensure_object(text: str) -> str:
    """Return `text`, with an empty object appended if it has only whitespace and comments."""
    if _list_syntax_tokens(text):
        return text
    newline = _detect_newline(text)
    return f"{text}{newline if _has_final_line_comment(text) else ''}{{{newline}}}{newline}"


def _set_entry(text: str, key: str, value: str) -> str:
    members = _list_members(text)
    if matching_members := [member for member in members if member.name == key]:
        for member in reversed(matching_members):
            quote = "'" if member.value[0].startswith("'") else '"'
            text = f"{text[: member.value.start()]}{quote}{value}{quote}{text[member.value.end() :]}"
        return text
    # The new entry goes after the last comment, so that each comment stays beside its own entry.
    last_token = list(_TOKEN.finditer(text, 0, _list_syntax_tokens(text)[-1].start()))[-1]
    head, tail = text[: last_token.end()], text[last_token.end() :]
    separator = _get_separator(text, members, needs_newline=last_token[0].startswith("//"))
    entry = f'{separator}"{key}": "{value}"'
    if not members:
        return head + entry + tail
    if members[-1].comma:
        return f"{head}{entry},{tail}"
    value_end = members[-1].value.end()
    return f"{head[:value_end]},{head[value_end:]}{entry}{tail}"


def _get_separator(text: str, members: list[_Member], needs_newline: bool) -> str:
    """Return the whitespace before a new entry, which copies the indentation of the first of `members`."""
    newline = _detect_newline(text)
    if members and (match := re.search(r"\n([ \t]*)\Z", text[: members[0].key.start()])):
        return newline + match[1]
    return " " if members and not needs_newline else f"{newline}  "


def _remove_entry(text: str, key: str) -> str:
    members = _list_members(text)
    index = next((index for index, member in enumerate(members) if member.name == key), None)
    if index is None:
        return text
    member = members[index]
    if member.comma:
        text = text[: member.comma.start()] + text[member.comma.end() :]
    head, tail = text[: member.key.start()], text[member.value.end() :]
    if not tail.lstrip().startswith("}"):
        tail = tail.lstrip()
    elif not _has_final_line_comment(head.rstrip()):
        head = head.rstrip()
    elif tail.startswith(("\r", "\n")):  # the closing brace must not move into the comment
        head = head.rstrip(" \t").rstrip("\r\n")
    if not member.comma and index and (previous_comma := members[index - 1].comma):
        head = head[: previous_comma.start()] + head[previous_comma.end() :]
    return _remove_entry(head + tail, key)  # a key can occur more than once
