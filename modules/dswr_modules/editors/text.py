"""The editor that treats a whole file as one string."""

from typing import Any

from dswr_modules.editors.base import EditError, UndoMetadata
from dswr_modules.editors.text_file import TextFile, encode_text
from dswr_modules.values import MISSING, KeyPath
lazy from dswr_modules.editors.codes import EditCode
lazy from dswr_modules.editors.errors import InvalidSourceError, PathNotFoundError, format_path


class TextDocument:
    def __init__(self, data: bytes | None) -> None:
        self._file = TextFile(data, {})

    def get(self, path: KeyPath) -> Any:
        return MISSING if path or self._file.data is None else self._file.text.replace("\r\n", "\n")

    def set_value(self, path: KeyPath, value: Any) -> None:
        if not isinstance(value, str):
            raise EditError("the content of a text file must be a string", EditCode.UNSUPPORTED_VALUE)
        text = value.replace("\r\n", "\n").replace("\n", self._file.newline)
        self.restore_source(path, self._file.bom + text)

    def append_item(self, path: KeyPath, value: Any) -> None:
        message = f"{format_path(path)} is not a list: a text file is one string"
        raise EditError(message, EditCode.INVALID_PATH)

    def delete_value(self, path: KeyPath) -> None:
        _require_root_path(path)
        self._file = TextFile(None, {})

    def get_source(self, path: KeyPath) -> str:
        if self.get(path) is MISSING:
            raise PathNotFoundError(path)
        return self._file.bom + self._file.text

    def restore_source(self, path: KeyPath, source: str) -> None:
        _require_root_path(path)
        if not isinstance(source, str):
            raise InvalidSourceError(path)
        self._file = TextFile(encode_text(source), {})

    def serialize_file(self) -> tuple[bytes | None, UndoMetadata]:
        return self._file.serialize_original()


def _require_root_path(path: KeyPath) -> None:
    if path:
        message = f"{format_path(path)} cannot be edited: a text file is one string"
        raise EditError(message, EditCode.INVALID_PATH)
