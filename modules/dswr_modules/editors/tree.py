"""The base class of the JSON, TOML and YAML editors: the semantics of an edit, independent of syntax."""

import re
from abc import ABC, abstractmethod
from typing import Any

from dswr_modules.editors.base import EditError, UndoMetadata
from dswr_modules.editors.text_file import TextFile, encode_text
from dswr_modules.editors.tree_values import check_depth, copy_with_value, normalize_value
from dswr_modules.values import MISSING, KeyPath, are_equal, get_child, get_nested_value
lazy from dswr_modules.editors.annotations import Annotations, AnnotationTree
lazy from dswr_modules.editors.codes import EditCode
lazy from dswr_modules.editors.errors import (
    InvalidSourceError,
    PathNotFoundError,
    VerificationError,
    create_error_at,
    describe_type,
    format_path,
)


class TreeDocument(ABC):
    """Tracks the expected value while a subclass edits the text. `serialize_file` verifies that they match."""

    _annotations: AnnotationTree

    def __init__(self, data: bytes | None, undo_metadata: UndoMetadata) -> None:
        self._file = TextFile(data, undo_metadata)
        self._value = self._original_value = self._parse_text(self._file.text)
        if not isinstance(self._value, dict):
            message = f"line 1: the top level is {describe_type(self._value)}, not a mapping"
            raise EditError(message, EditCode.TYPE_MISMATCH)
        check_depth(self._value)
        self._is_scanned = False

    def get(self, path: KeyPath) -> Any:
        return get_nested_value(self._value, path)

    def set_value(self, path: KeyPath, value: Any) -> None:
        self._prepare_edit(path)
        value = normalize_value(value, len(path))
        if self.get(path) is MISSING:
            self._create_value(path, value)
        else:
            self._replace_text(path, value)
            self._record_replacement(path, value)

    def append_item(self, path: KeyPath, value: Any) -> None:
        self._prepare_edit(path)
        items = self.get(path)
        index = len(items) if isinstance(items, list) else 0
        self._create_value((*path, index), normalize_value(value, len(path) + 1), is_append=True)

    def delete_value(self, path: KeyPath) -> None:
        self._prepare_edit(path)
        if self.get(path) is not MISSING:
            self._remove_value(path)
        # The parents that dswr created are pruned even if the user already deleted the value.
        for depth in reversed(range(len(path))):
            parent_path = path[:depth]
            if (parent := self.get(parent_path)) is MISSING:
                continue
            is_empty = self._is_implicit_container(parent_path) if parent is None else parent in ({}, [])
            if not is_empty:
                break
            should_prune = self._should_prune(parent_path)
            self._get_annotations(parent_path).clear()
            if not should_prune:
                break
            self._remove_value(parent_path)

    def get_source(self, path: KeyPath) -> str:
        self._prepare_edit(path)
        if self.get(path) is MISSING:
            raise PathNotFoundError(path)
        return self._extract_source(path)

    def restore_source(self, path: KeyPath, source: str) -> None:
        self._prepare_edit(path)
        if not isinstance(source, str):
            raise InvalidSourceError(path)
        try:
            encode_text(source)
            value = self._parse_source(path, source)
            check_depth(value)
        except EditError:
            raise InvalidSourceError(path) from None
        self._restore_text(path, value, source)
        self._record_replacement(path, value)

    def serialize_file(self) -> tuple[bytes | None, UndoMetadata]:
        if self._value is self._original_value:
            return self._file.serialize_original()
        text = self._render_text()
        if not self._matches_value(text, self._value):
            raise VerificationError
        records = list(self._annotations.dump_records(self._value))
        return self._file.serialize_text(text, {"notes": records} if records else {})

    def _matches_value(self, text: str, expected: Any) -> bool:
        """Return whether `text` is valid and parses to `expected`."""
        try:
            return are_equal(self._parse_text(text), expected, is_strict=True, original=self._original_value)
        except EditError:
            return False

    def _prepare_edit(self, path: KeyPath) -> None:
        """Validate `path`, and scan the text before the first edit. A file that is only read is not scanned."""
        if not path:
            raise EditError("the top level cannot be edited as a whole", EditCode.INVALID_PATH)
        if not self._is_scanned:
            if bare_cr := re.search(r"\r(?!\n)", self._file.text):
                reason = "a line ends in CR without LF; save the file with LF or CRLF"
                raise create_error_at(self._file.text, bare_cr.start(), reason, EditCode.UNSUPPORTED_LAYOUT)
            self._is_scanned = True
            self._annotations = AnnotationTree.load_records(
                self._file.undo_metadata.get("notes"), self._value
            )
            self._scan_text()

    def _create_value(self, path: KeyPath, value: Any, is_append: bool = False) -> None:
        """Add `value` at `path`, which does not exist, and annotate the parents that this creates."""
        parent, depth = self._value, 0
        while (child := get_child(parent, path[depth])) is not MISSING:
            parent, depth = child, depth + 1
        container_type = dict if isinstance(path[depth], str) else list
        if not isinstance(parent, container_type) and not (
            parent is None and self._is_implicit_container(path[:depth])
        ):
            actual, expected = describe_type(parent), describe_type(container_type())
            raise EditError(
                f"{format_path(path[:depth])} is {actual}, not {expected}", EditCode.TYPE_MISMATCH
            )
        for index in range(depth, len(path) - is_append):
            if isinstance(path[index], int):
                raise PathNotFoundError(path[: index + 1])
        new_path, inner_path = path[: depth + 1], path[depth + 1 :]
        for key in reversed(inner_path):
            value = {key: value} if isinstance(key, str) else [value]
        self._insert_text(new_path, value, inner_path)
        if parent is None:
            self._value = copy_with_value(self._value, path[:depth], container_type())
        self._value = copy_with_value(self._value, new_path, value)
        for length in range(depth + 1, len(path)):
            self._get_annotations(path[:length])["made"] = True

    def _record_replacement(self, path: KeyPath, value: Any) -> None:
        self._value = copy_with_value(self._value, path, value)
        self._annotations.discard_subtree(path)

    def _remove_value(self, path: KeyPath) -> None:
        self._remove_text(path)
        if path:
            self._value = copy_with_value(self._value, path, MISSING)
            self._annotations.delete_node(path)
        else:
            self._value = {}

    def _get_annotations(self, path: KeyPath) -> Annotations:
        return self._annotations.ensure_node(path).annotations

    def _should_prune(self, path: KeyPath) -> bool:
        """Return whether dswr created the empty container at `path`, and the user added no comment to it."""
        return self._get_annotations(path).get("made") is True and not self._has_comment(path)

    def _is_implicit_container(self, path: KeyPath) -> bool:
        """Return whether the null at `path` represents an empty mapping or list."""
        return False

    @abstractmethod
    def _parse_text(self, text: str) -> Any:
        """Return the value of a whole file, or an empty mapping if `text` contains no value."""

    @abstractmethod
    def _scan_text(self) -> None:
        """Build the editable representation of the text."""

    @abstractmethod
    def _render_text(self) -> str: ...

    @abstractmethod
    def _insert_text(self, path: KeyPath, value: Any, inner_path: KeyPath) -> None:
        """Insert `value` at `path`, whose parent exists.

        `inner_path` leads from `value`, through the parents created for the caller's value, to that value.
        """

    @abstractmethod
    def _replace_text(self, path: KeyPath, value: Any) -> None: ...

    @abstractmethod
    def _remove_text(self, path: KeyPath) -> None: ...

    @abstractmethod
    def _has_comment(self, path: KeyPath) -> bool:
        """Return whether the empty container at `path` contains a comment."""

    @abstractmethod
    def _extract_source(self, path: KeyPath) -> str: ...

    @abstractmethod
    def _parse_source(self, path: KeyPath, source: str) -> Any:
        """Return the value of the untrusted `source`. Raise `EditError` unless it is exactly one value."""

    @abstractmethod
    def _restore_text(self, path: KeyPath, value: Any, source: str) -> None:
        """Write `source`, which parses to `value`, at `path`. The path need not exist."""
