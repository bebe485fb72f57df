import os
import shutil

import pytest

from dswr.plan.context import RoleContext
from dswr.roles.catalog import Catalog
from tests.support.account import Home
from tests.support.machines import (
    SHELL_CONNECTIONS,
    SYSTEM_PATH,
    create_busybox_root,
    get_connection_params,
    start_ssh_fleet,
)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    """Report a skipped end-to-end test as failed under CI."""
    report = yield
    if report.skipped and os.environ.get("CI") and item.get_closest_marker("e2e"):
        report.outcome, report.longrepr = "failed", f"may not skip under CI: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def isolate_environment(tmp_path_factory):
    """Keep a test that sets no HOME of its own away from the developer's files and API key."""
    catalog = Catalog()
    role_variables = {name for agent in catalog.names for name in catalog[agent].variables}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        for name in os.environ:
            if name in role_variables or name.startswith(("XDG_", "DEEPSEEK_")):
                patch.delenv(name)
        yield


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@pytest.fixture(scope="module")
def ssh_account():
    with start_ssh_fleet() as fleet:
        yield fleet.homes["m1"], fleet.hosts["m1"]


@pytest.fixture(scope="module")
def chroot_account():
    with create_busybox_root() as root:
        yield root / "root", {"ansible_connection": "chroot", "ansible_host": str(root)}


@pytest.fixture(params=get_connection_params(*SHELL_CONNECTIONS))
def any_home(request, tmp_path):
    """Return an empty account, over each kind of connection in turn."""
    if request.param == "local":
        return Home(tmp_path)
    path, host_variables = request.getfixturevalue(f"{request.param}_account")
    shutil.rmtree(path)
    home = Home(tmp_path, path, **host_variables)
    home.env = {"HOME": str(tmp_path), "PATH": SYSTEM_PATH}
    return home


@pytest.fixture
def etc(tmp_path, monkeypatch):
    """Return a directory that replaces /etc for managed policies: `etc.write("codex/x.toml", ...)`."""
    directory, resolve_path = Home(tmp_path / "etc"), RoleContext.resolve_path

    def redirect_path(context, template):
        path = resolve_path(context, template)
        return str(directory / path.removeprefix("/etc/")) if path.startswith("/etc/") else path

    monkeypatch.setattr(RoleContext, "resolve_path", redirect_path)
    return directory
