"""Backs up, records and applies every change that a task makes to the workspace, and undoes them."""

import json
import os
import time
from contextlib import suppress
from itertools import count
from typing import Literal, NamedTuple

from dswr_server.delegate.workspace.store import Store
from dswr_server.delegate.workspace.versions import (
    FileVersion,
    compute_fingerprint,
    open_private_file,
    read_version,
    replace_file,
)
from dswr_server.errors import ToolError
from dswr_server.settings.routing import STATE_DIRECTORY_NAME

_DIRECTORY_FINGERPRINT = "folder"  # a stored value


class Change(NamedTuple):
    """One row of the `changes` table. The fingerprint of a missing file is ""."""

    path: str
    old_fingerprint: str
    new_fingerprint: str
    backup_path: str  # the copy of the old version, relative to the workspace


class Journal:
    """The changes of one task. Paths are relative to the workspace."""

    def __init__(self, store: Store, task_id: str) -> None:
        self._store = store
        self._task_id = task_id

    def get_changed_files(self) -> dict[str, list[Change]]:
        """Return the changes of each file whose last version differs from its original, sorted by path."""
        return {
            path: file_changes
            for path, changes in sorted(self._load_changes().items())
            if (
                file_changes := [
                    change for change in changes if change.new_fingerprint != _DIRECTORY_FINGERPRINT
                ]
            )
            and file_changes[-1].new_fingerprint != file_changes[0].old_fingerprint
        }

    def apply_change(self, path: str, new_version: FileVersion | None) -> None:
        """Back up `path`, record the change and write `new_version`. None deletes the file."""
        absolute_path = self._to_absolute(path)
        old_version = read_version(absolute_path)
        if old_version == new_version:
            return
        self.record_change(path, old_version, new_version)
        parent = os.path.dirname(path)
        while parent and not os.path.lexists(self._to_absolute(parent)):
            self.record_new_directory(parent)
            parent = os.path.dirname(parent)
        try:
            _write_version(absolute_path, new_version)
        except OSError:
            latest_row = "SELECT max(rowid) FROM changes WHERE task = ? AND path = ?"
            self._store.execute_query(
                f"DELETE FROM changes WHERE rowid = ({latest_row})", self._task_id, path
            )
            raise

    def record_change(
        self, path: str, old_version: FileVersion | None, new_version: FileVersion | None
    ) -> None:
        """Back up `old_version` and record the change, without writing to `path`."""
        backup_path = ""
        if old_version:
            backup_path = self._save_backup("backups" if new_version else "trash", path, old_version)
        self._insert_change(
            Change(path, compute_fingerprint(old_version), compute_fingerprint(new_version), backup_path)
        )
        self.log_event("changed" if new_version else "deleted", path=path, kept=backup_path)

    def record_new_directory(self, path: str) -> None:
        self._insert_change(Change(path, "", _DIRECTORY_FINGERPRINT, ""))

    def read_current_version(self, path: str) -> FileVersion | None:
        return read_version(self._to_absolute(path))

    def read_old_version(self, change: Change) -> FileVersion | None:
        """Return the version before `change`. Raise ToolError if its backup does not match the fingerprint."""
        if not change.old_fingerprint:
            return None
        backup = self.read_current_version(change.backup_path)
        version = backup and backup._replace(mode=int(change.old_fingerprint.partition(":")[0], 8))
        if compute_fingerprint(version) != change.old_fingerprint:
            raise ToolError(f"its backup {change.backup_path} is missing or altered")
        return version

    def undo_changes(self) -> tuple[list[str], bool]:
        """Restore every changed path. Return a message for each, and whether all were restored."""
        messages, is_complete = [], True
        changes = self._load_changes()
        # Created paths are removed first, children before parents, as one can occupy a deleted file's path.
        for path in sorted(
            changes, key=lambda path: (not changes[path][0].old_fingerprint, path), reverse=True
        ):
            try:
                messages += self._restore_path(path, changes[path])
                query = "UPDATE changes SET undone = 1 WHERE task = ? AND path = ?"
                self._store.execute_query(query, self._task_id, path)
            except (ToolError, OSError) as error:
                messages.append(f"not restored: {path}: {getattr(error, 'strerror', error)}")
                is_complete = False
        self.log_event("undo", complete=is_complete)
        return messages, is_complete

    def log_event(self, event: str, **details: object) -> None:
        entry = {"time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), "event": event, **details}
        log_path = prepare_state_path(self._store.root, f"logs/{self._task_id}.jsonl")
        with open(self._to_absolute(log_path), "a") as file:
            print(json.dumps(entry), file=file)

    def _load_changes(self) -> dict[str, list[Change]]:
        """Return the changes that are not undone, by path and oldest first."""
        query = "SELECT path, before, after, kept FROM changes WHERE task = ? AND NOT undone ORDER BY rowid"
        changes_by_path: dict[str, list[Change]] = {}
        for change in map(Change._make, self._store.execute_query(query, self._task_id)):
            changes_by_path.setdefault(change.path, []).append(change)
        return changes_by_path

    def _restore_path(self, path: str, changes: list[Change]) -> list[str]:
        """Restore the version before `changes`. Return one message, or none if no file had to change."""
        original_fingerprint = changes[0].old_fingerprint
        absolute_path = self._to_absolute(path)
        if changes[-1].new_fingerprint == _DIRECTORY_FINGERPRINT:
            with suppress(OSError):
                os.rmdir(absolute_path)
            if not original_fingerprint:
                return []
        current_version = read_version(absolute_path)
        current_fingerprint = compute_fingerprint(current_version)
        if current_fingerprint == original_fingerprint:
            return []
        original_version = self.read_old_version(changes[0])
        # Any other version is an edit by the user, made between the task's changes or after them.
        known_fingerprints = {original_fingerprint, *(change.new_fingerprint for change in changes)}
        user_backup_paths = [
            change.backup_path
            for change in changes
            if change.old_fingerprint and change.old_fingerprint not in known_fingerprints
        ]
        if current_version:
            trash_path = self._save_backup("trash", path, current_version)
            if current_fingerprint not in known_fingerprints:
                user_backup_paths.append(trash_path)
        _write_version(absolute_path, original_version)
        message = f"{'restored' if original_version else 'removed'} {path}"
        if user_backup_paths:
            message += f"; your later edits are kept in {', '.join(user_backup_paths)}"
        return [message]

    def _insert_change(self, change: Change) -> None:
        self._store.execute_query("INSERT INTO changes VALUES (?, ?, ?, ?, ?, 0)", self._task_id, *change)

    def _save_backup(
        self, directory_name: Literal["backups", "trash"], path: str, version: FileVersion
    ) -> str:
        """Write a new backup of `path` and return its path. A second backup goes under `TASK.2`, and so on."""
        for number in count(1):
            task_directory = f"{self._task_id}.{number}" if number > 1 else self._task_id
            with suppress(FileExistsError):
                backup_path = prepare_state_path(
                    self._store.root, f"{directory_name}/{task_directory}/{path}"
                )
                with open(self._to_absolute(backup_path), "xb", opener=open_private_file) as file:
                    file.write(version.data)
                    file.flush()
                    os.fsync(file.fileno())
                break
        return backup_path

    def _to_absolute(self, path: str) -> str:
        return _join_without_symlinks(self._store.root, path)


def prepare_state_path(root: str, path: str) -> str:
    """Create the parents of `.deepseek-mcp/{path}` in the workspace at `root`, and return that relative path.

    Raises ToolError at a symlink, because a cloned repository can contain its own `.deepseek-mcp/`, and
    FileExistsError if an earlier backup occupies the path of a parent.
    """
    state_path = f"{STATE_DIRECTORY_NAME}/{path}"
    top_directory = f"{STATE_DIRECTORY_NAME}/{path.partition('/')[0]}"
    absolute_path = _join_without_symlinks(root, state_path)
    if os.path.islink(absolute_path):
        raise ToolError(f"{state_path} is a symlink; remove it")
    try:
        os.makedirs(os.path.dirname(absolute_path), exist_ok=True)
    except FileExistsError, NotADirectoryError:
        if path.count("/") > 1 and os.path.isdir(os.path.join(root, top_directory)):
            raise FileExistsError from None
        raise ToolError(f"a parent of {state_path} is a file; remove it") from None
    # The second .gitignore is for a team that commits its routing files, and so has replaced the first.
    for directory in (STATE_DIRECTORY_NAME, top_directory):
        with suppress(OSError), open(os.path.join(root, directory, ".gitignore"), "x") as file:
            file.write("*\n")
    return state_path


def _join_without_symlinks(root: str, path: str) -> str:
    absolute_path = os.path.normpath(os.path.join(root, path))
    if os.path.realpath(os.path.dirname(absolute_path)) != os.path.dirname(absolute_path):
        raise ToolError(f"a parent of {path} is a symlink; remove it")
    return absolute_path


def _write_version(absolute_path: str, version: FileVersion | None) -> None:
    if version is None:
        os.unlink(absolute_path)
        return
    os.makedirs(os.path.dirname(absolute_path), exist_ok=True)
    replace_file(absolute_path, version)
