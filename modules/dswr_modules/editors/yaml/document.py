"""The YAML document, in block and flow style. Anchors are kept, and an edit of a shared value is refused."""

import re
from typing import Any

from dswr_modules.editors.base import EditError
from dswr_modules.editors.tree import TreeDocument
from dswr_modules.editors.tree_values import copy_with_value
from dswr_modules.editors.yaml.syntax import (
    UnsupportedLayoutError,
    YamlDialect,
    collect_aliases,
    iter_nodes,
    parse_yaml,
)
from dswr_modules.values import MISSING, KeyPath
lazy from dswr_modules.editors.codes import EditCode
lazy from dswr_modules.editors.errors import InvalidSourceError, format_path
lazy from dswr_modules.editors.flow import FlowCollection, Member
lazy from dswr_modules.editors.yaml.block import BlockCollection, BlockEntry

_ANCHOR = re.compile(r"(?<![^\s\[{,:])&([\w-]+)", re.ASCII)

type _Element = BlockEntry | Member
type _Collection = BlockCollection | FlowCollection


class YamlDocument(TreeDocument):
    def _parse_text(self, text: str) -> Any:
        # YAML 1.2 parsers end a block scalar with a newline even if the file has no final newline.
        return parse_yaml(self._file.add_final_newline(text))

    def _scan_text(self) -> None:
        text = self._file.add_final_newline(self._file.text)
        self._dialect = YamlDialect(text, self._file.newline)
        self._aliases = collect_aliases(text)
        self._root = root = BlockEntry("", "", None, self._file.newline)
        node = next(iter_nodes(text, 0), None)
        if node is None or node.start == node.end:
            document_end = re.search(r"(?m)^\.\.\.\s", text)
            start = end = document_end.start() if document_end else len(text)
            root.block = ""
        elif node.is_block:
            start, end = text.rfind("\n", 0, node.start) + 1, text.find("\n", node.end - 1) + 1
            root.block = text[start:end]
        else:
            start, end = node.start, node.end
            root.member = Member(text[start:end])
        root.leading_trivia, root.suffix = text[:start], text[end:]

    def _render_text(self) -> str:
        return self._file.restore_final_newline(self._root.render_text())

    def _find_element(self, path: KeyPath) -> _Element:
        """Return the element that defines the existing value at `path`."""
        element: _Element = self._root
        for depth in range(1, len(path) + 1):
            parent = self._open_collection(element, path[: depth - 1])
            if (child := _find_child(parent, path[:depth])) is None:
                raise _create_shared_error(path[:depth], "comes from a merge key (<<); define it explicitly")
            element = child
        return element

    def _find_unshared_element(self, path: KeyPath) -> _Element:
        """Return the element at `path`, after checking that no alias refers to any part of its value."""
        element = self._find_element(path)
        if self._aliases:
            key_text = "" if isinstance(element, BlockEntry) else element.key_text
            self._reject_used_anchors(key_text + element.render_value(), path)
        return element

    def _open_collection(self, element: _Element, path: KeyPath) -> _Collection:
        """Return the value of `element`, which is at `path`, as an editable collection."""
        if isinstance(element, BlockEntry):
            self._reject_used_anchors(element.separator, path)
            if block := element.open_block():
                return block
            element = element.member
        else:
            self._reject_used_anchors(element.key_text, path)
        if isinstance(element.value, str) and element.value.startswith("*"):
            raise _create_shared_error(path, "is an alias; replace it with its value")
        return element.open_collection(self._dialect)

    def _reject_used_anchors(self, text: str, path: KeyPath) -> None:
        if self._aliases.intersection(_ANCHOR.findall(text)):
            raise _create_shared_error(path, "has an anchor, so an edit would also change its aliases")

    def _is_implicit_container(self, path: KeyPath) -> bool:
        element = self._find_element(path)
        return isinstance(element, BlockEntry) and element.get_empty_source() is not None

    def _insert_text(self, path: KeyPath, value: Any, inner_path: KeyPath) -> None:
        parent_path, key = path[:-1], path[-1]
        parent = self._find_element(parent_path)
        if (
            parent_path
            and isinstance(parent, BlockEntry)
            and (source := parent.get_empty_source()) is not None
        ):
            self._get_annotations(parent_path)["was"] = source
            parent.set_value({key: value} if isinstance(key, str) else [value], self._dialect)
            return
        collection = self._open_collection(parent, parent_path)
        if _find_child(collection, path):
            message = f"{format_path(path)} exists as a key that some YAML parsers do not read as a string; quote it"
            raise EditError(message, EditCode.DUPLICATE_KEY)
        if isinstance(collection, BlockCollection):
            collection.add_entry(key, value, self._dialect)
        else:
            collection.add_member((key,), value, self._get_annotations(parent_path))

    def _replace_text(self, path: KeyPath, value: Any) -> None:
        element = self._find_unshared_element(path)
        if isinstance(element, Member):
            if not element.render_value():
                raise UnsupportedLayoutError
            element.value = self._dialect.serialize_value(value)
        elif element.block is None and element.member.render_value()[:1] in ("[", "{") and self.get(path):
            element.member = Member(self._dialect.serialize_value(value))
        else:
            element.set_value(value, self._dialect)

    def _remove_text(self, path: KeyPath) -> None:
        if not path:
            return
        element, parent_path = self._find_unshared_element(path), path[:-1]
        collection = self._open_collection(self._find_element(parent_path), parent_path)
        if isinstance(collection, FlowCollection) and isinstance(element, Member):
            collection.remove_member(element, self._get_annotations(parent_path))
        elif isinstance(collection, BlockCollection) and isinstance(element, BlockEntry):
            collection.remove_entry(element)

    def _remove_value(self, path: KeyPath) -> None:
        """Also rewrite a parent block that becomes empty, since block style has no empty collection."""
        super()._remove_value(path)
        parent_path = path[:-1]
        parent = self._find_element(parent_path)
        if (
            parent_path
            and isinstance(parent, BlockEntry)
            and (block := parent.open_block())
            and not block.entries
        ):
            brackets = "{}" if isinstance(path[-1], str) else "[]"
            empty_source = self._get_annotations(parent_path).pop("was", None)
            if parent.restore_empty_value(empty_source, brackets, block.trailing_trivia):
                self._value = copy_with_value(self._value, parent_path, None)

    def _has_comment(self, path: KeyPath) -> bool:
        element = self._find_element(path)
        return "#" in element.render_value() or (isinstance(element, BlockEntry) and "#" in element.suffix)

    def _extract_source(self, path: KeyPath) -> str:
        """Return the text of a flow member or single-line value, or else a newline and a one-entry block."""
        element = self._find_element(path)
        source = element.render_value()
        if isinstance(element, BlockEntry):
            is_bare = source == " " + element.member.render_value() and "\n" not in source
            source = source[1:] if is_bare else "\n" + _get_placeholder_key(element) + source
        try:
            self._parse_source(path, source)
        except EditError:
            reason = "cannot be backed up separately; replace each alias in it with its value"
            raise _create_shared_error(path, reason) from None
        return source

    def _parse_source(self, path: KeyPath, source: str) -> Any:
        wrapper = parse_yaml(_wrap_source(source))
        if not isinstance(wrapper, dict | list) or len(wrapper) != 1:
            raise InvalidSourceError(path)
        self._scan_source(path, source)
        return wrapper[0] if isinstance(wrapper, list) else next(iter(wrapper.values()))

    def _scan_source(self, path: KeyPath, source: str) -> BlockEntry:
        """Return the entry of `source`. Raise `EditError` if there is other text around it."""
        text = _wrap_source(source)
        entry = BlockCollection(text, self._file.newline).entries[0]
        if "\n" + _get_placeholder_key(entry) + entry.render_value() + ("\n" if entry.suffix else "") != text:
            raise InvalidSourceError(path)
        return entry

    def _restore_text(self, path: KeyPath, value: Any, source: str) -> None:
        if self.get(path) is MISSING:
            self._create_value(path, 0)
        element, saved_entry = self._find_unshared_element(path), self._scan_source(path, source)
        if isinstance(element, Member) and element.render_value() and self._is_valid_in_flow(source, value):
            element.value = source
        elif isinstance(element, BlockEntry) and (
            _get_placeholder_key(saved_entry) == _get_placeholder_key(element) or "\n" not in source
        ):
            element.set_text(saved_entry.separator, saved_entry.member.render_value())
            if not saved_entry.suffix:
                element.block, element.suffix = saved_entry.block, ""
        else:  # the style or indentation of the file changed after `source` was saved
            self.set_value(path, value)

    def _is_valid_in_flow(self, source: str, value: Any) -> bool:
        return not source.startswith("\n") and self._matches_value(f"[{source}]", [value])


def _find_child(parent: _Collection, path: KeyPath) -> _Element | None:
    if isinstance(parent, BlockCollection):
        return parent.find_entry(path)
    return next(iter(parent.find_by_first_key(path, len(path) - 1)), None)


def _create_shared_error(path: KeyPath, reason: str) -> EditError:
    return EditError(f"{format_path(path)} {reason}", EditCode.SHARED_VALUE)


def _get_placeholder_key(entry: BlockEntry) -> str:
    """Return the text that replaces the key of `entry` in a saved source. It preserves the indentation."""
    return entry.indent + ("-" if entry.key is None else "value:")


def _wrap_source(source: str) -> str:
    """Return `source` as a YAML document with one entry."""
    text = source if source.startswith("\n") else f"\nvalue: {source}"
    return text if text.endswith("\n") else text + "\n"
