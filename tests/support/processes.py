"""Polling for a condition, and finding processes by their environment."""

import contextlib
import time
from pathlib import Path


def wait_until(condition, timeout_seconds=10):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def find_processes(**variables):
    """Return the ids of the processes that started with all of `variables`."""
    expected, pids = {f"{name}={value}".encode() for name, value in variables.items()}, []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if expected <= set(path.read_bytes().split(b"\0")):
                pids.append(int(path.parent.name))
    return pids
