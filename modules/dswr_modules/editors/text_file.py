"""A file as text: its encoding, BOM and line endings, and whether dswr created it."""

import re

from dswr_modules.editors.base import EditError, UndoMetadata
lazy from dswr_modules.editors.codes import EditCode

BOM = "\ufeff"


class TextFile:
    """The original content of a file. `data` is None if the file does not exist."""

    def __init__(self, data: bytes | None, undo_metadata: UndoMetadata) -> None:
        self.data = data
        self.undo_metadata = undo_metadata
        text = _decode_text(data or b"")
        self.bom = BOM if text.startswith(BOM) else ""
        self.text = text.removeprefix(BOM)
        self.has_final_newline = is_terminated(self.text)
        line_end = self.text.find("\n")
        self.newline = "\r\n" if line_end > 0 and self.text[line_end - 1] == "\r" else "\n"

    def serialize_original(self) -> tuple[bytes | None, UndoMetadata]:
        return self.data, dict(self.undo_metadata)

    def serialize_text(self, text: str, undo_metadata: UndoMetadata) -> tuple[bytes | None, UndoMetadata]:
        """Encode the edited `text`. The content is None if dswr created the file and `text` is blank."""
        if self.data is None or self.undo_metadata.get("file") is True:
            if not text or text.isspace():
                return None, {}
            undo_metadata = {"file": True, **undo_metadata}
        return encode_text(self.bom + text), undo_metadata

    def add_final_newline(self, text: str) -> str:
        """Return `text` with its last line terminated, so that `remove_final_newline` is the inverse."""
        if is_terminated(text):
            return text
        return text + ("\r\n" if text.endswith("\r") else self.newline)

    def restore_final_newline(self, text: str) -> str:
        """Undo `add_final_newline` on the edited `text` if the original file had no final newline."""
        stripped = remove_final_newline(text)
        return text if self.has_final_newline or is_terminated(stripped) else stripped


def is_terminated(text: str) -> bool:
    """Return whether `text` is empty or ends with a newline."""
    return not text or text.endswith("\n")


def remove_final_newline(text: str) -> str:
    return text[:-2] if text.endswith("\r\n") else text.removesuffix("\n")


def split_lines(text: str) -> list[str]:
    """Split `text` after each LF. `str.splitlines` would also split at form feeds and Unicode separators."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def encode_text(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise EditError("a value is not valid Unicode", EditCode.INVALID_ENCODING) from None


def _decode_text(data: bytes) -> str:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in data[:2]:
        raise EditError("line 1: the file is UTF-16 or UTF-32; save it as UTF-8", EditCode.INVALID_ENCODING)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line_number = data.count(b"\n", 0, error.start) + 1
        message = f"line {line_number}: the file is not UTF-8; save it as UTF-8"
        raise EditError(message, EditCode.INVALID_ENCODING) from None
