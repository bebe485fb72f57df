"""Behavior that is specific to the shell connection."""

import os
import shutil
import sys
from contextlib import closing, suppress

import pytest

from dswr.connections import create_connection
from dswr.connections.codes import ConnectionCode
from dswr.connections.protocol import EnvironmentQuery
from dswr.connections.shell import session
from dswr.connections.shell.command_line import build_shell_command
from dswr.connections.steps import AcquireAgentLock, AcquireRunLock, ReleaseLocks, StageFile
from dswr.errors import DswrError, UnreachableError, UsageError
from dswr.model.machine import ConnectionSettings
from tests.connections.errors import expect_error
from tests.connections.test_steps import build_rewrite_steps
from tests.support import machines
from tests.support.machines import TEAM_GID, UIDS
from tests.support.processes import wait_until

NOISY_PROFILE = 'echo "Welcome"; printf "no newline"; echo warning >&2; read answer\n'


def query_account(settings, environ=os.environ, variables=()):
    with closing(create_connection(settings, environ)) as connection:
        account = connection.open_account(EnvironmentQuery(variables))
        return account, connection.run(["sh", "-c", "id -u; id -G"]).stdout.decode().split()


def create_fake_client(directory, name, body):
    path = directory / name
    path.write_text(body)
    path.chmod(0o755)
    return {"PATH": f"{directory}:{machines.SYSTEM_PATH}", "HOME": str(directory), "SHELL": "/bin/sh"}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (ConnectionSettings("docker", "box", "dev", extra_args=("--tls",)), "--tls exec -i --user dev box"),
        (ConnectionSettings("podman", "box"), "exec -i box"),
        (ConnectionSettings("kubectl", "pod", extra_args=("--namespace=n",)), "exec -i --namespace=n pod --"),
    ],
)
def test_build_container_argv(tmp_path, settings, expected):
    body = f'#!/bin/sh\necho "$@" >"$HOME/argv"\nshift {len(expected.split())}\nexec "$@"\n'
    account, _ = query_account(settings, create_fake_client(tmp_path, settings.connection, body))
    assert account.home == str(tmp_path)
    assert (tmp_path / "argv").read_text().startswith(f"{expected} /bin/sh -c ")


def test_build_ssh_argv():
    settings = ConnectionSettings("ssh", "::1", "dev", 2222, "key", ("-oBatchMode=no", "-oConnectTimeout=1"))
    argv, _ = build_shell_command(settings, "hello", {})
    assert argv.index("-oBatchMode=yes") < argv.index("-oBatchMode=no")
    assert argv.index("-oConnectTimeout=1") < argv.index("-oConnectTimeout=10")
    assert "-l dev -p 2222 -i key" in " ".join(argv)
    assert argv[-3:-1] == ["--", "::1"]


@pytest.mark.parametrize("connection", ["ssh", "docker", "podman"])
@pytest.mark.parametrize("field", ["host", "user"])
@pytest.mark.parametrize("name", ["-v", "a b", "a;b", "a\n"])
def test_invalid_host_or_user_is_rejected(connection, field, name):
    with expect_error(UsageError, ConnectionCode.INVALID_HOST_OR_USER):
        build_shell_command(ConnectionSettings(connection, **{field: name}), "hello", {})


def test_nul_character_is_rejected(shell_machine):
    with expect_error(DswrError, ConnectionCode.NUL_CHARACTER):
        shell_machine.open_connection().gather_paths(["/a\0b"])


def test_missing_client_is_an_error(tmp_path):
    with expect_error(DswrError, ConnectionCode.CLIENT_UNAVAILABLE, "docker"):
        query_account(ConnectionSettings("docker", "box"), {"PATH": str(tmp_path)})


def test_silent_machine_times_out(tmp_path, monkeypatch):
    monkeypatch.setattr(session, "RESPONSE_TIMEOUT_SECONDS", 0.1)
    monkeypatch.setattr(session, "CLOSE_TIMEOUT_SECONDS", 0)
    with expect_error(UnreachableError, ConnectionCode.RESPONSE_TIMEOUT):
        query_account(
            ConnectionSettings("docker", "box", timeout=0),
            create_fake_client(tmp_path, "docker", "#!/bin/sh\nexec sleep 60\n"),
        )


