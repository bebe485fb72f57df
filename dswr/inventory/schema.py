"""The table of `dswr_*` variables. Validation, the JSON Schema and the manual's tables all come from it."""

from collections.abc import Mapping
from typing import Any

from dswr.inventory import resources, server_settings
from dswr.inventory.nodes import Node
from dswr.inventory.validators import (
    BOOLEAN,
    LINE,
    NON_BLANK_SCHEMA,
    PATH,
    TEMPLATE_SCHEMA,
    NodeChoice,
    NodeList,
    NodeRecord,
    allow_null,
    allow_template,
    build_reference,
    get_members,
    read_non_blank,
)
from dswr.model.machine import EMPTY, TIERS, Competitors, Overrides, Scope, Tier
from dswr.validation import Converted, Custom, Field, Schema, merge_schemas
lazy from dswr.inventory.codes import InventoryCode
lazy from dswr.validation.codes import ValidationCode

PREFIX = "dswr_"

_TIER_NAME = NodeChoice(TIERS, "a tier")


def _read_tier(node: Node) -> str:
    if node.data is False:  # YAML reads an unquoted `off` as False
        node.set_result(Tier.OFF.value)
        return Tier.OFF.value
    return _TIER_NAME.check_value(node)


_TIER = Custom(_read_tier, {"enum": [*TIERS, False]})
_SERVER_NAMES = allow_null(NodeList(LINE), ())
_COMPETITORS = NodeRecord(
    {
        "add": Field(_SERVER_NAMES, "Servers that a forced tier must also disable."),
        "exempt": Field(_SERVER_NAMES, "Servers that a forced tier must not disable."),
    },
    "a list of competitors",
)

OPTION_FIELDS = {
    "search": Field(
        _TIER, "The tier for search: `off`, `optional`, `preferred` or `forced`.", default_help="`preferred`"
    ),
    "fetch": Field(_TIER, "The tier for fetch.", default_help="`preferred`"),
    "state": Field(
        NodeChoice(("present", "absent"), "a state"), "`absent` uninstalls.", default_help="`present`"
    ),
    "integration": Field(
        NodeChoice(("native", "mcp"), "an integration"),
        "`native` or `mcp`, for agents that support both.",
        default_help="`native`",
    ),
    "allow_tools": Field(
        BOOLEAN,
        "Let the agent call dswr's tools without approval, as headless runs require.",
        default_help="`false`",
    ),
    "trust_projects": Field(BOOLEAN, "Mark the projects as trusted.", default_help="`false`"),
    "server_command": Field(
        allow_null(resources.COMMAND),
        "An argv list that starts the server, written as given. No server is installed.",
    ),
    "delegate": Field(BOOLEAN, "Also offer the delegation tools.", default_help="`false`"),
    "routing": Field(server_settings.ROUTING, "A fixed route for each task type that it names."),
    "servers": Field(
        Custom(resources.SERVERS.check_value, build_reference("servers")), "Other MCP servers, by name."
    ),
    "rules": Field(
        Custom(resources.RULES.check_value, build_reference("rules")), "Rules for the agents, by name."
    ),
    "competitors": Field(
        allow_null(Converted(_COMPETITORS, lambda fields: Competitors(**fields)), Competitors()),
        "`add` and `exempt`: servers that a forced tier must also disable, or must not disable.",
    ),
}
OVERRIDE_FIELDS = {
    **OPTION_FIELDS,
    "settings": Field(
        server_settings.ENV_SETTINGS, "Server settings for this agent's entry. They override the shared file."
    ),
    "version": Field(LINE, "The agent's version, if it cannot be detected."),
}
_OVERRIDES = allow_null(NodeRecord(OVERRIDE_FIELDS, "an override"), EMPTY)
_AGENT_LIST = NodeList(resources.AGENT_NAME)


def _read_agents(node: Node) -> dict[str, Overrides]:
    if not isinstance(node.data, Mapping):
        return dict.fromkeys(_AGENT_LIST.check_value(node), EMPTY)
    return {
        resources.check_agent_name(member, name): _OVERRIDES.check_value(member)
        for name, member in get_members(node).items()
    }


def _build_agents_schema() -> Schema:
    overrides_by_agent = {
        "type": "object",
        "propertyNames": build_reference("agent"),
        "additionalProperties": build_reference("overrides"),
    }
    return merge_schemas(_AGENT_LIST.build_schema(), overrides_by_agent)


_SCOPE = NodeRecord(
    {
        "path": Field(PATH, "`global`, a directory or a glob."),
        "shared": Field(
            BOOLEAN, "Whether its files are committed. The default is true for a directory, false for a glob."
        ),
        "agents": Field(
            Custom(_read_agents, _build_agents_schema),
            "The agents of this scope: a list, or a mapping with overrides.",
        ),
        **OVERRIDE_FIELDS,
    },
    "a scope key",
)


