"""The `block` module: text between two markers in a Markdown file."""

from collections.abc import Mapping
from typing import Any

from dswr_modules.base import Argument, ArgumentType, DesiredValue, Module
from dswr_modules.slots import Slot


class BlockModule(Module):
    name = "block"
    help = "Marked text in Markdown."
    syntaxes = ("markdown",)
    arguments = frozendict(
        block=Argument(ArgumentType.TEXT, "The name in the markers.", is_required=True),
        text=Argument(ArgumentType.CONTENT, "The text between the markers."),
    )
    is_text = True

    def build_desired_value(self, arguments: Mapping[str, Any]) -> DesiredValue:
        return DesiredValue(Slot(self.name, (arguments["block"],)), arguments["text"].strip("\n"))

    def describe_slot(self, slot: Slot) -> str:
        return f"block {slot.path[0]}"

    def is_valid_slot(self, slot: Slot) -> bool:
        return len(slot.path) == 1
