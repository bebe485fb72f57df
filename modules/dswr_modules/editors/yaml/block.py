"""YAML's block style, as entries of whole lines. A value stays a string until an edit descends into it."""

import re
from typing import Any

from dswr_modules.editors.flow import Member
from dswr_modules.editors.yaml.syntax import UnsupportedLayoutError, YamlDialect, get_key_name, iter_members
from dswr_modules.values import KeyPath
lazy from dswr_modules.editors.errors import DuplicateKeyError

_TRIVIA_LINES = re.compile(r"(?:[ \t]*(?:#[^\n]*|\r)?\n)*")
_EMPTY_VALUE = re.compile(r"[ \t]*(~|null|Null|NULL|\[[ \t]*\]|\{[ \t]*\}|)")


class BlockEntry:
    """A mapping key or list dash with its value. The value is `block`, or `member` if `block` is None."""

    def __init__(self, indent: str, key_text: str, key: str | None, newline: str) -> None:
        self.leading_trivia = ""  # the comments and blank lines above the entry
        self.indent = indent
        self.key_text = key_text  # "key:" or "-"
        self.key = key
        # The text between `key_text` and the value. If a block starts on a later line, this ends with a newline.
        self.separator = ""
        self.member = Member("")
        self.suffix = newline  # the rest of the last line of `member`
        self.block: str | BlockCollection | None = None
        self._newline = newline

    def render_text(self) -> str:
        return self.leading_trivia + self.indent + self.key_text + self.render_value() + self.suffix

    def render_value(self) -> str:
        """Return the text of the value, including the separator before it."""
        if self.block is None:
            return self.separator + self.member.render_value()
        text = self.block if isinstance(self.block, str) else self.block.render_text()
        if "\n" in self.separator or not self.key_text:
            return self.separator + text
        if (unindented := text.lstrip(" "))[:1] in "#\r\n\t":
            return self.separator.rstrip() + self._newline + text
        return self.separator + unindented

    def open_block(self) -> BlockCollection | None:
        """Return the value if it is a block collection, scanning it on the first call."""
        if isinstance(self.block, str):
            self.block = BlockCollection(self.block, self._newline)
        return self.block

    def get_line_suffix(self) -> str:
        """Return the comment and newline that belong to the entry, and not to its value."""
        if self.block is None:
            return self.suffix or self._newline
        match = re.search(r"(?<![ \t])[ \t]*(#[^\n]*)?\r?\n", self.separator)
        return match[0] if match else self._newline

    def set_text(self, separator: str, text: str) -> None:
        self.suffix = self.get_line_suffix()
        self.separator, self.member, self.block = separator, Member(text), None

    def set_value(self, value: Any, dialect: YamlDialect) -> None:
        """Serialize `value`, in block style if it is a non-empty mapping or list."""
        if not value or not isinstance(value, dict | list):
            should_keep_separator = self.block is None and self.separator and not self.separator.strip(" \t")
            self.set_text(self.separator if should_keep_separator else " ", dialect.serialize_value(value))
            return
        suffix, is_list_item = self.get_line_suffix(), self.key is None
        self.separator = " " if is_list_item and suffix == self._newline else suffix
        self.member, self.suffix = Member(""), ""
        self.block = BlockCollection(
            "", self._newline, dialect.get_child_indent(self.indent, is_list_item, value)
        )
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            self.block.add_entry(key, member, dialect)

    def get_empty_source(self) -> str | None:
        """Return the text of the value if it is null or empty, and has no comment, anchor or tag."""
        source = self.render_value() if self.block is None else None
        return source if source is not None and _EMPTY_VALUE.fullmatch(source) else None

    def restore_empty_value(self, empty_source: Any, brackets: str, trailing_trivia: str) -> bool:
        """Replace a block that has no entries left. Return whether the new value is null.

        The new text is `empty_source`, an untrusted result of `get_empty_source`, or `brackets` if that is invalid.
        """
        match = _EMPTY_VALUE.fullmatch(empty_source) if isinstance(empty_source, str) else None
        is_null = bool(match and match[1][:1] not in ("[", "{"))
        if (
            match
            and (not empty_source or empty_source[0] in " \t")
            and (is_null or match[1][0] == brackets[0])
        ):
            self.set_text(empty_source.removesuffix(match[1]), match[1])
        else:
            is_null = False
            self.set_text(" ", brackets)
        self.suffix += trailing_trivia
        return is_null


