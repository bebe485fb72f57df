"""Each validator's results, errors and JSON Schema."""

import json
import subprocess
import sys

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dswr import yaml_source
from dswr.validation import (
    ANY,
    BOOLEAN,
    OS_STRING,
    STRING,
    Choice,
    Converted,
    Custom,
    Field,
    Integer,
    InvalidValueError,
    ListOf,
    MappingOf,
    Nullable,
    OneOf,
    Record,
    Refined,
    TupleOf,
    ValidationError,
    WithSchema,
)
from dswr.validation.codes import ValidationCode as Code

SYNTAX = Choice({"toml", "json"}, "a syntax")
SERVER = Record({"command": Field(STRING, "The program.", is_required=True), "args": ListOf(STRING)})


def capture_error(validator, value, **options):
    with pytest.raises(ValidationError) as caught:
        validator.validate_value(value, **options)
    return caught.value


def matches_schema(validator, value):
    schema = validator.build_schema()
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(json.loads(json.dumps(schema))).is_valid(value)


ACCEPTED = [
    (ANY, {"a": [None]}),
    (STRING, ""),
    (OS_STRING, "caf\xe9\udcff"),
    (BOOLEAN, False),
    (Integer(), -(10**20)),
    (Integer(0, 0), 0),
    (SYNTAX, "json"),
    (ListOf(STRING), []),
    (ListOf(Integer(), min_length=1), [1]),
    (TupleOf(STRING, STRING), ["a", "b"]),
    (TupleOf(STRING, BOOLEAN), ["a", True]),
    (MappingOf(BOOLEAN, keys=SYNTAX), {"json": True}),
    (SERVER, {"command": "a"}),
    (Record({"a": STRING}, extra=Integer()), {"a": "x", "b": 1}),
    (OneOf(Integer(), BOOLEAN), True),
    (OneOf(STRING, Nullable(ListOf(STRING))), None),
    (OneOf(STRING, ListOf(STRING)), ["a"]),
    (Nullable(STRING), None),
]
REJECTED = [
    (STRING, 1, Code.WRONG_TYPE, ()),
    (OS_STRING, None, Code.WRONG_TYPE, ()),
    (BOOLEAN, 1, Code.WRONG_TYPE, ()),
    (Integer(), True, Code.WRONG_TYPE, ()),
    (Integer(0, 5), -1, Code.OUT_OF_RANGE, ()),
    (Integer(-5, 0), 1, Code.OUT_OF_RANGE, ()),
    (SYNTAX, "yaml", Code.INVALID_CHOICE, ()),
    (SYNTAX, ["json"], Code.WRONG_TYPE, ()),
    (ListOf(STRING), "ab", Code.WRONG_TYPE, ()),
    (ListOf(STRING), ["a", 1], Code.WRONG_TYPE, (1,)),
    (ListOf(STRING, min_length=1), [], Code.WRONG_LENGTH, ()),
    (TupleOf(STRING, STRING), "ab", Code.WRONG_TYPE, ()),
    (TupleOf(STRING, STRING), ["a"], Code.WRONG_LENGTH, ()),
    (TupleOf(STRING, STRING), ["a", None], Code.WRONG_TYPE, (1,)),
    (TupleOf(STRING, BOOLEAN), ["a", "b"], Code.WRONG_TYPE, (1,)),
    (MappingOf(ANY), [], Code.WRONG_TYPE, ()),
    (MappingOf(ANY, keys=SYNTAX), {"yaml": 1}, Code.INVALID_CHOICE, ()),
    (MappingOf(SERVER), {"a": {"command": "x", "args": ["y", 1]}}, Code.WRONG_TYPE, ("a", "args", 1)),
    (SERVER, None, Code.WRONG_TYPE, ()),
    (SERVER, {}, Code.MISSING_KEY, ()),
    (SERVER, {"comand": "a"}, Code.UNKNOWN_KEY, ()),
    (Record({}, extra=Integer()), {"b": "x"}, Code.WRONG_TYPE, ("b",)),
    (OneOf(STRING, ListOf(STRING)), {}, Code.WRONG_TYPE, ()),
    (OneOf(STRING, ListOf(STRING)), [1], Code.WRONG_TYPE, (0,)),
    (Nullable(STRING), False, Code.WRONG_TYPE, ()),
]


