"""One process that runs a POSIX sh on a machine, and the framing of its requests and replies.

Every marker starts with a random nonce, so neither file contents nor a login profile's output can imitate one.
"""

import os
import select
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress

from dswr.connections import abort
from dswr.connections.processes import CHUNK_BYTES, MAX_STDERR_BYTES, ChildProcess, PipedProcess
from dswr.connections.protocol import TIMEOUT_EXIT_STATUS, ProcessResult
from dswr.connections.shell import command_line
from dswr.connections.shell.scripts import build_printf_command, load_script, quote_words
from dswr.errors import DswrError, UnreachableError
from dswr.model.machine import ConnectionSettings
lazy from dswr.connections.codes import ConnectionCode

RESPONSE_TIMEOUT_SECONDS = 60
STARTUP_NEWLINE_INTERVAL_SECONDS = 0.5
CLOSE_TIMEOUT_SECONDS = 0.5
POLL_INTERVAL_SECONDS = 0.25


class ConnectionClosedError(UnreachableError):
    """The shell has exited. `exit_status` is that of the client process, or None if dswr terminated it."""

    code = ConnectionCode.CONNECTION_LOST

    def __init__(self, reason: str, exit_status: int | None) -> None:
        super().__init__(reason)
        self.exit_status = exit_status


