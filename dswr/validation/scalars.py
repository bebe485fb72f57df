"""Validators of strings, booleans and integers. None of them coerces a value."""

from collections.abc import Collection, Sequence
from typing import Any

from dswr.errors import format_suggestion
from dswr.validation.base import Schema, Validator
from dswr.validation.errors import InvalidValueError
lazy from dswr.validation.codes import ValidationCode


class _Any(Validator):
    def check_value(self, value: Any) -> Any:
        return value

    def build_schema(self) -> Schema:
        return {}


class _Boolean(Validator):
    types = (bool,)
    type_name = "true or false"

    def check_value(self, value: Any) -> bool:
        if type(value) is not bool:
            raise self.build_type_error()
        return value

    def build_schema(self) -> Schema:
        return {"type": "boolean"}


class _String(Validator):
    types = (str,)
    type_name = "a string"

    def check_value(self, value: Any) -> str:
        if not isinstance(value, str):
            raise self.build_type_error()
        return value

    def check_items(self, items: Sequence[Any]) -> Sequence[Any]:
        try:
            self.check_value("".join(items))  # `join` checks the types in C
        except TypeError, InvalidValueError:
            return super().check_items(items)  # finds the index
        return items

    def build_schema(self) -> Schema:
        return {"type": "string"}


class _OsString(_String):
    def check_value(self, value: Any) -> str:
        if not isinstance(value, str):
            raise self.build_type_error()
        if "\0" in value:
            raise InvalidValueError("must not contain a NUL character")
        if not value.isascii():
            try:
                value.encode(errors="surrogateescape")
            except UnicodeEncodeError:
                raise InvalidValueError("must not contain an unpaired surrogate") from None
        return value


ANY: Validator = _Any()
BOOLEAN: Validator = _Boolean()
STRING: Validator = _String()
OS_STRING: Validator = _OsString()
"""A string that can be a path or a process argument: it has no NUL, and it can be encoded."""


class Integer(Validator):
    """An integer from `minimum` to `maximum`, inclusive."""

    types = (int,)
    type_name = "an integer"

    def __init__(self, minimum: int | None = None, maximum: int | None = None) -> None:
        self.minimum, self.maximum = minimum, maximum

    def check_value(self, value: Any) -> int:
        if type(value) is not int:
            raise self.build_type_error()
        if self.minimum is not None and value < self.minimum:
            raise InvalidValueError(f"must be at least {self.minimum}", ValidationCode.OUT_OF_RANGE)
        if self.maximum is not None and value > self.maximum:
            raise InvalidValueError(f"must be at most {self.maximum}", ValidationCode.OUT_OF_RANGE)
        return value

    def build_schema(self) -> Schema:
        limits = {"minimum": self.minimum, "maximum": self.maximum}
        return {"type": "integer"} | {name: limit for name, limit in limits.items() if limit is not None}


class Choice(Validator):
    """One of the strings in `words`. `noun` completes the error message: `"x" is not a tier`."""

    types = (str,)
    type_name = "a string"

    def __init__(self, words: Collection[str], noun: str = "a valid choice") -> None:
        self._words = dict.fromkeys(sorted(words) if isinstance(words, set | frozenset) else words)
        self._noun = noun

    def check_value(self, value: Any) -> str:
        if not isinstance(value, str):
            raise InvalidValueError(f"must be one of {', '.join(self._words)}", ValidationCode.WRONG_TYPE)
        if value not in self._words:
            problem = f"is not {self._noun}{format_suggestion(value.lower(), self._words)}"
            raise InvalidValueError(problem, ValidationCode.INVALID_CHOICE, subject=value)
        return value

    def build_schema(self) -> Schema:
        return {"enum": [str(word) for word in self._words]}
