"""What a plan or a verification reports to the user. Text and JSON output are rendered from these records."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from dswr.errors import DswrError, UnreachableError
from dswr.model.diagnostics import Diagnostic, Severity


class Action(StrEnum):
    ADD = "add"
    CHANGE = "change"
    REMOVE = "remove"


class Status(StrEnum):
    OK = "ok"
    CHANGED = "changed"
    REFUSED = "refused"
    FAILED = "failed"
    UNREACHABLE = "unreachable"


class Change(NamedTuple):
    """One changed value. It holds no secret and no text of the user's. The fields are the keys of `--json`."""

    action: Action
    file: str
    what: str
    old: str = ""
    new: str = ""
    reason: str = ""
    diff: tuple[str, ...] = ()
    committed: bool = False


class Section(NamedTuple):
    """The changes and diagnostics of one agent in one scope; with no agent, of the scope or the machine."""

    agent: str = ""
    scope: str = ""
    changes: tuple[Change, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()

    @property
    def notes(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.severity is Severity.NOTE]

    @property
    def refusals(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.severity is Severity.ERROR]


class Report(NamedTuple):
    """The result of one operation on one machine."""

    machine: str
    sections: tuple[Section, ...] = ()
    error: Diagnostic | None = None  # why the operation failed as a whole
    error_exit_code: int = 0
    target_count: int = 0  # the selected pairs of agent and scope

    @classmethod
    def from_error(cls, machine: str, error: DswrError) -> Report:
        return cls(machine, error=Diagnostic.from_error(error), error_exit_code=error.exit_code)

    @property
    def changes(self) -> list[Change]:
        return [*section.changes for section in self.sections]

    @property
    def status(self) -> Status:
        if self.error:
            return Status.UNREACHABLE if self.error_exit_code == UnreachableError.exit_code else Status.FAILED
        if any(section.refusals for section in self.sections):
            return Status.REFUSED
        return Status.CHANGED if any(section.changes for section in self.sections) else Status.OK


def count_changes(reports: Iterable[Report]) -> dict[Action, int]:
    counts = dict.fromkeys(Action, 0)
    for change in [*report.changes for report in reports]:
        counts[change.action] += 1
    return counts
