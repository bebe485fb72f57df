"""Child processes of the controller. Threads read their output, because Windows cannot poll a pipe."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, cast

from dswr.connections import abort
from dswr.connections.protocol import TIMEOUT_EXIT_STATUS, ProcessResult

GRACE_PERIOD_SECONDS = 2
MAX_STDERR_BYTES = 1 << 16
CHUNK_BYTES = 1 << 16


class ChildProcess:
    """A process with three pipes that `abort_operations` terminates. It has no terminal, so it cannot prompt."""

    def __init__(self, argv: Sequence[str], cwd: str | None, environ: Mapping[str, str]) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            argv, 0, stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd, env=environ, start_new_session=True
        )
        self.stdin = cast(IO[bytes], self._process.stdin)
        self.stdout = cast(IO[bytes], self._process.stdout)
        self.stderr = cast(IO[bytes], self._process.stderr)
        self.is_aborted = False
        abort.abort_callbacks.add(self._abort_process)

    def wait_or_terminate(self, timeout: float, terminate: Callable[[], object] | None = None) -> int | None:
        """Return the process's return code, or terminate it after `timeout` seconds and return None.

        `terminate` replaces SIGTERM. SIGKILL follows after the grace period.
        """
        try:
            return self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            (terminate or self._terminate_group)()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(GRACE_PERIOD_SECONDS)
            self._terminate_group(is_forced=True)
            with suppress(subprocess.TimeoutExpired):  # A process under sudo does not accept our signals.
                self._process.wait(GRACE_PERIOD_SECONDS)
            return None
        finally:
            if self._process.returncode is not None:
                abort.abort_callbacks.discard(self._abort_process)

    def _terminate_group(self, is_forced: bool = False) -> None:
        if self._process.returncode is not None:
            return
        with suppress(OSError):
            if sys.platform == "win32":
                self._process.kill()
            else:
                os.killpg(self._process.pid, signal.SIGKILL if is_forced else signal.SIGTERM)

    def _abort_process(self) -> None:
        if not self.is_aborted:  # A second signal could interrupt the process's cleanup.
            self.is_aborted = True
            self._terminate_group()


class PipedProcess:
    """An `InteractiveProcess` on the pipes of `child`.

    `stdout` and `stderr` are output that was already read from `child`. If `child` only relays to a remote
    program, `terminate` terminates that program.
    """

    def __init__(
        self,
        child: ChildProcess,
        stdout: bytes = b"",
        stderr: bytes = b"",
        terminate: Callable[[], object] | None = None,
    ) -> None:
        self._child, self._terminate = child, terminate
        self._stdin_chunks: SimpleQueue[bytes | None] = SimpleQueue()  # None closes stdin
        self._stdout_lines: SimpleQueue[bytes] = SimpleQueue()  # b"" marks the end of stdout
        self._stderr = stderr
        self._readers = [_start_thread(lambda: self._read_stdout(stdout)), _start_thread(self._read_stderr)]
        _start_thread(self._write_stdin)

    def send_line(self, line: bytes) -> None:
        self._stdin_chunks.put(line if line.endswith(b"\n") else line + b"\n")

    def receive_line(self, timeout: float) -> bytes:
        try:
            line = self._stdout_lines.get(timeout=max(timeout, 0))
        except Empty:
            raise TimeoutError from None
        if not line:
            self._stdout_lines.put(b"")
            self._raise_if_aborted()
        return line

    def close(self) -> ProcessResult:
        return self._wait_for_result(GRACE_PERIOD_SECONDS)

    def run_to_completion(self, stdin: bytes, timeout: float) -> ProcessResult:
        self._stdin_chunks.put(stdin)
        result = self._wait_for_result(timeout)
        self._raise_if_aborted()
        return result

    def _raise_if_aborted(self) -> None:
        if self._child.is_aborted:
            raise abort.create_interrupted_error()

    def _wait_for_result(self, timeout: float) -> ProcessResult:
        self._stdin_chunks.put(None)
        return_code = self._child.wait_or_terminate(timeout, self._terminate)
        for reader in self._readers:
            reader.join(GRACE_PERIOD_SECONDS / 2)  # A grandchild process can keep the pipe open.
        stdout = b"".join(self._stdout_lines.get() for _ in range(self._stdout_lines.qsize()))
        self._stdout_lines.put(b"")
        if return_code is None:
            return ProcessResult(TIMEOUT_EXIT_STATUS, stdout, self._stderr)
        # Like a shell, report signal N as 128 + N.
        return ProcessResult(128 - return_code if return_code < 0 else return_code, stdout, self._stderr)

    def _write_stdin(self) -> None:
        with suppress(OSError), self._child.stdin as pipe:
            for chunk in iter(self._stdin_chunks.get, None):
                remaining = memoryview(chunk)
                while remaining:
                    remaining = remaining[pipe.write(remaining) :]

    def _read_stdout(self, initial_output: bytes) -> None:
        line = bytearray()
        with self._child.stdout as pipe:
            while chunk := initial_output or pipe.read(CHUNK_BYTES):
                *line_ends, partial_line = chunk.split(b"\n")
                for line_end in line_ends:
                    self._stdout_lines.put(bytes(line + line_end + b"\n"))
                    line.clear()
                line += partial_line
                initial_output = b""
        if line:
            self._stdout_lines.put(bytes(line))
        self._stdout_lines.put(b"")

    def _read_stderr(self) -> None:
        with self._child.stderr as pipe:
            while chunk := pipe.read(CHUNK_BYTES):
                self._stderr = (self._stderr + chunk)[-MAX_STDERR_BYTES:]


class FailedProcess:
    """An `InteractiveProcess` for a program that could not start, with the exit status that a shell reports."""

    def __init__(self, error: OSError) -> None:
        exit_status = 126 if isinstance(error, PermissionError) else 127
        self._result = ProcessResult(exit_status, b"", os.fsencode(f"{error.filename}: {error.strerror}\n"))

    def send_line(self, line: bytes) -> None:
        pass

    def receive_line(self, timeout: float) -> bytes:
        return b""

    def close(self) -> ProcessResult:
        return self._result

    def run_to_completion(self, stdin: bytes, timeout: float) -> ProcessResult:
        return self._result


def spawn_process(argv: Sequence[str], cwd: str, environ: Mapping[str, str]) -> PipedProcess | FailedProcess:
    try:
        return PipedProcess(ChildProcess(argv, cwd, environ))
    except OSError as error:
        return FailedProcess(error)


def _start_thread(target: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=target, daemon=True)
    thread.start()
    return thread
