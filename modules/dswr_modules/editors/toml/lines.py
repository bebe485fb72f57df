"""A TOML file as a linked list of lines, with an index from key paths to statements."""

import re
from collections import defaultdict
from collections.abc import Iterator

from dswr_modules.editors.flow import Member
from dswr_modules.editors.toml.syntax import DOTTED_KEY, SCALAR, find_value_end, split_dotted_key
from dswr_modules.values import KeyPath

# The groups: the text before any value, the brackets of a header, the key, a scalar value, and the suffix.
_LINE = re.compile(
    rf"(?s)(?:((?:[ \t]*(\[\[?))?({DOTTED_KEY})(?:=[ \t]*|\]\]?))({SCALAR})?)?([^\n]*\n)",
)

type LineSet = dict[Line, None]
"""A set of lines, in insertion order."""

type Section = list[Line]
"""Adjacent lines that start and end with a statement."""


class Line:
    """A statement (a header, or a key/value pair that may span lines), a comment or a blank line."""

    __slots__ = ("has_comment", "next", "pair", "path", "prefix", "previous", "suffix", "table_path")

    def __init__(
        self,
        suffix: str,
        prefix: str = "",
        path: KeyPath = (),
        table_path: KeyPath = (),
        pair: Member | None = None,
    ) -> None:
        self.prefix = prefix  # a whole header, or a pair up to its value
        self.pair = pair
        self.suffix = suffix  # any comment, and the newline
        self.path = path
        self.table_path = table_path  # the path of the nearest header at or above this line
        self.has_comment = False  # for a header: whether its table contained a comment when it was scanned
        self.previous = self.next = self

    @property
    def is_header(self) -> bool:
        """The head of the list counts as the header of the root table."""
        return not self.pair and bool(self.prefix or not self.suffix)

    @property
    def is_trivia(self) -> bool:
        return not self.prefix and bool(self.suffix)

    @property
    def is_blank(self) -> bool:
        return not self.prefix and self.suffix.isspace()

    @property
    def indent(self) -> str:
        return self.prefix.removesuffix(self.prefix.lstrip(" \t"))

    def render_text(self) -> str:
        return (
            self.prefix + self.pair.render_value() + self.suffix if self.pair else self.prefix + self.suffix
        )


def scan_lines(text: str, table_path: KeyPath = ()) -> Iterator[Line]:
    """Yield the lines of `text`, which is valid TOML, ends with a newline, and starts inside `table_path`."""
    array_lengths: dict[KeyPath, int] = {}
    offset = 0
    while match := _LINE.match(text, offset):
        prefix, brackets, key, value, suffix = match.groups()
        offset = match.end()
        if not prefix:
            yield Line(suffix)
        elif brackets:
            table_path = split_dotted_key(key)
            if array_lengths or brackets == "[[":
                table_path = _add_array_indexes(table_path, brackets == "[[", array_lengths)
            yield Line(suffix, prefix, table_path, table_path)
        else:
            if not value:
                start = match.end(1)
                end = find_value_end(text, start)
                offset = text.index("\n", end) + 1
                value, suffix = text[start:end], text[end:offset]
            yield Line(suffix, prefix, table_path + split_dotted_key(key), table_path, Member(value))


def _add_array_indexes(keys: KeyPath, is_array_header: bool, array_lengths: dict[KeyPath, int]) -> KeyPath:
    """Return the path of the header with `keys`. For a `[[header]]`, first increment its `array_lengths`."""
    path: KeyPath = ()
    for depth, key in enumerate(keys, 1):
        path = (*path, key)
        if is_array_header and depth == len(keys):
            array_lengths[path] = array_lengths.get(path, 0) + 1
        if path in array_lengths:
            path = (*path, array_lengths[path] - 1)
    return path


