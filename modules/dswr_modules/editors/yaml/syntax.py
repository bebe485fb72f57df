"""Parsing YAML within limits, and serializing values so that YAML 1.1 and 1.2 parsers read the same."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from dswr_modules.editors.base import EditError
from dswr_modules.editors.literals import build_escape_table, join_members
from dswr_modules.editors.tree_values import MAX_DEPTH, NestingTooDeepError
from dswr_modules.values import KeyPath
lazy from dswr_modules.editors.codes import EditCode
lazy from dswr_modules.editors.errors import create_error_at, describe_type
lazy from dswr_modules.editors.flow import MemberSpan

MAX_ALIASED_VALUES = 100_000
"""The number of values that all aliases of a file may expand to."""

_PLAIN_SCALAR = re.compile(
    r"(?!(?:y|n|yes|no|on|off|true|false|null|e[-+]?\d+)\Z)[a-z/](?: ?[\w./@+-])*", re.ASCII | re.IGNORECASE
)
_ESCAPES = build_escape_table((*range(128, 160), 0x2028, 0x2029, 0xFEFF, 0xFFFE, 0xFFFF))


class UnsupportedLayoutError(EditError):
    def __init__(self) -> None:
        message = 'the YAML to edit uses a construct that dswr cannot edit, such as an explicit "?" key'
        super().__init__(message, EditCode.UNSUPPORTED_LAYOUT)


class _Loader(yaml.CSafeLoader):
    """Loads dates and "=" as strings, as YAML 1.2 does."""

    yaml_constructors = yaml.CSafeLoader.yaml_constructors | {
        f"tag:yaml.org,2002:{tag}": yaml.CSafeLoader.construct_yaml_str for tag in ("timestamp", "value")
    }


class Node(NamedTuple):
    event: Any
    start: int  # for a collection, the offset of its bracket or first entry, after any anchor or tag
    end: int

    @property
    def is_block(self) -> bool:
        return isinstance(self.event, yaml.CollectionStartEvent) and not self.event.flow_style


def parse_yaml(text: str) -> Any:
    """Return the value of `text`, or an empty mapping if it contains no value."""
    try:
        return yaml.load(text, _Loader) if _check_limits(text) else {}
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in (
            error.problem or ""
        ):  # libyaml's own limit, which it can reach while looking ahead
            raise NestingTooDeepError from None
        mark = error.problem_mark
        location = f"line {mark.line + 1}, column {mark.column + 1}: " if mark else ""
        # Only the messages of the C parser are constant. The others quote the file, so they are replaced.
        reason = error.problem
        if isinstance(error, yaml.constructor.ConstructorError):
            reason = "a tag, key or merge key cannot be loaded"
        elif isinstance(error, yaml.composer.ComposerError):
            reason = "an alias has no anchor, an anchor is defined twice, or a second document starts"
        message = f"{location}not valid YAML: {reason}"
    except yaml.reader.ReaderError as error:
        line_number = text.encode().count(b"\n", 0, error.position) + 1
        message = f"line {line_number}: not valid YAML: a control character is not allowed"
    except RecursionError:
        raise NestingTooDeepError from None
    except ValueError, LookupError, TypeError, OverflowError:
        message = "not valid YAML: a value is invalid for its type"
    raise EditError(message, EditCode.INVALID_SYNTAX)


def _iter_events(text: str) -> Iterator[tuple[Any, int, int]]:
    """Yield each parser event with its start and end offsets."""
    events: Iterator[Any] = yaml.parse(text, _Loader)
    return ((event, event.start_mark.index, event.end_mark.index) for event in events)


def _check_limits(text: str) -> bool:
    """Raise `EditError` if `text` exceeds `MAX_DEPTH` or `MAX_ALIASED_VALUES`. Return whether it has a value.

    This runs before loading, because the C loader has no recursion limit.
    """
    anchor_sizes: dict[str, float] = {}
    open_collections: list[tuple[str, float]] = []
    value_count = aliased_count = 0.0
    has_value = False
    for event, start, end in _iter_events(text):
        if isinstance(event, yaml.CollectionEndEvent):
            anchor, initial_count = open_collections.pop()
            anchor_sizes[anchor] = value_count - initial_count
        elif isinstance(event, yaml.AliasEvent):
            size = anchor_sizes.get(event.anchor or "", 1)
            value_count, aliased_count, has_value = value_count + size, aliased_count + size, True
            if aliased_count > MAX_ALIASED_VALUES:
                reason = f"aliases expand to more than {MAX_ALIASED_VALUES:,} values"
                raise create_error_at(text, start, reason, EditCode.LIMIT_EXCEEDED)
        elif isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor or "", value_count))
            anchor_sizes[event.anchor or ""] = float("inf")  # an alias inside its own anchor is recursive
            value_count, has_value = value_count + 1, True
            if len(open_collections) > MAX_DEPTH + 1:
                raise NestingTooDeepError
        elif isinstance(event, yaml.ScalarEvent):
            value_count += 1
            has_value = has_value or start < end
    return has_value


def collect_aliases(text: str) -> set[str]:
    """Return the names of the anchors that an alias in `text` refers to."""
    events = _iter_events(text) if "*" in text else ()
    return {event.anchor for event, _, _ in events if isinstance(event, yaml.AliasEvent) and event.anchor}


def iter_nodes(text: str, target_depth: int) -> Iterator[Node]:
    """Yield the root node (`target_depth` 0), or its keys and values (1).

    `text` can be a part of a file, because aliases are not resolved.
    """
    depth = content_start = content_end = 0
    start_event = None
    try:
        for event, start, end in _iter_events(text):
            if isinstance(event, yaml.CollectionStartEvent):
                if depth == target_depth:
                    start_event, content_start = event, end - bool(event.flow_style)
                depth += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
                # The end event of a block is empty, and is located at the next token, after any comments.
                content_end = end if end > start else content_end
                if depth == target_depth:
                    yield Node(start_event, content_start, content_end)
            elif isinstance(event, yaml.NodeEvent):
                content_end = end
                if depth == target_depth:
                    yield Node(event, start, end)
    except yaml.YAMLError:
        raise UnsupportedLayoutError from None


def iter_members(text: str, is_mapping: bool) -> Iterator[tuple[Node | None, Node]]:
    """Yield the key and value of each member of the collection `text`. In a list, the key is None."""
    nodes = iter_nodes(text, 1)
    for node in nodes:
        yield (node, next(nodes, node)) if is_mapping else (None, node)


def get_key_name(key: Node) -> str:
    """Return the text of a scalar `key`. Any other key gets a unique name that occurs in no path."""
    return str(getattr(key.event, "value", f"\0{key.start}"))


class YamlDialect:
    trivia_pattern = re.compile(r"(?:[ \t\r\n]+|#[^\r\n]*)*")
    comma_space = " "
    brace_padding = ""
    should_expand_empty = False

    def __init__(self, text: str, newline: str) -> None:
        """Infer the indentation of nested mappings and lists from `text`."""
        self.newline = newline
        parent_key = r"(?m)^( *)[^\s#-][^\n]*:\r?\n\1"
        nested_mapping = re.search(parent_key + r"( +)[^\s#-]", text)
        nested_list = re.search(parent_key + r"( *)- ", text)
        self.indent_unit = nested_mapping[2] if nested_mapping else "  "
        self._list_indent_unit = nested_list[2] if nested_list else self.indent_unit

    def scan_members(self, text: str) -> Iterator[MemberSpan]:
        if text[:1] not in ("[", "{"):
            raise UnsupportedLayoutError
        end = 1
        for key, value in iter_members(text, text[0] == "{"):
            start = (key or value).event.start_mark.index
            if self.trivia_pattern.sub("", text[end:start]) not in ("", ","):
                raise UnsupportedLayoutError
            end = value.end
            # In "[a: 1]", the item is a mapping without braces.
            value_start = value.start if key or text[value.start] in "[{" else start
            yield (get_key_name(key),) if key else (), start, value_start, end

    def serialize_key(self, keys: KeyPath) -> str:
        return f"{self.serialize_value(keys[0])}: "

    def serialize_value(self, value: Any, indent: str | None = None) -> str:
        """Serialize `value` in flow style, on one line."""
        if isinstance(value, dict):
            pairs = (
                self.serialize_key((key,)) + self.serialize_value(member) for key, member in value.items()
            )
            return join_members("{}", pairs)
        if isinstance(value, list):
            return join_members("[]", map(self.serialize_value, value))
        if isinstance(value, str):
            return value if _PLAIN_SCALAR.fullmatch(value) else f'"{value.translate(_ESCAPES)}"'
        if isinstance(value, float):
            number = repr(value).replace("inf", ".inf").replace("nan", ".nan")
            return number if "." in number else number.replace("e", ".0e")
        if value is None or isinstance(value, int):
            return "null" if value is None else repr(value).lower()
        raise EditError(f"{describe_type(value)} cannot be serialized as YAML", EditCode.UNSUPPORTED_VALUE)

    def get_child_indent(self, indent: str, is_list_item: bool, value: Any) -> str:
        """Return the indentation for the members of `value`, whose entry is indented by `indent`."""
        if is_list_item:
            return indent + "  "
        return indent + (self._list_indent_unit if isinstance(value, list) else self.indent_unit)
