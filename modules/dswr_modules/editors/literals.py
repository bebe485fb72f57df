"""The parts of value serialization that TOML and YAML have in common."""

from collections.abc import Iterable

_SHORT_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n", "\r": r"\r", "\t": r"\t"})


def build_escape_table(extra_code_points: Iterable[int] = ()) -> dict[int, str]:
    """Return a `str.translate` table for double-quoted strings. It always escapes control characters."""
    return {code: f"\\u{code:04X}" for code in (*range(32), 127, *extra_code_points)} | _SHORT_ESCAPES


def join_members(brackets: str, members: Iterable[str], padding: str = "") -> str:
    """Return the serialized `members` on one line, between the two characters of `brackets`."""
    text = ", ".join(members)
    return f"{brackets[0]}{padding}{text}{padding}{brackets[1]}" if text else brackets
