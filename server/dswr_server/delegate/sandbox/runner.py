"""Runs the model's commands, and applies their changes to the workspace under the rules of the file tools."""

import os
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import anyio
from anyio.to_thread import run_sync

from dswr_server.delegate.allowlist import split_command
from dswr_server.delegate.sandbox import toolchains
from dswr_server.delegate.sandbox.git_history import GitHistory
from dswr_server.delegate.sandbox.launcher import IS_WORKSPACE_READABLE, MountLayout, Sandbox, find_sandbox
from dswr_server.delegate.sandbox.process import ProcessResult, run_process
from dswr_server.delegate.sandbox.workspace_copy import WorkspaceCopy, locate_file
from dswr_server.delegate.text import MAX_FILE_BYTES, escape_unprintable, replace_surrogates, truncate_middle
from dswr_server.delegate.workspace.files import FileTools, remove_empty_directories
from dswr_server.delegate.workspace.journal import Journal
from dswr_server.delegate.workspace.policy import PathPolicy, is_within
from dswr_server.delegate.workspace.versions import FileVersion, read_version
from dswr_server.errors import ToolError
from dswr_server.settings import delegation as delegation_settings
from dswr_server.settings.resolver import Settings

# Receives the paths that a command deleted in the copy, and returns a note for the model.
type DeletionHandler = Callable[[list[str]], str]

_MAX_CHANGED_FILES = 1_000


class CommandResult(NamedTuple):
    """A task record stores these fields as a JSON array, so their order is fixed."""

    command: str
    exit_code: int | None  # None after a timeout
    output: str
    notes: str = ""  # which of its file changes were applied

    @property
    def status(self) -> str:
        if self.exit_code is None:
            return "TIMEOUT"
        return f"FAIL (exit {self.exit_code})" if self.exit_code else "OK"

    def __str__(self) -> str:
        return "\n".join(filter(None, [self.status, self.output, self.notes]))


