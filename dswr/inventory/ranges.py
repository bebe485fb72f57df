"""Expands a `hosts` entry that has ranges or a port, such as `web[01:20]:2222`."""

import re
from collections.abc import Sequence
from itertools import product
from math import prod

from dswr.errors import UsageError
from dswr.yaml_source import LocatedDict, attach_location
lazy from dswr.inventory.codes import InventoryCode

MAX_RANGE_SIZE = 100_000  # machines that one entry expands to

_LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
_RANGE = r"(\d{0,18}):(\d{1,18})(?::(\d{1,18}))?|([a-zA-Z]):([a-zA-Z])(?::(\d{1,18}))?"
_NAME_AND_PORT = r"(?:\[([\da-fA-F.]*:[\da-fA-F.]*:[\da-fA-F:.]*)\]|((?:[^:\[\]]|\[[^\]]*\])+)):(\d{1,9})"


def expand_entry(entry: str, location: str) -> tuple[list[str], LocatedDict | None]:
    """Return the machine names in `entry`, and a layer that sets `ansible_port` if it has a port."""
    port_layer = None
    if match := re.fullmatch(_NAME_AND_PORT, entry):
        entry, port_layer = match[1] or match[2], attach_location({"ansible_port": int(match[3])}, location)
    parts = re.split(r"\[([^\[\]]*)\]", entry)  # literal text at even indexes, ranges at odd indexes
    if any("[" in part for part in parts):
        raise UsageError(f'{location}: a range has no closing "]"', InventoryCode.INVALID_RANGE)
    values = [_parse_range(part, location) if index % 2 else [part] for index, part in enumerate(parts)]
    if prod(map(len, values)) > MAX_RANGE_SIZE:
        message = f"{location}: this range has over {MAX_RANGE_SIZE:,} machines"
        raise UsageError(message, InventoryCode.LIMIT_EXCEEDED)
    texts = []
    for index, part in enumerate(parts):
        width = len(part.partition(":")[0]) if index % 2 and part.startswith("0") else 0
        texts.append([str(value).zfill(width) for value in values[index]])
    return list(map("".join, product(*texts))), port_layer


def _parse_range(text: str, location: str) -> Sequence[int] | Sequence[str]:
    values: Sequence[int] | Sequence[str] = ()
    match = re.fullmatch(_RANGE, text, re.ASCII)
    if match and (stride := int(match[3] or match[6] or 1)):
        if match[4]:
            values = _LETTERS[_LETTERS.index(match[4]) : _LETTERS.index(match[5]) + 1 : stride]
        elif len(match[1]) > 1 and match[1][0] == "0" and len(match[1]) != len(match[2]):
            message = f"{location}: both bounds of a zero-padded range must have the same length"
            raise UsageError(message, InventoryCode.INVALID_RANGE)
        else:
            values = range(int(match[1] or 0), int(match[2]) + 1, stride)
    if not values:
        message = f"{location}: a range must be [first:last] or [first:last:stride], in ascending order"
        raise UsageError(message, InventoryCode.INVALID_RANGE)
    return values
