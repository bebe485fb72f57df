"""Lookup and comparison of parsed values. Agents rewrite their files, so format and key order are ignored."""

from collections.abc import Iterator
from typing import Any

type Keys = tuple[str, ...]

KeyPath = tuple[str | int, ...]
"""Mapping keys and list indexes, from the root."""

MISSING: Any = sentinel("MISSING")
"""The result of a lookup that finds no value. None is a value: it represents null."""


def are_equal(left: Any, right: Any, is_strict: bool = False, original: Any = MISSING) -> bool:
    """Return whether `left` equals `right`. A boolean never equals a number.

    With `is_strict`, all types must match, so `1` differs from `1.0`, and NaN equals NaN.
    `original` is the value of which `right` is an edited copy. Subtrees that the two share were not edited,
    and are compared with `==`, which is much faster on a large file.
    """
    if right is original and left == right:
        return True
    if is_strict and type(left) is not type(right):
        return False
    if isinstance(left, dict) and isinstance(right, dict):
        if left.keys() != right.keys():
            return False
        members: Any = right.items()
    elif isinstance(left, list) and isinstance(right, list):
        if len(left) != len(right):
            return False
        members = enumerate(right)
    elif left == right:
        return isinstance(left, bool) == isinstance(right, bool)
    else:
        return is_strict and left != left and right != right
    for key, member in members:
        original_member = MISSING if original is MISSING else get_child(original, key)
        if not are_equal(left[key], member, is_strict, original_member):
            return False
    return True


def get_child(parent: Any, key: str | int) -> Any:
    """Return the member of `parent` at a mapping key (`str`) or list index (`int`), or MISSING."""
    if isinstance(key, str):
        return parent.get(key, MISSING) if isinstance(parent, dict) else MISSING
    is_index = isinstance(parent, list) and isinstance(key, int) and 0 <= key < len(parent)
    return parent[key] if is_index else MISSING


def get_nested_value(value: Any, keys: KeyPath) -> Any:
    """Return the descendant of `value` at `keys`, or MISSING."""
    for key in keys:
        value = get_child(value, key)
    return value


def find_differences(actual: Any, desired: Any, prefix: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """Yield the keys and values to set for `actual` to contain `desired`. Extra keys are ignored."""
    if isinstance(actual, dict) and isinstance(desired, dict):
        for key, value in desired.items():
            yield from find_differences(actual.get(key, MISSING), value, (*prefix, key))
    elif not are_equal(actual, desired):
        yield prefix, desired


def contains_subset(actual: Any, desired: Any) -> bool:
    return next(find_differences(actual, desired), None) is None


def iter_leaves(value: Any, prefix: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """Yield each scalar, list and nested empty mapping in `value`, with its keys."""
    if isinstance(value, dict) and (value or not prefix):
        for key, member in value.items():
            yield from iter_leaves(member, (*prefix, key))
    else:
        yield prefix, value


def iter_strings(value: Any) -> Iterator[str]:
    """Yield each string in `value`, except mapping keys."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from iter_strings(member)