class BlockCollection:
    def __init__(self, text: str, newline: str, indent: str = "") -> None:
        self._newline = newline
        self._indent = indent
        self.entries: list[BlockEntry] = []
        self._entries_by_key: dict[str | None, list[BlockEntry]] = {}
        self.trailing_trivia = self._scan_entries(text) if text else ""

    def render_text(self) -> str:
        return "".join(entry.render_text() for entry in self.entries) + self.trailing_trivia

    def find_entry(self, path: KeyPath) -> BlockEntry | None:
        """Return the entry for the last key of `path`."""
        key = path[-1]
        entries = self.entries[key : key + 1] if isinstance(key, int) else self._entries_by_key.get(key, [])
        if len(entries) > 1:
            raise DuplicateKeyError(path)
        return entries[0] if entries else None

    def add_entry(self, key: str | int, value: Any, dialect: YamlDialect) -> None:
        if isinstance(key, int):
            entry = BlockEntry(self._indent, "-", None, self._newline)
        else:
            entry = BlockEntry(self._indent, dialect.serialize_key((key,)).rstrip(), key, self._newline)
        entry.leading_trivia, self.trailing_trivia = self.trailing_trivia, ""
        entry.set_value(value, dialect)
        self._append_entry(entry)

    def remove_entry(self, entry: BlockEntry) -> None:
        """Remove `entry`. The comments above it and on its line are kept."""
        index = self.entries.index(entry)
        del self.entries[index]
        self._entries_by_key[entry.key].remove(entry)
        line_rest, _, later_lines = entry.get_line_suffix().partition("\n")
        comment = f"{entry.indent}{line_rest.lstrip()}\n" if "#" in line_rest else ""
        kept_trivia = entry.leading_trivia + comment + later_lines
        if index < len(self.entries):
            self.entries[index].leading_trivia = kept_trivia + self.entries[index].leading_trivia
        else:
            self.trailing_trivia = kept_trivia + self.trailing_trivia

    def _append_entry(self, entry: BlockEntry) -> None:
        self.entries.append(entry)
        self._entries_by_key.setdefault(entry.key, []).append(entry)

    def _scan_entries(self, text: str) -> str:
        """Append the entries of `text`, and return the trivia after the last one."""
        offset = 0
        is_mapping = not re.compile(r" *-\s").match(text, _skip_trivia_lines(text, 0))
        for key, value in iter_members(text, is_mapping):
            line_start = _skip_trivia_lines(text, offset)
            start = key.event.start_mark.index if key else text.find("-", line_start)
            indicator = re.compile(r"[ \t]*:" if key else "-").match(text, key.end if key else start)
            if (
                not indicator
                or start < line_start
                or text[line_start:start].strip(" ")
                or (key and key.is_block)
            ):
                raise UnsupportedLayoutError
            self._indent, key_end = text[line_start:start], indicator.end()
            entry = BlockEntry(self._indent, text[start:key_end], key and get_key_name(key), self._newline)
            entry.leading_trivia = text[offset:line_start]
            offset = text.find("\n", value.end - 1) + 1
            if not key_end <= value.start <= value.end <= offset:
                raise UnsupportedLayoutError
            if not value.is_block:
                entry.separator, entry.suffix = text[key_end : value.start], text[value.end : offset]
                entry.member = Member(text[value.start : value.end])
            elif block_start := text.find("\n", key_end, value.start) + 1:
                entry.separator, entry.suffix = text[key_end:block_start], ""
                entry.block = text[block_start:offset]
            else:
                entry.separator, entry.suffix = text[key_end : value.start], ""
                entry.block = " " * (value.start - line_start) + text[value.start : offset]
            self._append_entry(entry)
        return text[offset:]


def _skip_trivia_lines(text: str, offset: int) -> int:
    match = _TRIVIA_LINES.match(text, offset)
    return match.end() if match else offset
