"""The `key` module: a value at a path in a structured file."""

from collections.abc import Mapping
from typing import Any

from dswr_modules.base import Argument, ArgumentError, ArgumentType, DesiredValue, Module, parse_key_path
from dswr_modules.slots import Slot, format_key_path


class KeyModule(Module):
    name = "key"
    help = "A value at a path."
    syntaxes = ("json", "toml", "yaml")
    arguments = frozendict(
        path=Argument(ArgumentType.KEY_PATH, "The keys that lead to the value.", is_required=True),
        value=Argument(ArgumentType.ANY, "The desired value.", is_required=True),
        entry=Argument(
            ArgumentType.BOOLEAN, "The value is a server's entry: keys that others add are not drift."
        ),
    )

    def build_desired_value(self, arguments: Mapping[str, Any]) -> DesiredValue:
        path, value, is_entry = (
            parse_key_path(arguments["path"]),
            arguments["value"],
            arguments.get("entry", False),
        )
        if is_entry and not isinstance(value, dict):
            raise ArgumentError("value must be a mapping")
        if not path:
            raise ArgumentError("path must not be empty")
        return DesiredValue(make_key_slot(path), value, is_entry)

    def describe_slot(self, slot: Slot) -> str:
        return format_key_path(slot.path + slot.inner)

    def is_valid_slot(self, slot: Slot) -> bool:
        return bool(slot.path)


def make_key_slot(path: tuple[str, ...]) -> Slot:
    return Slot(KeyModule.name, path)
