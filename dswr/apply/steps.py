"""Turning a plan into steps, each with its inverse. Nothing here does I/O."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dswr.apply.journal import Journal, get_staged_path, get_write_backup_path, serialize_journal
from dswr.connections.steps import (
    AcquireAgentLock,
    AssertContent,
    CreateDirectory,
    CreateSymlink,
    ReleaseLocks,
    RemoveDirectory,
    RemoveFile,
    ReplaceFile,
    StageFile,
    Step,
)
from dswr.model.claims import PRIVATE_FILE_MODE
from dswr.model.paths import is_within
from dswr.model.plan import (
    FileContent,
    FileWrite,
    PackageInstall,
    Plan,
    Recovery,
    SymlinkChange,
)
from dswr.state.locations import JOURNAL_NAME


class ReversibleStep(NamedTuple):
    step: Step | PackageInstall
    inverse: Sequence[Step] = ()


class TransactionSteps(NamedTuple):
    reversible: list[ReversibleStep]  # the last writes the facts, which commits the transaction
    cleanup: list[Step]


def build_steps(plan: Plan, journal: Journal) -> TransactionSteps:
    """Write the journal, stage every file, and then replace each only if it is still as it was read."""
    directory, transaction_id = plan.state_files.directory, journal.transaction_id
    journal_path = f"{directory}/{JOURNAL_NAME}"
    staged_journal_path = f"{journal_path}.new"
    reversible = [
        ReversibleStep(
            StageFile(staged_journal_path, serialize_journal(journal), mode=PRIVATE_FILE_MODE),
            [RemoveFile(staged_journal_path)],
        ),
        ReversibleStep(
            ReplaceFile(staged_journal_path, journal_path, f"{journal_path}.old"), [RemoveFile(journal_path)]
        ),
        *(
            ReversibleStep(CreateDirectory(path), [RemoveDirectory(path)])
            for path in plan.directories_to_create
        ),
        *map(ReversibleStep, plan.package_installs),  # an install is kept for the next attempt
        *(
            ReversibleStep(step, [RemoveFile(step.path)])
            for step in _stage_writes(plan.writes, transaction_id)
        ),
        *[*_build_symlink_steps(change) for change in plan.symlink_changes if change.new_target],
    ]
    for index, write in enumerate(plan.writes):
        reversible += _build_write_steps(write, transaction_id, get_write_backup_path(directory, index))
    cleanup: list[Step] = [
        *(
            RemoveFile(get_staged_path(write.path, transaction_id))
            for write in plan.writes
            if _is_moved_aside(write)
        ),
        *map(RemoveFile, plan.backups_to_remove),
        *(RemoveFile(change.path) for change in plan.symlink_changes if not change.new_target),
        *(RemoveDirectory(path, is_recursive=True) for path in plan.package_directories_to_remove),
        *_finish_transaction(directory, plan.directories_to_remove, list_agent_locks(plan)),
    ]
    return TransactionSteps(reversible, cleanup)


def build_rollback_steps(steps: Sequence[ReversibleStep], failed_index: int) -> list[Step]:
    """Return the inverses of the steps before `failed_index`, last first."""
    # A step that fails has no effect, except that staging may leave a partial file.
    end = failed_index + isinstance(steps[failed_index].step, StageFile)
    return [*step.inverse for step in reversed(steps[:end])]


def build_recovery_steps(recovery: Recovery, state_directory: str) -> list[Step]:
    """Every step can be repeated and the journal is removed last, so a second kill is harmless."""
    transaction_id, backup_path = recovery.transaction_id, get_write_backup_path(state_directory, "repair")
    return [
        *map(AcquireAgentLock, recovery.agent_lock_paths),
        *_stage_writes(recovery.writes, transaction_id),
        *[*_replace_file(write, transaction_id, backup_path) for write in recovery.writes],
        *map(RemoveFile, recovery.stale_files),
        *_finish_transaction(state_directory, recovery.directories_to_remove, recovery.agent_lock_paths),
    ]


def build_content_check(path: str, content: FileContent | None) -> AssertContent:
    return AssertContent(path, None if content is None else content.data)


def list_agent_locks(plan: Plan) -> list[str]:
    return [write.agent_lock_path for write in plan.writes if write.agent_lock_path]


def filter_ancestors(directories: Iterable[str], paths: Sequence[str]) -> list[str]:
    """Return those of `directories` that are or contain one of `paths`."""
    return [directory for directory in directories if any(is_within(path, directory) for path in paths)]


def _stage_writes(writes: Iterable[FileWrite], transaction_id: str) -> list[StageFile]:
    return [
        StageFile(
            get_staged_path(write.path, transaction_id),
            write.after.data,
            write.path if write.before else None,
            write.after.mode,
        )
        for write in writes
        if write.after
    ]


def _replace_file(write: FileWrite, transaction_id: str, backup_path: str) -> list[Step]:
    path = write.path
    return [
        *([AcquireAgentLock(write.agent_lock_path)] if write.agent_lock_path else []),
        build_content_check(path, write.before),
        ReplaceFile(get_staged_path(path, transaction_id), path, backup_path)
        if write.after
        else RemoveFile(path),
    ]


def _is_moved_aside(write: FileWrite) -> bool:
    """A removed file of unknown mode is renamed until the commit, so that a rollback cannot widen its access."""
    return write.after is None and write.before is not None and write.before.mode is None


def _build_write_steps(write: FileWrite, transaction_id: str, backup_path: str) -> list[ReversibleStep]:
    *checks, replacement = _replace_file(write, transaction_id, backup_path)
    reverse_write = write._replace(before=write.after, after=write.before)
    inverse = _replace_file(reverse_write, transaction_id, backup_path)
    if _is_moved_aside(write):
        replacement = ReplaceFile(write.path, get_staged_path(write.path, transaction_id), backup_path)
    else:
        inverse = [*_stage_writes([reverse_write], transaction_id), *inverse]
    return [*map(ReversibleStep, checks), ReversibleStep(replacement, inverse)]


def _build_symlink_steps(change: SymlinkChange) -> list[ReversibleStep]:
    path, old_target, new_target = change
    assert new_target
    removal = [ReversibleStep(RemoveFile(path), [CreateSymlink(path, old_target)])] if old_target else []
    return [*removal, ReversibleStep(CreateSymlink(path, new_target), [RemoveFile(path)])]


def _finish_transaction(
    state_directory: str, directories: Sequence[str], agent_lock_paths: Sequence[str]
) -> list[Step]:
    """Remove `directories`. Those that hold the journal or a lock can be removed only after those."""
    last = filter_ancestors(directories, [state_directory, *agent_lock_paths])
    return [
        *(RemoveDirectory(path) for path in directories if path not in last),
        RemoveFile(f"{state_directory}/{JOURNAL_NAME}"),
        ReleaseLocks(),
        *map(RemoveDirectory, last),
    ]
