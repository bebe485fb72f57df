"""Planning the recovery from a killed run: finding which writes took effect, and making the facts match."""

import posixpath
from collections.abc import Iterable, Mapping
from enum import Enum, auto

from dswr.apply.journal import RECOVERY_SUFFIX, Journal, get_staged_path, get_write_backup_path, parse_journal
from dswr.connections.protocol import Connection, PathKind
from dswr.connections.snapshot import PathQuery, Snapshot, extend_snapshot
from dswr.errors import RefusalError
from dswr.model.plan import FileWrite, Recovery
from dswr.state.directories import assign_directories, collect_package_paths
from dswr.state.locations import get_link_path
from dswr.state.records import FileState, Record, State, compute_digest
from dswr.state.store import (
    StateStore,
    add_stored_state,
    build_state_writes,
    decode_state,
    find_state_changes,
)
from dswr_modules.registry import read_slot
from dswr_modules.slots import Slot
from dswr_modules.values import MISSING
lazy from dswr.state.backups import list_backup_paths


class _WriteStatus(Enum):
    PENDING = auto()
    APPLIED = auto()
    OVERWRITTEN = auto()  # another program has written the file since


def plan_recovery(
    connection: Connection, snapshot: Snapshot, store: StateStore, journal_data: bytes
) -> tuple[Recovery, Snapshot, StateStore]:
    """Return the recovery, and the snapshot and the store as they will be after it. Nothing is written."""
    name = snapshot.format_path(store.journal_path)
    journal = parse_journal(journal_data, name)
    snapshot = extend_snapshot(connection, snapshot, *_collect_journal_paths(journal, store, snapshot))
    repairs = _find_torn_writes(journal, store, snapshot)
    for repair in repairs:
        assert repair.after
        snapshot = snapshot.with_content(repair.path, repair.after.data)

    interrupted: dict[str | None, tuple[State, State]] = {}
    for project, before, after in journal.state_changes:
        store = add_stored_state(store, snapshot, project)
        if store.stored[project] in (before, after):  # otherwise git or an earlier recovery wrote it later
            interrupted[project] = (
                decode_state(before, snapshot, project, name),
                decode_state(after, snapshot, project, name),
            )
    all_states = [*store.states.values(), *[*pair for pair in interrupted.values()]]
    snapshot = extend_snapshot(
        connection, snapshot, PathQuery(stat_paths=[*state.files for state in all_states])
    )

    statuses = _get_write_statuses(journal, snapshot)
    merged = {project: _merge_states(*pair, statuses, snapshot) for project, pair in interrupted.items()}
    states, directories_to_remove = assign_directories(
        {**store.states, **merged}, journal.directories, store, snapshot
    )
    store = store.with_states(states)
    lock_paths = filter(None, (write.agent_lock_path for write in journal.writes))
    recovery = Recovery(
        journal.transaction_id + RECOVERY_SUFFIX,
        (*repairs, *build_state_writes(store, snapshot, find_state_changes(store, states))),
        tuple(_list_stale_files(journal, store, snapshot)),
        tuple(path for path in lock_paths if snapshot.stat_path(path).kind is PathKind.DIRECTORY),
        directories_to_remove,
    )
    return recovery, snapshot, store


def _collect_journal_paths(journal: Journal, store: StateStore, snapshot: Snapshot) -> list[PathQuery]:
    read_paths = [store.get_state_path(change.project) for change in journal.state_changes]
    for index, write in enumerate(journal.writes):
        staged_path = get_staged_path(write.path, journal.transaction_id)
        read_paths += [write.path, staged_path, get_write_backup_path(store.real_directory, index)]
    lock_paths = [write.agent_lock_path for write in journal.writes if write.agent_lock_path]
    return [PathQuery(read_paths, lock_paths), collect_package_paths(snapshot.account.home)]


