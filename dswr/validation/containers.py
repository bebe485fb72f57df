"""Validators of lists and mappings."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from dswr.errors import format_suggestion
from dswr.validation.base import Schema, Validator
from dswr.validation.errors import InvalidValueError
lazy from dswr.validation.codes import ValidationCode

_LIST_TYPES = (list, tuple)
_MAPPING_TYPES = (dict, Mapping)  # `dict` first: a check against an abstract class is slow


class ListOf(Validator):
    """A list of at least `min_length` items, each accepted by `item`."""

    types = _LIST_TYPES
    type_name = "a list"

    def __init__(self, item: Validator, min_length: int = 0) -> None:
        self._item, self._min_length, self.is_converting = item, min_length, item.is_converting

    def check_value(self, value: Any) -> Any:
        if not isinstance(value, _LIST_TYPES):
            raise self.build_type_error()
        if len(value) < self._min_length:
            raise InvalidValueError(
                f"must have {self._min_length} or more items", ValidationCode.WRONG_LENGTH
            )
        return self._item.check_items(value)

    def build_schema(self) -> Schema:
        limits = {"minItems": self._min_length} if self._min_length else {}
        return {"type": "array", "items": self._item.build_schema(), **limits}


class TupleOf(Validator):
    """A list of fixed length, with one validator in `items` for each index."""

    types = _LIST_TYPES
    type_name = "a list"

    def __init__(self, *items: Validator) -> None:
        self._items = items
        self._common_item = items[0] if len(set(items)) == 1 else None
        self.is_converting = any(item.is_converting for item in items)

    def check_value(self, value: Any) -> Any:
        if not isinstance(value, _LIST_TYPES):
            raise self.build_type_error()
        if len(value) != len(self._items):
            raise InvalidValueError(
                f"must have exactly {len(self._items)} items", ValidationCode.WRONG_LENGTH
            )
        if self._common_item:
            return self._common_item.check_items(value)
        results = []
        try:
            for validator, item in zip(self._items, value, strict=True):
                results.append(validator.check_value(item))
        except InvalidValueError as error:
            error.add_parent(value, len(results))
            raise
        return results if self.is_converting else value

    def build_schema(self) -> Schema:
        schemas = [item.build_schema() for item in self._items]
        return {"type": "array", "items": schemas, "minItems": len(schemas), "maxItems": len(schemas)}


class MappingOf(Validator):
    """A mapping with free keys. `member` checks each value, and `keys` checks (but never converts) each key."""

    types = _MAPPING_TYPES
    type_name = "a mapping"

    def __init__(self, member: Validator, keys: Validator | None = None) -> None:
        self._member, self._keys, self.is_converting = member, keys, member.is_converting

    def check_value(self, value: Any) -> Any:
        if not isinstance(value, _MAPPING_TYPES):
            raise self.build_type_error()
        results = {}
        for key, member in value.items():
            try:
                if self._keys:
                    self._keys.check_value(key)
            except InvalidValueError as error:
                raise InvalidValueError(error.problem, error.code, key=key) from None
            try:
                results[key] = self._member.check_value(member)
            except InvalidValueError as error:
                error.add_parent(value, key)
                raise
        return results if self.is_converting else value

    def build_schema(self) -> Schema:
        keys = {"propertyNames": self._keys.build_schema()} if self._keys else {}
        return {"type": "object", **keys, "additionalProperties": self._member.build_schema()}


class Field(NamedTuple):
    """One key of a `Record`."""

    validator: Validator
    help: str = ""  # the "description" in the schema
    is_required: bool = False
    default_help: str = ""  # describes the default in generated tables; no default is filled in


class Record(Validator):
    """A mapping with known keys. The result has only the keys that are present.

    A bare validator in `fields` is an optional field without help. `extra` checks the values of all other
    keys; without it they are errors, worded with `key_noun`: `"x" is not a server field`.
    """

    types = _MAPPING_TYPES
    type_name = "a mapping"

    def __init__(
        self,
        fields: Mapping[str, Field | Validator],
        extra: Validator | None = None,
        key_noun: str = "a known key",
    ) -> None:
        self.fields = {
            key: field if isinstance(field, Field) else Field(field) for key, field in fields.items()
        }
        self._extra, self._key_noun = extra, key_noun
        self._checks = {key: field.validator.check_value for key, field in self.fields.items()}
        self._check_extra: Callable[[Any], Any] | None = extra.check_value if extra else None
        self._required_keys = [key for key, field in self.fields.items() if field.is_required]
        self.is_converting = bool(extra and extra.is_converting) or any(
            field.validator.is_converting for field in self.fields.values()
        )

    def check_value(self, value: Any) -> Any:
        if not isinstance(value, _MAPPING_TYPES):
            raise self.build_type_error()
        checks, check_extra, results = self._checks, self._check_extra, {}
        for key, member in value.items():
            check_member = checks.get(key, check_extra)
            if check_member is None:
                problem = f"is not {self._key_noun}{self.format_key_suggestion(key)}"
                raise InvalidValueError(problem, ValidationCode.UNKNOWN_KEY, key=key)
            try:
                results[key] = check_member(member)
            except InvalidValueError as error:
                error.add_parent(value, key)
                raise
        for key in self._required_keys:
            if key not in results:
                raise InvalidValueError(f'requires the key "{key}"', ValidationCode.MISSING_KEY)
        return results if self.is_converting else value

    def format_key_suggestion(self, unknown_key: Any) -> str:
        """Return the "did you mean" suffix of the error message for `unknown_key`."""
        return format_suggestion(unknown_key, self.fields)

    def build_schema(self) -> Schema:
        properties = {
            key: ({"description": field.help} if field.help else {}) | field.validator.build_schema()
            for key, field in self.fields.items()
        }
        required = {"required": list(self._required_keys)} if self._required_keys else {}
        extra = self._extra.build_schema() if self._extra else False
        return {"type": "object", "properties": properties, **required, "additionalProperties": extra}
