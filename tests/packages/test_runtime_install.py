import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from dswr.connections import create_connection
from dswr.connections.protocol import EnvironmentQuery
from dswr.errors import DswrError, RefusalError
from dswr.model.machine import ConnectionSettings
from dswr.packages import runtime
from dswr.packages.runtime import install
from dswr.packages.runtime.codes import RuntimeCode
from tests.connections.errors import expect_error
from tests.packages.test_runtime import inspect_root, write_program
from tests.support import machines
from tests.support.account import Home

pytestmark = pytest.mark.e2e

OLD_PYTHON = "/usr/bin/python3"


def require_tool(name):
    path = Path(os.environ.get("DSWR_TOOLS", "/nowhere"), name)
    if not path.exists():
        pytest.skip(f"needs {path}")
    return str(path)


@pytest.fixture
def python():
    with machines.mount_python() as symlink:
        yield symlink


@pytest.fixture
def uv_install(tmp_path, python):
    """A function that installs with uv, in a home directory whose name requires quoting."""
    home = tmp_path / "it's a home"
    home.mkdir()
    tools = runtime.InstallTools(str(python), require_tool("uv/bin/uv"))

    def run_install(wheelhouse=None, tools=tools):
        environ = {"HOME": str(home), "PATH": machines.SYSTEM_PATH}
        with closing(create_connection(ConnectionSettings(), environ)) as connection:
            connection.open_account(EnvironmentQuery())
            runtime.install_runtime(
                connection, str(run_install.root), tools, wheelhouse or require_tool("wheelhouse")
            )

    run_install.root, run_install.tools = home / "dswr", tools
    return run_install


def assert_only_healthy_runtime(root):
    assert inspect_root(root) == (*runtime.get_build(), True)
    symlinks = [name for name in ("current", "previous") if (root / name).is_symlink()]
    assert set(os.listdir(root)) == {"current", *symlinks, *(os.readlink(root / name) for name in symlinks)}
    assert os.listdir(root.parent) == [root.name]


def test_install_with_pip_in_empty_account_over_ssh(python):
    with (
        machines.start_ssh_fleet(user="dev") as fleet,
        closing(create_connection(fleet.get_settings())) as connection,
    ):
        account, root = connection.open_account(EnvironmentQuery()), fleet.homes["m1"] / "dswr"
        wheelhouse = shutil.copytree(require_tool("wheelhouse"), fleet.directory / "wheelhouse")
        tools = runtime.find_install_tools(connection, account, None)
        assert os.listdir(account.home) == []
        runtime.install_runtime(connection, str(root), tools._replace(uv=None), str(wheelhouse))
        assert_only_healthy_runtime(root)
        assert list(root.glob("current/lib/*/site-packages/dswr_server/__pycache__/*.pyc"))
        script = "from dswr.packages.runtime import get_build; print(get_build().id)"
        installed_id = connection.run([f"{root}/current/bin/python", "-c", script]).stdout.decode().strip()
        assert installed_id == runtime.get_build().id
        assert connection.run([runtime.get_command_path(str(root)), "--help"]).exit_status == 0


def test_failed_install_changes_nothing(uv_install, tmp_path, monkeypatch):
    root = uv_install.root
    for tools in (uv_install.tools, uv_install.tools._replace(python=None)):
        with expect_error(DswrError, RuntimeCode.INSTALL_FAILED, "No solution found"):
            uv_install(str(tmp_path), tools)
        assert os.listdir(root.parent) == []

    uv_install(tools=uv_install.tools._replace(python=None))
    environment = os.readlink(root / "current")
    read_script = install.read_script
    monkeypatch.setattr(install, "read_script", lambda name: read_script(name).replace('"serve"', '"--help"'))
    with expect_error(DswrError, RuntimeCode.INSTALL_FAILED, "did not respond"):
        uv_install()
    assert os.readlink(root / "current") == environment
    assert_only_healthy_runtime(root)


