"""The journal records a transaction in progress, so that a later run can recover from a kill."""

import json
import posixpath
from collections.abc import Iterable
from typing import NamedTuple

from dswr.model.plan import FileContent, Plan, StateChange
from dswr.state import codec
from dswr.state.records import compute_digest
lazy from dswr.state import schema
lazy from dswr.state.backups import is_replaced_value_backup

RECOVERY_SUFFIX = "r"
"""Appended to the transaction id, so that a recovery does not overwrite the staged files that it reads."""


class JournalWrite(NamedTuple):
    """The user's files appear in the journal only as digests."""

    path: str
    digest_before: str | None
    digest_after: str | None
    agent_lock_path: str | None


class Journal(NamedTuple):
    transaction_id: str
    writes: list[JournalWrite]
    state_changes: list[StateChange]
    directories: list[str]  # those that the transaction creates or removes
    backup_paths: list[str]  # likewise


def get_staged_path(path: str, transaction_id: str) -> str:
    directory, name = posixpath.split(path)
    return f"{directory}/.{name[:60]}.dswr-{transaction_id}"


def get_write_backup_path(state_directory: str, write_id: int | str) -> str:
    """Return where the old content is kept while a file is overwritten in place."""
    return f"{state_directory}/backup-{write_id}"


def build_journal(plan: Plan, transaction_id: str, unrecorded_directories: Iterable[str]) -> Journal:
    writes = [
        JournalWrite(
            write.path, _compute_digest(write.before), _compute_digest(write.after), write.agent_lock_path
        )
        for write in plan.writes
    ]
    state_file_paths = [
        write.path for write in plan.writes if posixpath.dirname(write.path) == plan.state_files.directory
    ]
    return Journal(
        transaction_id,
        writes,
        list(plan.state_changes),
        sorted({*unrecorded_directories, *plan.directories_to_create, *plan.directories_to_remove}),
        sorted(filter(is_replaced_value_backup, [*state_file_paths, *plan.backups_to_remove])),
    )


def serialize_journal(journal: Journal) -> bytes:
    stored = {
        "format": codec.FORMAT,
        "token": journal.transaction_id,
        "writes": journal.writes,
        "ledgers": journal.state_changes,
        "folders": journal.directories,
        "vault": journal.backup_paths,
    }
    return json.dumps(stored).encode()


def parse_journal(data: bytes, name: str) -> Journal:
    stored = codec.parse_stored_json(data, name)
    codec.validate_stored(schema.JOURNAL, stored, name)
    return Journal(
        stored["token"],
        [JournalWrite(*write) for write in stored["writes"]],
        [StateChange(*change) for change in stored["ledgers"]],
        stored["folders"],
        stored["vault"],
    )


def _compute_digest(content: FileContent | None) -> str | None:
    return None if content is None else compute_digest(content.data)
