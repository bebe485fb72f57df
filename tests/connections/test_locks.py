import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from dswr.connections import abort_operations, create_connection
from dswr.connections.codes import ConnectionCode
from dswr.connections.local.locks import get_process_start_time
from dswr.connections.steps import (
    AcquireAgentLock,
    AcquireRunLock,
    AssertContent,
    ConcurrentModificationError,
    ReleaseLocks,
    StageFile,
    StepError,
)
from dswr.errors import UnreachableError
from dswr.model.machine import ConnectionSettings
from tests.support.machines import exclude_connections
from tests.support.processes import wait_until


@pytest.fixture
def local_connection(machine):
    """A local connection to the same account."""
    with closing(create_connection(ConnectionSettings(), machine.environ)) as connection:
        yield connection


def test_locks_are_held_until_release_or_close(machine):
    connection = machine.open_connection()
    acquire_steps = [AcquireRunLock(machine.get_path()), AcquireAgentLock(machine.get_path("agent"))]
    for release in (lambda: connection.execute_steps([ReleaseLocks()]), connection.close):
        with pytest.raises(ConcurrentModificationError):
            connection.execute_steps(
                [*acquire_steps, *acquire_steps, AssertContent(machine.get_path("none"), b"")]
            )
        assert [name.split(".")[0] for name in machine.list_home()] == ["agent", "lock"]
        release()
        assert machine.list_home() == []


def test_python_and_shell_exclude_each_other(machine, local_connection):
    contenders = [(local_connection, str(machine.home)), (machine.open_connection(), machine.get_path())]
    with ThreadPoolExecutor() as pool:
        for (holder, holder_directory), (waiter, waiter_directory) in (contenders, contenders[::-1]):
            holder.execute_steps([AcquireRunLock(holder_directory)])
            future = pool.submit(waiter.execute_steps, [AcquireRunLock(waiter_directory), ReleaseLocks()])
            time.sleep(0.1)
            assert not future.done()
            holder.execute_steps([ReleaseLocks()])
            future.result()
    assert machine.list_home() == []


def test_concurrent_runs_lose_no_update(machine):
    machine.write_file("count", b"")

    def update_counter(connection):
        for _ in range(3):
            connection.execute_steps([AcquireRunLock(machine.get_path())])
            data = connection.gather_paths([machine.get_path("count")]).paths[machine.get_path("count")].data
            connection.execute_steps([StageFile(machine.get_path("count"), data + b"x"), ReleaseLocks()])

    with ThreadPoolExecutor() as pool:
        list(pool.map(update_counter, [machine.open_connection() for _ in range(3)]))
    assert (machine.home / "count").read_bytes() == b"x" * 9


def test_lock_wait_times_out(machine, local_connection, monkeypatch):
    monkeypatch.setattr("dswr.connections.steps.LOCK_TIMEOUT_SECONDS", -1)
    local_connection.execute_steps(
        [AcquireRunLock(str(machine.home)), AcquireAgentLock(str(machine.home / "agent"))]
    )
    held_locks, connection = machine.list_home(), machine.open_connection()
    for step, code in [
        (AcquireRunLock(machine.get_path()), ConnectionCode.RUN_LOCK_TIMEOUT),
        (AcquireAgentLock(machine.get_path("agent")), ConnectionCode.AGENT_LOCK_TIMEOUT),
    ]:
        with pytest.raises(StepError, match=f"^{step[0]}: ") as raised:
            connection.execute_steps([step])
        assert raised.value.code == code
    connection.close()
    assert machine.list_home() == held_locks


@exclude_connections("chroot")  # Without /proc, a zombie or a reused pid counts as running.
def test_locks_of_exited_processes_are_removed(machine):
    with subprocess.Popen(["true"]) as exited, subprocess.Popen(["cat"], stdin=subprocess.PIPE) as zombie:
        exited.wait()
        machine.write_file(f"lock.{exited.pid}.5.0")
        machine.write_file(f"lock.{zombie.pid}.{get_process_start_time(zombie.pid)}.0")
        machine.write_file(f"lock.{os.getpid()}.1.0")  # a reused pid
        machine.write_file("lock.of.the.user")
        zombie.kill()
        machine.open_connection().execute_steps([AcquireRunLock(machine.get_path()), ReleaseLocks()])
    assert machine.list_home() == ["lock.of.the.user"]


def test_stale_agent_lock_is_removed(machine):
    (machine.home / "agent").mkdir()
    os.utime(machine.home / "agent", (0, time.time() - 60))
    machine.open_connection().execute_steps([AcquireAgentLock(machine.get_path("agent")), ReleaseLocks()])
    assert machine.list_home() == []


def test_lock_in_missing_directory_fails(machine):
    connection = machine.open_connection()
    with pytest.raises(ConcurrentModificationError):
        connection.execute_steps([AcquireRunLock(machine.get_path("missing"))])
    with pytest.raises(StepError, match="missing/agent: No such file"):
        connection.execute_steps([AcquireAgentLock(machine.get_path("missing/agent"))])


def test_disconnect_releases_locks(shell_machine):
    connection = shell_machine.open_connection()
    connection.execute_steps(
        [AcquireRunLock(shell_machine.get_path()), AcquireAgentLock(shell_machine.get_path("agent"))]
    )
    assert len(shell_machine.list_home()) == 2
    connection._session._child.stdin.close()
    connection._may_hold_locks = False
    wait_until(lambda: shell_machine.list_home() == [])


def test_abort_interrupts_lock_wait(machine, local_connection):
    local_connection.execute_steps([AcquireRunLock(str(machine.home))])
    with ThreadPoolExecutor() as pool:
        future = pool.submit(machine.open_connection().execute_steps, [AcquireRunLock(machine.get_path())])
        wait_until(lambda: time.sleep(0.05) or abort_operations() or future.done())
    with pytest.raises(UnreachableError) as raised:
        future.result()
    assert raised.value.code == ConnectionCode.INTERRUPTED
    local_connection.close()
    wait_until(lambda: machine.list_home() == [])
