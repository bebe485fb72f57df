"""The command with which agents start dswr's server, and what that command needs on the machine."""

import os
import re
import sys
from typing import NamedTuple

from dswr.connections.protocol import Account
from dswr.connections.snapshot import PathQuery, Snapshot
from dswr.errors import RefusalError
from dswr.model.machine import Machine
from dswr.state.locations import get_link_directory, get_link_path, get_runtime_directory
from dswr.state.records import State
lazy from dswr.model.codes import Code
lazy from dswr.packages import runtime

# The names of the packages, as the facts store them.
RUNTIME_PACKAGE = "runtime"
LINK_PACKAGE = "link"

_LOGIN_PROFILES = (".profile", ".bash_profile", ".zprofile")
_ADDS_LINK_DIRECTORY = rb"(?m)^[^#\n]*\.local/bin"


class Launcher(NamedTuple):
    command: str
    packages: tuple[str, ...] = ()
    link_target: str | None = None


def collect_launcher_paths(machine: Machine, account: Account, is_shared: bool) -> list[PathQuery]:
    """Return the paths that `resolve_launcher` requires."""
    queries = [PathQuery(*runtime.get_inspection_paths(get_runtime_directory(account.home)))]
    if command := _find_running_command(machine, account):
        queries.append(PathQuery(stat_paths=[command]))
    if is_shared:
        commands = [get_link_path(account.home), *filter(None, [account.commands.get("dswr")])]
        profiles = [] if _is_link_directory_on_path(account) else _list_login_profiles(account)
        queries.append(PathQuery([*commands, *profiles]))
    return queries


def resolve_launcher(
    machine: Machine, snapshot: Snapshot, state: State, force: bool, is_shared: bool
) -> Launcher:
    """Return the launcher for a scope. Committed files name plain `dswr`. Raises RefusalError."""
    if is_shared and (provider := _find_command_provider(machine, snapshot, state)):
        if not _is_runtime_command(provider, snapshot):
            return Launcher("dswr")
        _check_runtime(snapshot, state, force)
        return Launcher("dswr", (RUNTIME_PACKAGE,))
    command = _find_running_command(machine, snapshot.account)
    if command and not _is_runtime_command(command, snapshot):
        launcher = Launcher(command)
    else:
        _check_runtime(snapshot, state, force)
        launcher = Launcher(_get_runtime_command(snapshot), (RUNTIME_PACKAGE,))
    return Launcher("dswr", (*launcher.packages, LINK_PACKAGE), launcher.command) if is_shared else launcher


def inspect_runtime(snapshot: Snapshot) -> runtime.InstalledRuntime | None:
    directory = get_runtime_directory(snapshot.account.home)
    read_paths, stat_paths = runtime.get_inspection_paths(directory)
    paths = {path: snapshot.stat_path(path) for path in stat_paths}
    return runtime.inspect_runtime(
        directory, paths | {path: snapshot.get_read_result(path) for path in read_paths}
    )


def is_current_runtime(installed: runtime.InstalledRuntime | None) -> bool:
    return installed is not None and installed.is_healthy and installed.id == runtime.get_build().id


def get_intact_link_target(snapshot: Snapshot, state: State) -> str | None:
    """Return the target of the recorded link, if the link still points to it."""
    if (
        state.link_target
        and snapshot.stat_path(get_link_path(snapshot.account.home)).symlink_target == state.link_target
    ):
        return state.link_target
    return None


def _is_controller_account(machine: Machine, account: Account) -> bool:
    return machine.connection_settings.connection == "local" and not account.is_other_user


def _find_running_command(machine: Machine, account: Account) -> str | None:
    """Return the script of the running dswr, if the machine's agents can use it after this run."""
    return runtime.find_persistent_command() if _is_controller_account(machine, account) else None


def _get_runtime_command(snapshot: Snapshot) -> str:
    return runtime.get_command_path(get_runtime_directory(snapshot.account.home))


def _is_runtime_command(path: str, snapshot: Snapshot) -> bool:
    return snapshot.get_real_path(path) == snapshot.get_real_path(_get_runtime_command(snapshot))


def _is_temporary_command(path: str, machine: Machine, account: Account) -> bool:
    """A tool that runs dswr from a temporary environment puts that on PATH for this run only."""
    is_running = os.path.dirname(path) == os.path.dirname(sys.executable)
    return _is_controller_account(machine, account) and is_running and not runtime.find_persistent_command()


def _check_runtime(snapshot: Snapshot, state: State, force: bool) -> None:
    """Raise RefusalError unless the runtime is current or may be installed."""
    directory = get_runtime_directory(snapshot.account.home)
    snapshot.resolve_writable_path(directory)
    installed = inspect_runtime(snapshot)
    if not (installed or state.has_runtime) and snapshot.has_path(directory):
        # An uninstall would remove the directory with all that it holds.
        raise RefusalError(
            f"the server is installed in {snapshot.format_path(directory)}, which exists and was not created by "
            "dswr; move it, or set dswr_server_command",
            Code.RUNTIME_DIRECTORY_CONFLICT,
        )
    if installed and not (force or is_current_runtime(installed)):
        build = runtime.get_build()
        if runtime.is_downgrade(installed, build):
            raise RefusalError(
                f"dswr {installed.version} is installed on the machine, and this is {build.version}; "
                "--force downgrades it",
                Code.RUNTIME_DOWNGRADE,
            )


def _find_command_provider(machine: Machine, snapshot: Snapshot, state: State) -> str | None:
    """Return the script that provides plain `dswr`, or None if the managed link must provide it."""
    account, link_path = snapshot.account, get_link_path(snapshot.account.home)
    has_link = get_intact_link_target(snapshot, state) is not None
    on_path = account.commands.get("dswr")
    if on_path and not _is_temporary_command(on_path, machine, account):
        if not (has_link and snapshot.get_real_path(on_path) == snapshot.get_real_path(link_path)):
            _require_dswr_script(on_path, snapshot)
        return None if has_link else on_path
    link_directory = get_link_directory(account.home)
    if not (_is_link_directory_on_path(account) or _is_link_directory_in_profile(snapshot)):
        raise RefusalError(
            f"shared files name plain `dswr`, which is not on PATH; add {snapshot.format_path(link_directory)} "
            "to PATH in the login profile, or set dswr_server_command",
            Code.COMMAND_NOT_ON_PATH,
        )
    if snapshot.has_path(link_path) and not has_link:
        _require_dswr_script(link_path, snapshot)
        return link_path
    snapshot.resolve_writable_path(link_directory)
    return None


def _list_login_profiles(account: Account) -> list[str]:
    return [f"{account.home}/{name}" for name in _LOGIN_PROFILES]


def _is_link_directory_on_path(account: Account) -> bool:
    entries = account.variables.get("PATH", "").split(":")
    return get_link_directory(account.home) in (entry.rstrip("/") for entry in entries)


def _is_link_directory_in_profile(snapshot: Snapshot) -> bool:
    """Debian's profile adds the directory to PATH only once it exists."""
    profiles = map(snapshot.try_read_file, _list_login_profiles(snapshot.account))
    return any(re.search(_ADDS_LINK_DIRECTORY, profile or b"") for profile in profiles)


def _require_dswr_script(path: str, snapshot: Snapshot) -> None:
    if b"dswr.cli" not in (snapshot.try_read_file(path) or b""):
        raise RefusalError(
            f"shared files name plain `dswr`, but {snapshot.format_path(path)} is another program; "
            "remove it, put this dswr before it on PATH, or set dswr_server_command",
            Code.COMMAND_CONFLICT,
        )
