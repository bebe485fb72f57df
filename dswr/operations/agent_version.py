"""Comparing an installed agent's version with the one that its role was tested with."""

import re

from dswr.model.diagnostics import Diagnostic
from dswr.operations.session import Session
from dswr.roles.model import Role
lazy from dswr.model.codes import Code

_XDG_VARIABLES = ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")

# Arguments: the command, and the variables to unset. Some agents write to their home even for --version.
_VERSION_SCRIPT = """scratch=$(mktemp -d) || exit
[ -z "$2" ] || unset $2
HOME=$scratch "$1" --version </dev/null
rm -rf "$scratch"
"""


def check_agent_version(session: Session, role: Role) -> list[Diagnostic]:
    """Return a note if the agent is installed in another version than the tested one."""
    account = session.account
    command = next((account.commands[name] for name in role.commands if name in account.commands), None)
    if not (command and role.tested_version):
        return []
    argv = [command, "--version"]
    if account.system != "windows":
        argv = ["sh", "-c", _VERSION_SCRIPT, "sh", command, " ".join({*role.variables, *_XDG_VARIABLES})]
    version = re.search(r"\d+(?:\.\d+)+", session.connection.run(argv).stdout.decode(errors="replace"))
    if not version or version[0] == role.tested_version:
        return []
    message = f"{role.title} is {version[0]}, and dswr was tested with {role.tested_version}"
    return [Diagnostic.make_note(Code.AGENT_VERSION, message)]
