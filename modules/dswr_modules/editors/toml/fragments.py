"""The source of a TOML table that is not one inline value: its fragments, and the position of each."""

import json
from typing import Any, Literal, NamedTuple

from dswr_modules.editors.flow import FlowCollection, Member
from dswr_modules.editors.toml.lines import (
    Line,
    LineList,
    Section,
    extract_comments,
    find_last_statement,
    find_previous_statement,
    find_table_end,
    include_blank_line,
    scan_lines,
)
from dswr_modules.editors.toml.syntax import TomlDialect, parse_toml, scan_key
from dswr_modules.values import KeyPath
lazy from dswr_modules.editors.errors import InvalidSourceError

_SOURCE_PREFIX = '{"parts":'


class Fragment(NamedTuple):
    """Stored as a JSON array, so the order of the fields and the values of `kind` are part of the format."""

    kind: Literal["tables", "pairs", "member"]
    """Headers with their pairs, pairs with dotted keys, or one dotted member of an inline table."""
    table_path: KeyPath
    """The path of the preceding header, or of the enclosing inline table."""
    anchor_path: KeyPath
    """The path of the preceding statement."""
    skip_count: int
    """The number of comments and blank lines after the anchor, or of preceding members."""
    text: str


def capture_section(section: Section) -> Fragment:
    lines = include_blank_line(section)
    anchor = line = find_previous_statement(lines[0])
    skip_count = 0
    while (line := line.next) is not lines[0]:
        skip_count += 1
    text = "".join(line.render_text() for line in lines)
    return Fragment(
        "tables" if section[0].is_header else "pairs", anchor.table_path, anchor.path, skip_count, text
    )


def capture_member(table_path: KeyPath, collection: FlowCollection, member: Member) -> Fragment:
    space = " " if member.leading_trivia.strip() else member.leading_trivia
    text = space + member.key_text + member.render_value()
    return Fragment("member", table_path, (), collection.members.index(member), text)


def is_fragment_source(source: str) -> bool:
    """Return whether `source` is a result of `dump_fragments`. No TOML value has the same prefix."""
    return source.startswith(_SOURCE_PREFIX)


def dump_fragments(fragments: list[Fragment]) -> str:
    return _SOURCE_PREFIX + json.dumps(fragments) + "}"


def load_fragments(source: str, path: KeyPath) -> list[Fragment]:
    """Decode the untrusted `source` of the table at `path`."""
    try:
        records = json.loads(source)["parts"]
    except ValueError, RecursionError:
        raise InvalidSourceError(path) from None
    fragments = []
    for record in records if isinstance(records, list) else ():
        match record:
            case [
                "tables" | "pairs" | "member" as kind,
                [*table_path],
                [*anchor_path],
                int(skip_count),
                str(text),
            ] if all(isinstance(key, str | int) for key in table_path + anchor_path):
                fragments.append(Fragment(kind, tuple(table_path), tuple(anchor_path), skip_count, text))
            case _:
                raise InvalidSourceError(path)
    return fragments


def parse_fragments(fragments: list[Fragment], path: KeyPath, dialect: TomlDialect) -> Any:
    """Return the value that `fragments` define at `path`. Raise `EditError` if they define anything else."""
    pairs = [fragment for fragment in fragments if fragment.kind != "tables"]
    tables = [fragment for fragment in fragments if fragment.kind == "tables"]
    texts = [f"[{dialect.serialize_path(pairs[0].table_path)}]"] if pairs and pairs[0].table_path else []
    for fragment in pairs + tables:
        parse_toml(fragment.text)
        lines = list(scan_lines(fragment.text.rstrip("\r\n") + "\n"))
        lines = lines[lines[0].is_blank :]
        if not lines or lines[0].is_trivia or lines[-1].is_trivia:
            raise InvalidSourceError(path)
        if fragment.kind == "member" and (len(lines) > 1 or not lines[0].pair or lines[0].suffix != "\n"):
            raise InvalidSourceError(path)
        texts.append(fragment.text)
    value: Any = parse_toml("\n".join(texts))
    for key in path:
        if isinstance(key, str) and isinstance(value, dict) and list(value) == [key]:
            value = value[key]
        elif isinstance(key, int) and isinstance(value, list) and len(value) == 1:
            value = value[0]
        # An index is skipped at a table: the header of a subtable does not show that its parent is an array.
        elif isinstance(key, str) or not isinstance(value, dict):
            raise InvalidSourceError(path)
    return value


def restore_sections(
    lines: LineList, replaced_lines: list[Line], fragments: list[Fragment], newline: str, is_deleted: bool
) -> None:
    """Insert `fragments` at their saved positions. The first one replaces `replaced_lines`, if there are any.

    `is_deleted` means that the table was deleted, which left its comments in the file.
    The indexes of `lines` are stale afterward: only its text is valid.
    """
    previous = lines.head.previous
    for fragment in fragments:
        text = fragment.text if fragment.text.endswith("\n") else fragment.text + newline
        new_lines = list(scan_lines(text, fragment.table_path))
        is_tables = fragment.kind == "tables"
        if replaced_lines and fragment is fragments[0]:
            previous, new_lines = lines.remove_lines(replaced_lines), new_lines[new_lines[0].is_blank :]
        elif anchor := lines.by_path.get(fragment.table_path if is_tables else fragment.anchor_path):
            previous = find_last_statement(anchor) if is_tables else anchor
            for _ in range(fragment.skip_count):
                if not previous.next.is_trivia:
                    break
                previous = previous.next
        else:
            previous = find_table_end(previous)
        for comment in extract_comments(new_lines) if is_deleted else ():
            if previous.next.render_text() == comment.suffix:
                lines.remove_lines([previous.next])
        lines.insert_lines(previous, *new_lines)
        previous = new_lines[-1]


def restore_members(collection: FlowCollection, replaced_member: Member, fragments: list[Fragment]) -> None:
    """Insert `fragments` at their saved indexes. The first one replaces `replaced_member`.

    The key index of `collection` is stale afterward: only its text is valid.
    """
    for fragment in fragments:
        pair = fragment.text.lstrip()
        _, value_start = scan_key(pair, 0)
        key_text, value = pair[:value_start], pair[value_start:]
        if fragment is fragments[0]:
            replaced_member.key_text, replaced_member.value = key_text, value
        else:
            index = min(max(fragment.skip_count, 0), len(collection.members))
            collection.insert_member(index, Member(value, key_text, (), fragment.text.removesuffix(pair)))
