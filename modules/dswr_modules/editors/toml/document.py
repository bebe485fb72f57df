"""The TOML document. A table can be standard, inline, dotted, out of order or in an array of tables."""

from typing import Any

from dswr_modules.editors.base import EditError
from dswr_modules.editors.text_file import is_terminated
from dswr_modules.editors.toml.syntax import TomlDialect, find_value_end, parse_toml
from dswr_modules.editors.tree import TreeDocument
from dswr_modules.values import MISSING, KeyPath
lazy from dswr_modules.editors.codes import EditCode
lazy from dswr_modules.editors.errors import InvalidSourceError, format_path
lazy from dswr_modules.editors.flow import FlowCollection, Member
lazy from dswr_modules.editors.toml.caching_parser import CachingParser
lazy from dswr_modules.editors.toml.fragments import (
    Fragment,
    capture_member,
    capture_section,
    dump_fragments,
    is_fragment_source,
    load_fragments,
    parse_fragments,
    restore_members,
    restore_sections,
)
lazy from dswr_modules.editors.toml.lines import (
    Line,
    LineList,
    extract_comments,
    find_last_statement,
    find_table_end,
    include_blank_line,
)

CACHING_MIN_LENGTH = 4096
"""For a shorter text, importing `CachingParser` costs more time than it saves."""


