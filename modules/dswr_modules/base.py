"""The interface of a module. A module turns the arguments of a task into a slot and its desired value."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple

from dswr_modules.editors.base import Document
from dswr_modules.slots import Slot
from dswr_modules.values import KeyPath, Keys


class ArgumentType(StrEnum):
    TEXT = "text"
    CONTENT = "content"  # text that a task may instead take from a file, with `template`
    BOOLEAN = "boolean"
    KEY_PATH = "key-path"  # a list of keys, or a template that gives one
    ANY = "any"


class Argument(NamedTuple):
    type: ArgumentType
    help: str
    is_required: bool = False


class ArgumentError(ValueError):
    """A rendered argument has the wrong shape."""


class DesiredValue(NamedTuple):
    slot: Slot
    value: Any
    is_entry: bool = False
    is_secret: bool = False
    launch: Mapping[str, Any] | None = None  # the server that the value starts, if it is a plugin


class Module(ABC):
    name: ClassVar[str]
    help: ClassVar[str]
    syntaxes: ClassVar[tuple[str, ...]]
    arguments: ClassVar[Mapping[str, Argument]]  # in addition to `file` and `name`, which all modules take
    is_text: ClassVar[bool] = False  # the facts store a digest of the value, and the plan a line count
    may_hold_secret: ClassVar[bool] = False  # the plan never shows a removed value

    @abstractmethod
    def build_desired_value(self, arguments: Mapping[str, Any]) -> DesiredValue:
        """Return what the rendered `arguments` ask for. Raises ArgumentError."""

    @abstractmethod
    def describe_slot(self, slot: Slot) -> str:
        """Return the name of `slot` in a plan."""

    @abstractmethod
    def is_valid_slot(self, slot: Slot) -> bool:
        """Return whether `slot`, read from stored facts, has the shape that this module gives its slots."""

    def locate_slot(self, document: Document, slot: Slot) -> KeyPath | None:
        """Return the path at which `slot` is or would be; None if it must be appended to `slot.path`."""
        return slot.path + slot.inner


def parse_key_path(path: object) -> Keys:
    if not (isinstance(path, list) and all(isinstance(key, str) for key in path)):
        raise ArgumentError("path must be a list of keys")
    return tuple(path)
