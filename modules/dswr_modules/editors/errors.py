"""The errors and message parts that several editors share."""

from typing import Any

from dswr_modules.editors.base import EditError
from dswr_modules.values import KeyPath
lazy from dswr_modules.editors.codes import EditCode

_TYPE_NAMES = frozendict(
    {dict: "a mapping", list: "a list", str: "a string", bool: "a boolean", type(None): "null"}
)


class InvalidSourceError(EditError):
    def __init__(self, path: KeyPath) -> None:
        message = f"the saved source of {format_path(path)} is not exactly one value"
        super().__init__(message, EditCode.INVALID_SOURCE)


class PathNotFoundError(EditError):
    def __init__(self, path: KeyPath) -> None:
        super().__init__(f"{format_path(path)} does not exist", EditCode.INVALID_PATH)


class DuplicateKeyError(EditError):
    def __init__(self, path: KeyPath) -> None:
        message = f"{format_path(path)} is defined twice; remove one definition"
        super().__init__(message, EditCode.DUPLICATE_KEY)


class NumberTooLongError(EditError):
    def __init__(self) -> None:
        super().__init__("a number has too many digits", EditCode.LIMIT_EXCEEDED)


class VerificationError(EditError):
    def __init__(self) -> None:
        message = "the edit would also change other values, because of the layout of the file"
        super().__init__(message, EditCode.VERIFICATION_FAILED)


def create_error_at(text: str, offset: int, reason: str, code: EditCode) -> EditError:
    """Return an error whose message starts with the line and column of `offset` in `text`."""
    line_number = text.count("\n", 0, offset) + 1
    column = offset - text.rfind("\n", 0, offset)
    return EditError(f"line {line_number}, column {column}: {reason}", code)


def describe_type(value: Any) -> str:
    return _TYPE_NAMES.get(type(value), "a number" if isinstance(value, int | float) else "a scalar")


def format_path(path: KeyPath) -> str:
    """Return `path` in the form `a.b[0].c`."""
    text = "".join(f".{key}" if isinstance(key, str) else f"[{key}]" for key in path)
    return text.removeprefix(".") or "the top level"
