"""Formatting values for a plan, so that it shows no secret and no text of the user's."""

import json
from functools import lru_cache
from typing import Any, NamedTuple

from dswr.plan.entries import list_launch_values
from dswr.roles.model import EntryFormat
from dswr.secrets import is_displayable, is_likely_secret
from dswr_modules.registry import is_text_slot
from dswr_modules.slots import Slot
from dswr_modules.values import iter_strings

HIDDEN = "(not shown)"


class DisplayValue(NamedTuple):
    summary: str = ""
    lines: tuple[str, ...] = ()  # for `--diff`


def get_slot_key(slot: Slot) -> str:
    """Return the innermost key of `slot`, from which the secret detector judges its value."""
    return ("", *slot.path, *slot.inner)[-1]


def format_unmanaged_value(slot: Slot, value: Any) -> DisplayValue:
    is_shown = not (is_text_slot(slot) or slot.inner) and is_displayable(get_slot_key(slot), value)
    return DisplayValue(json.dumps(value) if is_shown else HIDDEN)


def format_managed_value(
    slot: Slot, value: Any, entry_format: EntryFormat | None, is_secret: bool
) -> DisplayValue:
    """`entry_format` is given if `value` is a server's entry."""
    if is_text_slot(slot):
        lines = value.splitlines()
        return DisplayValue(
            f"{len(lines)} line{'s' * (len(lines) != 1)}", (HIDDEN,) if is_secret else tuple(lines)
        )
    return _format_structured_value(get_slot_key(slot), json.dumps(value, default=str), entry_format)


@lru_cache(maxsize=4096)  # one entry goes to many projects and machines
def _format_structured_value(key: str, encoded_value: str, entry_format: EntryFormat | None) -> DisplayValue:
    value = json.loads(encoded_value)
    if not isinstance(value, dict):
        return DisplayValue(_format_json(key, value))
    lines = tuple(f"{name}: {_format_json(name, member)}" for name, member in value.items())
    launch = entry_format and " ".join(
        iter_strings(_mask_secrets("", list_launch_values(value, entry_format)))
    )
    return DisplayValue(launch or _format_json(key, value), lines)


def _format_json(key: str, value: Any) -> str:
    return json.dumps(_mask_secrets(key, value), ensure_ascii=False)


def _mask_secrets(key: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _mask_secrets(name, member) for name, member in value.items()}
    if isinstance(value, list):
        return [_mask_secrets("", member) for member in value]
    return HIDDEN if isinstance(value, str) and is_likely_secret(key, value) else value
