"""Runs one program with a timeout, and kills its process group afterward."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, override

import anyio


class ProcessResult(NamedTuple):
    exit_code: int | None  # None after a timeout
    output: str  # standard output and standard error, interleaved


class _OutputCollector(asyncio.SubprocessProtocol):
    """Keeps the first and the last `retained_bytes` of a program's output."""

    def __init__(self, retained_bytes: int) -> None:
        self._retained_bytes = retained_bytes
        self.data = bytearray()
        self.exit_event = anyio.Event()
        self.close_event = anyio.Event()

    @override
    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        self.data += os.fsencode(data)
        del self.data[self._retained_bytes : -self._retained_bytes]

    @override
    def process_exited(self) -> None:
        self.exit_event.set()

    @override
    def connection_lost(self, exc: Exception | None) -> None:
        self.close_event.set()


async def run_process(
    argv: Sequence[str],
    cwd: str,
    env: Mapping[str, str],
    timeout_seconds: float,
    *,
    stdin: bytes = b"",
    retained_bytes: int = 1 << 16,
    pass_fds: Sequence[int] = (),
) -> ProcessResult:
    """Run `argv` in a new session. The result has the first and the last `retained_bytes` of its output."""
    with anyio.CancelScope(shield=True):
        transport, collector = await asyncio.get_running_loop().subprocess_exec(
            lambda: _OutputCollector(retained_bytes),
            *argv,
            cwd=cwd,
            env=env,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            pass_fds=pass_fds,
        )
    try:
        stdin_pipe = transport.get_pipe_transport(0)
        assert isinstance(stdin_pipe, asyncio.WriteTransport)
        stdin_pipe.write(stdin)
        stdin_pipe.write_eof()
        with anyio.move_on_after(timeout_seconds):
            await collector.exit_event.wait()
        exit_code = transport.get_returncode()
    finally:
        with suppress(ProcessLookupError, PermissionError):
            if hasattr(os, "killpg"):
                os.killpg(transport.get_pid(), signal.SIGKILL)
            else:
                transport.kill()
        with anyio.move_on_after(2, shield=True):
            await collector.close_event.wait()
        transport.close()
    return ProcessResult(exit_code, collector.data.decode(errors="surrogateescape"))
