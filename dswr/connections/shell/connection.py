"""The `Connection` through a POSIX sh, and the controller's side of account.sh and become.sh."""

import os
import sys
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from dswr.connections.messages import create_missing_home_error
from dswr.connections.protocol import (
    Account,
    EnvironmentQuery,
    GatherResult,
    InteractiveProcess,
    ProcessResult,
)
from dswr.connections.shell.gather import gather_paths
from dswr.connections.shell.scripts import quote_words
from dswr.connections.shell.session import ConnectionClosedError, ShellSession
from dswr.connections.shell.steps import execute_steps
from dswr.connections.steps import AcquireAgentLock, AcquireRunLock, ReleaseLocks, Step
from dswr.errors import DswrError, RefusalError, UnreachableError
from dswr.model.machine import ConnectionSettings
lazy from dswr.connections.codes import ConnectionCode

SSH_ERROR_EXIT_STATUS = 255


class ShellConnection:
    _session: ShellSession  # set by `open_account`

    def __init__(self, settings: ConnectionSettings, environ: Mapping[str, str]) -> None:
        self._settings, self._environ = settings, environ
        self._query = EnvironmentQuery()
        self._may_hold_locks = False

    def open_account(self, query: EnvironmentQuery) -> Account:
        if sys.platform == "win32":
            raise RefusalError(
                "on native Windows, dswr connects only to its own account; use WSL for other machines",
                ConnectionCode.WINDOWS_CONTROLLER,
            )
        self._query = query
        self._session = ShellSession(self._settings, self._environ)
        try:
            user = self._settings.become_user
            return self._query_account(self._settings.home, bool(user and self._set_user(user)))
        except DswrError:
            self._session.close()
            raise

    def gather_paths(
        self, read_paths: Collection[str] = (), stat_paths: Collection[str] = (), globs: Collection[str] = ()
    ) -> GatherResult:
        return gather_paths(self._session, read_paths, stat_paths, globs)

    def execute_steps(self, steps: Sequence[Step]) -> None:
        self._may_hold_locks |= any(isinstance(step, AcquireRunLock | AcquireAgentLock) for step in steps)
        execute_steps(self._session, steps)
        if steps and isinstance(steps[-1], ReleaseLocks):
            self._may_hold_locks = False

    def run(self, argv: Sequence[str], stdin: bytes = b"", timeout: float = 60) -> ProcessResult:
        return self._session.run_program(argv, stdin, timeout)

    def start_process(self, argv: Sequence[str], cwd: str) -> InteractiveProcess:
        process_connection = ShellConnection(self._settings, self._environ)
        process_connection.open_account(self._query)
        return process_connection._session.replace_shell(argv, cwd, self._kill_process)

    def close(self) -> None:
        if hasattr(self, "_session"):
            if self._may_hold_locks:  # Disconnecting also releases them, but asynchronously.
                with suppress(UnreachableError):
                    self.execute_steps([ReleaseLocks()])
            self._session.close()

    def _kill_process(self, pid: int) -> None:
        with suppress(UnreachableError):
            self._session.execute_script(f"kill -s KILL -- -{pid} || kill -s KILL {pid}", [])

    def _set_user(self, user: str, group: str = "") -> bool:
        """Make the shell run as `user`. Return whether it ran as another user before."""
        try:
            result = next(self._session.execute_script(f"become_user {quote_words(user, group)}", ["become"]))
        except ConnectionClosedError as error:
            if error.exit_status == SSH_ERROR_EXIT_STATUS:
                raise
            raise DswrError(f"cannot become the user {user}: {error}", ConnectionCode.BECOME_FAILED) from None
        if result == b"unknown":
            message = f"cannot become the user {user}: there is no such user"
            raise DswrError(message, ConnectionCode.BECOME_USER_NOT_FOUND)
        if result == b"switched":
            self._session.reset_loaded_scripts()
        return result == b"switched"

    def _query_account(self, home: str | None, is_other_user: bool) -> Account:
        """Load the login environment for `home`. If root does not own `home`, switch to its owner first."""
        variables, secrets = (
            [name for name in names if name.isascii() and name.isidentifier()]
            for names in (self._query.variables, self._query.secrets)
        )
        commands = list(self._query.commands)
        lookups = [
            *(f'emit "${name}"' for name in variables),
            *(f'emit "${{{name}:+set}}"' for name in secrets),
            *(f"find_command {quote_words(name)}" for name in commands),
        ]
        home_variables = [name for name in (*variables, *secrets) if name not in ("HOME", "PATH", "SHELL")]
        script = (
            f"open_account {quote_words(home or '', *home_variables)}&&({';'.join(['log_in', *lookups])})"
        )
        result, *fields = map(os.fsdecode, self._session.execute_script(script, []))
        if result == "no-printf":
            raise RefusalError(
                "/bin/sh on the machine has no printf builtin, so other users could see what dswr writes",
                ConnectionCode.PRINTF_NOT_BUILTIN,
            )
        home = os.path.normpath(fields[0] or "~")
        if result == "no-home":
            raise create_missing_home_error(home)
        if result == "not-owner":
            self._set_user(*fields[1].split()[2:4])  # the uid and gid in the output of `ls -n`
            return self._query_account(home, is_other_user=True)
        values = iter(fields[2:])
        return Account(
            home=home,
            system=fields[1],
            variables={name: value for name in variables if (value := next(values))},
            secrets=frozenset(name for name in secrets if next(values)),
            commands={name: path for name in commands if (path := next(values))},
            is_other_user=is_other_user,
        )
