"""Validators of `settings` and `routing`, whose definitions are in `dswr_server.settings`."""

from typing import Any, Literal

from dswr.inventory.nodes import Node
from dswr.inventory.resources import require_non_secret
from dswr.inventory.validators import (
    NodeChoice,
    NodeRecord,
    allow_null,
    build_reference,
    get_members,
    list_items,
    read_line,
    read_scalar,
)
from dswr.model.machine import EMPTY
from dswr.validation import Custom, Field, Schema, Validator
lazy from dswr.inventory.codes import InventoryCode
lazy from dswr_server.settings import ALL_SETTINGS, ROUTES, ROUTING_KEYS, get_setting, validate_setting

type Destination = Literal["file", "env"]
"""Where a setting is written: the server's shared config file, or the environment in an agent's entry."""


def _read_setting(node: Node, destination: Destination) -> Any:
    name, value = str(node.key), node.data
    if isinstance(value, list | tuple):
        value = [read_scalar(item) for item in list_items(node)]
    elif isinstance(value, str):
        value = read_scalar(node)
    try:
        setting = get_setting(name)
        if isinstance(value, bool) and setting.build_json_schema().get("type") != "boolean":
            value = node.text  # YAML reads `language: no` as False
        elif isinstance(value, str) and node.data is not node.raw_data:
            # A template's result is a string, so it is decoded like an environment variable.
            value = _to_json_value(setting.decode_value(value))
        validate_setting(name, value, destination)
    except ValueError as error:
        if node.context.is_secret("", name):
            raise node.build_key_error("is not a setting", InventoryCode.INVALID_SETTING) from None
        raise node.build_error(str(error), InventoryCode.INVALID_SETTING) from None
    require_non_secret(node, "", str(value))
    return value


def _to_json_value(decoded_value: object) -> object:
    """Return a decoded setting as a config file holds it. The server decodes "on" as None."""
    if isinstance(decoded_value, float) and decoded_value.is_integer():
        return int(decoded_value)
    return True if decoded_value is None else decoded_value


def _build_settings_validator(destination: Destination) -> Validator:
    def read_settings(node: Node) -> dict[str, Any]:
        return {str(name): _read_setting(member, destination) for name, member in get_members(node).items()}

    return allow_null(Custom(read_settings, build_reference(f"{destination}_settings")), EMPTY)


def _build_routing_validator() -> Validator:
    route = NodeChoice(ROUTES, "a route")
    return NodeRecord(
        {key: Field(route, f"The route of {key} tasks.") for key in ROUTING_KEYS}, "a task type"
    )


def build_schema_definitions() -> Schema:
    """Return the schemas that `FILE_SETTINGS`, `ENV_SETTINGS` and `ROUTING` refer to."""
    fields = {
        setting.name: Field(Custom(read_line, setting.build_json_schema()), setting.description)
        for setting in ALL_SETTINGS
    }
    env_only_names = [setting.name for setting in ALL_SETTINGS if not setting.is_allowed_in_file]
    return {
        "routing": _build_routing_validator().build_schema(),
        "env_settings": NodeRecord(fields, "a setting").build_schema(),
        "file_settings": {
            "allOf": [build_reference("env_settings"), {"propertyNames": {"not": {"enum": env_only_names}}}]
        },
    }


FILE_SETTINGS = _build_settings_validator("file")
ENV_SETTINGS = _build_settings_validator("env")
# The inner validator is built on use, so that an inventory without routing does not import the server.
ROUTING = allow_null(
    Custom(lambda node: _build_routing_validator().check_value(node), build_reference("routing")), EMPTY
)
