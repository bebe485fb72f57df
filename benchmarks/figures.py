"""A measured figure, and the Markdown table of figures."""

from collections.abc import Iterable
from typing import NamedTuple

_VERDICTS = frozendict({None: "", True: "met", False: "**missed**"})


class Figure(NamedTuple):
    label: str
    measured: str
    target: str = ""
    is_target_met: bool | None = None  # None if there is no target


def render_table(figures: Iterable[Figure]) -> str:
    rows = [
        f"| {label} | {measured} | {target} | {_VERDICTS[is_target_met]} |"
        for label, measured, target, is_target_met in figures
    ]
    return "\n".join(["| What | Measured | Target | |", "|---|---|---|---|", *rows])
