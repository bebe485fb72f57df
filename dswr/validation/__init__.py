"""The validator for inventories, roles and stored state. It checks a value and builds its JSON Schema.

    SERVER = Record(
        {
            "command": Field(STRING, "The program to start.", is_required=True),
            "args": OneOf(STRING, ListOf(STRING)),
            "timeout": Nullable(Integer(1, 600)),
            "syntax": Choice(("json", "toml"), "a syntax"),
        },
        key_noun="a server field",
    )
    servers = MappingOf(SERVER).validate_value(document, name="servers", file=path)
    schema = SERVER.build_schema()

`validate_value` raises `ValidationError`, a `UsageError` with `code`, `path`, `location` and `problem`:

    meta.yml:7: servers.docs.syntax: "jsno" is not a syntax; did you mean "json"?

The location is known for data from `dswr.yaml_source`. Otherwise it is `file`.

Scalars are strict: `True` is not an integer, and `1` is not a string. They are `STRING`, `OS_STRING`,
`BOOLEAN`, `ANY`, `Integer` and `Choice`. The containers are `ListOf`, `TupleOf` (a list of fixed length),
`MappingOf` (free keys) and `Record` (known keys). `OneOf` selects an alternative by the value's type, and
`Nullable` also accepts None.

Custom steps raise `InvalidValueError`, to which the enclosing containers add the path:

    def check_transport(server):
        if "url" in server and "args" in server:
            raise InvalidValueError('conflicts with "url"', key="args")

    Refined(SERVER, check_transport)                          # an additional check
    Converted(ListOf(STRING), tuple)                          # a conversion, which may also raise
    WithSchema(SERVER, {"not": {"required": ["url", "args"]}})  # additional schema keywords
    Custom(check_function, build_schema_function)             # neither is built in

A container with no `Converted` or `Custom` step below it returns the object that it was given, so nothing is
copied and YAML line numbers remain available. Otherwise it returns a new `list` or `dict`. Valid data
allocates no path or node objects, and a schema is built only on request.
"""

from dswr.validation.base import Schema, Validator
from dswr.validation.combinators import Converted, Custom, Nullable, OneOf, Refined, WithSchema, merge_schemas
from dswr.validation.containers import Field, ListOf, MappingOf, Record, TupleOf
from dswr.validation.errors import InvalidValueError, ValidationError
from dswr.validation.scalars import ANY, BOOLEAN, OS_STRING, STRING, Choice, Integer

__all__ = [
    "ANY",
    "BOOLEAN",
    "OS_STRING",
    "STRING",
    "Choice",
    "Converted",
    "Custom",
    "Field",
    "Integer",
    "InvalidValueError",
    "ListOf",
    "MappingOf",
    "Nullable",
    "OneOf",
    "Record",
    "Refined",
    "Schema",
    "TupleOf",
    "ValidationError",
    "Validator",
    "WithSchema",
    "merge_schemas",
]
