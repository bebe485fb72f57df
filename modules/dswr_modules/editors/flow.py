"""Comma-separated members in brackets: all of JSON, TOML's inline values and YAML's flow style.

A value stays an unparsed string until an edit descends into it. Adding and removing a member are exact
inverses in any order, so only the whitespace inside empty brackets needs an annotation.
"Trivia" is whitespace and comments.
"""

import re
from collections.abc import Iterable
from typing import Any, Protocol

from dswr_modules.editors.text_file import remove_final_newline
from dswr_modules.values import KeyPath
lazy from dswr_modules.editors.annotations import Annotations
lazy from dswr_modules.editors.errors import DuplicateKeyError

type MemberSpan = tuple[tuple[str, ...], int, int, int]
"""The keys of a member (several if dotted, none in a list), its start, and the start and end of its value."""


class FlowDialect(Protocol):
    trivia_pattern: re.Pattern[str]
    newline: str
    indent_unit: str
    comma_space: str
    """The whitespace after a comma within a line."""
    brace_padding: str
    """The whitespace inside braces within a line."""
    should_expand_empty: bool
    """Whether empty brackets are expanded to several lines when they get their first member."""

    def scan_members(self, text: str) -> Iterable[MemberSpan]: ...

    def serialize_key(self, keys: KeyPath) -> str:
        """Return the text before a value: the key and its separator."""

    def serialize_value(self, value: Any, indent: str | None) -> str:
        """Serialize `value` for a member that starts a line with `indent`, or that shares a line (None)."""


class Member:
    """A member of a collection. Its text is `leading_trivia + key_text + value + trailing_trivia`."""

    __slots__ = ("indent", "key_text", "keys", "leading_trivia", "trailing_trivia", "value")

    def __init__(self, value: str, key_text: str = "", keys: KeyPath = (), leading_trivia: str = "") -> None:
        self.leading_trivia = leading_trivia
        self.key_text = key_text
        self.keys = keys
        self.value: str | FlowCollection = value
        self.trailing_trivia = ""  # between the value and its comma
        self.indent = _get_indent(leading_trivia) if leading_trivia else None

    def render_value(self) -> str:
        if isinstance(self.value, str):
            return self.value
        chunks: list[str] = []
        self.value.write_text(chunks)
        return "".join(chunks)

    def write_value(self, chunks: list[str]) -> None:
        if isinstance(self.value, str):
            chunks.append(self.value)
        else:
            self.value.write_text(chunks)

    def open_collection(self, dialect: FlowDialect) -> FlowCollection:
        """Return the value as a collection, scanning it on the first call."""
        if isinstance(self.value, str):
            self.value = FlowCollection(self.value, dialect, self.indent)
        return self.value

    def find_collection(
        self, path: KeyPath, depth: int, dialect: FlowDialect
    ) -> tuple[FlowCollection, KeyPath]:
        """Return the innermost collection that contains `path`, and `path` relative to it.

        This member is at `path[:depth]`.
        """
        collection = self.open_collection(dialect)
        for member in collection.find_by_first_key(path, depth):
            member_depth = depth + (len(member.keys) or 1)
            if member_depth < len(path) and member.keys in ((), path[depth:member_depth]):
                return member.find_collection(path, member_depth, dialect)
        return collection, path[depth:]