def _find_torn_writes(journal: Journal, store: StateStore, snapshot: Snapshot) -> list[FileWrite]:
    """Return a write that restores each file whose overwrite in place stopped partway."""
    repairs = []
    for index, write in enumerate(journal.writes):
        actual = snapshot.try_read_file(write.path)
        if actual is None or compute_digest(actual) in (write.digest_before, write.digest_after):
            continue
        old = snapshot.try_read_file(get_write_backup_path(store.real_directory, index))
        new = snapshot.try_read_file(get_staged_path(write.path, journal.transaction_id)) or b""
        if old is not None and compute_digest(old) == write.digest_before and _is_torn(actual, old, new):
            repairs.append(
                FileWrite.from_bytes(write.path, actual, old, agent_lock_path=write.agent_lock_path)
            )
    return repairs


def _is_torn(actual: bytes, old: bytes, new: bytes) -> bool:
    """Return whether `actual` is a partial write of `new` over `old`, with or without truncation."""
    if new.startswith(actual) or old.startswith(actual):
        return True
    written_length = len(posixpath.commonprefix([actual, new]))
    return actual[written_length:] == old[written_length:]


def _get_write_statuses(journal: Journal, snapshot: Snapshot) -> dict[str, _WriteStatus]:
    statuses = {}
    for write in journal.writes:
        data = snapshot.try_read_file(write.path)
        by_digest = {write.digest_before: _WriteStatus.PENDING, write.digest_after: _WriteStatus.APPLIED}
        statuses[write.path] = by_digest.get(
            None if data is None else compute_digest(data), _WriteStatus.OVERWRITTEN
        )
    return statuses


def _list_stale_files(journal: Journal, store: StateStore, snapshot: Snapshot) -> Iterable[str]:
    for index, write in enumerate(journal.writes):
        yield get_staged_path(write.path, journal.transaction_id)
        yield get_staged_path(write.path, journal.transaction_id + RECOVERY_SUFFIX)
        yield get_write_backup_path(store.real_directory, index)
    used_backups = {*list_backup_paths(store, snapshot, file_state) for file_state in store.list_files()}
    yield from (path for path in journal.backup_paths if path not in used_backups)


def _merge_states(old: State, new: State, statuses: Mapping[str, _WriteStatus], snapshot: Snapshot) -> State:
    files = {}
    for path in {**old.files, **new.files}:
        before, after = old.files.get(path), new.files.get(path)
        match statuses.get(snapshot.get_real_path(path), _WriteStatus.APPLIED):
            case _WriteStatus.PENDING:
                file_state = before
            case _WriteStatus.APPLIED:
                file_state = after
            case _WriteStatus.OVERWRITTEN:
                file_state = _merge_records_by_value(before, after, snapshot)
        if file_state and file_state.records:
            files[path] = file_state
    link_target = snapshot.stat_path(get_link_path(snapshot.account.home)).symlink_target
    return State(
        files,
        old.created_directories,
        {**old.installations, **new.installations},
        link_target if link_target in (old.link_target, new.link_target) else None,
        old.has_runtime or new.has_runtime,
        new.home_paths,
    )


def _merge_records_by_value(
    before: FileState | None, after: FileState | None, snapshot: Snapshot
) -> FileState:
    """Decide for each slot of an overwritten file, from its value, whether the write had taken effect."""
    file_state = after or before
    assert file_state is not None
    old_records, new_records = before.records if before else {}, after.records if after else {}
    try:
        document = snapshot.parse_document(file_state.file, file_state.undo_metadata)
    except RefusalError:
        return file_state._replace(records={**new_records, **old_records})
    records: dict[Slot, Record] = {}
    for slot in {**old_records, **new_records}:
        actual, old, new = read_slot(document, slot), old_records.get(slot), new_records.get(slot)
        is_unchanged = old and old.matches_value(slot, actual) and not (new and new.value == old.value)
        if new and new.matches_value(slot, actual) and not is_unchanged:
            records[slot] = new
        elif old and (new or actual is not MISSING):
            records[slot] = old
    return file_state._replace(records=records)
