"""A plan is plain data: all that is needed to show the changes to a machine, and to apply them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from dswr.model.machine import Machine
from dswr.model.report import Change, Report
from dswr.model.request import Request


class FileContent(NamedTuple):
    data: bytes
    mode: int | None = None  # applies when the file is created; None follows the umask

    def __repr__(self) -> str:
        """Omit the data, which may hold a secret."""
        return f"FileContent({len(self.data)} bytes, mode={self.mode})"


class FileWrite(NamedTuple):
    """One file to create (`before` is None), replace, or remove (`after` is None)."""

    path: str  # a real path
    before: FileContent | None
    after: FileContent | None
    agent_lock_path: str | None = None

    @classmethod
    def from_bytes(
        cls,
        path: str,
        before: bytes | None,
        after: bytes | None,
        mode: int | None = None,
        agent_lock_path: str | None = None,
    ) -> FileWrite:
        old, new = (None if data is None else FileContent(data, mode) for data in (before, after))
        return cls(path, old, new, agent_lock_path)


class SymlinkChange(NamedTuple):
    path: str
    old_target: str | None
    new_target: str | None


class PackageInstall(NamedTuple):
    """Install or upgrade a package in a directory of its own."""

    package: str
    directory: str
    arguments: Mapping[str, str | None]  # for the package's installer
    is_upgrade: bool  # the facts already record `directory`
    change: Change


class StateChange(NamedTuple):
    """The stored JSON of the machine's facts or of a project's lock file, before and after a run."""

    project: str | None
    before: Any
    after: Any


class StateFiles(NamedTuple):
    """The machine's state as it was read. A plan applies only while these files are unchanged."""

    directory: str  # a real path
    missing_directories: tuple[str, ...]  # `directory` and its ancestors, if they do not exist
    facts_path: str
    facts: FileContent | None
    journal_path: str
    journal: FileContent | None


class Recovery(NamedTuple):
    """What brings the facts in line with the files after an interrupted run."""

    transaction_id: str
    writes: tuple[FileWrite, ...]
    stale_files: tuple[str, ...]
    agent_lock_paths: tuple[str, ...]
    directories_to_remove: tuple[str, ...]


class Plan(NamedTuple):
    machine: Machine
    request: Request
    report: Report
    state_files: StateFiles
    is_empty: bool  # applying it would write nothing
    directories_to_create: tuple[str, ...]  # outermost first
    package_installs: tuple[PackageInstall, ...]
    symlink_changes: tuple[SymlinkChange, ...]
    writes: tuple[FileWrite, ...]  # in the order in which they must take effect
    state_changes: tuple[StateChange, ...]
    backups_to_remove: tuple[str, ...]
    package_directories_to_remove: tuple[str, ...]
    directories_to_remove: tuple[str, ...]  # innermost first, and only if empty
    recovery: Recovery | None = None  # must be applied first
    is_api_key_missing: bool = False  # the plan can be shown, but not applied