class FlowCollection:
    def __init__(self, text: str, dialect: FlowDialect, indent: str | None) -> None:
        self._dialect = dialect
        self._indent = indent
        self._opening_bracket, self._closing_bracket = text[0], text[-1]
        self.members: list[Member] = []
        self._members_by_key: dict[str | int, list[Member]] = {}
        offset = 1
        for keys, start, value_start, end in dialect.scan_members(text):
            leading_trivia = self._consume_comma(text[offset:start])
            member = Member(text[value_start:end], text[start:value_start], keys, leading_trivia)
            self.insert_member(len(self.members), member)
            offset = end
        self._closing_trivia = self._consume_comma(text[offset:-1])
        self._has_trailing_comma = len(self._closing_trivia) < len(text) - 1 - offset

    def write_text(self, chunks: list[str]) -> None:
        chunks.append(self._opening_bracket)
        for member in self.members:
            chunks += member.leading_trivia, member.key_text
            member.write_value(chunks)
            chunks += member.trailing_trivia, ","
        if self.members and not self._has_trailing_comma:
            chunks.pop()
        chunks += self._closing_trivia, self._closing_bracket

    def find_by_first_key(self, path: KeyPath, depth: int) -> list[Member]:
        """Return the members whose index or first key is `path[depth]`."""
        key = path[depth]
        members = self.members[key : key + 1] if isinstance(key, int) else self._members_by_key.get(key, [])
        if len(members) > 1 and len(members[0].keys) == 1:
            raise DuplicateKeyError(path[: depth + 1])
        return members

    def find_members(self, path: KeyPath) -> list[Member]:
        """Return the member at the relative `path`, or the members whose dotted keys define that table."""
        return [
            member for member in self.find_by_first_key(path, 0) if member.keys[: len(path)] in ((), path)
        ]

    def has_comment(self) -> bool:
        """Return whether there is a comment after the last member."""
        return bool(self._closing_trivia.strip())

    def insert_member(self, index: int, member: Member) -> None:
        self.members.insert(index, member)
        if member.keys:
            self._members_by_key.setdefault(member.keys[0], []).append(member)

    def add_member(self, path: KeyPath, value: Any, annotations: Annotations) -> None:
        """Append `value` at the relative `path`, formatted like the last member."""
        dialect = self._dialect
        kept_trivia, closing_space = _split_trailing_space(self._closing_trivia)
        indent = _get_indent(closing_space)
        newline = dialect.newline if indent is None else closing_space.removesuffix(indent)
        if self.members:
            last_member = self.members[-1]
            if last_member.indent is not None:
                space = newline + last_member.indent
            elif indent is not None:
                space = newline + indent + dialect.indent_unit
            elif len(self.members) > 1:
                space = _split_trailing_space(last_member.leading_trivia)[1]
            else:
                space = dialect.comma_space
        else:
            if self._closing_trivia:
                annotations["gap"] = closing_space if indent is None else "\n"
            if indent is None and dialect.should_expand_empty and self._indent is not None:
                indent, closing_space = self._indent, newline + self._indent
            if indent is None:
                space = closing_space = dialect.brace_padding if self._opening_bracket == "{" else ""
            else:
                space = newline + indent + dialect.indent_unit
        keys = path if self._opening_bracket == "{" else ()
        value_text = dialect.serialize_value(value, _get_indent(space))
        member = Member(value_text, dialect.serialize_key(keys) if keys else "", keys, kept_trivia + space)
        self.insert_member(len(self.members), member)
        self._closing_trivia = closing_space

    def remove_member(self, member: Member, annotations: Annotations) -> None:
        """Remove `member` and the whitespace before it. The comments around it are kept."""
        index = self.members.index(member)
        del self.members[index]
        if member.keys:
            self._members_by_key[member.keys[0]].remove(member)
        kept_trivia, space = _split_trailing_space(member.leading_trivia)
        is_last = index == len(self.members)
        next_trivia = member.trailing_trivia + (
            self._closing_trivia if is_last else self.members[index].leading_trivia
        )
        line_rest, newline, _ = next_trivia.partition("\n")
        if not newline or line_rest.strip():
            # A comment, member or bracket follows on the same line, and may inherit the member's position.
            if "\n" in space:
                should_keep_space = bool(line_rest.strip()) or not is_last or self._is_in_comment(kept_trivia)
            else:
                should_keep_space = not (index or is_last or newline)
            if should_keep_space:
                next_trivia = space + next_trivia.lstrip(" \t")
        trivia = kept_trivia + next_trivia
        if is_last:
            self._closing_trivia = trivia
        else:
            self.members[index].leading_trivia = trivia
            self.members[index].indent = _get_indent(trivia)
        if not self.members:
            self._restore_empty_brackets(annotations.pop("gap", None))

    def _restore_empty_brackets(self, original_space: Any) -> None:
        """Restore the whitespace from before the first member was added. `original_space` is untrusted."""
        self._has_trailing_comma = False
        kept_trivia, _ = _split_trailing_space(self._closing_trivia)
        if not isinstance(original_space, str) or original_space.strip(" \t"):
            if original_space != "\n" and not self.has_comment():
                self._closing_trivia = ""
        elif not self._is_in_comment(kept_trivia):
            self._closing_trivia = kept_trivia + original_space

    def _is_in_comment(self, trivia: str) -> bool:
        """Return whether a bracket directly after `trivia` would be part of a line comment."""
        return self._measure_trivia(trivia + "]") > len(trivia)

    def _consume_comma(self, separator: str) -> str:
        """Return the trivia after any comma in `separator`. The trivia before it goes to the last member."""
        comma_offset = 0 if separator.startswith(",") else self._measure_trivia(separator)
        if comma_offset == len(separator):
            return separator
        self.members[-1].trailing_trivia = separator[:comma_offset]
        return separator[comma_offset + 1 :]

    def _measure_trivia(self, text: str) -> int:
        """Return the length of the trivia at the start of `text`."""
        match = self._dialect.trivia_pattern.match(text)
        return match.end() if match else 0


def _split_trailing_space(trivia: str) -> tuple[str, str]:
    """Split `trivia` before its trailing whitespace, which includes at most one newline."""
    prefix = remove_final_newline(trivia.rstrip(" \t"))
    return prefix, trivia[len(prefix) :]


def _get_indent(trivia: str) -> str | None:
    """Return the indentation of the last line of `trivia`, or None if it contains no newline."""
    _, newline, line = trivia.rpartition("\n")
    return line[: len(line) - len(line.lstrip(" \t"))] if newline else None
