"""Connections: the ways to read files, write files and run programs on one machine."""

import os
from collections.abc import Mapping

from dswr.connections.abort import abort_operations
from dswr.connections.protocol import Connection
from dswr.model.machine import ConnectionSettings
lazy from dswr.connections.local.connection import LocalConnection, is_root_in_other_home
lazy from dswr.connections.shell.connection import ShellConnection

__all__ = ["abort_operations", "create_connection"]


def create_connection(settings: ConnectionSettings, environ: Mapping[str, str] = os.environ) -> Connection:
    """Return a connection for use by one thread. It contacts the machine only in `open_account`."""
    is_local = settings.connection == "local" and not settings.become_user
    if is_local and not is_root_in_other_home(settings.home, environ):
        return LocalConnection(settings.home, environ)
    return ShellConnection(settings, environ)
