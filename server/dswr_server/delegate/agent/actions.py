"""The commands and deletions for which the model needs the user's approval."""

import os
from enum import StrEnum
from typing import NamedTuple

from dswr_server.delegate.allowlist import split_command
from dswr_server.delegate.text import escape_unprintable
from dswr_server.delegate.workspace.policy import PathPolicy
from dswr_server.errors import ToolError

_MAX_DELETED_FILES = 1_000
_MAX_COMMAND_LENGTH = 2_000  # a user cannot be expected to review a longer command


class ActionState(StrEnum):
    """An action leaves PENDING at most once. The values are stored."""

    PENDING = "pending"
    APPROVED = "approved"
    REFUSED = "refused"


class ActionRequest(NamedTuple):
    """A command to run or, if `command` is empty, files to delete.

    The database stores these fields as a JSON array, so their order is fixed.
    """

    reason: str
    command: str = ""
    is_unsandboxed: bool = False
    paths: tuple[str, ...] = ()  # the files and directories that the model named
    files: tuple[str, ...] = ()  # the files at or under `paths` at the time of the request

    def format_summary(self) -> str:
        if self.command:
            return f"run{' WITHOUT THE SANDBOX' if self.is_unsandboxed else ''}: {escape_unprintable(self.command)}"
        file_count = f" ({len(self.files)} files)" if self.files != self.paths else ""
        return f"delete {', '.join(map(escape_unprintable, self.paths))}{file_count}"

    def has_overlap(self, other: ActionRequest) -> bool:
        """Return whether `other` runs the same command or deletes one of the same files."""
        if self.command and other.command:
            return split_command(self.command) == split_command(other.command)
        return not set(self.files).isdisjoint(other.files)


class Action(NamedTuple):
    number: int
    task_id: str
    request: ActionRequest
    state: ActionState
    outcome: str

    @property
    def id(self) -> str:
        return f"p{self.number}"

    def __str__(self) -> str:
        return f"{self.id} {self.request.format_summary()}"

    def format_question(self) -> str:
        lines = [f"DeepSeek (task {self.task_id}) asks to {self.request.format_summary()}"]
        if self.request.is_unsandboxed:
            lines.append(
                "It runs with your rights: it, and any code that DeepSeek wrote, can read your secrets, "
                "use the network and change any file. Its output goes to DeepSeek."
            )
        return "\n".join([*lines, f"DeepSeek's reason: {escape_unprintable(self.request.reason[:300])}"])


def build_command_request(command: str, reason: str, is_unsandboxed: bool) -> ActionRequest:
    split_command(command)  # raises ToolError for a command that cannot be started
    if len(command) > _MAX_COMMAND_LENGTH:
        raise ToolError(f"a command for the user to approve has at most {_MAX_COMMAND_LENGTH:,} characters")
    return ActionRequest(reason, command.strip(), is_unsandboxed)


def build_delete_request(policy: PathPolicy, paths: list[str], reason: str) -> ActionRequest:
    """Return a request for every file at or under `paths`. Raise ToolError if `policy` protects any of them."""
    resolved_paths = tuple(dict.fromkeys(map(policy.resolve_removable_path, paths)))
    files, pending = [], list(resolved_paths)
    while pending:
        path = pending.pop()
        absolute_path = policy.to_absolute(path)
        if path == "." or not os.path.lexists(absolute_path):
            raise ToolError(f"{path} is the workspace itself, or does not exist")
        if os.path.isdir(absolute_path) and not os.path.islink(absolute_path):
            names = (name for name in os.listdir(absolute_path) if name != "__pycache__")
            pending += [policy.resolve_removable_path(f"{path}/{name}") for name in names]
        else:
            files.append(path)
        if len(files) > _MAX_DELETED_FILES:
            raise ToolError(f"one request deletes at most {_MAX_DELETED_FILES:,} files")
    if not files:
        raise ToolError("there is no file to delete")
    return ActionRequest(reason, paths=tuple(sorted(resolved_paths)), files=tuple(sorted(set(files))))
