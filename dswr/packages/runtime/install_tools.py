"""Finding the programs that can install the runtime on a machine. find.sh performs the search there."""

import os
from typing import NamedTuple

from dswr.connections.protocol import Account, Connection
from dswr.errors import RefusalError
from dswr.packages.runtime.codes import RuntimeCode
from dswr.packages.runtime.identity import read_script

MINIMUM_PYTHON_VERSION = "3.15"


class InstallTools(NamedTuple):
    """The paths of a usable Python and of uv. At least one is not None."""

    python: str | None
    uv: str | None


def find_install_tools(connection: Connection, account: Account, interpreter: str | None) -> InstallTools:
    """Return the machine's tools, or raise `RefusalError`. `interpreter` is `ansible_python_interpreter`."""
    if account.system == "windows":
        raise RefusalError(
            "dswr cannot install its server on native Windows; "
            "run a permanently installed dswr, or set dswr_server_command",
            RuntimeCode.WINDOWS_UNSUPPORTED,
        )
    if interpreter and interpreter.startswith("auto"):  # Ansible's values for interpreter discovery
        interpreter = None
    arguments = [account.system, interpreter or "", MINIMUM_PYTHON_VERSION.replace(".", ",")]
    result = connection.run(["/bin/sh", "-c", read_script("find.sh"), "sh", *arguments])
    uv, _, python = os.fsdecode(result.stdout).removesuffix("\n").partition("\n")
    requirement = f"Python {MINIMUM_PYTHON_VERSION} or newer"
    if not uv:
        requirement += " with venv and ensurepip (on Debian: python3-venv)"
    if interpreter and not python:
        raise RefusalError(
            f"the server needs {requirement}, and ansible_python_interpreter ({interpreter}) is not one",
            RuntimeCode.INTERPRETER_UNUSABLE,
        )
    if not (python or uv):
        raise RefusalError(
            f"the server needs uv, or {requirement}; install one, or set dswr_server_command",
            RuntimeCode.PYTHON_NOT_FOUND,
        )
    return InstallTools(python or None, uv or None)
