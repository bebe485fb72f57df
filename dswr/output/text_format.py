"""Reports as text. Machines with equal reports are shown once."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from itertools import groupby
from typing import NamedTuple

from dswr.model.diagnostics import Diagnostic
from dswr.model.report import Action, Change, Report, Section, Status, count_changes
from dswr.model.scope import GLOBAL_SCOPE_ID

MAX_KEY_WIDTH = 40
MAX_FAILED_NAMES = 200
MAX_GROUP_NAMES = 10
MAX_SUMMARY_NAMES = 5


class Style(Enum):
    """The values are ANSI SGR parameters."""

    PLAIN = ""
    ADDED = "32"
    CHANGED = "33"
    REMOVED = "31"
    ERROR = "1;31"
    TITLE = "1"
    NOTE = "2"


class Line(NamedTuple):
    text: str = ""
    style: Style = Style.PLAIN


_SIGNS = frozendict({Action.ADD: "+", Action.CHANGE: "~", Action.REMOVE: "-"})
_SIGN_STYLES = frozendict({"+": Style.ADDED, "~": Style.CHANGED, "-": Style.REMOVED})


def render_reports(reports: Sequence[Report], *, diff: bool = False, color: bool = False) -> str:
    """Return the changes, diagnostics and errors of `reports`, as the command line shows them."""
    return join_lines(iter_report_lines(reports, diff), color)


def join_lines(lines: Iterable[Line], color: bool) -> str:
    """Control characters are escaped, because names come from machines and lock files."""
    rendered = []
    for text, style in lines:
        text = text.rstrip()
        if not text.isprintable():
            text = "".join(
                character if character.isprintable() else ascii(character)[1:-1] for character in text
            )
        rendered.append(f"\x1b[{style.value}m{text}\x1b[0m" if color and style.value else text)
    return "\n".join(rendered)


def iter_report_lines(reports: Sequence[Report], diff: bool = False) -> Iterator[Line]:
    groups: dict[tuple[object, ...], list[Report]] = {}
    for report in reports:
        groups.setdefault((report.sections, report.error), []).append(report)
    for first, *others in groups.values():
        if others and (first.error or first.sections):
            names = _join_names([first, *others], MAX_FAILED_NAMES if first.error else MAX_GROUP_NAMES)
            yield Line(f"{len(others) + 1} machines alike: {names}", Style.TITLE)
        label = f"{first.machine} +{len(others)}" if others else first.machine
        if first.error:
            yield Line(f"{label}  {first.status}", Style.ERROR)
            yield from (Line(f"  {text}") for text in first.error.message.splitlines())
            yield Line()
        shown_notes: set[Diagnostic] = set()
        for section in first.sections:
            diagnostics = tuple(
                diagnostic for diagnostic in section.diagnostics if diagnostic not in shown_notes
            )
            shown_notes.update(section.notes)
            if section.changes or diagnostics:
                yield from _iter_section_lines(
                    label, section._replace(diagnostics=diagnostics), "note: ", diff
                )


def iter_plan_lines(reports: Sequence[Report], is_check: bool, diff: bool) -> Iterator[Line]:
    yield from iter_report_lines(reports, diff)
    add, change, remove = count_changes(reports).values()
    counts = (
        f"Plan: {add} to add, {change} to change, {remove} to remove"
        if is_check
        else f"Done: {add} added, {change} changed, {remove} removed"
    )
    yield Line(f"{counts} on {_format_count(len(reports), 'machine')}.", Style.TITLE)
    statuses = [report.status for report in reports]
    for status in Status:
        matching = [report for report, actual in zip(reports, statuses, strict=True) if actual is status]
        is_success = status in (Status.OK, Status.CHANGED)
        if matching and (len(reports) > 1 or not is_success):
            names = _join_names(matching, MAX_SUMMARY_NAMES if is_success else MAX_FAILED_NAMES)
            yield Line(
                f"  {status:11} {len(matching):4}  {names}", Style.PLAIN if is_success else Style.ERROR
            )


def iter_verification_lines(reports: Sequence[Report]) -> Iterator[Line]:
    failed = [report for report in reports if report.error]
    yield from iter_report_lines(failed)
    problem_count = len(failed)
    for report in reports:
        for section in report.sections:
            problem_count += len(section.refusals)
            yield from _iter_section_lines(report.machine, section, note_prefix="", diff=False)
    yield Line(
        f"Verified {_format_count(len(reports), 'machine')}: {_format_count(problem_count, 'problem')}.",
        Style.TITLE,
    )


def iter_table_lines(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[Line]:
    widths = [max(map(len, cells)) for cells in zip(columns, *rows, strict=True)]
    for row in ([column.upper() for column in columns], *rows):
        yield Line("  ".join(map(str.ljust, row, widths, strict=True)))


def _iter_section_lines(label: str, section: Section, note_prefix: str, diff: bool) -> Iterator[Line]:
    yield Line("  ".join(filter(None, (label, section.agent, section.scope))), Style.TITLE)
    for (file, is_committed), group in groupby(
        section.changes, lambda change: (change.file, change.committed)
    ):
        changes = list(group)
        is_project = section.scope not in ("", GLOBAL_SCOPE_ID)
        yield Line(f"  {file}" + ("  (commit)" if is_committed else "  (this machine)" if is_project else ""))
        width = min(MAX_KEY_WIDTH, max(len(change.what) for change in changes))
        for change in changes:
            yield from _iter_change_lines(change, width, diff)
    yield from (Line(f"  ! {refusal.message}", Style.ERROR) for refusal in section.refusals)
    yield from (Line(f"  {note_prefix}{note.message}", Style.NOTE) for note in section.notes)
    yield Line()


def _iter_change_lines(change: Change, width: int, diff: bool) -> Iterator[Line]:
    sign, values = _SIGNS[change.action], " -> ".join(filter(None, (change.old, change.new)))
    reason = f"  ({change.reason})" if change.reason else ""
    yield Line(f"    {sign} {change.what:{width}}  {values}{reason}", _SIGN_STYLES[sign])
    for text in change.diff if diff else ():
        yield Line(f"        {text[0]} {text[1:].expandtabs()}", _SIGN_STYLES[text[0]])


def _format_count(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _join_names(reports: Sequence[Report], limit: int) -> str:
    names = ", ".join(report.machine for report in reports[:limit])
    return f"{names} and {len(reports) - limit} more" if len(reports) > limit else names
