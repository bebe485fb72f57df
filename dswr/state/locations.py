"""Where dswr keeps its own files on a machine."""

import posixpath

from dswr.connections.protocol import Account
from dswr.model.paths import escape_glob, is_absolute

STATE_VARIABLES = ("XDG_STATE_HOME", "LOCALAPPDATA")
FACTS_NAME = "facts.json"
JOURNAL_NAME = "intent.json"
LOCK_FILE_NAME = ".dswr.lock"
REPLACED_PREFIX = "replaced-"
EDITED_PREFIX = "edited-"


def list_state_directories(account: Account) -> list[str]:
    """Return the directories that may hold the machine's facts. New facts are created in the last."""
    override = account.variables.get("LOCALAPPDATA" if account.system == "windows" else "XDG_STATE_HOME", "")
    parents = [
        f"{account.home}/.local/state",
        *([override.replace("\\", "/")] if is_absolute(override) else []),
    ]
    return [posixpath.normpath(f"{parent}/dswr") for parent in parents]


def list_state_files(account: Account) -> list[str]:
    return [
        f"{path}/{name}" for path in list_state_directories(account) for name in (FACTS_NAME, JOURNAL_NAME)
    ]


def list_stale_file_globs(account: Account) -> list[str]:
    """Return globs for what a run leaves if it is killed before it writes the journal, or after it removes it."""
    return [
        f"{escape_glob(path)}/{name}"
        for path in list_state_directories(account)
        for name in ("lock.*", "*.new")
    ]


def get_edit_backup_glob(state_directory: str) -> str:
    return f"{escape_glob(state_directory)}/{EDITED_PREFIX}*"


def get_runtime_directory(home: str) -> str:
    return f"{home}/.local/share/dswr"


def get_link_directory(home: str) -> str:
    return f"{home}/.local/bin"


def get_link_path(home: str) -> str:
    return f"{get_link_directory(home)}/dswr"
