"""The command line that starts a shell on a machine."""

import os
import re
from collections.abc import Mapping

from dswr.errors import UsageError
from dswr.model.machine import ConnectionSettings
lazy from dswr.connections.codes import ConnectionCode

SHELL_PATH = "/bin/sh"
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

# ssh uses the first value of an option, so the user's arguments override only the defaults.
SSH_FIXED_OPTIONS = ("BatchMode=yes", "RemoteCommand=none", "ClearAllForwardings=yes")
SSH_DEFAULT_OPTIONS = ("ServerAliveInterval=15", "ServerAliveCountMax=3")

# ssh passes the host name and the user name to the shell that runs a ProxyCommand.
NAME_PATTERN = re.compile(r"\w[\w.:@%+=/\\-]*|:[\w.:%]+")


def build_shell_command(
    settings: ConnectionSettings, marker: str, environ: Mapping[str, str]
) -> tuple[list[str], Mapping[str, str]]:
    """Return the argv and environment of a process that prints `marker`, then reads sh commands from stdin."""
    script = f"echo {marker}; exec {SHELL_PATH}"  # also valid in fish and csh
    shell_argv = [SHELL_PATH, "-c", script]
    if settings.connection == "local":
        return shell_argv, environ
    if settings.connection == "chroot":
        # The controller's environment does not describe the account in the chroot.
        return ["chroot", os.path.abspath(settings.host), *shell_argv], {"PATH": SYSTEM_PATH}
    host = _validate_name(settings.host)
    if settings.connection == "kubectl":
        return ["kubectl", "exec", "-i", *settings.extra_args, host, "--", *shell_argv], environ
    if settings.connection == "ssh":
        # The ssh process for a jump host does not inherit BatchMode.
        return [*_build_ssh_argv(settings), "--", host, script], {**environ, "SSH_ASKPASS_REQUIRE": "never"}
    user_option = ["--user", _validate_name(settings.user)] if settings.user else []
    return [settings.connection, *settings.extra_args, "exec", "-i", *user_option, host, *shell_argv], environ


def _build_ssh_argv(settings: ConnectionSettings) -> list[str]:
    argv = ["ssh", *(f"-o{option}" for option in SSH_FIXED_OPTIONS)]
    if settings.user:
        argv += ["-l", _validate_name(settings.user)]
    if settings.port:
        argv += ["-p", str(settings.port)]
    if settings.private_key_file:
        argv += ["-i", settings.private_key_file]
    defaults = (f"ConnectTimeout={settings.timeout}", *SSH_DEFAULT_OPTIONS)
    return [*argv, *settings.extra_args, *(f"-o{option}" for option in defaults), "-T", "-x"]


def _validate_name(name: str) -> str:
    if not NAME_PATTERN.fullmatch(name):
        raise UsageError(
            f"{name!r} is not a valid host name or user name", ConnectionCode.INVALID_HOST_OR_USER
        )
    return name
