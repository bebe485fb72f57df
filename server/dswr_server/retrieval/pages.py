"""Parsing, unescaping and pagination of a fetched page."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from dswr_server.client.api import build_unexpected_reply_error, get_text_field
from dswr_server.errors import ToolError
from dswr_server.result_cap import ResultCap
from dswr_server.tool import ToolResult

_BACKSLASH_BEFORE_PUNCTUATION = re.compile(r"\\(?=[!-/:-@\[-`{-~])")


class Page(NamedTuple):
    title: str
    text: str  # starts with the title as a heading; offsets are indexes into this string


def parse_page(response: Mapping[str, Any]) -> Page:
    if not isinstance(response.get("content"), str):
        raise build_unexpected_reply_error("has no page text")
    body = unescape_punctuation(get_text_field(response, "content")).rstrip().lstrip("\r\n")
    if not body:
        raise ToolError("The page has no readable text; it may need JavaScript. Try another source.")
    title = " ".join(unescape_punctuation(get_text_field(response, "title")).split())
    first_line, _, remainder = body.partition("\n")
    if title and first_line.lstrip("#").strip().casefold() == title.casefold():
        body = remainder.lstrip("\r\n")
    return Page(title, f"# {title}\n\n{body}".rstrip() if title else body)


def unescape_punctuation(text: str) -> str:
    """Remove the backslash that the API inserts before each punctuation mark, if `text` is escaped that way.

    An escaped text has almost no unescaped period, hyphen or hash sign, and no backslash before a letter.
    Any other text is returned unchanged, so that its literal backslashes are preserved.
    """
    segments = text.split("\\\\")
    joined_segments = " ".join(segments)
    unescaped_text, escape_count = _BACKSLASH_BEFORE_PUNCTUATION.subn("", joined_segments)
    unescaped_count = unescaped_text.count("\\") + sum(
        joined_segments.count(mark) - joined_segments.count("\\" + mark) for mark in ".-#"
    )
    if escape_count + len(segments) - 1 <= 10 * unescaped_count:
        return text
    if len(segments) == 1:
        return unescaped_text
    return "\\".join(_BACKSLASH_BEFORE_PUNCTUATION.sub("", segment) for segment in segments)


def render_page_chunk(url: str, page: Page, offset: int, max_chars: int, cap: ResultCap) -> ToolResult:
    """Return the text of `page` from `offset`, within `max_chars` and `cap`. Consecutive chunks have no gap."""
    page_length = len(page.text)
    if offset >= page_length:
        raise ToolError(f"The page ends at offset {page_length}. Use a smaller offset.")
    text = page.text[offset : offset + max_chars]
    record: dict[str, Any] = {"url": url, "title": page.title, "totalChars": page_length, "truncated": False}
    if offset + len(text) == page_length and cap.can_fit(text):
        return ToolResult(text, record | {"content": text})

    longest_marker = _format_truncation_marker(page_length, page_length)
    max_length = cap.find_largest_fit(
        lambda length: text[:length] + longest_marker, max(0, min(len(text), max_chars - len(longest_marker)))
    )
    has_marker = max_length > 0
    if has_marker:
        # End after a line break, or else after a space, if there is one in the last 10%.
        min_length = max_length * 9 // 10
        line_end = text.rfind("\n", min_length, max_length) + 1
        text = text[: line_end or text.rfind(" ", min_length, max_length) + 1 or max_length]
    else:
        text = text[: cap.find_largest_fit(lambda length: text[:length], len(text))]
    next_offset = offset + len(text)
    record |= {"content": text, "truncated": True, "nextOffset": next_offset}
    marker = _format_truncation_marker(next_offset, page_length) if has_marker else ""
    return ToolResult(text + marker, record)


def _format_truncation_marker(next_offset: int, page_length: int) -> str:
    return f"\n\n[content truncated; read on with offset={next_offset}, of {page_length}]"
