"""Planning and running package actions. The packages are dswr's runtime and the link to its command."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from dswr.connections.protocol import Connection
from dswr.connections.snapshot import Snapshot
from dswr.model.machine import Machine
from dswr.model.plan import PackageInstall, SymlinkChange
from dswr.model.report import Action, Change
from dswr.packages.launcher import (
    LINK_PACKAGE,
    RUNTIME_PACKAGE,
    get_intact_link_target,
    inspect_runtime,
    is_current_runtime,
)
from dswr.state.locations import get_link_path, get_runtime_directory
from dswr.state.records import State
lazy from dswr.packages import runtime

_UNUSED = "nothing uses it"


class PackagePlan(NamedTuple):
    installs: tuple[PackageInstall, ...]
    directories_to_remove: tuple[str, ...]
    symlink_changes: tuple[SymlinkChange, ...]
    changes: tuple[Change, ...]
    has_runtime: bool
    link_target: str | None


def gather_runtime_install(
    connection: Connection, machine: Machine, snapshot: Snapshot, state: State
) -> PackageInstall | None:
    """Return the install that makes the runtime current, if one is needed.

    Runs a program on the machine to find an interpreter. Raises RefusalError if there is none.
    """
    installed = inspect_runtime(snapshot)
    if is_current_runtime(installed):
        return None
    tools = runtime.find_install_tools(connection, snapshot.account, machine.python)
    directory = get_runtime_directory(snapshot.account.home)
    change = Change(Action.ADD, snapshot.format_path(directory), "server", new=runtime.get_build().version)
    if installed:
        reason = (
            f"{installed.version} is another build"
            if installed.is_healthy
            else "its interpreter or files are missing"
        )
        change = change._replace(action=Action.CHANGE, reason=reason)
    arguments = frozendict(python=tools.python, uv=tools.uv, wheelhouse=machine.wheelhouse)
    return PackageInstall(RUNTIME_PACKAGE, directory, arguments, state.has_runtime, change)


def plan_packages(
    required: Collection[str],
    installs: tuple[PackageInstall, ...],
    link_target: str | None,
    snapshot: Snapshot,
    state: State,
) -> PackagePlan:
    """Return the actions after which the machine has exactly the `required` packages.

    `link_target` is None if no selected scope needs the link, whose target then stays as it is.
    """
    home, format_path = snapshot.account.home, snapshot.format_path
    changes = [install.change for install in installs]
    directories_to_remove = []
    if state.has_runtime and RUNTIME_PACKAGE not in required:
        directories_to_remove.append(directory := get_runtime_directory(home))
        if snapshot.has_path(directory):
            changes.append(Change(Action.REMOVE, format_path(directory), "server", reason=_UNUSED))

    old = get_intact_link_target(snapshot, state)
    new = (link_target or old) if LINK_PACKAGE in required else None
    symlink_changes = []
    if new != old:
        symlink_changes.append(SymlinkChange(path := get_link_path(home), old, new))
        action = Action.ADD if old is None else Action.REMOVE if new is None else Action.CHANGE
        reason = "" if new else _UNUSED
        changes.append(
            Change(action, format_path(path), "link", format_path(old or ""), format_path(new or ""), reason)
        )
    return PackagePlan(
        installs,
        tuple(directories_to_remove),
        tuple(symlink_changes),
        tuple(changes),
        RUNTIME_PACKAGE in required,
        new,
    )


def install_package(connection: Connection, install: PackageInstall) -> None:
    """Run `install`, which either completes or leaves the package as it was."""
    _INSTALLERS[install.package](connection, install)


def _install_runtime(connection: Connection, install: PackageInstall) -> None:
    tools = runtime.InstallTools(install.arguments["python"], install.arguments["uv"])
    runtime.install_runtime(connection, install.directory, tools, install.arguments["wheelhouse"])


_INSTALLERS: Mapping[str, Callable[[Connection, PackageInstall], None]] = {RUNTIME_PACKAGE: _install_runtime}
