"""The size at which each agent truncates a tool result. Tools truncate first, at a boundary of their choice."""

import json
from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

from dswr_server.settings.resolver import Settings
from dswr_server.settings.retrieval import RESULT_CAP, STRUCTURED_CONTENT


def _count_utf8_bytes(text: str) -> int:
    return len(text.encode(errors="replace"))


def _count_utf16_units(text: str) -> int:
    """Return the length of `text` as JavaScript counts it."""
    return len(text.encode("utf-16-le", errors="replace")) // 2


def _count_json_utf16_units(text: str) -> int:
    return _count_utf16_units(json.dumps(text, ensure_ascii=False))


def _count_json_bytes(text: str) -> int:
    return _count_utf8_bytes(json.dumps(text, ensure_ascii=False))


def _count_gemini_units(text: str) -> int:
    """Return the size of `text` for Gemini CLI, which truncates at 40,000 characters and again at 64 KiB."""
    return max(_count_utf16_units(text), _count_utf8_bytes(text) * 40 // 64)


class ResultCap(NamedTuple):
    max_size: int = 0  # in the unit of `measure_size`; 0 disables the cap, including `max_lines`
    measure_size: Callable[[str], int] = len
    max_lines: int = 0  # 0 is unlimited

    def can_fit(self, text: str) -> bool:
        if not self.max_size:
            return True
        return self.measure_size(text) <= self.max_size and not 0 < self.max_lines <= text.count("\n")

    def find_largest_fit(self, render: Callable[[int], str], maximum: int) -> int:
        """Return the largest n up to `maximum` for which `render(n)` fits, or 0.

        The size of `render(n)` must not decrease as n increases.
        """
        if self.can_fit(render(maximum)):
            return maximum
        return bisect_left(range(1, maximum), True, key=lambda n: not self.can_fit(render(n)))


# The keys are values of clientInfo.name. Each size leaves a margin for the agent's wrapper around the text.
_CAPS_BY_CLIENT_NAME = frozendict(
    {
        "claude-code": ResultCap(49_000, _count_utf16_units),
        # 10,000 tokens of four bytes each; Codex's scripts print the result as JSON.
        "codex-mcp-client": ResultCap(39_000, _count_json_bytes),
        "gemini-cli-mcp-client": ResultCap(39_000, _count_gemini_units),
        "copilot-cli": ResultCap(20_000, _count_utf8_bytes),
        "@cline/core": ResultCap(7_800, _count_json_utf16_units),
        "opencode": ResultCap(50_000, _count_utf8_bytes, max_lines=1_990),
        "pi": ResultCap(20_000, _count_utf8_bytes),
    }
)


def get_result_cap(client_name: str, settings: Settings) -> ResultCap:
    cap = _CAPS_BY_CLIENT_NAME.get(client_name, ResultCap())
    if (max_size := settings[RESULT_CAP]) >= 0:
        return ResultCap(max_size, cap.measure_size)
    if settings[STRUCTURED_CONTENT]:
        # The agent may count the text and the structured copy, including the copy's keys and escapes.
        return cap._replace(max_size=cap.max_size * 2 // 5)
    return cap
