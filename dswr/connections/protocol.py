"""The interface to one account on one machine. Paths are absolute and use forward slashes on every system."""

from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol

lazy from dswr.connections.steps import Step

MAX_FILE_BYTES = 256 << 20
TIMEOUT_EXIT_STATUS = 124


class EnvironmentQuery(NamedTuple):
    """The names to look up in an account's login environment."""

    variables: Collection[str] = ()
    secrets: Collection[str] = ()  # variables whose values never leave the machine
    commands: Collection[str] = ()


class Account(NamedTuple):
    """An open account, with the results of its `EnvironmentQuery`."""

    home: str
    system: str  # linux, darwin, windows, or another lowercase `uname -s`
    variables: Mapping[str, str]  # the queried variables that are set and not empty
    secrets: frozenset[str]  # the names of the queried secrets that are set and not empty
    commands: Mapping[str, str]  # the path of each queried command that is on PATH
    is_other_user: bool = False  # dswr switched to this user, so no symlink may lead out of `home`


class PathKind(StrEnum):
    """The type of file at a path, after following symlinks."""

    ABSENT = "absent"
    FILE = "file"
    DIRECTORY = "directory"
    BROKEN_SYMLINK = "broken-symlink"  # also a path below a broken symlink
    OTHER = "other"  # a special file, a path below a file, or a path that cannot be inspected


class PathInfo(NamedTuple):
    """The state of a path, after following symlinks."""

    real_path: str  # with every symlink resolved, even if the last components are absent
    kind: PathKind
    data: bytes | None = None  # the content of a file in `read_paths`
    symlink_target: str | None = None  # the result of readlink, if the path itself is a symlink
    is_writable: bool = True  # False only for a file that has no write bit or that the user cannot write
    missing_directories: tuple[str, ...] = ()  # the absent ancestors of `real_path`, outermost first
    error: str | None = None  # why the path could not be read, such as its permissions or size


class GatherResult(NamedTuple):
    paths: Mapping[str, PathInfo]  # by requested path; also has each glob match, without its data
    glob_matches: Mapping[str, Sequence[str]]  # the sorted matches of each glob


class ProcessResult(NamedTuple):
    exit_status: int  # 127 if the program was not found, TIMEOUT_EXIT_STATUS if it timed out
    stdout: bytes
    stderr: bytes


class InteractiveProcess(Protocol):
    """A running program that reads and writes lines."""

    def send_line(self, line: bytes) -> None: ...

    def receive_line(self, timeout: float) -> bytes:
        """Return the next line, or b"" after the program exits. Raise TimeoutError after `timeout` seconds."""

    def close(self) -> ProcessResult:
        """Stop the program, and return its exit status, its unread stdout and the end of its stderr."""


class Connection(Protocol):
    """One account on one machine. Any method can raise `UnreachableError`. Only `execute_steps` writes."""

    def open_account(self, query: EnvironmentQuery) -> Account:
        """Connect to the machine, and look up `query` in the login environment."""

    def gather_paths(
        self, read_paths: Collection[str] = (), stat_paths: Collection[str] = (), globs: Collection[str] = ()
    ) -> GatherResult:
        """Read `read_paths`, inspect `stat_paths` and expand `globs`, in one round trip.

        In a glob, `*`, `?` and `[...]` are wildcards, and a backslash escapes them.
        """

    def execute_steps(self, steps: Sequence[Step]) -> None:
        """Execute `steps` in order, in one round trip. Raise `StepError` at the first failure."""

    def run(self, argv: Sequence[str], stdin: bytes = b"", timeout: float = 60) -> ProcessResult:
        """Run `argv` in the login environment, and wait up to `timeout` seconds for it to exit."""

    def start_process(self, argv: Sequence[str], cwd: str) -> InteractiveProcess:
        """Start `argv` in the login environment, in the directory `cwd`."""

    def close(self) -> None:
        """Release all locks and disconnect."""
