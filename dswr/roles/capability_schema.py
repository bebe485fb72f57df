"""The validator of `capabilities` in `meta.yml`. The manual's tables are generated from its help texts."""

import re
from collections.abc import Mapping
from typing import Any

from dswr.roles.capabilities import IN_TASKS
from dswr.roles.codes import RoleCode
from dswr.roles.model import SERVER_FIELDS
from dswr.roles.server_entry import ENTRY_FIELDS
from dswr.validation import (
    ANY,
    BOOLEAN,
    STRING,
    Choice,
    Field,
    InvalidValueError,
    ListOf,
    MappingOf,
    OneOf,
    Record,
    Refined,
    TupleOf,
    Validator,
    WithSchema,
)

STRINGS = ListOf(STRING)
KEY_PATH = OneOf(STRING, STRINGS)

_VARIABLE_PATTERN = r"^[^A-Za-z0-9].*NAME"
_IN_TASKS = Choice((IN_TASKS,), "a valid value")
_FILE = Field(STRING, "A name in `files`.", is_required=True)


def _build_conflict_error(key: str, problem: str) -> InvalidValueError:
    return InvalidValueError(problem, RoleCode.INVALID_CAPABILITY, key=key)


def _check_variable_format(text: str) -> None:
    if not re.match(_VARIABLE_PATTERN, text) or text.count("NAME") != 1:
        raise InvalidValueError('must start with a symbol and contain NAME once, as in "${NAME}"')


def _check_one_key(switch: Mapping[str, Any]) -> None:
    if len(switch) != 1:
        raise InvalidValueError("must have exactly one key, as in {enabled: false}")


def _check_true(value: bool) -> None:
    if not value:
        raise InvalidValueError('must be a key or true; list the field under "unsupported"')


def _check_server_parameters(parameters: Mapping[str, Any]) -> None:
    if "disable" in parameters and "exclude" in parameters:
        raise _build_conflict_error("exclude", 'conflicts with "disable"')
    is_mapping_of_entries = isinstance(parameters["path"], list) and "name_key" not in parameters
    if isinstance(parameters.get("disable"), dict) and not is_mapping_of_entries:
        raise _build_conflict_error("disable", 'requires a "path" that is a list, and no "name_key"')


def _check_web_parameters(parameters: Mapping[str, Any]) -> None:
    if "value" in parameters and parameters.keys() & {"search", "fetch"}:
        raise _build_conflict_error("value", 'conflicts with "search" and "fetch"')
    for key in parameters:
        if parameters[key] != [] and not (parameters.get("file") and "path" in parameters):
            raise _build_conflict_error(key, 'requires both "file" and "path"')


def _build_key_validator(field: str) -> Validator:
    """Return the validator of `fields.FIELD`. `true` is only for the fields that are otherwise refused."""
    flag = [WithSchema(Refined(BOOLEAN, _check_true), {"const": True})] if field in SERVER_FIELDS else []
    return OneOf(STRING, TupleOf(STRING, STRING), *flag)


def _build_list_record(value_help: str) -> Record:
    return Record(
        {
            "file": _FILE,
            "path": Field(KEY_PATH, "The keys that lead to the list.", is_required=True),
            "value": Field(ANY, value_help, is_required=True),
        }
    )


