"""Executing the steps of a plan on a machine, under the run lock."""

import os
from collections.abc import Sequence
from itertools import groupby
from typing import cast

from dswr.apply.journal import build_journal
from dswr.apply.steps import (
    build_content_check,
    build_recovery_steps,
    build_rollback_steps,
    build_steps,
    filter_ancestors,
    list_agent_locks,
)
from dswr.connections.protocol import Connection
from dswr.connections.steps import (
    AcquireAgentLock,
    AcquireRunLock,
    ConcurrentModificationError,
    CreateDirectory,
    ReleaseLocks,
    RemoveDirectory,
    Step,
    StepError,
)
from dswr.errors import DswrError, UnreachableError
from dswr.model.plan import PackageInstall, Plan, Recovery, StateFiles
from dswr.packages.actions import install_package
lazy from dswr.model.codes import Code
lazy from dswr.packages.preload import preload_modules_if_removed


class Transaction:
    """The writes of one run to one machine.

    After a ConcurrentModificationError it keeps its locks and installed packages for the next attempt.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._has_run_lock = False
        self.unrecorded_directories: list[str] = []  # they hold a lock or a package, and no facts record them
        self.unrecorded_installs: list[PackageInstall] = []

    def apply_plan(self, plan: Plan) -> None:
        """Apply `plan` whole, or roll back and raise DswrError."""
        if plan.package_directories_to_remove:
            preload_modules_if_removed(plan.package_directories_to_remove)
        self._acquire_run_lock(plan.state_files)
        journal = build_journal(plan, os.urandom(4).hex(), self.unrecorded_directories)
        reversible, cleanup = build_steps(plan, journal)
        failure = self._execute_steps([*(step for step, _ in reversible), *cleanup])
        if failure is None:
            self._has_run_lock, self.unrecorded_directories, self.unrecorded_installs = False, [], []
            return
        index, error = failure
        if index >= len(reversible):
            self.unrecorded_installs = []
            raise DswrError(
                f"{error}; the changes were made, and the next run cleans up", Code.CLEANUP_FAILED
            )
        retained_paths = [*list_agent_locks(plan), *(install.directory for install in plan.package_installs)]
        self.unrecorded_directories += filter_ancestors(plan.directories_to_create, retained_paths)
        self._roll_back(build_rollback_steps(reversible, index), error)
        if isinstance(error, ConcurrentModificationError):
            self._connection.execute_steps([*map(AcquireAgentLock, list_agent_locks(plan))])
            raise error
        self._raise_if_stale(plan)
        is_upgraded = any(install.is_upgrade for install in self.unrecorded_installs)
        raise DswrError(f"{error}; nothing {'but the server ' if is_upgraded else ''}was changed", error.code)

    def apply_recovery(self, recovery: Recovery, state_files: StateFiles) -> None:
        self._acquire_run_lock(state_files)
        self._connection.execute_steps(build_recovery_steps(recovery, state_files.directory))
        self._has_run_lock = False

    def release_locks(self) -> None:
        """After a run that did not commit, release its locks and remove all that was created only for it."""
        if self._has_run_lock or self.unrecorded_directories:
            new_installs = [install for install in self.unrecorded_installs if not install.is_upgrade]
            self._connection.execute_steps(
                [
                    *(RemoveDirectory(install.directory, is_recursive=True) for install in new_installs),
                    ReleaseLocks(),
                    *map(RemoveDirectory, sorted(self.unrecorded_directories, reverse=True)),
                ]
            )

    def _acquire_run_lock(self, state_files: StateFiles) -> None:
        """Exclude other runs, and check that none has changed the state since it was read."""
        directory, missing = state_files.directory, state_files.missing_directories
        self.unrecorded_directories += [path for path in missing if path not in self.unrecorded_directories]
        steps: list[Step] = [CreateDirectory(path, is_private=path == directory) for path in missing]
        if not self._has_run_lock:
            steps.append(AcquireRunLock(directory))
        checks = [
            build_content_check(state_files.journal_path, state_files.journal),
            build_content_check(state_files.facts_path, state_files.facts),
        ]
        try:
            self._connection.execute_steps([*steps, *checks])
        except StepError as error:
            self._has_run_lock |= error.index >= len(steps)
            raise
        self._has_run_lock = True

    def _execute_steps(self, steps: Sequence[Step | PackageInstall]) -> tuple[int, DswrError] | None:
        """Return the index and the error of the step that failed. Steps between installs share a round trip.

        Any error after which the machine's state is unknown propagates, and leaves the journal for recovery.
        """
        index = 0
        for is_install, group in groupby(steps, lambda step: isinstance(step, PackageInstall)):
            if is_install:
                for install in cast("list[PackageInstall]", group):
                    try:
                        install_package(self._connection, install)
                    except UnreachableError:
                        raise
                    except DswrError as error:
                        return index, error
                    self.unrecorded_installs.append(install)
                    index += 1
            else:
                batch = cast("list[Step]", list(group))
                try:
                    self._connection.execute_steps(batch)
                except StepError as error:
                    return index + error.index, error
                index += len(batch)
        return None

    def _raise_if_stale(self, plan: Plan) -> None:
        """Staging precedes the content checks, so it is what fails first if a directory was removed."""
        try:
            self._connection.execute_steps(
                [build_content_check(write.path, write.before) for write in plan.writes]
            )
        except ConcurrentModificationError:
            raise
        except StepError:
            pass  # the caller reports the first failure

    def _roll_back(self, steps: Sequence[Step], cause: DswrError) -> None:
        try:
            self._connection.execute_steps(steps)
        except StepError as error:
            raise DswrError(
                f"{cause}; the rollback failed too ({error}). No file is partly written, and the next run recovers",
                Code.ROLLBACK_FAILED,
            ) from None
