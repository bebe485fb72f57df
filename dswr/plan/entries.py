"""Reading a server's entry in an agent's file. The names of its keys come from an `EntryFormat`."""

import re
from typing import Any, NamedTuple

from dswr.roles.model import EntryFormat
from dswr_modules.values import MISSING, get_nested_value, iter_leaves, iter_strings

_AUTHORIZATION = "Authorization"


class ServerEntry(NamedTuple):
    """An entry under the inventory's field names. A field that is missing or malformed is empty."""

    argv: list[str]
    env: dict[str, str]
    env_vars: list[str]
    url: str
    headers: dict[str, str]
    bearer_token_env: str
    enabled: bool


def parse_entry(entry: Any, entry_format: EntryFormat) -> ServerEntry:
    fields = dict(entry) if isinstance(entry, dict) else {}
    for container in entry_format.containers:
        fields |= _get_field(fields, (container,), dict)
    env, headers = (
        {str(name): str(value) for name, value in _get_field(fields, keys, dict).items()}
        for keys in (entry_format.env, entry_format.headers)
    )
    forwarded = [name for name, value in env.items() if _parse_reference(value, entry_format) == name]
    token_variable = _parse_reference(headers.get(_AUTHORIZATION, "").removeprefix("Bearer "), entry_format)
    return ServerEntry(
        argv=list(iter_strings([fields.get(key) for key in entry_format.command + entry_format.args])),
        env={name: value for name, value in env.items() if name not in forwarded},
        env_vars=[*iter_strings([fields.get(key) for key in entry_format.env_vars]), *forwarded],
        url=_get_field(fields, entry_format.url, str),
        headers={
            name: value for name, value in headers.items() if not (token_variable and name == _AUTHORIZATION)
        },
        bearer_token_env=token_variable or _get_field(fields, entry_format.bearer_token_env, str),
        enabled=all(fields.get(key) is not False for key in entry_format.enabled)
        and not any(fields.get(key) is True for key in entry_format.disabled),
    )


def is_tool_hidden(entry: dict[str, Any], tool: str, entry_format: EntryFormat) -> bool:
    enabled_tools = _get_field(entry, entry_format.enabled_tools, list) or ["*"]
    return (
        _get_field(entry, entry_format.tool_states, dict).get(tool) in entry_format.hidden_tool_states
        or tool in _get_field(entry, entry_format.disabled_tools, list)
        or not (tool in enabled_tools or "*" in enabled_tools)
    )


def list_launch_values(entry: dict[str, Any], entry_format: EntryFormat) -> list[Any]:
    """Return the values that say what `entry` starts."""
    return [entry[key] for key in entry_format.command + entry_format.args + entry_format.url if key in entry]


def is_same_server(actual: Any, desired: Any, entry_format: EntryFormat) -> bool:
    first, second = parse_entry(actual, entry_format), parse_entry(desired, entry_format)
    return bool(second.argv or second.url) and (first.argv, first.url) == (second.argv, second.url)


def is_still_launched(actual: Any, written: Any, entry_format: EntryFormat) -> bool:
    """Return whether an edited entry starts the `written` server, perhaps with other options or in a wrapper."""
    edited, original = parse_entry(actual, entry_format), parse_entry(written, entry_format)
    if original.url:
        return edited.url == original.url
    words = {*edited.argv} | {*argument.split() for argument in edited.argv}
    return bool(original.argv) and words.issuperset(
        word for word in original.argv if not word.startswith("-")
    )


def can_revert_entry(actual: Any, written: Any, entry_format: EntryFormat) -> bool:
    """Return whether restoring the `written` keys gives a working entry, and not a mix of two servers."""
    if not isinstance(actual, dict) or not isinstance(written, dict):
        return False
    transport_keys = entry_format.command + entry_format.transport + entry_format.url
    if any(key in actual and key not in written for key in transport_keys):
        return False
    # Another command with keys of its own is another server, whose tokens the managed one would receive.
    return is_still_launched(actual, written, entry_format) or all(
        get_nested_value(written, keys) is not MISSING for keys, _ in iter_leaves(actual)
    )


def _get_field[T](fields: dict[str, Any], keys: tuple[str, ...], expected_type: type[T]) -> T:
    for key in keys:
        if isinstance(value := fields.get(key), expected_type):
            return value
    return expected_type()


def _parse_reference(text: str, entry_format: EntryFormat) -> str:
    """Return the variable that `text` refers to, or "" if it is anything but one reference."""
    if text and not text[0].isalnum():
        for pattern in entry_format.variable_references:
            if match := re.fullmatch(pattern, text):
                return match[1]
    return ""
