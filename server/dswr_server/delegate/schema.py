"""Builds the JSON Schema of a tool's arguments, and validates calls against it."""

from collections.abc import Mapping
from typing import Any

lazy from jsonschema import Draft202012Validator
lazy from jsonschema.exceptions import best_match

from dswr_server.errors import ToolError

type Schema = dict[str, Any]

BOOLEAN: Schema = {"type": "boolean"}
INTEGER: Schema = {"type": "integer"}
STRING: Schema = {"type": "string"}
STRING_ARRAY: Schema = {"type": "array", "items": STRING, "minItems": 1}


def add_description(schema: Schema, description: str, **keywords: object) -> Schema:
    return {**schema, "description": description, **keywords}


def build_enum_schema(*choices: str) -> Schema:
    return {**STRING, "enum": list(choices)}


def build_object_schema(*required_names: str, **properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(required_names)}


def validate_arguments(raw_arguments: object, schema: Schema) -> dict[str, Any]:
    """Return `raw_arguments` as keyword arguments, or raise ToolError if they do not match `schema`.

    Null values are dropped, because models send null for arguments that they mean to omit.
    """
    if not isinstance(raw_arguments, Mapping):
        raise ToolError("the arguments must be one JSON object")
    arguments = {name: value for name, value in raw_arguments.items() if value is not None}
    if unknown_names := sorted(arguments.keys() - schema["properties"].keys()):
        valid_names = ", ".join(schema["properties"])
        raise ToolError(f"{unknown_names[0]!r} is not an argument; the arguments are: {valid_names}")
    if error := best_match(Draft202012Validator(schema).iter_errors(arguments)):
        raise ToolError(": ".join([*map(str, error.path), error.message[-300:]]))
    return {name: int(value) if isinstance(value, float) else value for name, value in arguments.items()}
