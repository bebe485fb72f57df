import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from dswr.connections import abort_operations
from dswr.connections.codes import ConnectionCode
from dswr.connections.local.locks import get_process_start_time
from dswr.errors import UnreachableError
from tests.connections.test_gather import SPECIAL_CHARACTERS
from tests.support.processes import wait_until


def test_run_passes_streams_and_exit_status(machine):
    connection, data = machine.open_connection(), bytes(range(256)) * 300
    script = 'cat; printf %s "$1" >&2; exit 3'
    assert connection.run(["sh", "-c", script, "sh", SPECIAL_CHARACTERS], data) == (
        3,
        data,
        os.fsencode(SPECIAL_CHARACTERS),
    )
    assert connection.run(["true"], data) == (0, b"", b"")
    assert connection.run(["no-such-program"]).exit_status == 127
    assert connection.run(["sh", "-c", "pwd; echo $LC_ALL"]).stdout.decode() == machine.get_path() + "\n\n"


def test_run_kills_process_group_after_timeout(machine):
    connection = machine.open_connection()
    result = connection.run(["sh", "-c", "sleep 60 & echo $!; wait"], timeout=0.3)
    assert result.exit_status == 124
    wait_until(lambda: not get_process_start_time(int(result.stdout)))
    assert connection.run(["echo", "next"]) == (0, b"next\n", b"")


def test_killed_program_does_not_affect_next_output(shell_machine):
    connection = shell_machine.open_connection()
    for _ in range(20):
        assert connection.run(["sleep", "60"], timeout=0.02).exit_status == 124
        assert connection.run(["echo", "next"]) == (0, b"next\n", b"")


def test_interactive_process_exchanges_lines(machine):
    (machine.home / "sub").mkdir()
    script = 'pwd; while read -r line; do echo "<$line>"; done; echo bye >&2; exit 5'
    process = machine.open_connection().start_process(["sh", "-c", script], machine.get_path("sub"))
    assert process.receive_line(10).decode() == machine.get_path("sub") + "\n"
    with pytest.raises(TimeoutError):
        process.receive_line(0.01)
    process.send_line(b"hello\n")
    assert process.receive_line(10) == b"<hello>\n"
    assert process.close() == (5, b"", b"bye\n")


def test_start_missing_program(machine):
    process = machine.open_connection().start_process(["no-such-program"], machine.get_path())
    process.send_line(b"hello\n")
    assert process.receive_line(10) == process.receive_line(10) == b""
    result = process.close()
    assert result.exit_status == 127
    assert b"no-such-program" in result.stderr


def test_close_kills_program_that_ignores_sigterm(machine, monkeypatch):
    monkeypatch.setattr("dswr.connections.processes.GRACE_PERIOD_SECONDS", 0.1)
    process = machine.open_connection().start_process(
        ["sh", "-c", "trap '' TERM; echo $$; exec sleep 60"], machine.get_path()
    )
    pid = int(process.receive_line(10))
    assert get_process_start_time(pid)
    process.close()
    wait_until(lambda: not get_process_start_time(pid))


def test_abort_terminates_program(machine):
    file = machine.write_file("pid")
    with ThreadPoolExecutor() as pool:
        future = pool.submit(machine.open_connection().run, ["sh", "-c", "echo $$ >pid; exec sleep 60"])
        wait_until(file.read_text)
        wait_until(lambda: abort_operations() or future.done())
        with pytest.raises(UnreachableError) as raised:
            future.result()
    assert raised.value.code == ConnectionCode.INTERRUPTED
    wait_until(lambda: not get_process_start_time(int(file.read_text())))
