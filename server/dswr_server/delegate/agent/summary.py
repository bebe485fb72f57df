"""Shortens the model's summary by omitting whole findings."""

import re
from enum import IntEnum

_ITEM_MARKER = re.compile(r"[-*•] |\d+[.)] |#+ |\*\*|\W*not done", re.IGNORECASE)
_NOT_DONE_MARKER = re.compile(r"\W*not done", re.IGNORECASE)
_OMISSION_NOTICE = "[{} of {} parts left out: see the summary section]"


class _Rank(IntEnum):
    """The kind of line that starts a finding. A line of a lower rank continues the finding."""

    TEXT = 0
    BULLET = 1
    TITLE = 2  # a heading, a number or bold text


def shorten_summary(summary: str, max_length: int) -> str:
    """Return the leading findings of `summary` that fit in `max_length`. The "Not done" part has priority."""
    if len(summary) <= max_length:
        return summary
    findings = _split_findings(summary)
    not_done_index = next(
        (index for index, finding in enumerate(findings) if _NOT_DONE_MARKER.match(finding)), len(findings)
    )
    remaining_length = max_length - len(_OMISSION_NOTICE) - 8
    selected_indexes = []
    for indexes in (range(not_done_index, len(findings)), range(not_done_index)):
        for index in indexes:
            if len(findings[index]) >= remaining_length:
                break
            remaining_length -= len(findings[index]) + 1
            selected_indexes.append(index)
    notice = _OMISSION_NOTICE.format(len(findings) - len(selected_indexes), len(findings))
    return "\n".join([*(findings[index] for index in sorted(selected_indexes)), notice])


def _split_findings(summary: str) -> list[str]:
    """Split Markdown into findings. Bullets under a heading or a number belong to it, and code blocks stay whole."""
    findings: list[list[str]] = []
    is_in_code_block, is_after_blank_line, finding_rank = False, True, _Rank.TEXT
    for line in summary.split("\n"):
        marker = None if is_in_code_block else _ITEM_MARKER.match(line)
        line_rank = _get_rank(marker[0]) if marker else _Rank.TEXT
        is_new_paragraph = (
            is_after_blank_line
            and not is_in_code_block
            and finding_rank is _Rank.TEXT
            and line[:1].strip()
            and not line.startswith("```")
        )
        is_heading_detail = line_rank is _Rank.BULLET and bool(findings) and findings[-1][0].startswith("#")
        is_new_item = line_rank is not _Rank.TEXT and line_rank >= finding_rank and not is_heading_detail
        if marker and _NOT_DONE_MARKER.match(line):
            findings.append([])
            finding_rank = _Rank.TEXT
        elif not findings or is_new_paragraph or is_new_item:
            findings.append([])
            finding_rank = line_rank
        findings[-1].append(line)
        is_in_code_block ^= line.lstrip().startswith("```")
        is_after_blank_line = not line.strip()
    return ["\n".join(lines).rstrip() for lines in findings]


def _get_rank(marker: str) -> _Rank:
    return _Rank.BULLET if marker.startswith(("-", "•")) or marker == "* " else _Rank.TITLE