def _read_scope(node: Node) -> Scope:
    fields: dict[str, Any] = (
        _SCOPE.check_value(node) if isinstance(node.data, Mapping) else {"path": read_non_blank(node)}
    )
    if "path" not in fields:
        problem = 'requires the key "path": `global`, a directory or a glob'
        raise node.build_error(problem, ValidationCode.MISSING_KEY)
    path, is_shared, agents = fields.pop("path"), fields.pop("shared", None), fields.pop("agents", None)
    if path == "global":
        if is_shared:
            raise node.build_error('the global scope cannot be "shared"', InventoryCode.CONFLICTING_KEYS)
        return Scope(agents=agents, overrides=fields)
    is_glob = any(wildcard in path for wildcard in "*?[")
    return Scope(path, is_glob, not is_glob if is_shared is None else is_shared, agents, fields)


def _build_scope_schema() -> Schema:
    shared_global = {
        "required": ["shared"],
        "properties": {"path": {"const": "global"}, "shared": {"const": True}},
    }
    return merge_schemas(
        NON_BLANK_SCHEMA, _SCOPE.build_schema() | {"required": ["path"], "not": shared_global}
    )


def _read_roles(node: Node) -> Any:
    resources.list_agent_names(node)  # raises for a missing role, even if no agent is named
    return resources.ROLE_NAMES.check_value(node)


MACHINE_FIELDS = {
    "agents": Field(
        Custom(lambda node: None if node.data == "detected" else _read_agents(node), _build_agents_schema),
        "The agents detected on the machine, a list of agents, or a mapping with overrides.",
        default_help="`detected`",
    ),
    "scopes": Field(
        NodeList(Custom(_read_scope, _build_scope_schema)),
        "`global`, directories, globs, or mappings with a `path` and overrides.",
        default_help="`[global]`",
    ),
    "settings": Field(server_settings.FILE_SETTINGS, "Settings for the server's shared config file."),
    "roles": Field(
        Custom(_read_roles, resources.ROLE_NAMES.build_schema),
        "Your own roles, from `roles/` in the inventory's directory.",
    ),
    "owner": Field(
        LINE,
        "The owner of the claims. A run reverts only its owner's claims.",
        default_help="the file's name",
    ),
    "home": Field(
        allow_null(PATH), "Another home directory, for image builds.", default_help="the account's"
    ),
    "api_key_env": Field(
        allow_null(resources.VARIABLE_NAME.validator),
        "The controller's environment variable whose value is written to the machine's key file.",
    ),
    "wheelhouse": Field(
        allow_null(PATH), "A directory of wheels on the machine, for installing without an index."
    ),
}
VARIABLES = {PREFIX + name: field for name, field in (OPTION_FIELDS | MACHINE_FIELDS).items()}


def render_variables_table() -> str:
    """Return the manual's Markdown table of variables."""
    override_cells = {PREFIX + name: "yes" for name in OVERRIDE_FIELDS}
    rows = [
        f"| `{name}` | {field.default_help} | {override_cells.get(name, '')} | {field.help} |"
        for name, field in VARIABLES.items()
    ]
    return "\n".join(["| Variable | Default | Override | Meaning |", "|---|---|---|---|", *rows])


def render_server_table() -> str:
    """Return the manual's Markdown table of server fields."""
    rows = [
        f"| `{name}` | {field.default_help} | {field.help} |"
        for name, field in resources.SERVER_FIELDS.items()
    ]
    return "\n".join(["| Field | Default | Meaning |", "|---|---|---|", *rows])


def build_json_schema() -> Schema:
    """Return the JSON Schema of an inventory file. `#/definitions/variables` describes a variables file."""
    group, variables = build_reference("group"), build_reference("variables")
    members = {"type": ["object", "string", "null"]}
    reserved_name = {"pattern": "^[Dd][Ss][Ww][Rr][_-]"}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "dswr inventory",
        "type": "object",
        "additionalProperties": group,
        "definitions": {
            "group": {
                "type": ["object", "null"],
                "properties": {
                    "hosts": {**members, "additionalProperties": variables},
                    "children": {**members, "additionalProperties": group},
                    "vars": variables,
                },
                "additionalProperties": False,
            },
            "variables": {
                "type": ["object", "null"],
                "properties": NodeRecord(VARIABLES, "a variable").build_schema()["properties"],
                "propertyNames": merge_schemas({"enum": list(VARIABLES)}, {"not": reserved_name}),
            },
            "overrides": allow_template(_OVERRIDES).build_schema(),
            "agent": resources.NAME.validator.build_schema(),
            "servers": resources.SERVERS.build_schema(),
            "rules": resources.RULES.build_schema(),
            **server_settings.build_schema_definitions(),
            "template": TEMPLATE_SCHEMA,
        },
    }