_SERVERS = Record(
    {
        "file": _FILE,
        "path": Field(KEY_PATH, "The keys that lead to the mapping of entries.", is_required=True),
        "name_key": Field(STRING, "If the entries are a list: the key that holds a server's name."),
        "types": Field(
            Record({"stdio": STRING, "http": STRING}),
            "The value of the entry's `type`, for `stdio` and for `http`.",
        ),
        "fields": Field(
            Record({field: _build_key_validator(field) for field in ENTRY_FIELDS}, key_noun="a server field"),
            "The entry's key for each field of a server; see below.",
        ),
        "variable": Field(
            WithSchema(Refined(STRING, _check_variable_format), {"pattern": _VARIABLE_PATTERN}),
            "How the agent refers to the environment variable `NAME`.",
        ),
        "extra": Field(MappingOf(ANY), "More keys of each entry. The server is `item`."),
        "unsupported": Field(
            Record(dict.fromkeys(SERVER_FIELDS, STRING), key_noun="a server field"),
            "For each field that the agent cannot express: the reason, which the refusal shows.",
        ),
        "disable": Field(
            OneOf(
                _IN_TASKS,
                WithSchema(
                    Refined(MappingOf(BOOLEAN), _check_one_key), {"minProperties": 1, "maxProperties": 1}
                ),
            ),
            "The key and the Boolean that disable a competitor's entry, or `tasks`.",
        ),
        "exclude": Field(
            ListOf(STRING, 1), "Instead of `disable`: the keys that lead to a list of disabled servers."
        ),
        "project_replaces_user": Field(
            BOOLEAN, "A project's entry replaces the user's entry of the same name."
        ),
        "loop": Field(STRING, "An expression for the servers to register, if tasks register the others."),
    },
    key_noun="a parameter of mcp_servers",
)
_WEB_TOOLS = Record(
    {
        "file": _FILE._replace(is_required=False),
        "path": Field(KEY_PATH, "The keys that lead to the list of disabled tools, or to `value`."),
        "search": Field(
            OneOf(STRING, STRINGS),
            "The name of the built-in search, a list of names, or a template that gives a list. "
            "`[]` means that the agent has none, or that a task disables it.",
        ),
        "fetch": Field(OneOf(STRING, STRINGS), "The same for the built-in fetch."),
        "value": Field(ANY, "Instead of `search` and `fetch`: the value at `path` that disables both tools."),
    },
    key_noun="a parameter of web_tools",
)
_RULES = Record(
    {
        "file": Field(
            STRING, "A Markdown file, which gets a block per rule, or a directory.", is_required=True
        ),
        "text": Field(STRING, "What is written for the rule `item`. The default is `{{ item.text }}`."),
        "suffix": Field(
            STRING, "In a directory: what follows `dswr-NAME`. The default is `.local` if unshared."
        ),
        "extension": Field(STRING, "In a directory: the end of the file name. The default is `.md`."),
        "loop": Field(STRING, "An expression for the rules to write, if tasks write the others."),
    },
    key_noun="a parameter of rules",
)
_POLICY = Record(
    {
        "blocks_server": Field(STRING, "A condition: the policy `item` keeps dswr's server from starting."),
        "layers": Field(STRING, "An expression for more such items, each with `path` and `data`."),
        "keeps_built_in": Field(
            Record(dict.fromkeys(("when", "reason"), Field(STRING, is_required=True))),
            "`when` the policy `item` keeps a built-in web tool enabled, and the `reason` to show.",
        ),
        "denies_tools": Field(STRING, "A condition: the user's settings disable one of `forced_tools`."),
        "file": Field(STRING, "The file that the refusal for `denies_tools` names."),
    },
    key_noun="a parameter of policy",
)
_TRUST = Record(
    {
        "file": _FILE,
        "path": Field(
            KEY_PATH, "The keys that lead to `value`, or else to a list of projects.", is_required=True
        ),
        "value": Field(ANY, "The value that marks the project as trusted."),
        "is_trusted": Field(STRING, "A condition: the agent already trusts the project.", is_required=True),
        "when": Field(STRING, "A condition: this scope needs trust. The default is `project`."),
    },
    key_noun="a parameter of trust",
)
PARAMETERS = frozendict(
    mcp_servers=_SERVERS,
    web_tools=_WEB_TOOLS,
    rules=_RULES,
    disabled_tools=_build_list_record(
        "The member that disables the tool `item.value` of the server `item.name`."
    ),
    allow_tools=_build_list_record("The member that allows the tools of the server `item.name`."),
    policy=_POLICY,
    trust=_TRUST,
)
CAPABILITIES = Record(
    {
        "mcp_servers": Field(
            OneOf(_IN_TASKS, Refined(_SERVERS, _check_server_parameters)), "Registers servers."
        ),
        "web_tools": Field(
            OneOf(_IN_TASKS, Refined(_WEB_TOOLS, _check_web_parameters)), "Enforces forced tiers."
        ),
        "rules": Field(OneOf(_IN_TASKS, _RULES), "Writes rules."),
        "disabled_tools": Field(PARAMETERS["disabled_tools"], "Lists each server's `disabled_tools`."),
        "allow_tools": Field(PARAMETERS["allow_tools"], "Implements `dswr_allow_tools`."),
        "policy": Field(_POLICY, "Refuses a forced tier that policy or settings would defeat."),
        "trust": Field(
            OneOf(Choice(("manual",), "a valid value"), _TRUST), "Records or reports project trust."
        ),
    },
    key_noun="a capability",
)
