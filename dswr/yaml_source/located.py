"""The types of loaded values: containers with line numbers, and tagged strings.

The containers subclass `dict` and `list`, so reading them runs at native speed and they need no conversion
for templates or `json`.
"""

from collections.abc import Mapping
from typing import Any


class Unsafe(str):
    """A string tagged `!unsafe`, which is never rendered as a template."""

    __slots__ = ()


class Vault(str):
    """The ciphertext of a value tagged `!vault`."""

    __slots__ = ()


class LocatedDict(dict[str, Any]):
    __slots__ = ("file", "line", "lines", "source_texts")
    file: str
    line: int  # 0 if the source has no lines
    lines: dict[Any, int]  # by key
    source_texts: (
        dict[Any, str] | None
    )  # by key, for numbers and booleans whose text differs from `str(value)`


class LocatedList(list[Any]):
    __slots__ = ("file", "line", "lines", "source_texts")
    file: str
    line: int
    lines: dict[Any, int]  # by index
    source_texts: dict[Any, str] | None


def get_location(container: Any, key: Any = None) -> str:
    """Return the "file:line" of `container[key]`, or else of `container`, or "" if it has no location."""
    if not isinstance(container, LocatedDict | LocatedList):
        return ""
    line = container.lines.get(key, container.line)
    return f"{container.file}:{line}" if line else container.file


def get_source_text(container: Any, key: Any) -> str:
    """Return the scalar `container[key]` as written: "1.10" and "off" for the values 1.1 and False."""
    value = container[key]
    source_text = (getattr(container, "source_texts", None) or {}).get(key)
    return source_text or (str(value).lower() if isinstance(value, bool) else str(value))


def attach_location(values: Mapping[str, Any], location: str) -> LocatedDict:
    """Return a copy of `values` in which every key has `location`, such as "-e" for the command line."""
    mapping = LocatedDict(values)
    mapping.file, mapping.line, mapping.lines, mapping.source_texts = location, 0, {}, None
    return mapping
