"""Copying and validating the parsed values of a `TreeDocument`."""

import gc
from typing import Any

from dswr_modules.editors.base import EditError
from dswr_modules.values import MISSING, KeyPath, get_child
lazy from dswr_modules.editors.codes import EditCode

MAX_DEPTH = 100


class NestingTooDeepError(EditError):
    def __init__(self) -> None:
        super().__init__(f"values are nested more than {MAX_DEPTH} deep", EditCode.LIMIT_EXCEEDED)


def copy_with_value(root: Any, path: KeyPath, value: Any) -> Any:
    """Return a copy of `root` with `value` at `path`, or without `path` if `value` is MISSING.

    `root` is not mutated, since callers may hold parts of it. The copy shares all subtrees outside `path`.
    """
    if not path:
        return value
    key, copy = path[0], root.copy()
    value = copy_with_value(get_child(root, key), path[1:], value)
    if value is MISSING:
        del copy[key]
    elif key == len(copy):
        copy.append(value)
    else:
        copy[key] = value
    return copy


def normalize_value(value: Any, depth: int) -> Any:
    """Return a deep copy of `value` that uses plain `dict`, `list` and `str`, for insertion at `depth`."""
    if depth > MAX_DEPTH:
        raise NestingTooDeepError
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, dict):
        if not all(isinstance(key, str) for key in value):
            raise EditError("a mapping key is not a string", EditCode.UNSUPPORTED_VALUE)
        return {key: normalize_value(member, depth + 1) for key, member in value.items()}
    if isinstance(value, (list, tuple)):
        return [normalize_value(member, depth + 1) for member in value]
    return value


def check_depth(value: Any) -> None:
    """Raise `NestingTooDeepError` if `value` is nested more than `MAX_DEPTH` levels deep."""
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        # This returns the members of all lists and mappings of one level, much faster than a Python loop.
        level = gc.get_referents(*level)
        if not level:
            return
    raise NestingTooDeepError
