"""The private files that hold text of the user's which dswr replaced."""

import posixpath

from dswr.connections.snapshot import Snapshot
from dswr.state.locations import EDITED_PREFIX, REPLACED_PREFIX, get_edit_backup_glob
from dswr.state.records import FileState, compute_digest
from dswr.state.store import StateStore
from dswr_modules.slots import Slot


def get_backup_path(store: StateStore, snapshot: Snapshot, path: str, slot: Slot) -> str:
    """Return the backup path for `slot` in `path`.

    The path is derived and not stored, so that a lock file cannot refer to another project's backup.
    """
    digest = compute_digest(ascii((snapshot.format_path(path), *slot)).encode())
    return f"{store.real_directory}/{REPLACED_PREFIX}{digest[:24]}"


def list_backup_paths(store: StateStore, snapshot: Snapshot, file_state: FileState) -> list[str]:
    return [
        get_backup_path(store, snapshot, file_state.file.path, slot)
        for slot, record in file_state.records.items()
        if record.has_backup
    ]


def get_edit_backup_path(store: StateStore, text: bytes) -> str:
    """Return the path that keeps `text`, a manual edit to a managed value, until the last uninstall."""
    return f"{store.real_directory}/{EDITED_PREFIX}{compute_digest(text)[:12]}"


def list_edit_backups(store: StateStore, snapshot: Snapshot) -> list[str]:
    matches = snapshot.get_matches(get_edit_backup_glob(store.directory))
    return [f"{store.real_directory}/{posixpath.basename(path)}" for path in matches]


def is_replaced_value_backup(path: str) -> bool:
    return posixpath.basename(path).startswith(REPLACED_PREFIX)
