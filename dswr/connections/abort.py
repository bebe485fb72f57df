"""Ctrl-C handling: the main thread aborts the operations that other threads are blocked in."""

from collections.abc import Callable

from dswr.errors import UnreachableError
lazy from dswr.connections.codes import ConnectionCode

abort_callbacks: set[Callable[[], None]] = set()
"""One callback for each running child process and each wait for a lock."""


def abort_operations() -> None:
    """Terminate every child process and lock wait, so that the blocked calls raise `UnreachableError`."""
    for callback in abort_callbacks.copy():
        callback()


def create_interrupted_error() -> UnreachableError:
    return UnreachableError("interrupted", ConnectionCode.INTERRUPTED)
