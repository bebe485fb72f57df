"""Validators of agent names, and of the resources that an inventory adds to agents: servers and rules."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dswr.errors import UsageError, format_suggestion
from dswr.inventory.nodes import Node
from dswr.inventory.validators import (
    LINE,
    NON_BLANK_SCHEMA,
    SCALAR,
    SCALAR_SCHEMA,
    NameFormat,
    NodeInteger,
    NodeList,
    NodeMapping,
    NodeRecord,
    allow_null,
    build_reference,
    list_items,
    read_line,
    read_scalar,
    require_one_key,
)
from dswr.model.machine import EMPTY, Rule, Server
from dswr.validation import Converted, Custom, Field, Schema, Validator, merge_schemas
lazy from dswr.inventory.codes import InventoryCode

NAME = NameFormat(r"[A-Za-z0-9_-]{1,64}", 'a name of up to 64 letters, digits, "_" and "-"')
VARIABLE_NAME = NameFormat(r"[A-Za-z_][A-Za-z0-9_]*", "the name of an environment variable")
_HEADER_NAME = NameFormat(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+", "the name of an HTTP header")
_URL_PATTERN = r"https?://[^\s/]\S*"
_FIELDS_BY_TRANSPORT = {"command": ("args", "env", "env_vars"), "url": ("headers", "bearer_token_env")}

ROLE_NAMES = allow_null(NodeList(NAME.validator), ())


def list_agent_names(node: Node) -> frozenset[str] | None:
    """Return the valid agent names on the machine of `node`, or None if any name is valid.

    Raise if a role in `dswr_roles` is missing or invalid.
    """
    roles, list_agents = node.context.find_variable("dswr_roles"), node.context.options.list_agents
    role_names = ROLE_NAMES.check_value(roles) if roles else ()
    try:
        return frozenset(list_agents(role_names)) if list_agents else None
    except UsageError as error:
        raise roles.build_error(str(error), error.code) if roles else error from None


def check_agent_name(node: Node, name: Any) -> str:
    """Return `name`, which is the key or the value of `node`, if it names an agent."""
    valid_names = list_agent_names(node)
    if valid_names is None or name in valid_names:
        return str(name)
    problem = f"is not an agent{format_suggestion(name, sorted(valid_names))}"
    if name == node.key:
        raise node.build_key_error(problem, InventoryCode.UNKNOWN_AGENT)
    raise node.build_error(f"{node.describe_value()} {problem}", InventoryCode.UNKNOWN_AGENT)


AGENT_NAME = Custom(lambda node: check_agent_name(node, read_line(node)), build_reference("agent"))
_AGENTS_FIELD = Field(NodeList(AGENT_NAME), "The agents that it applies to.", default_help="all")


def require_non_secret(node: Node, name: str, text: str) -> str:
    """Return `text`, the value of `node` under the key or flag `name`, unless it looks like a credential."""
    if node.context.is_secret(name, text):
        raise node.build_error(
            "looks like a credential, which would be written to config files; keep it in an environment "
            "variable, and name that variable in env_vars or bearer_token_env",
            InventoryCode.PLAINTEXT_SECRET,
        )
    return text


def _reject_secrets(validator: Validator) -> Validator:
    return Custom(
        lambda node: require_non_secret(node, node.key, validator.check_value(node)), validator.build_schema
    )


def get_preceding_flag(arguments: Sequence[Any], index: int) -> str:
    """Return the flag whose value `arguments[index]` could be, or ""."""
    previous = arguments[index - 1] if index and not str(arguments[index]).startswith("-") else None
    return previous if isinstance(previous, str) and previous.startswith("-") and "=" not in previous else ""


def _read_arguments(node: Node) -> tuple[str, ...]:
    items = list_items(node)
    arguments = tuple(map(read_scalar, items))
    for index, item in enumerate(items):
        require_non_secret(item, get_preceding_flag(arguments, index), arguments[index])
    return arguments


def _read_command(node: Node) -> tuple[str, ...]:
    arguments = _read_arguments(node)
    if not arguments or not arguments[0].strip():
        raise node.build_error("must start with a program", InventoryCode.EMPTY_VALUE)
    return arguments


def _read_url(node: Node) -> str:
    url = require_non_secret(node, "", read_line(node))
    if not re.fullmatch(_URL_PATTERN, url):
        raise node.build_error("must be an http:// or https:// URL", InventoryCode.INVALID_URL)
    return url


_ARGUMENTS_SCHEMA = {"type": "array", "items": SCALAR_SCHEMA}
COMMAND = Custom(_read_command, {**_ARGUMENTS_SCHEMA, "minItems": 1})

SERVER_FIELDS = {
    "command": Field(_reject_secrets(LINE), "The program of a stdio server."),
    "args": Field(allow_null(Custom(_read_arguments, _ARGUMENTS_SCHEMA), ()), "Its arguments, as a list."),
    "env": Field(
        allow_null(NodeMapping(VARIABLE_NAME, _reject_secrets(SCALAR)), EMPTY),
        "Environment variables with values that are not secret.",
    ),
    "env_vars": Field(
        allow_null(NodeList(VARIABLE_NAME.validator), ()),
        "Names of environment variables to forward from the agent.",
    ),
    "url": Field(
        Custom(_read_url, {"type": "string", "pattern": f"^{_URL_PATTERN}$"}),
        "The URL of a Streamable HTTP server.",
    ),
    "headers": Field(
        allow_null(NodeMapping(_HEADER_NAME, _reject_secrets(LINE)), EMPTY),
        "HTTP headers with values that are not secret.",
    ),
    "bearer_token_env": Field(
        VARIABLE_NAME.validator, "The environment variable that holds its bearer token."
    ),
    "timeout": Field(
        NodeInteger(1, 86400), "The timeout of a tool call, in seconds.", default_help="the agent's"
    ),
    "disabled_tools": Field(allow_null(NodeList(LINE), ()), "Tools that the agent must not offer."),
    "agents": _AGENTS_FIELD,
}
_SERVER = NodeRecord(SERVER_FIELDS, "a server field")


def _read_server(node: Node) -> Server:
    fields = _SERVER.check_value(node)
    require_one_key(node, fields, "command", "url")
    for transport, transport_fields in _FIELDS_BY_TRANSPORT.items():
        for name in transport_fields:
            if name in fields and transport not in fields:
                problem = f'is only valid for a server with a "{transport}"'
                raise node.get_child(node.data, name).build_key_error(problem, InventoryCode.CONFLICTING_KEYS)
    return Server(str(node.key), **fields)


def _build_server_schema() -> Schema:
    transports = [
        {"required": [transport], "propertyNames": {"not": {"enum": [other, *_FIELDS_BY_TRANSPORT[other]]}}}
        for transport, other in (("command", "url"), ("url", "command"))
    ]
    return _SERVER.build_schema() | {"oneOf": transports}


def _normalize_rule_text(node: Node, text: str) -> str:
    """Return `text` with LF line endings, and without a BOM or leading and trailing blank lines."""
    lines = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).split("\n")
    non_blank_indexes = [index for index, line in enumerate(lines) if line.strip()]
    if not non_blank_indexes:
        raise node.build_error("the rule is empty", InventoryCode.EMPTY_VALUE)
    return "\n".join(lines[non_blank_indexes[0] : non_blank_indexes[-1] + 1])


def _read_rule_text(node: Node) -> str:
    node.is_templated = False
    return _normalize_rule_text(node, read_scalar(node))


def _read_rule_file(node: Node) -> str:
    options = node.context.options
    path = os.path.join(options.inventory_directory, os.path.expanduser(read_line(node)))
    try:
        text = options.read_text(path)
    except UsageError as error:
        raise node.build_error(str(error), error.code) from None
    return _normalize_rule_text(node, text)


_RULE = NodeRecord(
    {
        "text": Field(Custom(_read_rule_text, NON_BLANK_SCHEMA), "The rule's text. It is never a template."),
        "file": Field(
            Custom(_read_rule_file, NON_BLANK_SCHEMA),
            "A UTF-8 file with the text, relative to the inventory.",
        ),
        "agents": _AGENTS_FIELD,
    },
    "a rule field",
)


def _read_rule(node: Node) -> Rule:
    if not isinstance(node.raw_data, Mapping):
        return Rule(str(node.key), _read_rule_text(node))
    fields = _RULE.check_value(node)
    require_one_key(node, fields, "text", "file")
    return Rule(str(node.key), fields.get("text") or fields["file"], fields.get("agents"))


def _build_rule_schema() -> Schema:
    sources = [{"required": ["text"]}, {"required": ["file"]}]
    return merge_schemas(NON_BLANK_SCHEMA, _RULE.build_schema() | {"oneOf": sources})


def _build_resources_validator(
    read_resource: Callable[[Node], Any], build_schema: Callable[[], Schema]
) -> Validator:
    """Return the validator of a mapping from names to resources. Its result is the tuple of resources."""
    resources_by_name = NodeMapping(NAME, Custom(read_resource, build_schema))
    return allow_null(Converted(resources_by_name, lambda resources: tuple(resources.values())), ())


SERVERS = _build_resources_validator(_read_server, _build_server_schema)
RULES = _build_resources_validator(_read_rule, _build_rule_schema)