class LineList:
    """A circular doubly linked list, so that the cost of an edit does not depend on the length of the file."""

    def __init__(self, text: str) -> None:
        self.head = Line("")
        self.by_path: dict[KeyPath, Line] = {(): self.head}
        self.dotted_pairs: dict[KeyPath, LineSet] = defaultdict(dict)
        """The pairs whose dotted keys define each table."""
        self._statements: LineSet = {}
        # The statements below a path, grouped by their next key. A path is indexed when it is first queried.
        self._child_groups: dict[KeyPath, dict[str | int, LineSet]] = {}
        previous = header = self.head
        has_seen_comment = False
        for line in scan_lines(text):
            line.previous, previous.next, previous = previous, line, line
            if line.prefix:
                self._register_statement(line)
                if not line.pair:
                    header, has_seen_comment = line, False
            has_seen_comment = has_seen_comment or "#" in line.suffix
            # A comment below the last pair of a table may describe the next table, so it does not count.
            if has_seen_comment and line.prefix:
                header.has_comment = True
        self.head.previous, previous.next = previous, self.head

    def __iter__(self) -> Iterator[Line]:
        line = head = self.head
        while (line := line.next) is not head:
            yield line

    def render_text(self) -> str:
        return "".join([line.render_text() for line in self])

    def insert_lines(self, previous: Line, *lines: Line) -> None:
        """Insert `lines` after `previous`."""
        for line in lines:
            line.previous, line.next = previous, previous.next
            line.next.previous = previous.next = line
            previous = line
            if line.prefix:
                self._register_statement(line)

    def remove_lines(self, lines: list[Line]) -> Line:
        """Remove the adjacent `lines`, and return the line before them."""
        previous, following = lines[0].previous, lines[-1].next
        previous.next, following.previous = following, previous
        for line in lines:
            if line.prefix:
                self.by_path.pop(line.path, None)
                for group in self._list_groups(line):
                    del group[line]
        return previous

    def get_statements(self, path: KeyPath) -> LineSet:
        """Return the statements at or below `path`."""
        if not path:
            return self._statements
        parent_path, depth = path[:-1], len(path) - 1
        if parent_path not in self._child_groups:
            groups: dict[str | int, LineSet] = defaultdict(dict)
            for line in self.get_statements(parent_path):
                if len(line.path) > depth:
                    groups[line.path[depth]][line] = None
            self._child_groups[parent_path] = groups
        return self._child_groups[parent_path][path[-1]]

    def find_sections(self, path: KeyPath) -> list[Section]:
        """Return the sections that define the value at `path`, in file order."""
        sections = []
        for first in self.get_statements(path):
            if not _is_continuation(first, find_previous_statement(first), path):
                section, line = [first], first
                pending_lines = []
                while (line := line.next).is_trivia or _is_continuation(line, section[-1], path):
                    pending_lines.append(line)
                    if line.prefix:
                        section += pending_lines
                        pending_lines = []
                sections.append(section)
        if len(sections) > 1:
            indexes = {line: index for index, line in enumerate(self)}
            sections.sort(key=lambda section: indexes[section[0]])
        return sections

    def _register_statement(self, line: Line) -> None:
        self.by_path[line.path] = line
        for group in self._list_groups(line):
            group[line] = None

    def _list_groups(self, line: Line) -> list[LineSet]:
        """Return the sets that index the statement `line`."""
        path, groups = line.path, [self._statements]
        if self._child_groups:
            for depth, key in enumerate(path):
                if (child_groups := self._child_groups.get(path[:depth])) is None:
                    break
                groups.append(child_groups[key])
        if len(path) > len(line.table_path) + 1:
            groups += [
                self.dotted_pairs[path[:depth]] for depth in range(len(line.table_path) + 1, len(path))
            ]
        return groups


def _is_continuation(line: Line, previous: Line, path: KeyPath) -> bool:
    """Return whether the statements `previous` and `line` belong to the same section of `path`.

    Dotted keys under the header of another table form a separate section from the headers that follow them.
    """
    depth = len(path)
    return line.path[:depth] == path == (previous.path if line.pair else previous.table_path)[:depth]


def find_previous_statement(line: Line) -> Line:
    while (line := line.previous).is_trivia:
        pass
    return line


def find_last_statement(line: Line) -> Line:
    """Return the last pair between `line` and the next header, or `line` if there is none."""
    last = line
    while not (line := line.next).is_header:
        if line.pair:
            last = line
    return last


def find_table_end(line: Line) -> Line:
    """Return the last line of the table of `line`.

    The comments directly above the next header, and one blank line above those, belong to the next table.
    """
    while not (line := line.next).is_header:
        pass
    end = line.previous
    if not line.prefix:
        return end
    while end.is_trivia and not end.is_blank:
        end = end.previous
    return end.previous if end.is_blank else end


def include_blank_line(section: Section) -> list[Line]:
    """Return `section`, with the blank line above it if it starts with a header."""
    first = section[0]
    return [first.previous, *section] if first.is_header and first.previous.is_blank else section


def extract_comments(lines: list[Line]) -> list[Line]:
    """Return a new comment line for each comment in `lines`."""
    return [
        Line(line.indent + line.suffix.lstrip(" \t") if line.prefix else line.suffix)
        for line in lines
        if "#" in line.suffix
    ]
