"""Builds a document from libyaml's events.

libyaml's composer is not used: it recurses in C without a depth limit, and allocates a node for every value.
"""

from typing import Any

import yaml

from dswr.errors import UsageError
from dswr.yaml_source.located import LocatedDict, LocatedList, Unsafe, Vault
lazy from dswr.secrets import quote_value
lazy from dswr.yaml_source.codes import YamlCode

MAX_DEPTH = 64
MAX_ALIAS_SIZE = 32 * 2**20  # characters that the aliases of one file expand to
_VALUE_OVERHEAD = 16  # added to that size for each value, besides its text

_STANDARD_TAG_PREFIX = "tag:yaml.org,2002:"
_CONVERTED_TAGS = frozenset(_STANDARD_TAG_PREFIX + name for name in ("null", "bool", "int", "float"))
# `ansible-inventory --list` writes a tagged string as a mapping with one of these keys.
_JSON_TAGS: dict[str, type[str]] = {"__ansible_unsafe": Unsafe, "__ansible_vault": Vault}

_MERGE_KEY = sentinel("_MERGE_KEY")
_UNSET = sentinel("_UNSET")


class _EventError(UsageError):
    """The current event is invalid. `build_document` adds the file and line."""


class _ContainerBuilder:
    """A mapping or list whose end event has not been read yet."""

    __slots__ = (
        "anchor",
        "container",
        "height",
        "is_unsafe",
        "key",
        "key_line",
        "merge_sources",
        "start_size",
    )

    def __init__(
        self,
        container: LocatedDict | LocatedList,
        file: str,
        line: int,
        anchor: str | None,
        is_unsafe: bool,
        start_size: int,
    ) -> None:
        container.file, container.line, container.lines, container.source_texts = file, line, {}, None
        self.container, self.anchor, self.is_unsafe, self.start_size = (
            container,
            anchor,
            is_unsafe,
            start_size,
        )
        self.key: Any = _UNSET  # the key whose value comes next
        self.key_line, self.height = line, 1
        self.merge_sources: tuple[LocatedDict, ...] = ()

    def add_value(self, value: Any, source_text: str | None, line: int) -> None:
        """Add the next key or value. `source_text` is None unless `value` is a scalar."""
        container, key = self.container, self.key
        if isinstance(container, LocatedList):
            key = len(container)
            container.append(source_text if value is _MERGE_KEY else value)
        elif key is _UNSET:
            if source_text is None:
                message = 'a key must be a scalar; quote a value that starts with "{{"'
                raise _EventError(message, YamlCode.COMPLEX_KEY)
            if source_text in container:
                message = f"{quote_value(source_text)} is also on line {container.lines[source_text]}"
                raise _EventError(f"duplicate key: {message}", YamlCode.DUPLICATE_KEY)
            self.key = value if value is _MERGE_KEY or type(value) is str else source_text
            self.key_line = line
            return
        elif key is _MERGE_KEY:
            sources = tuple(value) if isinstance(value, LocatedList) else (value,)
            if not all(isinstance(source, LocatedDict) for source in sources):
                raise _EventError("<< requires a mapping or a list of mappings", YamlCode.INVALID_MERGE)
            self.key, self.merge_sources = _UNSET, sources + self.merge_sources
            return
        else:
            container[key] = source_text if value is _MERGE_KEY else value
            self.key, line = _UNSET, self.key_line
        container.lines[key] = line
        if source_text and isinstance(value, int | float) and source_text != str(value):
            self._set_source_text(key, source_text)

    def finish_container(self) -> LocatedDict | LocatedList | str:
        """Return the container with its merge keys applied, or the tagged string that it encodes."""
        container = self.container
        if isinstance(container, LocatedList):
            return container
        if len(container) == 1:
            [(key, text)] = container.items()
            if key in _JSON_TAGS and isinstance(text, str):
                return _JSON_TAGS[key](text)
        for source in self.merge_sources:
            for key in source:
                if key not in container:
                    container[key], container.lines[key] = source[key], source.lines[key]
                    if source.source_texts and key in source.source_texts:
                        self._set_source_text(key, source.source_texts[key])
        return container

    def _set_source_text(self, key: Any, source_text: str) -> None:
        self.container.source_texts = self.container.source_texts or {}
        self.container.source_texts[key] = source_text


