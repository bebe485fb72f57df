"""The registry of all settings, and the queries that inventories, roles and the manual make of it."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal
lazy from difflib import get_close_matches

from dswr_server.settings.delegation import DELEGATION_SETTINGS
from dswr_server.settings.environment import API_KEY_VARIABLE, SYSTEM_VARIABLES
from dswr_server.settings.retrieval import RETRIEVAL_SETTINGS
from dswr_server.settings.types import OptOutSetting, Setting
lazy from dswr_server.secrets import is_api_key_name

ALL_SETTINGS: tuple[Setting[Any], ...] = RETRIEVAL_SETTINGS + DELEGATION_SETTINGS
_SETTINGS_BY_NAME = {setting.name: setting for setting in ALL_SETTINGS}


def get_setting(name: str) -> Setting[Any]:
    """Return the setting called `name`, or raise ValueError with the closest name."""
    if name in _SETTINGS_BY_NAME:
        return _SETTINGS_BY_NAME[name]
    if is_api_key_name(name):
        raise ValueError(
            f"the API key is not a setting: it belongs in {API_KEY_VARIABLE} or the api-key file"
        )
    names_by_alias = {
        alias: setting.name
        for setting in ALL_SETTINGS
        for alias in (setting.name, setting.environment_variable)
    }
    raise ValueError(f'"{name}" is not a setting; {suggest_name(name, names_by_alias)}')


def suggest_name(unknown_name: str, names_by_alias: Mapping[str, str]) -> str:
    """Return a hint for an error message, with the name whose alias is closest to `unknown_name`."""
    matches = get_close_matches(unknown_name, names_by_alias, 1)
    return f'did you mean "{names_by_alias[matches[0]]}"?' if matches else "`dswr config` lists them"


def validate_setting(name: str, value: object, layer: Literal["file", "env"]) -> None:
    """Raise ValueError unless `value` takes effect in `layer`: the shared file, or an agent's environment."""
    setting = get_setting(name)
    if layer == "file" and not setting.is_allowed_in_file:
        raise ValueError(
            f"{name} cannot go in the shared file: set it for one agent, or set {setting.environment_variable}"
        )
    setting.validate_value(value)
    if layer == "env" and setting.is_allowed_in_file and isinstance(setting, OptOutSetting) and value:
        raise ValueError(f"{name} can only be switched off for one agent, not on; it is on by default")


def encode_as_environment(values_by_name: Mapping[str, object]) -> dict[str, str]:
    """Return the environment variables that give the settings these values."""
    pairs = ((get_setting(name), value) for name, value in values_by_name.items())
    return {
        setting.environment_variable: setting.encode_value(setting.validate_value(value))
        for setting, value in pairs
    }


def get_forwarded_variables(include_delegation: bool) -> tuple[str, ...]:
    """Return the variables that a role forwards to the server if the agent filters the environment."""
    settings = ALL_SETTINGS if include_delegation else RETRIEVAL_SETTINGS
    return (API_KEY_VARIABLE, *(setting.environment_variable for setting in settings), *SYSTEM_VARIABLES)


def render_settings_table(settings: Iterable[Setting[Any]] = RETRIEVAL_SETTINGS) -> str:
    """Return the manual's Markdown table of `settings`."""
    rows = [
        f"| `{setting.name}`{'' if setting.is_allowed_in_file else ' (not in the file)'} "
        f"| `{setting.environment_variable}` "
        f"| {setting.format_value(setting.default)} | {setting.describe_values()} | {setting.description} |"
        for setting in settings
    ]
    return "\n".join(["| Name | Variable | Default | Values | Meaning |", "|---|---|---|---|---|", *rows])
