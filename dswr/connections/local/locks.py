"""The run lock and agent locks. shell/locks.sh implements the same protocol, so the two exclude each other.

To acquire the run lock, a process creates `lock.<pid>.<start time>.<number>`. It holds the lock if the directory
then has no other lock file of a running process.
"""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
lazy import subprocess

from dswr.connections import abort
lazy from dswr.connections import steps

UNKNOWN_START_TIME = "0"
RUN_LOCK_MAX_DELAY_SECONDS = 0.1
AGENT_LOCK_MAX_DELAY_SECONDS = 0.01


class LockManager:
    """The locks that one connection holds."""

    def __init__(self) -> None:
        self._run_locks: dict[str, int] = {}  # the open descriptor of each lock file
        self._agent_locks: list[str] = []
        self._is_aborted = False

    def acquire_run_lock(self, directory: str) -> bool:
        """Return whether the lock was acquired before the timeout."""
        path = f"{directory}/lock.{os.getpid()}.{get_process_start_time(os.getpid())}.{id(self)}"
        return path in self._run_locks or self._retry_until_timeout(
            lambda: self._try_run_lock(path), RUN_LOCK_MAX_DELAY_SECONDS
        )

    def acquire_agent_lock(self, path: str) -> bool:
        """Return whether the lock was acquired before the timeout."""
        return path in self._agent_locks or self._retry_until_timeout(
            lambda: self._try_agent_lock(path), AGENT_LOCK_MAX_DELAY_SECONDS
        )

    def release_all(self) -> None:
        while self._agent_locks:
            with suppress(OSError):
                os.rmdir(self._agent_locks.pop())
        for path in list(self._run_locks):
            self._release_run_lock(path)

    def _release_run_lock(self, path: str) -> None:
        os.close(self._run_locks.pop(path))
        with suppress(OSError):
            os.remove(path)

    def _try_run_lock(self, path: str) -> bool:
        directory, own_name = os.path.split(path)
        self._run_locks[path] = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
        if any(_is_active_lock(directory, name) for name in os.listdir(directory) if name != own_name):
            self._release_run_lock(path)
        return path in self._run_locks

    def _try_agent_lock(self, path: str) -> bool:
        try:
            os.mkdir(path)
        except FileExistsError:
            with suppress(FileNotFoundError):
                if time.time() - os.lstat(path).st_mtime > steps.STALE_AGENT_LOCK_SECONDS:
                    os.rmdir(path)
            return False
        self._agent_locks.append(path)
        return True

    def _retry_until_timeout(self, try_lock: Callable[[], bool], max_delay_seconds: float) -> bool:
        deadline = time.monotonic() + steps.LOCK_TIMEOUT_SECONDS
        abort.abort_callbacks.add(self._abort_wait)
        try:
            while not try_lock():
                if self._is_aborted:
                    raise abort.create_interrupted_error()
                if time.monotonic() > deadline:
                    return False
                # Without jitter, two processes could back off in lockstep indefinitely.
                time.sleep(max_delay_seconds * os.urandom(1)[0] / 255)
        finally:
            abort.abort_callbacks.discard(self._abort_wait)
        return True

    def _abort_wait(self) -> None:
        self._is_aborted = True


def _is_active_lock(directory: str, name: str) -> bool:
    """Return whether `name` is the lock file of a running process. Remove it if its process has exited."""
    parts = name.split(".")
    if len(parts) != 4 or parts[0] != "lock" or not parts[1].isdecimal():
        return False
    if sys.platform != "win32":
        start_time = get_process_start_time(int(parts[1]))
        if start_time and (start_time == parts[2] or UNKNOWN_START_TIME in (start_time, parts[2])):
            return True
    try:
        os.remove(f"{directory}/{name}")
    except FileNotFoundError:
        pass
    except PermissionError:  # On Windows, the holder has the file open.
        return True
    return False


def get_process_start_time(pid: int) -> str | None:
    """Return a token that distinguishes process `pid` from earlier ones with that id, or None if it has exited."""
    if sys.platform == "win32":
        return UNKNOWN_START_TIME
    if os.path.exists("/proc/self/stat"):
        try:
            with open(f"/proc/{pid}/stat", "rb") as file:
                fields = file.read().rpartition(b") ")[2].decode().split()
        except OSError:
            return None
        return None if fields[0] == "Z" else fields[19]
    if sys.platform == "linux":  # In a chroot without /proc, ps does not work either.
        try:
            os.kill(pid, 0)
        except OSError:
            return None
        return UNKNOWN_START_TIME
    argv = ["/bin/ps", "-o", "stat=", "-o", "lstart=", "-p", str(pid)]
    fields = subprocess.run(argv, capture_output=True, text=True, env={"TZ": "UTC"}).stdout.split()
    return "".join(fields[1:]) if fields and not fields[0].startswith("Z") else None