class ShellSession:
    def __init__(self, settings: ConnectionSettings, environ: Mapping[str, str]) -> None:
        self._nonce = os.urandom(8).hex()
        self._separator = f"{self._nonce}s".encode()
        self._request_count = 0
        self._stdout, self._stderr = bytearray(), bytearray()
        self._loaded_scripts: set[str] = set()
        self._close_error: UnreachableError | None = None  # set when the session ends; later writes raise it
        self._is_request_incomplete = False
        argv, environ = command_line.build_shell_command(settings, self._nonce, environ)
        try:
            self._child = ChildProcess(argv, None, environ)
        except OSError as error:
            message = f"cannot run {argv[0]}: {error.strerror}"
            raise DswrError(message, ConnectionCode.CLIENT_UNAVAILABLE) from None
        os.set_blocking(self._child.stdin.fileno(), False)
        self._open_pipes = {
            self._child.stdout.fileno(): self._stdout,
            self._child.stderr.fileno(): self._stderr,
        }
        self._wait_for_startup(settings.timeout)

    def execute_script(
        self, script: str, required_scripts: Iterable[str], payloads: Iterable[bytes] = ()
    ) -> Iterator[bytes]:
        """Return the fields that `script` emits. Each call of `receive_data` in it reads the next payload."""
        end_marker = self._send_request(script + '\necho "$end"', required_scripts)
        ready_marker = f"{self._nonce}r\n".encode()
        for payload in payloads:
            index = self._wait_for_marker(self._stdout, ready_marker, end_marker)
            if not self._stdout.startswith(ready_marker, index):
                break
            del self._stdout[index : index + len(ready_marker)]
            self._write_stdin(payload)
        self._is_request_incomplete = False
        return iter(self._read_until(self._stdout, end_marker).split(self._separator))

    def run_program(self, argv: Iterable[str], stdin: bytes, timeout: float) -> ProcessResult:
        script = f"print_stdin(){{ {build_printf_command(stdin)};}}\nrun_job {quote_words(*argv)}"
        end_marker = self._send_request(script, ["run"], has_stderr=True)
        self._is_request_incomplete = False
        try:
            self._wait_for_marker(self._stdout, end_marker, deadline=time.monotonic() + timeout)
        except TimeoutError:
            stderr = bytes(self._stderr[-MAX_STDERR_BYTES:])
            result = ProcessResult(TIMEOUT_EXIT_STATUS, bytes(self._stdout), stderr)
            self.execute_script("kill_and_reap", ["run"])
            return result
        stdout, exit_status, _ = self._read_until(self._stdout, end_marker).rsplit(self._separator, 2)
        stderr = self._read_until(self._stderr, end_marker)
        self._write_stdin(b"job=\n")
        return ProcessResult(int(exit_status), stdout, stderr[-MAX_STDERR_BYTES:])

    def replace_shell(
        self, argv: Iterable[str], cwd: str, kill_process: Callable[[int], None]
    ) -> PipedProcess:
        """Replace the shell with the program `argv`. `kill_process` kills a process id on the machine."""
        end_marker = self._send_request(f"exec_program {quote_words(cwd, *argv)}", ["run"], has_stderr=True)
        pid = int(self._read_until(self._stdout, end_marker).removesuffix(self._separator))
        os.set_blocking(self._child.stdin.fileno(), True)
        return PipedProcess(self._child, bytes(self._stdout), bytes(self._stderr), lambda: kill_process(pid))

    def reset_loaded_scripts(self) -> None:
        """Send each script again when it is next required, because a new shell replaced the previous one."""
        self._loaded_scripts.clear()

    def close(self) -> None:
        if not self._close_error:
            self._stop_child()
            self._close_error = UnreachableError("the connection is closed", ConnectionCode.CONNECTION_CLOSED)

    def _wait_for_startup(self, connect_timeout: int) -> None:
        """Wait until the shell's startup files have run. Send empty lines, in case one of them reads stdin."""
        deadline = time.monotonic() + connect_timeout + RESPONSE_TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            with suppress(TimeoutError):
                newline_time = time.monotonic() + STARTUP_NEWLINE_INTERVAL_SECONDS
                self._wait_for_marker(self._stdout, f"{self._nonce}\n".encode(), deadline=newline_time)
                return
            self._write_stdin(b"\n")
        raise self._close_after_timeout()

    def _send_request(self, script: str, required_scripts: Iterable[str], has_stderr: bool = False) -> bytes:
        """Send `script`, and return the marker that ends its reply.

        The request is one brace group, so the shell runs none of it until all of it has arrived.
        """
        if self._is_request_incomplete:  # Ctrl-C left a partial request, which this one must not complete.
            self.close()
        self._is_request_incomplete = True
        self._request_count += 1
        begin_marker = f"{self._nonce}b{self._request_count}\n"
        end_marker = f"{self._nonce}e{self._request_count}\n"
        parts = ["{ end=", end_marker, "echo ", begin_marker]
        if has_stderr:
            parts += ["echo >&2 ", begin_marker]
        if not self._loaded_scripts:
            parts.append(f"sh={command_line.SHELL_PATH} sep={self._nonce}s ready={self._nonce}r\n")
        new_scripts = [name for name in ("account", *required_scripts) if name not in self._loaded_scripts]
        parts += map(load_script, new_scripts)
        self._loaded_scripts.update(new_scripts)
        self._stderr.clear()
        self._write_stdin(os.fsencode("".join([*parts, script, "\n}\n"])))
        for buffer in (self._stdout, self._stderr) if has_stderr else (self._stdout,):
            self._read_until(buffer, begin_marker.encode())
        return end_marker.encode()

    def _read_until(self, buffer: bytearray, marker: bytes) -> bytes:
        """Return the bytes before `marker`, and remove them and `marker` from `buffer`."""
        index = self._wait_for_marker(buffer, marker)
        data = bytes(memoryview(buffer)[:index])
        del buffer[: index + len(marker)]
        return data

    def _wait_for_marker(self, buffer: bytearray, *markers: bytes, deadline: float | None = None) -> int:
        """Read until `buffer` contains one of `markers`, and return its index. Raise TimeoutError at `deadline`."""
        start = 0
        while True:
            for marker in markers:
                if (index := buffer.find(marker, start)) >= 0:
                    return index
            start = max(0, len(buffer) - max(map(len, markers)))
            if self._child.stdout.fileno() not in self._open_pipes:
                raise self._close_after_disconnect()
            if deadline is None:
                if not self._wait_for_io(time.monotonic() + RESPONSE_TIMEOUT_SECONDS):
                    raise self._close_after_timeout()
            elif not self._wait_for_io(deadline):
                raise TimeoutError

    def _write_stdin(self, data: bytes) -> None:
        if self._close_error:
            raise self._close_error
        remaining = memoryview(data)
        while remaining:
            try:
                remaining = remaining[os.write(self._child.stdin.fileno(), remaining) :]
            except BlockingIOError:
                if not self._wait_for_io(time.monotonic() + RESPONSE_TIMEOUT_SECONDS, is_writing=True):
                    raise self._close_after_timeout() from None
            except BrokenPipeError:
                raise self._close_after_disconnect() from None

    def _wait_for_io(self, deadline: float, is_writing: bool = False) -> bool:
        """Return whether a pipe became ready before `deadline`.

        A shell that waits for input reacts to end of file but not to a signal, so this polls for an abort.
        """
        while (remaining_seconds := deadline - time.monotonic()) > 0:
            if self._child.is_aborted:
                raise self._close_after_disconnect()
            if self._poll_pipes(min(remaining_seconds, POLL_INTERVAL_SECONDS), is_writing):
                return True
        return False

    def _poll_pipes(self, timeout: float, is_writing: bool = False) -> bool:
        """Read the available output. Return whether a pipe became ready within `timeout` seconds."""
        poller = select.poll()
        for descriptor in self._open_pipes:
            poller.register(descriptor, select.POLLIN)
        if is_writing:
            poller.register(self._child.stdin, select.POLLOUT)
        events = poller.poll(timeout * 1000)
        for descriptor, _ in events:
            if descriptor in self._open_pipes:
                chunk = os.read(descriptor, CHUNK_BYTES)
                self._open_pipes[descriptor] += chunk
                if not chunk:
                    del self._open_pipes[descriptor]
        return bool(events)

    def _stop_child(self) -> int | None:
        """Close the client's stdin, and return its exit status, or None if it had to be terminated."""
        self._child.stdin.close()
        deadline = time.monotonic() + CLOSE_TIMEOUT_SECONDS
        while self._open_pipes and (remaining_seconds := deadline - time.monotonic()) > 0:
            self._poll_pipes(remaining_seconds)
        exit_status = self._child.wait_or_terminate(0 if self._open_pipes else CLOSE_TIMEOUT_SECONDS)
        self._child.stdout.close()
        self._child.stderr.close()
        return exit_status

    def _close_after_disconnect(self) -> UnreachableError:
        """Close the session, and return an error with the last two lines of the client's stderr."""
        exit_status = self._stop_child()
        lines = [line.strip() for line in self._stderr[-2000:].decode(errors="replace").splitlines()]
        reason = "".join(filter(str.isprintable, " ".join([line for line in lines if line][-2:])))
        if self._child.is_aborted:
            self._close_error = abort.create_interrupted_error()
        else:
            self._close_error = ConnectionClosedError(reason or "the connection was lost", exit_status)
        return self._close_error

    def _close_after_timeout(self) -> UnreachableError:
        self._stop_child()
        message = f"no response for {RESPONSE_TIMEOUT_SECONDS} seconds"
        self._close_error = UnreachableError(message, ConnectionCode.RESPONSE_TIMEOUT)
        return self._close_error