@pytest.mark.parametrize("last_line", ["", "sleep 3 &", "exec sh"])
def test_profile_output_and_side_effects_are_tolerated(shell_machine, last_line):
    shell_machine.write_file(
        ".profile", f"{NOISY_PROFILE}umask 027; export MOVED=/moved PATH=/nowhere:/bin\n{last_line}\n"
    )
    connection = shell_machine.create_connection()
    assert connection.open_account(EnvironmentQuery(["MOVED"])).variables == {"MOVED": "/moved"}
    connection.execute_steps([StageFile(shell_machine.get_path("file"), b"")])
    assert (shell_machine.home / "file").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("size", [50, 200_000])
def test_disconnect_at_any_byte_leaves_file_intact(shell_machine, size):
    machine, new = shell_machine, b"mkdir ran\n" * (size // 10)
    steps = [
        AcquireRunLock(machine.get_path()),
        AcquireAgentLock(machine.get_path("agent")),
        *build_rewrite_steps(machine, "file", new),
        ReleaseLocks(),
    ]

    def execute_with_limit(byte_limit):
        """Disconnect after `byte_limit` bytes. Return the number of bytes sent and the file's content."""
        file, connection, sent_chunks = machine.write_file("file", b"old"), machine.open_connection(), []
        connection.execute_steps([])
        shell_session = connection._session
        write = shell_session._write_stdin

        def write_until_limit(data):
            sent_chunks.append(data[: byte_limit - sum(map(len, sent_chunks))])
            write(sent_chunks[-1])
            if sent_chunks[-1] != data:
                raise shell_session._close_after_disconnect()

        shell_session._write_stdin = write_until_limit
        with suppress(UnreachableError):
            connection.execute_steps(steps)
        connection.close()
        wait_until(lambda: set(machine.list_home()) <= {"file", "file.new"})
        return sum(map(len, sent_chunks)), file.read_bytes()

    total, data = execute_with_limit(sys.maxsize)
    assert data == new
    for byte_limit in (total // 3, total // 2, total * 3 // 4, total - 3):
        assert execute_with_limit(byte_limit) == (byte_limit, b"old")


def test_partial_request_closes_session(shell_machine, monkeypatch):
    connection = shell_machine.open_connection()
    connection.execute_steps([AcquireRunLock(shell_machine.get_path())])
    write = connection._session._write_stdin

    def write_and_interrupt(data):
        write(data[: data.index(b"second half")])
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(connection._session, "_write_stdin", write_and_interrupt)
        connection.execute_steps([StageFile(shell_machine.get_path("file"), b"first half, second half")])
    assert len(shell_machine.list_home()) == 1
    with expect_error(UnreachableError, ConnectionCode.CONNECTION_CLOSED):
        connection.execute_steps([ReleaseLocks()])
    wait_until(lambda: shell_machine.list_home() == [])


@pytest.mark.e2e
def test_data_appears_in_no_argv(tmp_path):
    machines.require_programs("strace")
    body = '#!/bin/sh\nshift 3\nexec strace -f -e trace=execve -s 9999 -o "$HOME/trace" "$@"\n'
    environ = {**create_fake_client(tmp_path, "docker", body), "TOKEN": "canary"}
    with closing(create_connection(ConnectionSettings("docker", "box"), environ)) as connection:
        assert connection.open_account(EnvironmentQuery(secrets=["TOKEN"])).secrets == {"TOKEN"}
        connection.execute_steps([StageFile(f"{tmp_path}/key", b"canary", mode=0o600)])
        assert connection.run(["cat"], b"canary").stdout == b"canary"
    trace = (tmp_path / "trace").read_text()
    assert '"sync"' in trace
    assert "canary" not in trace


@pytest.mark.e2e
@pytest.mark.parametrize(
    ("shell", "files"),
    [
        ("bash", {".bashrc": NOISY_PROFILE, ".bash_profile": NOISY_PROFILE + "export MOVED=/moved"}),
        ("tcsh", {".cshrc": "echo Welcome", ".login": "setenv MOVED /moved\n"}),
        ("fish", {".config/fish/config.fish": "echo Welcome; status is-login; and set -x MOVED /moved"}),
    ],
)
def test_read_environment_from_login_shell(shell, files):
    machines.require_programs(shell)
    with machines.start_ssh_fleet(user="dev", shell=shutil.which(shell), delay=0.01) as fleet:
        for name, text in files.items():
            path = fleet.homes["m1"] / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        account, ids = query_account(fleet.get_settings(), variables=["MOVED"])
        assert (account.variables, ids[0]) == ({"MOVED": "/moved"}, str(UIDS["dev"]))


@pytest.mark.e2e
def test_unreachable_error_includes_ssh_reason(fleet):
    arguments_without_known_hosts = ("-oUserKnownHostsFile=/dev/null", *fleet.get_settings().extra_args)
    with expect_error(UnreachableError, ConnectionCode.CONNECTION_LOST, "Host key verification failed"):
        query_account(fleet.get_settings(extra_args=arguments_without_known_hosts))
    with expect_error(UnreachableError, ConnectionCode.CONNECTION_LOST, "Permission denied"):
        query_account(fleet.get_settings(user="unknown"))
    with machines.start_ssh_fleet() as stopped_fleet:
        settings = fleet.get_settings(port=stopped_fleet.get_settings().port)
    with expect_error(UnreachableError, ConnectionCode.CONNECTION_LOST, "Connection refused"):
        query_account(settings)


@pytest.mark.e2e
@pytest.mark.parametrize("user", ["root", "dev"])
def test_become_over_ssh(user):
    machines.require_programs("sudo")
    with machines.start_ssh_fleet(user=user, sudo=True) as fleet:
        home = fleet.directory / "users/other"
        (home / ".profile").write_text("export OTHER_USER=yes")
        (fleet.homes["m1"] / ".bashrc").write_text("export LOGIN_USER=yes")
        account, ids = query_account(
            fleet.get_settings(become_user="other"), variables=["LOGIN_USER", "OTHER_USER"]
        )
        assert (account.home, account.variables, account.is_other_user) == (
            str(home),
            {"OTHER_USER": "yes"},
            True,
        )
        assert ids == [str(UIDS["other"])] * 2 + [str(TEAM_GID)]
        assert not query_account(fleet.get_settings(become_user=user))[0].is_other_user


@pytest.mark.e2e
@pytest.mark.parametrize(
    ("user", "code", "pattern"),
    [
        ("other", ConnectionCode.BECOME_FAILED, "other: .*password is required"),
        ("none", ConnectionCode.BECOME_USER_NOT_FOUND, "none"),
    ],
)
def test_become_failure_is_not_unreachable(user, code, pattern):
    machines.require_programs("sudo")
    with machines.start_ssh_fleet(user="dev") as fleet, expect_error(DswrError, code, pattern) as raised:
        query_account(fleet.get_settings(become_user=user))
    assert raised.type is DswrError


@pytest.mark.e2e
def test_become_in_busybox(busybox_root):
    account, ids = query_account(ConnectionSettings("chroot", str(busybox_root), become_user="dev"))
    assert (account.home, account.is_other_user) == ("/home/dev", True)
    assert ids == [str(UIDS["dev"])] * 2 + [str(TEAM_GID)]


@pytest.mark.e2e
def test_root_acts_as_the_owner_of_the_home(machine):
    machines.require_programs(root=True)
    os.chown(machine.home, 4999, 4998)
    connection = machine.create_connection()
    account = connection.open_account(EnvironmentQuery())
    assert (account.home, account.is_other_user) == (machine.get_path(), True)
    assert connection.run(["sh", "-c", "id -u; id -G"]).stdout == b"4999\n4998\n"
    assert connection.start_process(["id", "-u"], machine.get_path()).close().stdout == b"4999\n"
