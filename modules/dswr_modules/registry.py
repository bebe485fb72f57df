"""The modules by name, and the operations on a slot of any module."""

from collections.abc import Mapping
from typing import Any

from dswr_modules.base import Module
from dswr_modules.block import BlockModule
from dswr_modules.editors.base import Document
from dswr_modules.file import FileModule
from dswr_modules.item import ItemModule
from dswr_modules.key import KeyModule
from dswr_modules.slots import Slot
from dswr_modules.values import MISSING, KeyPath

MODULES: Mapping[str, Module] = frozendict(
    {module.name: module for module in (KeyModule(), ItemModule(), BlockModule(), FileModule())}
)


def is_text_slot(slot: Slot) -> bool:
    return MODULES[slot.module].is_text


def describe_slot(slot: Slot) -> str:
    return MODULES[slot.module].describe_slot(slot)


def locate_slot(document: Document, slot: Slot) -> KeyPath | None:
    return MODULES[slot.module].locate_slot(document, slot)


def read_slot(document: Document, slot: Slot) -> Any:
    """Return the value of `slot`, or MISSING."""
    path = locate_slot(document, slot)
    return MISSING if path is None else document.get(path)


def write_slot(document: Document, slot: Slot, value: Any) -> None:
    path = locate_slot(document, slot)
    if path is None:
        document.append_item(slot.path, value)
    else:
        document.set_value(path, value)