def build_document(loader: Any, file: str) -> Any:
    """Return the single document in the events of `loader`, or None if there is none."""
    root = current = _ContainerBuilder(LocatedList(), file, 0, None, False, 0)
    parents: list[_ContainerBuilder] = []
    anchors: dict[str, tuple[Any, str | None, int, int]] = {}  # value, source text, height and size
    plain_scalars: dict[str, Any] = {}  # a cache by source text
    total_size = alias_size = line = 0
    try:
        for event in iter(loader.get_event, None):
            event_type, line = type(event), event.start_mark.line + 1
            if event_type is yaml.ScalarEvent:
                text, anchor, height = event.value, event.anchor, 0
                if event.tag or current.is_unsafe or not event.implicit[0]:
                    value = _build_scalar(loader, event, current.is_unsafe)
                elif (value := plain_scalars.get(text, _UNSET)) is _UNSET:
                    value = plain_scalars[text] = _build_scalar(loader, event, False)
                size = len(text) + _VALUE_OVERHEAD
                total_size += size
            elif event_type is yaml.MappingStartEvent or event_type is yaml.SequenceStartEvent:
                if event.tag and event.tag != "!unsafe":
                    _check_tag(event.tag)
                is_unsafe = current.is_unsafe or event.tag == "!unsafe"
                parents.append(current)
                container = LocatedDict() if event_type is yaml.MappingStartEvent else LocatedList()
                current = _ContainerBuilder(container, file, line, event.anchor, is_unsafe, total_size)
                total_size += _VALUE_OVERHEAD
                if len(parents) > MAX_DEPTH:
                    raise _build_depth_error()
                continue
            elif event_type is yaml.MappingEndEvent or event_type is yaml.SequenceEndEvent:
                value, text, anchor = current.finish_container(), None, current.anchor
                height, size, line = current.height, total_size - current.start_size, current.container.line
                current = parents.pop()
            elif event_type is yaml.AliasEvent:
                if event.anchor not in anchors:
                    message = "this alias has no complete anchor before it; quote a value that starts with *"
                    raise _EventError(message, YamlCode.UNDEFINED_ALIAS)
                (value, text, height, size), anchor = anchors[event.anchor], None
                total_size, alias_size = total_size + size, alias_size + size
                if alias_size > MAX_ALIAS_SIZE:
                    message = f"aliases expand to more than {MAX_ALIAS_SIZE >> 20} MiB"
                    raise _EventError(message, YamlCode.SOURCE_TOO_LARGE)
                if len(parents) + height > MAX_DEPTH:
                    raise _build_depth_error()
            elif event_type is yaml.DocumentStartEvent and root.container:
                message = "a second YAML document starts here; only one is allowed"
                raise _EventError(message, YamlCode.MULTIPLE_DOCUMENTS)
            else:
                continue
            if anchor:
                anchors[anchor] = (value, text, height, size)
            if height >= current.height:
                current.height = height + 1
            current.add_value(value, text, line)
    except _EventError as error:
        raise UsageError(f"{file}:{line}: {error}", error.code) from None
    return next(iter(root.container), None)


def _build_depth_error() -> _EventError:
    return _EventError(f"is nested more than {MAX_DEPTH} levels deep", YamlCode.SOURCE_TOO_LARGE)


def _check_tag(tag: str) -> None:
    if tag != "!" and (not tag.startswith(_STANDARD_TAG_PREFIX) or "/" in tag):
        raise _EventError("unknown tag; quote a value that starts with !", YamlCode.UNKNOWN_TAG)


def _build_scalar(loader: Any, event: Any, is_unsafe: bool) -> Any:
    text, tag = event.value, event.tag
    if tag in ("!vault", "!vault-encrypted"):
        return Vault(text)
    if tag == "!unsafe":
        return Unsafe(text)
    if tag:
        _check_tag(tag)
    elif event.implicit[0] and len(text) < 1000 and text[:1] in loader.yaml_implicit_resolvers:
        # The length is limited because base-60 numbers take quadratic time.
        tag = loader.resolve(yaml.ScalarNode, text, event.implicit)
    if tag == _STANDARD_TAG_PREFIX + "merge":
        return _MERGE_KEY
    if tag not in _CONVERTED_TAGS:
        return Unsafe(text) if is_unsafe else text
    try:
        return loader.yaml_constructors[tag](loader, yaml.ScalarNode(tag, text[:1000]))
    except ValueError, LookupError, OverflowError:
        message = f"is not a valid {tag.removeprefix(_STANDARD_TAG_PREFIX)}; quote the value"
        raise _EventError(message, YamlCode.INVALID_SCALAR) from None
