"""A file as a list of text segments, to which dswr appends its own. Used by the Markdown and lines editors."""

from dswr_modules.editors.base import UndoMetadata
from dswr_modules.editors.text_file import TextFile, is_terminated, remove_final_newline


class SegmentList:
    """Appending after an unterminated last line adds a newline to that line.

    The segments appended after it are counted, so that deleting the last of them removes the newline again.
    """

    def __init__(self, file: TextFile, texts: list[str]) -> None:
        self._file = file
        self.texts = texts
        count = file.undo_metadata.get("unended")
        self._appended_count = count if type(count) is int and 0 < count < len(texts) else 0

    def append_segment(self, text: str) -> None:
        if self.texts and not is_terminated(self.texts[-1]):
            self.texts[-1] = self._file.add_final_newline(self.texts[-1])
            self._appended_count = 1
        elif self._appended_count:
            self._appended_count += 1
        self.texts.append(text)

    def delete_segment(self, index: int) -> None:
        is_appended = index >= len(self.texts) - self._appended_count
        del self.texts[index]
        self._appended_count = self._appended_count - 1 if is_appended else 0
        if is_appended and not self._appended_count:
            self.texts[-1] = remove_final_newline(self.texts[-1])

    def serialize_file(self) -> tuple[bytes | None, UndoMetadata]:
        text = "".join(self.texts)
        if text == self._file.text:
            return self._file.serialize_original()
        undo_metadata = {"unended": self._appended_count} if self._appended_count else {}
        return self._file.serialize_text(text, undo_metadata)
