"""The protocol that every editor implements."""

from typing import Any, Protocol

from dswr_modules.values import KeyPath
lazy from dswr_modules.editors.codes import EditCode

UndoMetadata = dict[str, Any]
"""What an editor needs to undo its edits to one file in any order. It is stored as JSON, and contains no
value or comment of the user. Its keys are part of the stored format:

- "file": dswr created the file.
- "notes": annotations on the values of a JSON, TOML or YAML file; see `annotations`.
- "unended": the number of segments appended after a last line that had no newline; see `segments`.
"""


class EditError(Exception):
    """The file cannot be parsed or edited. The message names a line or a key path, but quotes no content."""

    def __init__(self, message: str, code: EditCode) -> None:
        super().__init__(message)
        self.code = code


class Document(Protocol):
    def get(self, path: KeyPath) -> Any:
        """Return the current value at `path`, or MISSING. The caller must not mutate it."""

    def set_value(self, path: KeyPath, value: Any) -> None:
        """Replace the value at `path`, or add it and any missing parents."""

    def append_item(self, path: KeyPath, value: Any) -> None:
        """Append `value` to the list at `path`, creating the list and its parents if they are missing."""

    def delete_value(self, path: KeyPath) -> None:
        """Delete the value at `path`, and each parent that dswr created and that has no value or comment left."""

    def get_source(self, path: KeyPath) -> str:
        """Return the source text of the value at `path`, in the form that `restore_source` accepts."""

    def restore_source(self, path: KeyPath, source: str) -> None:
        """Write a result of `get_source` back. If nothing else changed, the file has its original bytes."""

    def serialize_file(self) -> tuple[bytes | None, UndoMetadata]:
        """Return the new content and undo metadata, after parsing the content again to verify the edits.

        The content is None if the file should not exist: dswr created it, and it is now empty.
        """
