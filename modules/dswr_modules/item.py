"""The `item` module: one member of a list, or one line of a file of lines."""

import json
from collections.abc import Mapping
from typing import Any, override

from dswr_modules.base import Argument, ArgumentError, ArgumentType, DesiredValue, Module, parse_key_path
from dswr_modules.editors.base import Document
from dswr_modules.slots import Slot, format_key_path
from dswr_modules.values import MISSING, KeyPath, Keys, are_equal


class ItemModule(Module):
    name = "item"
    help = "A member of a list, identified by its value or by one field."
    syntaxes = ("json", "toml", "yaml", "lines")
    arguments = frozendict(
        path=Argument(ArgumentType.KEY_PATH, "The keys that lead to the list.", is_required=True),
        value=Argument(ArgumentType.ANY, "The desired member.", is_required=True),
        field=Argument(ArgumentType.TEXT, "The key that identifies the member, which is then a mapping."),
        entry=Argument(
            ArgumentType.BOOLEAN, "The member is a server's entry: keys that others add are not drift."
        ),
    )

    def build_desired_value(self, arguments: Mapping[str, Any]) -> DesiredValue:
        path, value = parse_key_path(arguments["path"]), arguments["value"]
        field, is_entry = arguments.get("field", ""), arguments.get("entry", False)
        if field and not (isinstance(value, dict) and field in value):
            raise ArgumentError(f"value must be a mapping with the key {field}")
        if is_entry and not isinstance(value, dict):
            raise ArgumentError("value must be a mapping")
        return DesiredValue(make_item_slot(path, value, field), value, is_entry)

    def describe_slot(self, slot: Slot) -> str:
        if not slot.path:
            return "line"
        name = format_key_path(slot.path) + (f"[{slot.field}={slot.member}]" if slot.field else "[]")
        return f"{name}.{format_key_path(slot.inner)}" if slot.inner else name

    def is_valid_slot(self, slot: Slot) -> bool:
        try:
            json.loads(slot.member)
        except ValueError, RecursionError:
            return False
        return True

    @override
    def locate_slot(self, document: Document, slot: Slot) -> KeyPath | None:
        """Of several equal members, ours is the last, because it was appended."""
        members = document.get(slot.path)
        if isinstance(members, list):
            identity = json.loads(slot.member)
            for index in reversed(range(len(members))):
                member = members[index]
                if slot.field:
                    member = member.get(slot.field, MISSING) if isinstance(member, dict) else MISSING
                if member == identity and are_equal(member, identity):  # `==` is only a fast filter
                    return (*slot.path, index, *slot.inner)
        return None


def make_item_slot(path: Keys, value: Any, field: str = "") -> Slot:
    member = json.dumps(value[field] if field else value, sort_keys=True, ensure_ascii=False)
    return Slot(ItemModule.name, path, member, field)
