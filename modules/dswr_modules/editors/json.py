"""The JSON editor. It accepts comments, trailing commas and a BOM if the agent does."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from dswr_modules.editors.base import EditError, UndoMetadata
from dswr_modules.editors.text_file import is_terminated, remove_final_newline
from dswr_modules.editors.tree import TreeDocument
from dswr_modules.editors.tree_values import NestingTooDeepError
from dswr_modules.values import MISSING, KeyPath
lazy from dswr_modules.editors.codes import EditCode
lazy from dswr_modules.editors.errors import InvalidSourceError, NumberTooLongError, create_error_at
lazy from dswr_modules.editors.flow import FlowCollection, Member, MemberSpan

_WHITESPACE = " \t\r\n"
_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"?'
_COMMENT = r"//[^\r\n]*|/\*.*?\*/"
# The tolerance, description and pattern of each extension. A pattern skips a long span of strict JSON before
# its group, so the Python loop runs about once per occurrence instead of once per token.
_EXTENSIONS = (
    ("comments", "a comment", rf'(?s)(?:[^"/]+|{_STRING}){{0,999}}(?:({_COMMENT})|/\*.*)?'),
    (
        "trailing-commas",
        "a trailing comma",
        rf'(?s)(?:[^",\[{{]+|{_STRING}|[\[{{]\s*,?|,(?!\s*[\]}}])){{0,999}}(,(?=\s*[\]}}]))?',
    ),
)


def _reject_constant(_: str) -> NoReturn:
    raise EditError("NaN and Infinity are not valid JSON", EditCode.INVALID_SYNTAX)


_DECODER = json.JSONDecoder(parse_constant=_reject_constant)
# Finds the end of a value. Discarding each object immediately saves memory and garbage collection.
_SKIPPING_DECODER = json.JSONDecoder(object_hook=bool)


class JsonDocument(TreeDocument):
    def __init__(self, data: bytes | None, undo_metadata: UndoMetadata, tolerances: frozenset[str]) -> None:
        self._tolerances = tolerances
        self._has_extensions = False
        super().__init__(data, undo_metadata)
        if self._file.bom and "bom" not in tolerances:
            raise self._create_extension_error("a byte order mark (BOM)", 0)

    def _parse_text(self, text: str) -> Any:
        try:
            if not self._has_extensions:
                try:
                    return _DECODER.decode(text)
                except json.JSONDecodeError:
                    self._has_extensions = True
            strict_text = self._mask_extensions(text)
            return _DECODER.decode(strict_text) if strict_text.strip(_WHITESPACE) else {}
        except json.JSONDecodeError as error:
            detail = error.msg.removesuffix(" at").removesuffix(" starting")
            reason = f"not valid JSON: {detail[0].lower()}{detail[1:]}"
            raise create_error_at(text, error.pos, reason, EditCode.INVALID_SYNTAX) from None
        except RecursionError:
            raise NestingTooDeepError from None
        except ValueError:
            raise NumberTooLongError from None

    def _mask_extensions(self, text: str) -> str:
        """Replace the comments and trailing commas in `text` with spaces, which preserves all offsets."""
        for tolerance, description, pattern in _EXTENSIONS if self._has_extensions else ():
            chunks: list[str] = []
            offset = 0
            for match in re.finditer(pattern, text):
                if match[1]:
                    if tolerance not in self._tolerances:
                        raise self._create_extension_error(description, match.start(1))
                    chunks += text[offset : match.start(1)], " " * len(match[1])
                    offset = match.end(1)
            text = "".join([*chunks, text[offset:]])
        return text

    def _create_extension_error(self, description: str, offset: int) -> EditError:
        reason = (
            f"{description}, which the agent does not accept here: "
            "it would ignore or reject the whole file, including dswr's entries"
        )
        return create_error_at(self._file.text, offset, reason, EditCode.REJECTED_EXTENSION)

    def _scan_text(self) -> None:
        text = self._file.text
        strict_text = self._mask_extensions(text)
        start, end = strict_text.find("{"), strict_text.rfind("}") + 1
        self._dialect = _JsonDialect(self._mask_extensions, self._file.newline)
        self._root: Member | None = None
        self._prefix, self._suffix = text, ""
        if end:
            self._prefix, self._suffix = text[:start], text[end:]
            self._root = Member(text[start:end], leading_trivia="\n")
            self._dialect.infer_style(self._root.open_collection(self._dialect).members)

    def _render_text(self) -> str:
        chunks = [self._prefix]
        if self._root:
            self._root.write_value(chunks)
        return "".join([*chunks, self._suffix])

    def _ensure_root(self) -> Member:
        """Return the root object, creating it if the file is blank or contains only comments."""
        if not self._root:
            self._root = Member("{}", leading_trivia="\n")
            annotations = self._get_annotations(())
            annotations["made"] = True
            if self._prefix.strip():
                annotations["commented"] = True
            self._suffix = self._file.newline if is_terminated(self._prefix) else ""
            self._prefix = self._file.add_final_newline(self._prefix)
        return self._root

    def _find_collection(self, path: KeyPath) -> tuple[FlowCollection, KeyPath]:
        return self._ensure_root().find_collection(path, 0, self._dialect)

    def _find_member(self, path: KeyPath) -> Member:
        collection, relative_path = self._find_collection(path)
        return collection.find_members(relative_path)[0]

    def _insert_text(self, path: KeyPath, value: Any, inner_path: KeyPath) -> None:
        collection, relative_path = self._find_collection(path)
        collection.add_member(relative_path, value, self._get_annotations(path[:-1]))

    def _replace_text(self, path: KeyPath, value: Any) -> None:
        member = self._find_member(path)
        member.value = self._dialect.serialize_value(value, member.indent)

    def _remove_text(self, path: KeyPath) -> None:
        if path:
            collection, _ = self._find_collection(path)
            collection.remove_member(self._find_member(path), self._get_annotations(path[:-1]))
        elif self._root:
            self._root = None
            if self._suffix:
                self._suffix = re.sub(r"\A\r?\n", "", self._suffix)
            else:
                self._prefix = remove_final_newline(self._prefix)

    def _has_comment(self, path: KeyPath) -> bool:
        if path:
            return self._find_member(path).open_collection(self._dialect).has_comment()
        # Some agents reject a file that contains only comments. The root object therefore stays if there is a
        # comment outside it, unless the file had no root object before.
        had_only_comments = self._get_annotations(()).get("commented") is True
        if not had_only_comments and (self._prefix + self._suffix).strip():
            return True
        return bool(self._root and self._root.open_collection(self._dialect).has_comment())

    def _extract_source(self, path: KeyPath) -> str:
        return self._find_member(path).render_value()

    def _parse_source(self, path: KeyPath, source: str) -> Any:
        items = self._parse_text(f"[{source}]")
        strict_text = self._mask_extensions(f"[{source}]")
        has_trivia = strict_text[1] in _WHITESPACE or strict_text[-2] in _WHITESPACE or strict_text[-1] != "]"
        if len(items) != 1 or has_trivia:
            raise InvalidSourceError(path)
        return items[0]

    def _restore_text(self, path: KeyPath, value: Any, source: str) -> None:
        if self.get(path) is MISSING:
            self._create_value(path, None)
        self._find_member(path).value = source


class _JsonDialect:
    brace_padding = ""
    should_expand_empty = True

    def __init__(self, mask_extensions: Callable[[str], str], newline: str) -> None:
        self._mask_extensions = mask_extensions
        self.trivia_pattern = re.compile(rf"(?s)(?:[{_WHITESPACE}]+|{_COMMENT})*")
        self.newline = newline
        self.indent_unit = "  "
        self.comma_space = " "
        self._key_separator = ": "

    def infer_style(self, members: list[Member]) -> None:
        """Adopt the indentation and separators of the top-level `members`."""
        if members:
            indents = (member.indent for member in members if member.indent is not None)
            self.indent_unit = next(indents, self.indent_unit)
            separator = members[0].key_text.rpartition('"')[2]
            if separator.strip(" ") == ":":
                self._key_separator = separator
            self.comma_space = " " if self._key_separator.endswith(" ") else ""

    def scan_members(self, text: str) -> Iterator[MemberSpan]:
        text = self._mask_extensions(text)
        find_token = re.compile(rf"[^{_WHITESPACE},:]").search
        end = 1
        while (token := find_token(text, end)) and (start := token.start()) < len(text) - 1:
            key, end = _SKIPPING_DECODER.raw_decode(text, start)
            if text[0] == "[":
                yield (), start, start, end
            elif token := find_token(text, end):
                end = _SKIPPING_DECODER.raw_decode(text, token.start())[1]
                yield (key,), start, token.start(), end

    def serialize_key(self, keys: KeyPath) -> str:
        return self.serialize_value(keys[0], None) + self._key_separator

    def serialize_value(self, value: Any, indent: str | None) -> str:
        is_multiline = indent is not None and isinstance(value, dict | list)
        try:
            text = json.dumps(
                value,
                ensure_ascii=False,
                allow_nan=False,
                indent=self.indent_unit if is_multiline else None,
                separators=("," if is_multiline else "," + self.comma_space, self._key_separator),
            )
        except TypeError, ValueError:
            raise EditError("the value cannot be serialized as JSON", EditCode.UNSUPPORTED_VALUE) from None
        return text.replace("\n", self.newline + (indent or ""))
