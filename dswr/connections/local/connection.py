"""The `Connection` to the account that runs dswr."""

import os
import sys
from collections.abc import Collection, Mapping, Sequence

from dswr.connections.local.gather import gather_paths, to_forward_slashes
from dswr.connections.local.locks import LockManager
from dswr.connections.protocol import (
    Account,
    EnvironmentQuery,
    GatherResult,
    InteractiveProcess,
    ProcessResult,
)
lazy from dswr.connections.local.steps import execute_steps
lazy from dswr.connections.messages import create_missing_home_error
lazy from dswr.connections.processes import spawn_process
lazy from dswr.connections.steps import Step

IS_WINDOWS = sys.platform == "win32"
HOME_VARIABLE = "USERPROFILE" if IS_WINDOWS else "HOME"


def is_root_in_other_home(home: str | None, environ: Mapping[str, str]) -> bool:
    """Return whether dswr runs as root and another user owns `home`. Only a child process can act as that user."""
    if IS_WINDOWS or os.geteuid() != 0:
        return False
    home = _resolve_home(home, environ)
    return os.path.isdir(home) and os.stat(home).st_uid != 0


class LocalConnection:
    def __init__(self, home: str | None, environ: Mapping[str, str]) -> None:
        self._home = _resolve_home(home, environ)
        self._environ = dict(environ)
        self._locks = LockManager()

    def open_account(self, query: EnvironmentQuery) -> Account:
        home, environ = self._home, self._environ
        if not os.path.isdir(home):
            raise create_missing_home_error(home)
        if os.path.realpath(home) != os.path.realpath(_resolve_home(None, environ)):
            # The variables of this process describe its own home directory, not `home`.
            for name in (*query.variables, *query.secrets):
                environ.pop(_to_environ_key(name), None)
        environ[HOME_VARIABLE] = home
        return Account(
            home=home,
            system="windows" if IS_WINDOWS else os.uname().sysname.lower(),
            variables={
                name: value for name in query.variables if (value := environ.get(_to_environ_key(name)))
            },
            secrets=frozenset(name for name in query.secrets if environ.get(_to_environ_key(name))),
            commands={name: path for name in query.commands if (path := self._find_command(name))},
        )

    def gather_paths(
        self, read_paths: Collection[str] = (), stat_paths: Collection[str] = (), globs: Collection[str] = ()
    ) -> GatherResult:
        return gather_paths(read_paths, stat_paths, globs)

    def execute_steps(self, steps: Sequence[Step]) -> None:
        execute_steps(steps, self._locks)

    def run(self, argv: Sequence[str], stdin: bytes = b"", timeout: float = 60) -> ProcessResult:
        process = spawn_process(self._resolve_program(argv), self._home, self._environ)
        return process.run_to_completion(stdin, timeout)

    def start_process(self, argv: Sequence[str], cwd: str) -> InteractiveProcess:
        return spawn_process(self._resolve_program(argv), cwd, self._environ)

    def close(self) -> None:
        self._locks.release_all()

    def _resolve_program(self, argv: Sequence[str]) -> list[str]:
        """Return `argv` with the program's path: Windows would search this process's PATH, and skip `.cmd` files."""
        path = None if os.path.dirname(argv[0]) else self._find_command(argv[0])
        return [path or argv[0], *argv[1:]]

    def _find_command(self, name: str) -> str | None:
        """Return the path of `name` on PATH. Importing `shutil.which` takes longer than a whole gather."""
        extensions = self._environ.get("PATHEXT", ".EXE").split(";") if IS_WINDOWS else [""]
        for directory in filter(os.path.isabs, self._environ.get("PATH", os.defpath).split(os.pathsep)):
            for extension in extensions:
                path = os.path.join(directory, name + extension)
                if os.path.isfile(path) and os.access(path, os.X_OK):
                    return to_forward_slashes(path)
        return None


def _to_environ_key(name: str) -> str:
    return name.upper() if IS_WINDOWS else name


def _resolve_home(home: str | None, environ: Mapping[str, str]) -> str:
    return to_forward_slashes(os.path.abspath(home or environ.get(HOME_VARIABLE) or os.path.expanduser("~")))
