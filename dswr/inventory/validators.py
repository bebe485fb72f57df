"""Adapts `dswr.validation` to inventories: these validators take a `Node` instead of plain data.

They add what Ansible users expect: any value can be a template, a scalar is read as it was written, and a
list can be a comma-separated string.
"""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from dswr.errors import format_suggestion
from dswr.inventory.nodes import Node
from dswr.validation import (
    Choice,
    Custom,
    Field,
    Integer,
    InvalidValueError,
    ListOf,
    MappingOf,
    Nullable,
    Record,
    Schema,
    Validator,
    merge_schemas,
)
lazy from dswr.inventory.codes import InventoryCode
lazy from dswr.validation.codes import ValidationCode

TEMPLATE_SCHEMA: Schema = {"type": "string", "pattern": r"\{[{%#]"}
SCALAR_SCHEMA: Schema = {"type": ["string", "number", "boolean"]}
NON_BLANK_SCHEMA: Schema = {**SCALAR_SCHEMA, "pattern": r"\S"}
_BOOLEAN_WORDS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


def build_reference(definition: str) -> Schema:
    """Return a reference to a schema in the `definitions` of the inventory's schema."""
    return {"$ref": f"#/definitions/{definition}"}


def allow_template(validator: Validator) -> Validator:
    """Return `validator` with a schema that also accepts a template."""
    return Custom(
        validator.check_value, lambda: merge_schemas(validator.build_schema(), build_reference("template"))
    )


def allow_null(validator: Validator, default: Any = None) -> Validator:
    """Return a validator that gives `default` for a key without a value."""
    return Custom(
        lambda node: default if node.data is None else validator.check_value(node),
        Nullable(validator).build_schema,
    )


def read_scalar(node: Node) -> str:
    """Return a string, number or boolean as it was written."""
    if not isinstance(node.data, str | int | float):
        raise node.build_error(f"must be a string, not {node.describe_value()}", ValidationCode.WRONG_TYPE)
    text = node.text
    if "\0" in text:
        raise node.build_error("must not contain a NUL character", InventoryCode.CONTROL_CHARACTER)
    return text


def read_non_blank(node: Node) -> str:
    text = read_scalar(node)
    if not text.strip():
        raise node.build_error("must not be empty", InventoryCode.EMPTY_VALUE)
    return text


def read_line(node: Node) -> str:
    text = read_non_blank(node)
    if min(text) < " ":
        raise node.build_error("must be one line without control characters", InventoryCode.CONTROL_CHARACTER)
    return text


def _read_boolean(node: Node) -> bool:
    result = _BOOLEAN_WORDS.get(node.text.lower()) if isinstance(node.data, str | int) else None
    if result is None:
        raise node.build_error(
            f"must be true or false, not {node.describe_value()}", ValidationCode.WRONG_TYPE
        )
    return result


def list_items(node: Node) -> list[Node]:
    if not isinstance(node.data, list | tuple):
        raise node.build_error("must be a list, such as [a, b]", ValidationCode.WRONG_TYPE)
    return node.list_children(node.data)


def get_members(node: Node) -> dict[Any, Node]:
    if not isinstance(node.data, Mapping):
        raise node.build_error("must be a mapping, such as {name: value}", ValidationCode.WRONG_TYPE)
    return {child.key: child for child in node.list_children(node.data)}


SCALAR = Custom(read_scalar, SCALAR_SCHEMA)
LINE = Custom(read_line, NON_BLANK_SCHEMA)
PATH = Custom(read_non_blank, NON_BLANK_SCHEMA)
BOOLEAN = Custom(_read_boolean, {"enum": [True, False, 1, 0, *_BOOLEAN_WORDS]})