def test_concurrent_installs_after_killed_install(uv_install, monkeypatch):
    with monkeypatch.context() as patch, expect_error(DswrError, RuntimeCode.INSTALL_TIMEOUT):
        patch.setattr(install, "INSTALL_TIMEOUT_SECONDS", 1)
        uv_install()
    assert inspect_root(uv_install.root) == ("", "", False)
    with ThreadPoolExecutor() as pool:
        list(pool.map(uv_install, [None, None]))
    assert_only_healthy_runtime(uv_install.root)


def test_machine_without_python_or_uv_is_refused():
    with (
        machines.create_busybox_root() as root,
        closing(create_connection(ConnectionSettings("chroot", str(root)))) as connection,
    ):
        account = connection.open_account(EnvironmentQuery())
        with expect_error(RefusalError, RuntimeCode.PYTHON_NOT_FOUND, r"uv.*Python 3\.15"):
            runtime.find_install_tools(connection, account, None)


class OldRuntimeHome(Home):
    """A converged account whose runtime has the layout and build.json of commit 2be12e3, on an older Python.

    The wheelhouse has no wheels for that Python, so a stub that imports nothing replaces the old `dswr` script.
    """

    def __init__(self, directory, monkeypatch):
        super().__init__(directory)
        self.root = self / ".local/share/dswr"
        self.variables = {
            "agents": ["codex"],
            "server_command": None,
            "wheelhouse": require_tool("wheelhouse"),
        }
        monkeypatch.setattr(runtime, "find_persistent_command", lambda: None)
        with monkeypatch.context() as patch:
            patch.setattr(runtime, "install_runtime", lambda *_: self._install_old_runtime())
            self.converge(**self.variables)

    def _install_old_runtime(self):
        environment = self.root / "env-0123abcd"
        subprocess.run([OLD_PYTHON, "-m", "venv", "--without-pip", environment], check=True)
        write_program(environment / "bin/dswr", f'exec "{environment}/bin/python" -B -c "print(\'old\')"')
        python_name = (environment / "bin/python").resolve().name
        record = {"version": "0.1.0", "id": "0123456789abcdef", "root": str(self.root), "python": python_name}
        (environment / "build.json").write_text(json.dumps(record))
        (self.root / "current").symlink_to(environment.name)

    def add_uv(self):
        write_program(self / ".local/bin/uv", f'exec {require_tool("uv/bin/uv")} "$@"')

    def assert_old_runtime_runs(self, symlink_name):
        assert subprocess.check_output([self.root / symlink_name / "bin/dswr"]) == b"old\n"


@pytest.fixture
def old_home(tmp_path, monkeypatch, python):
    machines.require_programs(OLD_PYTHON)
    if subprocess.run([OLD_PYTHON, "-c", "import sys; sys.exit(sys.version_info >= (3, 15))"]).returncode:
        pytest.skip(f"needs a {OLD_PYTHON} older than 3.15")
    home = OldRuntimeHome(tmp_path, monkeypatch)
    assert inspect_root(home.root).is_healthy
    return home


@pytest.mark.parametrize("has_uv", [False, True])
def test_runtime_on_older_python_is_upgraded(old_home, python, has_uv):
    if has_uv:
        old_home.add_uv()
    config = old_home.read_text(".codex/config.toml")
    old_home.converge(**old_home.variables)
    assert_only_healthy_runtime(old_home.root)
    assert (old_home.root / "current/bin/python").resolve() == python.resolve()
    assert old_home.read_text(".codex/config.toml") == config
    old_home.assert_old_runtime_runs("previous")
    old_home.converge("--exit-code", **old_home.variables)
    old_home.uninstall()
    assert not old_home.root.exists()


@pytest.mark.parametrize("has_uv", [False, True])
def test_runtime_on_older_python_is_kept_if_machine_has_no_new_python(old_home, python, has_uv):
    """With a wheelhouse, uv runs offline and cannot download a Python."""
    python.unlink()
    if has_uv:
        old_home.add_uv()
    tree = old_home.read_tree()
    output = old_home.converge(exit_code=1, **old_home.variables).out
    assert ("Python >=3.15" if has_uv else "needs uv, or Python 3.15") in output
    assert old_home.read_tree() == tree
    old_home.assert_old_runtime_runs("current")
