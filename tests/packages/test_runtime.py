import io
import json
import os
import sys
import tomllib
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from dswr.connections import create_connection
from dswr.connections.protocol import EnvironmentQuery, ProcessResult
from dswr.errors import RefusalError
from dswr.model.machine import ConnectionSettings
from dswr.packages import runtime
from dswr.packages.runtime import Build, InstalledRuntime, install, persistence
from dswr.packages.runtime.codes import RuntimeCode
from dswr.packages.runtime.dependencies import iter_requirements
from dswr.packages.runtime.install_tools import MINIMUM_PYTHON_VERSION
from dswr.packages.runtime.wheel import build_wheel
from tests.connections.errors import expect_error


def inspect_root(root):
    paths = (
        create_connection(ConnectionSettings()).gather_paths(*runtime.get_inspection_paths(str(root))).paths
    )
    return runtime.inspect_runtime(str(root), paths)


def write_program(path, body=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def test_inspect_runtime_reports_health(tmp_path):
    root = tmp_path / "root"
    assert inspect_root(root) is None
    (root / "work").mkdir(parents=True)
    assert inspect_root(root) == InstalledRuntime("", "", False)
    write_program(root / "env-1/bin/dswr")
    (root / "env-1/bin/python").symlink_to(tmp_path / "python3")
    (tmp_path / "python3").symlink_to(write_program(tmp_path / "python3.15"))
    (root / "env-1/build.json").write_text(
        json.dumps({"version": "1.0", "id": "x", "python": "python3.15", "root": str(root)})
    )
    (root / "current").symlink_to("env-1")
    assert not inspect_root(root).is_healthy
    (root / "work").rmdir()
    assert inspect_root(root) == InstalledRuntime("1.0", "x", True)
    (tmp_path / "python3").unlink()
    assert not inspect_root(root).is_healthy
    (tmp_path / "python3").symlink_to(write_program(tmp_path / "python3.16"))
    assert not inspect_root(root).is_healthy


def test_is_downgrade_orders_versions():
    versions = ["", "0.9.0", "0.10.0.dev1", "0.10.0a1", "0.10.0rc1", "0.10.0rc2", "0.10.0", "0.10.1"]
    for installed_index, installed_version in enumerate(versions):
        for build_index, build_version in enumerate(versions):
            assert runtime.is_downgrade(
                InstalledRuntime(installed_version, "a", True), Build(build_version, "b")
            ) == (installed_index > build_index)


def test_wheel_contains_packages_and_pins():
    with zipfile.ZipFile(io.BytesIO(build_wheel()[1])) as wheel:
        names = wheel.namelist()
        assert wheel.read("dswr/packages/runtime/pins.txt").decode().split() == runtime.get_pins()
    assert {"dswr/connections/shell/steps.sh", "dswr_roles/__init__.py", "dswr_server/__init__.py"} <= set(
        names
    )
    assert not [name for name in names if name.endswith(".pyc")]
    pinned = {pin.split("==")[0] for pin in runtime.get_pins()}
    assert {"jinja2", "markupsafe", "socksio"} <= pinned
    assert not {"pytest", "dswr-toolkit"} & pinned


def test_requirements_are_selected_by_extra():
    lines = [
        "a>=1",
        'b; sys_platform == "other"',
        'c[d]; extra == "web-socks"',
        "e; extra == 'test'",
        "extras",
    ]
    assert [requirement.name for requirement in iter_requirements(lines)] == ["a", "b", "extras"]
    assert [(found.name, found.extras) for found in iter_requirements(lines, "web_socks")] == [("c", {"d"})]


def test_minimum_python_version_matches_project():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert project["requires-python"] == f">={MINIMUM_PYTHON_VERSION}"


def test_find_persistent_command(tmp_path, monkeypatch):
    prefix = tmp_path / "tools/env"
    monkeypatch.setattr(sys, "prefix", str(prefix))
    monkeypatch.setattr(sys, "executable", str(prefix / "bin/python"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    script = write_program(prefix / "bin/dswr")
    assert runtime.find_persistent_command() is None

    monkeypatch.delenv("TMPDIR")
    monkeypatch.setattr(persistence, "TEMPORARY_DIRECTORIES", ())
    (prefix / "CACHEDIR.TAG").touch()
    assert runtime.find_persistent_command() == str(script)
    (tmp_path / "CACHEDIR.TAG").touch()
    assert runtime.find_persistent_command() is None
    (prefix / "build.json").touch()
    assert runtime.find_persistent_command() == runtime.get_command_path(str(tmp_path / "tools"))


def find_tools(home, interpreter=None, **overrides):
    environ = {"HOME": str(home), "PATH": f"{home}/first:{home}/second"}
    with closing(create_connection(ConnectionSettings(), environ)) as connection:
        return runtime.find_install_tools(
            connection, connection.open_account(EnvironmentQuery())._replace(**overrides), interpreter
        )


def test_find_python(tmp_path):
    write_program(tmp_path / "first/python3", "exit 1")
    usable, configured = (
        write_program(tmp_path / name, 'echo "$0"') for name in ("second/python3.16", "custom/py")
    )
    uv = write_program(tmp_path / "second/uv")
    assert find_tools(tmp_path) == find_tools(tmp_path, "auto_silent") == (str(usable), str(uv))
    assert (
        find_tools(tmp_path, str(configured)).python
        == find_tools(tmp_path, "~/custom/py").python
        == str(configured)
    )
    with expect_error(RefusalError, RuntimeCode.INTERPRETER_UNUSABLE, r"3\.15.*first/python3"):
        find_tools(tmp_path, f"{tmp_path}/first/python3")
    with expect_error(RefusalError, RuntimeCode.WINDOWS_UNSUPPORTED):
        find_tools(tmp_path, system="windows")


@pytest.mark.skipif(not os.path.exists("/usr/bin/python3"), reason="needs a file at the path of Apple's stub")
def test_apple_stub_is_not_run(tmp_path):
    (tmp_path / "first").mkdir()
    (tmp_path / "first/python3").symlink_to("/usr/bin/python3")
    usable = write_program(tmp_path / "second/python3", 'echo "$0"')
    assert find_tools(tmp_path, system="darwin").python == str(usable)


def test_credentials_are_masked():
    output = b"Looking in https://me:can@ary@index.example/simple\nGET https://index.example/a?token=canary\n"
    assert install._format_error_output(ProcessResult(1, b"", output)).split() == [
        *("Looking", "in", "https://****@index.example/simple"),
        *("GET", "https://index.example/a?****"),
    ]
