"""The editor for named blocks in a Markdown file. Each block is delimited by two marker lines."""

import re
from typing import Any

from dswr_modules.editors.base import EditError, UndoMetadata
from dswr_modules.editors.segments import SegmentList
from dswr_modules.editors.text_file import TextFile, remove_final_newline
from dswr_modules.values import KeyPath, get_nested_value
lazy from dswr_modules.editors.codes import EditCode
lazy from dswr_modules.editors.errors import (
    InvalidSourceError,
    PathNotFoundError,
    VerificationError,
    create_error_at,
    format_path,
)

_MARKER = re.compile(r"^[ \t]*<!-- dswr:([^\r\n]+) (begin|end) -->[ \t]*(?:\r?\n|\Z)", re.MULTILINE)
# In the body of a block, a line that looks like a marker is escaped with one additional backslash.
_ESCAPE_PATTERN = r"(?m)^([ \t]*)(\\*<!-- dswr:)"
_UNESCAPE_PATTERN = r"(?m)^([ \t]*)\\(\\*<!-- dswr:)"


class MarkdownDocument:
    def __init__(self, data: bytes | None, undo_metadata: UndoMetadata) -> None:
        self._file = TextFile(data, undo_metadata)
        self._segment_names, texts = _split_segments(self._file.text)
        self._segments = SegmentList(self._file, texts)
        self._blocks = _parse_blocks(self._segment_names, texts)

    def get(self, path: KeyPath) -> Any:
        return get_nested_value(self._blocks, path)

    def set_value(self, path: KeyPath, value: Any) -> None:
        if not isinstance(value, str):
            raise EditError(f"the block {format_path(path)} must be a string", EditCode.UNSUPPORTED_VALUE)
        body = re.sub(_ESCAPE_PATTERN, r"\1\\\2", _normalize_newlines(value) + "\n")
        self.restore_source(path, "" if body == "\n" else body.replace("\n", self._file.newline))

    def append_item(self, path: KeyPath, value: Any) -> None:
        message = f"{format_path(path)} is not a list: a Markdown file contains only blocks of text"
        raise EditError(message, EditCode.INVALID_PATH)

    def delete_value(self, path: KeyPath) -> None:
        if (name := _get_block_name(path)) in self._blocks:
            index = self._segment_names.index(name)
            del self._segment_names[index]
            self._segments.delete_segment(index)
            if index == 0 and self._segment_names and self._segment_names[0] is not None:
                texts = self._segments.texts
                texts[0] = texts[0].lstrip("\r\n")
            self._blocks = {key: text for key, text in self._blocks.items() if key != name}

    def get_source(self, path: KeyPath) -> str:
        if (name := _get_block_name(path)) not in self._blocks:
            raise PathNotFoundError(path)
        return _split_block(self._segments.texts[self._segment_names.index(name)])[1]

    def restore_source(self, path: KeyPath, source: str) -> None:
        name = _get_block_name(path)
        if not isinstance(source, str) or source[-1:] not in "\n" or _MARKER.search(source):
            raise InvalidSourceError(path)
        texts, newline = self._segments.texts, self._file.newline
        if name not in self._blocks:
            markers = f"<!-- dswr:{name} begin -->{newline}<!-- dswr:{name} end -->{newline}"
            self._segments.append_segment(newline + markers if texts else markers)
            self._segment_names.append(name)
        index = self._segment_names.index(name)
        begin_marker, _, end_marker = _split_block(texts[index])
        texts[index] = begin_marker + source + end_marker
        self._blocks = {**self._blocks, name: _parse_body(source)}

    def serialize_file(self) -> tuple[bytes | None, UndoMetadata]:
        text = "".join(self._segments.texts)
        if text != self._file.text and _parse_blocks(*_split_segments(text)) != self._blocks:
            raise VerificationError
        return self._segments.serialize_file()


def _split_segments(text: str) -> tuple[list[str | None], list[str]]:
    """Return the names and texts of the segments of `text`.

    A segment is a block with the blank line before it, or a span of the user's text, whose name is None.
    """
    names: list[str | None] = []
    texts, seen_names, offset = [], set(), 0
    markers = _MARKER.finditer(text)
    for begin in markers:
        name, end = begin[1], next(markers, None)
        if begin[2] == "end":
            raise _create_marker_error(begin, "a dswr end marker has no begin marker; fix or remove it")
        if not end or (end[1], end[2]) != (name, "end"):
            raise _create_marker_error(
                begin, "a dswr begin marker has no matching end marker; fix or remove it"
            )
        if name in seen_names:
            raise _create_marker_error(begin, "a dswr block is defined twice; remove one definition")
        seen_names.add(name)
        user_text = text[offset : begin.start()]
        if (stripped := remove_final_newline(user_text))[-1:] in "\n" and (stripped or offset):
            user_text = stripped
        if user_text:
            names.append(None)
            texts.append(user_text)
        names.append(name)
        texts.append(text[offset + len(user_text) : end.end()])
        offset = end.end()
    return ([*names, None], [*texts, text[offset:]]) if offset < len(text) else (names, texts)


def _create_marker_error(marker: re.Match[str], reason: str) -> EditError:
    return create_error_at(marker.string, marker.start(), reason, EditCode.INVALID_MARKERS)


def _parse_blocks(names: list[str | None], texts: list[str]) -> dict[str, str]:
    return {name: _parse_body(_split_block(text)[1]) for name, text in zip(names, texts, strict=True) if name}


def _split_block(segment: str) -> tuple[str, str, str]:
    """Return the begin marker with any text before it, the body, and the end marker."""
    begin, end = _MARKER.finditer(segment)
    return segment[: begin.end()], segment[begin.end() : end.start()], segment[end.start() :]


def _parse_body(body: str) -> str:
    text = _normalize_newlines(body)
    return re.sub(_UNESCAPE_PATTERN, r"\1\2", text) if "\\" in text else text


def _normalize_newlines(text: str) -> str:
    """Convert the line endings of `text` to LF, and strip the trailing ones."""
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\n")


def _get_block_name(path: KeyPath) -> str:
    match path:
        case (str(name),) if name and name.isprintable() and "-->" not in name:
            return name
    raise EditError(f"{format_path(path)!r} is not a valid block name", EditCode.INVALID_PATH)
