"""Validators that combine other validators, or add a custom step to one."""

from collections.abc import Callable
from typing import Any

from dswr.validation.base import Schema, Validator


def merge_schemas(*schemas: Schema) -> Schema:
    """Return one flat `anyOf` that accepts what any of `schemas` accepts."""
    return {"anyOf": [*(schema["anyOf"] if schema.keys() == {"anyOf"} else [schema]) for schema in schemas]}


class OneOf(Validator):
    """A union: the first of `alternatives` that takes the value's type checks the value."""

    def __init__(self, *alternatives: Validator) -> None:
        self._alternatives = alternatives
        self.types = tuple([*alternative.types for alternative in alternatives])
        self.type_name = " or ".join(dict.fromkeys(alternative.type_name for alternative in alternatives))
        self.is_converting = any(alternative.is_converting for alternative in alternatives)

    def check_value(self, value: Any) -> Any:
        for alternative in self._alternatives:
            # `bool` is a subclass of `int`, but `Integer` rejects it.
            if isinstance(value, alternative.types) and (
                type(value) is not bool or alternative.types != (int,)
            ):
                return alternative.check_value(value)
        raise self.build_type_error()

    def build_schema(self) -> Schema:
        return merge_schemas(*(alternative.build_schema() for alternative in self._alternatives))


class _Wrapper(Validator):
    """Behaves like `inner`, except for what a subclass overrides."""

    def __init__(self, inner: Validator) -> None:
        self._inner = inner
        self.types, self.type_name, self.is_converting = inner.types, inner.type_name, inner.is_converting

    def check_value(self, value: Any) -> Any:
        return self._inner.check_value(value)

    def build_schema(self) -> Schema:
        return self._inner.build_schema()


class Nullable(_Wrapper):
    """None, or a value that `inner` accepts."""

    def __init__(self, inner: Validator) -> None:
        super().__init__(inner)
        self.types = (*inner.types, type(None))

    def check_value(self, value: Any) -> Any:
        return None if value is None else self._inner.check_value(value)

    def build_schema(self) -> Schema:
        return merge_schemas(self._inner.build_schema(), {"type": "null"})


class Refined(_Wrapper):
    """Passes the result of `inner` to `check`, which raises `InvalidValueError` to reject it."""

    def __init__(self, inner: Validator, check: Callable[[Any], object]) -> None:
        super().__init__(inner)
        self._check = check

    def check_value(self, value: Any) -> Any:
        result = self._inner.check_value(value)
        self._check(result)
        return result


class Converted(_Wrapper):
    """Returns `convert` applied to the result of `inner`. `convert` may raise `InvalidValueError`."""

    def __init__(self, inner: Validator, convert: Callable[[Any], Any]) -> None:
        super().__init__(inner)
        self._convert, self.is_converting = convert, True

    def check_value(self, value: Any) -> Any:
        return self._convert(self._inner.check_value(value))


class WithSchema(_Wrapper):
    """Adds `keywords` to the schema of `inner`, such as those that describe a `Refined` check."""

    def __init__(self, inner: Validator, keywords: Schema) -> None:
        super().__init__(inner)
        self._keywords = keywords

    def build_schema(self) -> Schema:
        return self._inner.build_schema() | self._keywords


class Custom(Validator):
    """Returns the result of `check`. `schema` is the JSON Schema, or a function that builds it."""

    is_converting = True

    def __init__(self, check: Callable[[Any], Any], schema: Schema | Callable[[], Schema]) -> None:
        self._check, self._schema = check, schema

    def check_value(self, value: Any) -> Any:
        return self._check(value)

    def build_schema(self) -> Schema:
        return self._schema() if callable(self._schema) else dict(self._schema)