@pytest.mark.parametrize(("validator", "value"), ACCEPTED)
def test_return_valid_value_without_copying(validator, value):
    assert validator.validate_value(value) is value
    assert matches_schema(validator, value)


@pytest.mark.parametrize(("validator", "value", "code", "path"), REJECTED)
def test_reject_invalid_value_with_code_and_path(validator, value, code, path):
    error = capture_error(validator, value)
    assert (error.code, error.path, error.exit_code) == (code, path, 2)
    assert not matches_schema(validator, value)


json_values = st.recursive(
    st.sampled_from([None, True, 0, 1, 1.5, "", "json"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["a", "command", "args", "json"]), inner)
    ),
    max_leaves=4,
)


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(json_values)
def test_check_agrees_with_schema(value):
    for validator, _ in ACCEPTED:
        is_schema_valid = jsonschema.Draft7Validator(validator.build_schema()).is_valid(value)
        try:
            validator.validate_value(value)
        except ValidationError:
            assert not is_schema_valid
        else:
            assert is_schema_valid


@pytest.mark.parametrize("text", ["a\0b", "\ud800"])
def test_reject_string_that_cannot_be_a_path(text):
    error = capture_error(ListOf(OS_STRING), ["a", text])
    assert (error.code, error.path) == (Code.INVALID_VALUE, (1,))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a:\n  command: x\n  args:\n  - y\n  - 1", "f:5: servers.a.args[1]: must be a string"),
        ("a:\n  command: x\n  arg: []", 'f:3: servers.a: "arg" is not a known key; did you mean "args"?'),
        ("a: {command: x}\nb:\n  args: []", 'f:2: servers.b: requires the key "command"'),
        ("\n- a", "f:2: servers: must be a mapping"),
        ("a", "fallback: servers: must be a mapping"),
    ],
)
def test_report_file_and_line_of_yaml_value(text, message):
    document = yaml_source.parse_document(text.encode(), "f")
    assert str(capture_error(MappingOf(SERVER), document, name="servers", file="fallback")) == message


def test_suggest_choice_and_hide_credential():
    assert str(capture_error(SYNTAX, "JSNO")) == '"JSNO" is not a syntax; did you mean "json"?'
    token = "ghp_" + "a1B2" * 9
    assert token not in str(capture_error(SYNTAX, token)) + str(capture_error(SERVER, {token: 1}))


def test_convert_nested_values_without_modifying_input():
    names = Converted(ListOf(STRING), tuple)
    validator = MappingOf(Record({"a": TupleOf(STRING, names)}, extra=ListOf(Nullable(OneOf(names)))))
    value = {"k": {"a": ["x", ["y"]], "b": [["z"], None]}}
    assert validator.validate_value(value) == {"k": {"a": ["x", ("y",)], "b": [("z",), None]}}
    assert value == {"k": {"a": ["x", ["y"]], "b": [["z"], None]}}


def test_report_key_blamed_by_custom_check():
    def reject_args(server):
        if "args" in server:
            raise InvalidValueError("is not supported", "no-args", key="args")

    validator = ListOf(Refined(SERVER, reject_args))
    document = yaml_source.parse_document(b"- command: x\n- command: y\n  args: []", "f")
    error = capture_error(validator, document)
    assert (error.code, error.path, error.location) == ("no-args", (1,), "f:3")
    assert validator.validate_value(document[:1])[0] is document[0]


def test_build_schema_with_help_and_custom_keywords():
    assert SERVER.build_schema()["properties"]["command"] == {"description": "The program.", "type": "string"}
    assert WithSchema(STRING, {"minLength": 1}).build_schema() == {"type": "string", "minLength": 1}
    assert Custom(len, STRING.build_schema).build_schema() == Custom(len, {"type": "string"}).build_schema()
    assert ListOf(Custom(len, {})).validate_value(["ab"]) == [2]


def test_valid_data_imports_no_error_reporting_modules():
    code = (
        "import sys; from dswr.validation import STRING, ListOf\n"
        "ListOf(STRING).validate_value(['a'])\n"
        "print({'dswr.yaml_source', 'dswr.secrets', 'dswr.validation.codes', 'difflib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
