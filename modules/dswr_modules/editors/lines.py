"""The editor for a list of lines, such as Git's ignore patterns."""

from typing import Any

from dswr_modules.editors.base import EditError, UndoMetadata
from dswr_modules.editors.segments import SegmentList
from dswr_modules.editors.text_file import TextFile, remove_final_newline, split_lines
from dswr_modules.values import MISSING, KeyPath, get_nested_value
lazy from dswr_modules.editors.codes import EditCode
lazy from dswr_modules.editors.errors import format_path


class LinesDocument:
    def __init__(self, data: bytes | None, undo_metadata: UndoMetadata) -> None:
        self._file = TextFile(data, undo_metadata)
        self._segments = SegmentList(self._file, split_lines(self._file.text))
        self._lines = [remove_final_newline(text) for text in self._segments.texts]

    def get(self, path: KeyPath) -> Any:
        return get_nested_value(self._lines, path)

    def set_value(self, path: KeyPath, value: Any) -> None:
        index, texts = self._get_index(path), self._segments.texts
        texts[index] = _validate_line(value) + texts[index].removeprefix(self._lines[index])
        self._lines = [*self._lines[:index], value, *self._lines[index + 1 :]]

    def append_item(self, path: KeyPath, value: Any) -> None:
        if path:
            message = f"{format_path(path)} is not a list: in a file of lines, only the top level is"
            raise EditError(message, EditCode.INVALID_PATH)
        self._segments.append_segment(_validate_line(value) + self._file.newline)
        self._lines = [*self._lines, value]

    def delete_value(self, path: KeyPath) -> None:
        if self.get(path) is not MISSING:
            index = self._get_index(path)
            self._segments.delete_segment(index)
            self._lines = self._lines[:index] + self._lines[index + 1 :]

    def get_source(self, path: KeyPath) -> str:
        return self._lines[self._get_index(path)]

    def restore_source(self, path: KeyPath, source: str) -> None:
        self.set_value(path, source)

    def serialize_file(self) -> tuple[bytes | None, UndoMetadata]:
        return self._segments.serialize_file()

    def _get_index(self, path: KeyPath) -> int:
        if not isinstance(self.get(path), str):
            raise EditError(f"{format_path(path)} is not a line of the file", EditCode.INVALID_PATH)
        return int(path[0])


def _validate_line(value: Any) -> str:
    if not isinstance(value, str) or "\n" in value or "\r" in value:
        raise EditError("a line must be a string without CR or LF", EditCode.UNSUPPORTED_VALUE)
    return value
