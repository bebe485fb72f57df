"""The `file` module: a whole text file."""

from collections.abc import Mapping
from typing import Any

from dswr_modules.base import Argument, ArgumentError, ArgumentType, DesiredValue, Module
from dswr_modules.slots import Slot


class FileModule(Module):
    name = "file"
    help = "A whole file."
    syntaxes = ("text",)
    arguments = frozendict(
        text=Argument(ArgumentType.CONTENT, "The content."),
        secret=Argument(
            ArgumentType.BOOLEAN, "Never show the content, and never overwrite another program's."
        ),
        starts=Argument(ArgumentType.ANY, "The server that the file starts, if it is a plugin."),
    )
    is_text = True
    may_hold_secret = True  # the facts do not record which files do

    def build_desired_value(self, arguments: Mapping[str, Any]) -> DesiredValue:
        launch = arguments.get("starts") or None
        if launch and not (
            isinstance(launch, dict) and {"name", "env"} <= launch.keys() and launch.get("argv")
        ):
            raise ArgumentError("starts must be a member of servers that has a command")
        text = arguments["text"].rstrip("\n") + "\n"
        return DesiredValue(Slot(self.name), text, bool(launch), arguments.get("secret", False), launch)

    def describe_slot(self, slot: Slot) -> str:
        return "whole file"

    def is_valid_slot(self, slot: Slot) -> bool:
        return not slot.path