class TomlDocument(TreeDocument):
    _caching_parser: CachingParser | None = None

    def _parse_text(self, text: str) -> Any:
        if len(text) < CACHING_MIN_LENGTH:
            return parse_toml(text)
        self._caching_parser = self._caching_parser or CachingParser()
        return self._caching_parser.parse_text(text)

    def _scan_text(self) -> None:
        self._dialect = TomlDialect(self._file.newline)
        self._lines = LineList(self._file.add_final_newline(self._file.text))

    def _render_text(self) -> str:
        return self._file.restore_final_newline(self._lines.render_text())

    def _find_inline_parent(self, path: KeyPath) -> tuple[FlowCollection, KeyPath] | None:
        """Return the innermost inline table or array that contains `path`, and `path` relative to it."""
        for depth in range(1, len(path)):
            if (line := self._lines.by_path.get(path[:depth])) and line.pair:
                return line.pair.find_collection(path, depth, self._dialect)
        return None

    def _find_member(self, path: KeyPath) -> Member | None:
        """Return the member at `path`, or None if headers or dotted keys define the value."""
        if inline_parent := self._find_inline_parent(path):
            collection, relative_path = inline_parent
            members = collection.find_members(relative_path)
            return next((member for member in members if len(member.keys) <= len(relative_path)), None)
        line = self._lines.by_path.get(path)
        return line.pair if line else None

    def _find_nearest_statement(self, path: KeyPath) -> Line:
        """Return the last statement below the longest prefix of `path` that has one, or else the last line."""
        while path:
            if statements := self._lines.get_statements(path):
                return next(reversed(statements))
            path = path[:-1]
        return self._lines.head.previous

    def _insert_text(self, path: KeyPath, value: Any, inner_path: KeyPath) -> None:
        lines, parent_path = self._lines, path[:-1]
        if inline_parent := self._find_inline_parent(path):
            collection, relative_path = inline_parent
            collection.add_member(relative_path, value, self._get_annotations(path[: -len(relative_path)]))
        elif isinstance(path[-1], int):
            if not isinstance(value, dict):
                message = f"{format_path(parent_path)} is an array of tables, which can contain only mappings"
                raise EditError(message, EditCode.TYPE_MISMATCH)
            self._insert_table(lines.find_sections(parent_path)[-1][-1], path, value)
        elif dotted_pairs := lines.dotted_pairs[parent_path]:
            self._insert_pair(next(reversed(dotted_pairs)), path, value)
        elif isinstance(value, dict):
            for key in inner_path:
                if not isinstance(value[key], dict):
                    break
                path, value = (*path, key), value[key]
            self._insert_table(self._find_nearest_statement(parent_path), path, value)
        elif parent_path not in lines.by_path:
            self._insert_table(self._find_nearest_statement(parent_path), parent_path, {path[-1]: value})
            self._get_annotations(parent_path)["header"] = True
        elif (last_statement := find_last_statement(lines.by_path[parent_path])) is not lines.head:
            self._insert_pair(last_statement, path, value)
        else:
            self._insert_pair(find_table_end(lines.head), path, value)

    def _insert_pair(self, previous: Line, path: KeyPath, value: Any) -> None:
        self._lines.insert_lines(
            previous, self._build_pair(previous.table_path, path, value, previous.indent)
        )

    def _insert_table(self, neighbor: Line, path: KeyPath, value: dict[Any, Any]) -> None:
        """Insert a table after the table that contains `neighbor`."""
        previous = find_table_end(neighbor)
        separator = [] if previous is self._lines.head else [Line(self._file.newline)]
        self._lines.insert_lines(previous, *separator, *self._build_table(neighbor, path, value))

    def _build_pair(self, table_path: KeyPath, path: KeyPath, value: Any, indent: str) -> Line:
        prefix = indent + self._dialect.serialize_key(path[len(table_path) :])
        return Line(
            self._file.newline, prefix, path, table_path, Member(self._dialect.serialize_value(value))
        )

    def _build_table(self, neighbor: Line, path: KeyPath, value: dict[Any, Any]) -> list[Line]:
        """Return the lines of a table, indented like the table of `neighbor` if that has the same depth."""
        header = self._lines.by_path[neighbor.table_path]
        header_indent = pair_indent = ""
        if len(header.path) == len(path):
            header_indent, pair_indent = header.indent, find_last_statement(header).indent
        name = self._dialect.serialize_path(path)
        prefix = header_indent + (f"[[{name}]]" if isinstance(path[-1], int) else f"[{name}]")
        pairs = [self._build_pair(path, (*path, key), member, pair_indent) for key, member in value.items()]
        return [Line(self._file.newline, prefix, path, path), *pairs]

    def _replace_text(self, path: KeyPath, value: Any) -> None:
        if member := self._find_member(path):
            member.value = self._dialect.serialize_value(value)
        elif inline_parent := self._find_inline_parent(path):
            collection, relative_path = inline_parent
            first, *others = collection.find_members(relative_path)
            for member in others:
                collection.remove_member(member, {})
            first.keys, first.key_text = relative_path, self._dialect.serialize_key(relative_path)
            first.value = self._dialect.serialize_value(value)
        else:
            self._replace_table(path, value)

    def _replace_table(self, path: KeyPath, value: Any) -> None:
        lines = self._lines
        first, *others = lines.find_sections(path)
        for section in reversed(others):
            lines.remove_lines(include_blank_line(section))
        if first[0].pair:
            new_lines = [self._build_pair(first[0].table_path, path, value, first[0].indent)]
        elif isinstance(value, dict):
            new_lines = self._build_table(first[0], path, value)
        else:
            lines.remove_lines(include_blank_line(first))
            self._insert_text(path, value, ())
            return
        lines.insert_lines(lines.remove_lines(first), *new_lines)

    def _remove_text(self, path: KeyPath) -> None:
        if inline_parent := self._find_inline_parent(path):
            collection, relative_path = inline_parent
            for member in collection.find_members(relative_path):
                collection.remove_member(member, self._get_annotations(path[: -len(relative_path)]))
        elif path:
            lines = self._lines
            for section in reversed(lines.find_sections(path)):
                lines.insert_lines(
                    lines.remove_lines(include_blank_line(section)), *extract_comments(section)
                )
            self._prune_header(path[:-1])
            if isinstance(path[-1], int) and len(self.get(path[:-1])) > path[-1] + 1:
                self._lines = LineList(lines.render_text())  # the later tables of the array have new indexes

    def _prune_header(self, table_path: KeyPath) -> None:
        """Remove the header of `table_path` if dswr added it for pairs that no longer exist."""
        lines, annotations = self._lines, self._get_annotations(table_path)
        header = lines.by_path.get(table_path)
        if not header or "header" not in annotations or find_last_statement(header) is not header:
            return
        is_named = table_path and isinstance(table_path[-1], str)
        if annotations.pop("header", None) is True and is_named and not header.has_comment:
            lines.remove_lines(include_blank_line([header]))

    def _should_prune(self, path: KeyPath) -> bool:
        """Also return True for an implicit table, which ceases to exist with its last member."""
        if inline_parent := self._find_inline_parent(path):
            collection, relative_path = inline_parent
            is_implicit = not collection.find_members(relative_path)
        else:
            is_implicit = bool(path) and not self._lines.get_statements(path)
        return is_implicit or super()._should_prune(path)

    def _has_comment(self, path: KeyPath) -> bool:
        if member := self._find_member(path):
            return member.open_collection(self._dialect).has_comment()
        return self._lines.by_path[path].has_comment

    def _extract_source(self, path: KeyPath) -> str:
        if member := self._find_member(path):
            return member.render_value()
        if inline_parent := self._find_inline_parent(path):
            collection, relative_path = inline_parent
            table_path, members = path[: -len(relative_path)], collection.find_members(relative_path)
            return dump_fragments([capture_member(table_path, collection, member) for member in members])
        sections = self._lines.find_sections(path)
        *fragments, last = map(capture_section, sections)
        if sections[-1][-1].next is self._lines.head:
            last = last._replace(text=self._file.restore_final_newline(last.text))
        return dump_fragments([*fragments, last])

    def _parse_source(self, path: KeyPath, source: str) -> Any:
        if is_fragment_source(source):
            return parse_fragments(load_fragments(source, path), path, self._dialect)
        value = parse_toml(f"v={source}")["v"]
        if source[0] in " \t" or find_value_end(source, 0) != len(source):
            raise InvalidSourceError(path)
        return value

    def _restore_text(self, path: KeyPath, value: Any, source: str) -> None:
        if is_fragment_source(source):
            self._restore_fragments(path, value, load_fragments(source, path))
            return
        # `_find_member` must not descend into a scalar. `set_value` raises an error in that case.
        if self.get(path) is MISSING or not self._find_member(path):
            self.set_value(path, 0)
        if member := self._find_member(path):
            member.value = source

    def _restore_fragments(self, path: KeyPath, value: Any, fragments: list[Fragment]) -> None:
        """Insert `fragments` at their saved positions, or serialize `value` if they no longer fit the file."""
        old_text, old_annotations = self._lines.render_text(), self._annotations.copy_tree()
        if not is_terminated(fragments[-1].text) and (not old_text or self._lines.head.previous.is_blank):
            self._file.has_final_newline = False  # the unterminated last line was deleted with the table
        self.set_value(path, value)
        fallback = self._lines, self._annotations
        self._lines, self._annotations = LineList(old_text), old_annotations
        if inline_parent := self._find_inline_parent(path):
            member = self._find_member(path)
            if member and all(fragment.kind == "member" for fragment in fragments):
                restore_members(inline_parent[0], member, fragments)
        else:
            sections = self._lines.find_sections(path)
            should_reuse_first = bool(sections) and sections[0][0].is_header == (
                fragments[0].kind == "tables"
            )
            for section in reversed(sections[should_reuse_first:]):
                self._lines.remove_lines(include_blank_line(section))
            self._prune_header(path[:-1])
            replaced_lines = sections[0] if should_reuse_first else []
            restore_sections(
                self._lines, replaced_lines, fragments, self._file.newline, is_deleted=not sections
            )
        if self._matches_value(text := self._lines.render_text(), self._value):
            self._lines = LineList(text)
        else:
            self._lines, self._annotations = fallback
