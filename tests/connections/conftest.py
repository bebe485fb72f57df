import os
import shutil
import tempfile
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

from dswr.connections import create_connection
from dswr.connections.protocol import EnvironmentQuery
from dswr.connections.shell import command_line
from dswr.connections.shell.connection import ShellConnection
from dswr.model.machine import ConnectionSettings
from tests.support import machines
from tests.support.machines import SHELL_CONNECTIONS, get_connection_params


class ScratchMachine:
    """One account behind one kind of connection. `home` is its home directory as the test process sees it."""

    def __init__(self, kind, home, settings, stack, chroot=""):
        self.kind, self.home, self.settings = kind, home, settings
        self._stack, self._chroot = stack, str(chroot)
        self.environ = {"HOME": str(home), "PATH": machines.SYSTEM_PATH, "SHELL": "/bin/sh"}

    def get_path(self, name=""):
        """Return the absolute path of `name` as the machine sees it."""
        return os.path.join(self.home, name).removeprefix(self._chroot).removesuffix("/")

    def create_connection(self, **overrides):
        factory = ShellConnection if self.kind in SHELL_CONNECTIONS else create_connection
        return self._stack.enter_context(closing(factory(self.settings._replace(**overrides), self.environ)))

    def open_connection(self, **overrides):
        connection = self.create_connection(**overrides)
        connection.open_account(EnvironmentQuery())
        return connection

    def write_file(self, name, data=b"", mode=0o644):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        path.chmod(mode)
        return path

    def list_home(self):
        return sorted(os.listdir(self.home))


@pytest.fixture(scope="session")
def fleet():
    with machines.start_ssh_fleet() as fleet:
        yield fleet


@pytest.fixture(scope="session")
def busybox_root():
    with machines.create_busybox_root() as root:
        yield root


@contextmanager
def _create_machine(request, monkeypatch):
    kind = request.param
    with ExitStack() as stack:
        directory = stack.enter_context(machines.create_public_directory())
        if kind in SHELL_CONNECTIONS:
            if not shutil.which(kind):
                pytest.skip(f"needs {kind}")
            (directory / "sh").symlink_to(shutil.which(kind))
            monkeypatch.setattr(command_line, "SHELL_PATH", str(directory / "sh"))
        if kind == "ssh":
            fleet = request.getfixturevalue("fleet")
            shutil.rmtree(fleet.homes["m1"])
            machine = ScratchMachine(kind, fleet.homes["m1"], fleet.get_settings(), stack)
        elif kind == "chroot":
            root = request.getfixturevalue("busybox_root")
            shutil.rmtree(root / "root")
            machine = ScratchMachine(
                kind, root / "root", ConnectionSettings("chroot", str(root)), stack, root
            )
        else:
            machine = ScratchMachine(kind, Path(tempfile.mkdtemp(dir=directory)), ConnectionSettings(), stack)
        machine.home.mkdir(exist_ok=True)
        stack.callback(os.umask, os.umask(0o022))
        yield machine


@pytest.fixture(params=get_connection_params())
def machine(request, monkeypatch):
    """An empty account, once for each kind of connection."""
    with _create_machine(request, monkeypatch) as machine:
        yield machine


@pytest.fixture(params=get_connection_params("local"))
def shell_machine(request, monkeypatch):
    """An empty account, once for each kind of connection that uses a shell."""
    with _create_machine(request, monkeypatch) as machine:
        yield machine
