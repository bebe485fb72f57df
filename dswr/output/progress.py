"""The progress of a run over many machines, on standard error: a live bar on a terminal, else one line each."""

import sys
from collections import Counter
from typing import Self

from dswr.model.report import Report, Status

BAR_WIDTH = 20
_CLEAR_LINE = "\r\x1b[K"


class Progress:
    def __init__(self, machine_count: int) -> None:
        self._machine_count = machine_count
        self._is_live = machine_count > 1 and sys.stderr.isatty()
        self._status_counts: Counter[Status] = Counter()

    def __enter__(self) -> Self:
        self._render_bar()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._is_live:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)

    def add_report(self, report: Report) -> None:
        self._status_counts[report.status] += 1
        if self._machine_count > 1 and not self._is_live:
            print(
                f"[{self._status_counts.total()}/{self._machine_count}] {report.machine}: {report.status}",
                file=sys.stderr,
            )
        self._render_bar()

    def _render_bar(self) -> None:
        if self._is_live:
            finished_count = self._status_counts.total()
            bar = ("#" * (BAR_WIDTH * finished_count // self._machine_count)).ljust(BAR_WIDTH, ".")
            counts = "".join(f"  {count} {status}" for status, count in self._status_counts.items())
            print(
                f"{_CLEAR_LINE}[{bar}] {finished_count}/{self._machine_count}{counts}",
                end="",
                file=sys.stderr,
                flush=True,
            )