class NodeInteger(Integer):
    """A non-negative integer, or a string of its digits."""

    is_converting = True

    def check_value(self, value: Node) -> int:
        digits = value.text if isinstance(value.data, str | int | float) else ""
        try:
            return super().check_value(int(digits) if digits.isdecimal() and len(digits) < 10 else None)
        except InvalidValueError as error:
            problem = (
                f"must be an integer from {self.minimum} to {self.maximum}, not {value.describe_value()}"
            )
            raise value.build_error(problem, error.code) from None

    def build_schema(self) -> Schema:
        return super().build_schema() | {"type": ["integer", "string"], "pattern": r"^\d+$"}


class NodeChoice(Choice):
    is_converting = True

    def check_value(self, value: Node) -> str:
        data = value.data
        try:
            return str(super().check_value(data if isinstance(data, str) else ""))
        except InvalidValueError as error:
            raise value.build_error(f"{value.describe_value()} {error.problem}", error.code) from None


class NodeList(ListOf):
    """A list, or a string of comma-separated items, as in `-e`. The result is a tuple."""

    def __init__(self, item: Validator) -> None:
        super().__init__(allow_template(item))
        self._build_item_schema = item.build_schema

    def check_value(self, value: Node) -> tuple[Any, ...]:
        if isinstance(value.data, str):
            items = value.list_children([part.strip() for part in value.data.split(",")])
        else:
            items = list_items(value)
        return tuple(super().check_value(items))

    def build_schema(self) -> Schema:
        single_item = {"allOf": [{"type": "string"}, self._build_item_schema()]}
        return merge_schemas(super().build_schema(), single_item, {"type": "string", "pattern": ","})


class NameFormat(NamedTuple):
    """The format of a name. `description` completes the error message: "must be ..."."""

    pattern: str
    description: str

    def check_key(self, key: object) -> None:
        if not (isinstance(key, str) and re.fullmatch(self.pattern, key)):
            raise InvalidValueError(f"is not {self.description}", InventoryCode.INVALID_NAME)

    def read_name(self, node: Node) -> str:
        name = read_line(node)
        if not re.fullmatch(self.pattern, name) or node.context.is_secret("", name):
            # The message omits the value, which is often a secret written instead of its variable's name.
            raise node.build_error(f"must be {self.description}", InventoryCode.INVALID_NAME)
        return name

    @property
    def key_validator(self) -> Validator:
        return Custom(self.check_key, {"pattern": f"^{self.pattern}$"})

    @property
    def validator(self) -> Validator:
        return Custom(self.read_name, SCALAR_SCHEMA | self.key_validator.build_schema())


class NodeMapping(MappingOf):
    """A mapping whose keys are names in `key_format`."""

    def __init__(self, key_format: NameFormat, member: Validator) -> None:
        super().__init__(allow_template(member), key_format.key_validator)

    def check_value(self, value: Node) -> dict[str, Any]:
        return _check_members(value, super().check_value)


class NodeRecord(Record):
    def __init__(self, fields: Mapping[str, Field], key_noun: str) -> None:
        super().__init__(
            {key: field._replace(validator=allow_template(field.validator)) for key, field in fields.items()},
            key_noun=key_noun,
        )

    def check_value(self, value: Node) -> dict[str, Any]:
        return _check_members(value, super().check_value)

    def format_key_suggestion(self, unknown_key: Any) -> str:
        return format_suggestion(str(unknown_key).removeprefix("dswr_"), self.fields)


def require_one_key(node: Node, keys: Collection[str], first_key: str, second_key: str) -> None:
    """Raise unless `keys`, those of the mapping `node`, include exactly one of `first_key` and `second_key`."""
    if (first_key in keys) == (second_key in keys):
        code = InventoryCode.CONFLICTING_KEYS if first_key in keys else ValidationCode.MISSING_KEY
        raise node.build_error(f'requires exactly one of "{first_key}" and "{second_key}"', code)


def _check_members(node: Node, check_mapping: Callable[[Any], Any]) -> dict[str, Any]:
    """Apply `check_mapping` to the children of `node`. They report their own errors, except invalid keys."""
    members = get_members(node)
    try:
        return {str(key): result for key, result in check_mapping(members).items()}
    except InvalidValueError as error:
        raise members[error.key].build_key_error(error.problem, error.code) from None