class CommandRunner:
    """Runs the commands of one call. Its areas share one workspace copy, so commands run one at a time."""

    def __init__(
        self, policy: PathPolicy, scratch_directory: str, settings: Settings, history: GitHistory
    ) -> None:
        self.policy = policy
        self._scratch_directory = scratch_directory
        self._settings = settings
        self._history = history
        self._timeout_seconds = settings[delegation_settings.COMMAND_TIMEOUT] / 1000
        self._copy = WorkspaceCopy(policy, os.path.join(scratch_directory, "copy"))
        self._lock = anyio.Lock()
        self._sandbox: Sandbox | None = None
        self._has_probed_sandbox = False

    async def get_sandbox(self) -> Sandbox | None:
        """Return the sandbox that works on this machine, or None. The first call probes for it."""
        async with self._lock:
            if not self._has_probed_sandbox:
                self._sandbox = await find_sandbox(
                    self._settings.environ, self.policy.root, self._scratch_directory
                )
                self._has_probed_sandbox = True
        return self._sandbox

    async def run_git(self, command: str) -> CommandResult:
        """Run `command`, which must satisfy `allowlist.is_read_only_git`, on a proxy repository."""
        _, *arguments = split_command(command)
        program = toolchains.find_system_program("git", self._settings.environ, self.policy.root)
        if not program:
            raise ToolError("git is not installed")
        sandbox = await self.get_sandbox()
        env = toolchains.build_sandbox_environment(self._settings.environ, self.policy.root)
        async with self._lock:
            layout, git_variables = await self._history.prepare_repository(
                program, arguments, self.policy, self._scratch_directory, env
            )
            argv = [program, *arguments]
            if sandbox:
                git_paths = toolchains.iter_installation_paths(program, env["HOME"])
                layout = layout._replace(readable_paths=[*layout.readable_paths, *git_paths])
                result = await sandbox.run(argv, layout, env | git_variables, self._timeout_seconds)
            else:
                result = await run_process(argv, self.policy.root, env | git_variables, self._timeout_seconds)
        return _build_result(command, result)

    async def run_sandboxed(
        self, command: str, argv: list[str], file_tools: FileTools | None, handle_deletions: DeletionHandler
    ) -> CommandResult:
        """Run `argv` on the workspace copy, and apply its changes through `file_tools`. None discards them."""
        sandbox = await self.get_sandbox()
        if not sandbox:
            raise ToolError("no sandbox starts on this machine")
        async with self._lock:
            await run_sync(self._copy.sync_from_workspace)
            env = toolchains.build_sandbox_environment(self._settings.environ, self.policy.root)
            layout = await run_sync(self._build_layout, split_command(command)[0], env)
            result = await sandbox.run(argv, layout, env, self._timeout_seconds)
            changed_paths = await run_sync(self._copy.find_changes_in_copy)
            if not changed_paths:
                return _build_result(command, result)
            if not file_tools:
                reason = "this task is read-only"
            elif result.exit_code is None:
                reason = "timed out"
            elif len(changed_paths) > _MAX_CHANGED_FILES:
                reason = f"over {_MAX_CHANGED_FILES:,} files"
            else:
                return _build_result(
                    command, result, self._apply_changes(changed_paths, file_tools, handle_deletions)
                )
            return _build_result(
                command, result, [f"Not kept ({reason}): changes to {_format_items(changed_paths)}"]
            )

    async def run_unsandboxed(self, command: str, journal: Journal) -> CommandResult:
        """Run `command` in the real workspace with the user's permissions. The copy supplies the backups."""
        env = toolchains.build_unsandboxed_environment(self._settings.environ, self.policy.root)
        async with self._lock:
            await run_sync(self._copy.sync_from_workspace)
            try:
                result = await run_process(
                    build_shell_argv(command), self.policy.root, env, self._timeout_seconds
                )
            finally:
                changed_paths = self._record_workspace_changes(journal)
        return _build_result(
            command, result, [f"Changed: {_format_items(changed_paths)}"] if changed_paths else []
        )

    def _record_workspace_changes(self, journal: Journal) -> list[str]:
        """Record in `journal` each file of the workspace that differs from the copy, and return their paths."""
        file_paths, new_directories = self._copy.find_changes_in_workspace()
        changed_paths = []
        for path in filter(str.isprintable, file_paths):
            old_version = _try_read_version(self._copy.directory, path)
            new_version = _try_read_version(self.policy.root, path)
            if old_version != new_version:
                journal.record_change(path, old_version, new_version)
                changed_paths.append(path)
        for path in filter(str.isprintable, new_directories):
            journal.record_new_directory(path)
        return changed_paths

    def _build_layout(self, program: str, env: dict[str, str]) -> MountLayout:
        manifest = self._copy.manifest
        toolchain_paths = toolchains.collect_toolchain_paths(
            program, env, self.policy.root, self._settings[delegation_settings.SANDBOX_PATHS]
        )
        masked_paths = [*toolchains.iter_credential_paths(directory) for directory in toolchain_paths]
        masked_paths += [
            self.policy.to_absolute(path)
            for path in manifest.hidden_paths
            if IS_WORKSPACE_READABLE or any(is_within(path, mount) for mount in manifest.readonly_mounts)
        ]
        return MountLayout(
            root=self.policy.root,
            scratch_directory=self._scratch_directory,
            copy_directory=self._copy.directory,
            readonly_mounts=[self.policy.to_absolute(path) for path in manifest.readonly_mounts],
            readable_paths=toolchain_paths,
            masked_paths=masked_paths,
        )

    def _apply_changes(
        self, changed_paths: list[str], file_tools: FileTools, handle_deletions: DeletionHandler
    ) -> list[str]:
        """Apply `changed_paths` from the copy to the workspace, and return notes for the model."""
        applied_paths, deleted_paths, errors = [], [], []
        sources = {}

        @contextmanager
        def collect_error(path: str) -> Iterator[None]:
            try:
                yield
            except ToolError as error:
                errors.append(str(error))
            except OSError as error:
                errors.append(f"{escape_unprintable(path)}: {error.strerror}")

        for path in changed_paths:
            with collect_error(path):
                if not self._copy.is_source_unchanged(path):
                    self.policy.resolve_readable_path(
                        path
                    )  # raises for a hidden file, which was never copied
                    raise ToolError(
                        f"{escape_unprintable(path)} changed in the workspace while the command ran"
                    )
                if source := locate_file(self._copy.directory, path):
                    sources[path] = source
                else:
                    deleted_paths.append(self.policy.resolve_removable_path(path))
        # Deletions go first, because a directory may have replaced a file of the same name, or the reverse.
        notes = [handle_deletions(deleted_paths)] if deleted_paths else []
        for path, source in sources.items():
            with collect_error(path):
                if self._apply_file(path, source, file_tools):
                    applied_paths.append(path)
        if applied_paths:
            notes.append(f"Changed: {_format_items(applied_paths)}")
        if errors:
            notes.append(f"Not kept: {_format_items(errors, '; ')}")
        return notes

    def _apply_file(self, path: str, source: str, file_tools: FileTools) -> bool:
        """Write the file at `source` to `path` in the workspace. Return False if they are already equal."""
        source_status = os.lstat(source)
        if not stat.S_ISREG(source_status.st_mode) or source_status.st_size > MAX_FILE_BYTES:
            raise ToolError(
                f"{escape_unprintable(path)} is a symlink, a special file or over {MAX_FILE_BYTES >> 20} MB"
            )
        version, destination = read_version(source), self.policy.to_absolute(path)
        if version is None or (os.path.isfile(destination) and version == read_version(destination)):
            return False
        if self.policy.resolve_writable_path(path) != path:
            raise ToolError(f"{escape_unprintable(path)} resolves through a symlink")
        remove_empty_directories(destination)
        file_tools.apply_change(path, version.data, is_executable=bool(version.mode & stat.S_IXUSR))
        return True


def build_shell_argv(command: str) -> list[str]:
    return ["cmd", "/c", command] if os.name == "nt" else ["/bin/sh", "-c", command]


def _try_read_version(directory: str, path: str) -> FileVersion | None:
    """Return the regular file or symlink at `path` in `directory`, or None for anything else."""
    absolute_path = locate_file(directory, path)
    if absolute_path and (os.path.islink(absolute_path) or os.path.isfile(absolute_path)):
        return read_version(absolute_path)
    return None


def _build_result(command: str, result: ProcessResult, notes: Sequence[str] = ()) -> CommandResult:
    output = truncate_middle(replace_surrogates(result.output).strip(), 6_000)
    return CommandResult(command, result.exit_code, output, "\n".join(notes))


def _format_items(items: list[str], separator: str = ", ") -> str:
    """Join the first 10 `items`, and append the count of the others."""
    text = separator.join(map(escape_unprintable, items[:10]))
    return f"{text} and {len(items) - 10} more" if len(items) > 10 else text
