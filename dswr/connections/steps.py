"""The write operations that a connection executes, and their errors."""

from typing import NamedTuple

from dswr.errors import DswrError
lazy from dswr.connections.codes import ConnectionCode

LOCK_TIMEOUT_SECONDS = 30
STALE_AGENT_LOCK_SECONDS = 10


class AcquireRunLock(NamedTuple):
    """Acquire the run lock in the existing `directory`, removing the locks of exited processes.

    The lock excludes other dswr runs until `ReleaseLocks`.
    """

    directory: str


class AcquireAgentLock(NamedTuple):
    """Acquire an agent's mkdir lock at `path` until `ReleaseLocks`, removing a stale one.

    The step does nothing if this connection already holds the lock.
    """

    path: str


class ReleaseLocks(NamedTuple):
    """Release the run lock and all agent locks. Closing the connection also releases them."""


class AssertContent(NamedTuple):
    """Raise `ConcurrentModificationError` unless `path` is a regular file, not a symlink, that contains `data`.

    If `data` is None, nothing may exist at `path`.
    """

    path: str
    data: bytes | None


class CreateDirectory(NamedTuple):
    """Create one directory if it is absent, with mode 0700 if `is_private`.

    When root executes the step, the directory gets the owner of its parent.
    """

    path: str
    is_private: bool = False


class StageFile(NamedTuple):
    """Write a new file that is durable before any later `ReplaceFile`.

    An existing file or symlink at `path` is removed, never followed. With `reference_path`, the file gets the
    mode and owner of that file, and `mode` is ignored. Otherwise it gets exactly `mode`, which must let
    its owner read it, or follows the umask if `mode` is None, and root gives it the owner of its directory.
    At no time can more users read the file than its final mode allows.
    """

    path: str
    data: bytes
    reference_path: str | None = None
    mode: int | None = None


class ReplaceFile(NamedTuple):
    """Rename `staged_path` to `path`.

    If a rename would break a hard link, a bind mount, an ACL or the file's ownership, the step instead copies
    `path` to `backup_path` (mode 0600), overwrites `path` in place, and removes `backup_path` and
    `staged_path`. `path` then keeps its own mode. A failed overwrite restores the old bytes.
    """

    staged_path: str
    path: str
    backup_path: str


class CreateSymlink(NamedTuple):
    """Create a symlink to `target` at `path`, which must be absent."""

    path: str
    target: str


class RemoveFile(NamedTuple):
    """Remove the file or symlink at `path`, if it exists."""

    path: str


class RemoveDirectory(NamedTuple):
    """Remove the directory at `path` if it is empty, or with its contents if `is_recursive`.

    The step does nothing if `path` is not a directory, and follows no symlink.
    """

    path: str
    is_recursive: bool = False


Step = (
    AcquireRunLock
    | AcquireAgentLock
    | ReleaseLocks
    | AssertContent
    | CreateDirectory
    | StageFile
    | ReplaceFile
    | CreateSymlink
    | RemoveFile
    | RemoveDirectory
)


class StepError(DswrError):
    """The step at `index` failed without changing its path. All earlier steps ran, and no later step did."""

    code: str = ConnectionCode.STEP_FAILED

    def __init__(self, index: int, message: str, code: str | None = None) -> None:
        super().__init__(message, code)
        self.index = index


class ConcurrentModificationError(StepError):
    """Another process modified a path after dswr read it."""

    code = ConnectionCode.CONCURRENT_MODIFICATION
