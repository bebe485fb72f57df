"""What the parameters of the capability `mcp_servers` say about a server's entry."""

import re
from collections.abc import Mapping
from typing import Any

from dswr.roles.expressions import to_template, to_tuple
from dswr.roles.model import SERVER_FIELDS, EntryFormat

type Parameters = Mapping[str, Any]

VARIABLE_FORMAT = "variable_format"
"""The role variable that holds the parameter `variable`, which may itself contain braces."""

ENTRY_FIELDS = frozendict(
    command="item.command",
    args="item.args",
    argv="item.argv",
    env="item.env",
    env_vars="item.env_vars",
    url="item.url",
    headers="item.headers",
    bearer_token_env="item.bearer_token_env",
    timeout="item.timeout",
    timeout_ms="milliseconds(item.timeout)",
    disabled_tools="item.disabled_tools",
)
"""The expression for each key of the parameter `fields`, in the order in which they are written."""

_REFERENCE_FIELDS = ("env_vars", "bearer_token_env")


def build_entry_template(parameters: Parameters) -> dict[str, Any]:
    """Return the entry of the server `item`, as a mapping of templates."""
    entry: dict[str, Any] = {}
    if "name_key" in parameters:
        entry[parameters["name_key"]] = "{{ item.name }}"
    if types := parameters.get("types"):
        entry["type"] = to_template(f"{types.get('http')!r} if item.url else {types.get('stdio')!r}")
    expressions = dict(ENTRY_FIELDS)
    if _is_referenced(parameters, "env_vars"):
        expressions["env"] = f"merge(references(item.env_vars, {VARIABLE_FORMAT}), item.env)"
    if _is_referenced(parameters, "bearer_token_env"):
        expressions["headers"] = f"merge(item.headers, bearer(item.bearer_token_env, {VARIABLE_FORMAT}))"
    for field, (*containers, key) in _get_key_paths(parameters).items():
        parent = entry.setdefault(containers[0], {}) if containers else entry
        parent[key] = to_template(expressions[field])
    return {**entry, **parameters.get("extra", {})}


def get_field_support(parameters: Parameters, can_disable_tools: bool) -> dict[str, Any]:
    """Return, for each of SERVER_FIELDS, True, or the reason why it is unsupported, or False."""
    supported = {
        field.removesuffix("_ms") for field in [*_get_key_paths(parameters), *parameters.get("fields", ())]
    }
    supported |= {field for field in _REFERENCE_FIELDS if _is_referenced(parameters, field)}
    if can_disable_tools:
        supported.add("disabled_tools")
    return {field: field in supported for field in SERVER_FIELDS} | dict(parameters.get("unsupported", {}))


def build_expansion_pattern(parameters: Parameters) -> str | None:
    """Return a regular expression for the start of a variable reference, or None if the agent has none."""
    prefix = parameters.get("variable", "").partition("NAME")[0]
    if symbols := re.match(r"[^\w\s]{2,}", prefix):  # an agent that expands ${env:NAME} may expand ${other}
        return re.escape(symbols[0])
    return re.escape(prefix) + ("[A-Za-z_{]" if len(prefix) == 1 else "") if prefix else None


def collect_entry_keys(parameters: Parameters) -> dict[str, list[str]]:
    """Return the names by which such an entry is read, for each field of `EntryFormat`."""
    keys: dict[str, list[str]] = {"containers": []}
    for field, (*containers, key) in _get_key_paths(parameters).items():
        if (name := "command" if field == "argv" else field) in EntryFormat._fields:
            keys[name] = [key]
            keys["containers"] += containers
    if isinstance(switch := parameters.get("disable"), dict):
        keys |= {"disabled" if value else "enabled": [key] for key, value in switch.items()}
    if "variable" in parameters:
        keys["variable_references"] = [re.escape(parameters["variable"]).replace("NAME", r"(\w+)")]
    return keys


def _get_key_paths(parameters: Parameters) -> dict[str, tuple[str, ...]]:
    """Return the key, after its container if it has one, of each field that is written."""
    declared = parameters.get("fields", {})
    defaults = ("env", "url", "headers", *(() if "argv" in declared else ("command", "args")))
    keys = {field: field for field in defaults} | declared
    return {field: to_tuple(keys[field]) for field in ENTRY_FIELDS if keys.get(field, True) is not True}


def _is_referenced(parameters: Parameters, field: str) -> bool:
    """Return whether the variables in `field` are written as references, in the format `variable`."""
    is_declared = field in parameters.get("fields", ()) or field in parameters.get("unsupported", ())
    return "variable" in parameters and not is_declared
