"""The facts that a run has loaded: one state for the machine, and one for each shared project."""

import posixpath
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from dswr.connections.protocol import Account
from dswr.connections.snapshot import PathQuery, Snapshot
from dswr.errors import RefusalError
from dswr.model.claims import PRIVATE_FILE_MODE, Claimant
from dswr.state import codec, locations
from dswr.state.records import FileState, Installation, State
from dswr.state.relocation import relocate_home
lazy from dswr.model.codes import Code
lazy from dswr.model.plan import FileContent, FileWrite, StateChange, StateFiles

type States = Mapping[str | None, State]
"""By project. The key of the machine's state is None."""


class StateStore(NamedTuple):
    directory: str  # as the environment names it
    real_directory: str
    states: States = frozendict()
    stored: Mapping[str | None, Any] = frozendict()  # the JSON on disk, or None

    @property
    def machine_state(self) -> State:
        return self.states[None]

    @property
    def journal_path(self) -> str:
        return f"{self.directory}/{locations.JOURNAL_NAME}"

    def get_state_path(self, project: str | None) -> str:
        return (
            f"{project}/{locations.LOCK_FILE_NAME}" if project else f"{self.directory}/{locations.FACTS_NAME}"
        )

    def with_states(self, states: States) -> StateStore:
        return self._replace(states=frozendict({**self.states, **states}))

    def list_files(self) -> list[FileState]:
        return [*state.files.values() for state in self.states.values()]

    def list_installations(self) -> dict[Claimant, Installation]:
        """A loaded lock file overrides the machine's record of its project: another clone may have changed it."""
        installations = {
            claimant: installation
            for claimant, installation in self.machine_state.installations.items()
            if not (installation.is_shared and claimant.scope in self.states)
        }
        return installations | {**state.installations for project, state in self.states.items() if project}


def collect_state_paths(account: Account) -> PathQuery:
    """Return the paths that `load_store` requires."""
    backup_globs = map(locations.get_edit_backup_glob, locations.list_state_directories(account))
    globs = [*locations.list_stale_file_globs(account), *backup_globs]
    return PathQuery(locations.list_state_files(account), [account.home], globs)


def load_store(snapshot: Snapshot) -> StateStore:
    """Return a store with the machine's state. Facts in the default directory override the environment."""
    paths = locations.list_state_files(snapshot.account)
    existing_paths = [path for path in paths if snapshot.read_file(path) is not None]
    directory = posixpath.dirname(existing_paths[0] if existing_paths else paths[-1])
    real_journal_path = snapshot.resolve_writable_path(f"{directory}/{locations.JOURNAL_NAME}")
    return add_stored_state(StateStore(directory, posixpath.dirname(real_journal_path)), snapshot, None)


def read_state(store: StateStore, snapshot: Snapshot, project: str | None) -> tuple[Any, State]:
    """Return the stored JSON and the state of `project`. Raises RefusalError."""
    if project in store.states:
        return store.stored[project], store.states[project]
    path = store.get_state_path(project)
    data, name = snapshot.read_file(path), snapshot.format_path(path)
    if project and snapshot.stat_path(path).symlink_target:
        raise RefusalError(f"{name} is a symlink; it must be a regular file", Code.UNSAFE_SYMLINK)
    stored = None if data is None else codec.parse_stored_json(data, name)
    return stored, decode_state(stored, snapshot, project, name)


def add_stored_state(store: StateStore, snapshot: Snapshot, project: str | None) -> StateStore:
    stored, state = read_state(store, snapshot, project)
    return store.with_states({project: state})._replace(stored=frozendict({**store.stored, project: stored}))


def decode_state(stored: Any, snapshot: Snapshot, project: str | None, name: str) -> State:
    """Decode `stored`, and relocate the machine's state if the home directory has moved."""
    state, home = codec.decode_state(stored, project, name), snapshot.account.home
    return state if project else relocate_home(state, (home, snapshot.get_real_path(home)))


def index_files_by_real_path(store: StateStore, snapshot: Snapshot) -> dict[str, FileState]:
    """Return the recorded files. Two of them become one when a symlink is created between them."""
    files: dict[str, FileState] = {}
    for file_state in store.list_files():
        real_path = snapshot.get_real_path(file_state.file.path)
        files[real_path] = _merge_records(files[real_path], file_state) if real_path in files else file_state
    return files


def _merge_records(first: FileState, second: FileState) -> FileState:
    records = {**second.records, **first.records}
    for slot in first.records.keys() & second.records:
        claimants = {*first.records[slot].claimants, *second.records[slot].claimants}
        records[slot] = records[slot]._replace(claimants=tuple(sorted(claimants)))
    return first._replace(records=records)


def find_state_changes(store: StateStore, states: States) -> tuple[StateChange, ...]:
    """Return those of `states` that differ from what is stored."""
    changes = (
        StateChange(project, store.stored[project], codec.encode_state(state, project))
        for project, state in states.items()
    )
    return tuple(change for change in changes if change.before != change.after)


def build_state_writes(
    store: StateStore, snapshot: Snapshot, changes: Iterable[StateChange]
) -> list[FileWrite]:
    """Return the writes that store `changes`, with the machine's facts last."""
    writes = []
    for change in sorted(changes, key=lambda change: change.project is None):
        path, mode = store.get_state_path(change.project), None if change.project else PRIVATE_FILE_MODE
        before, after = snapshot.read_file(path), codec.serialize_state(change.after)
        writes.append(FileWrite.from_bytes(snapshot.get_real_path(path), before, after, mode))
    return writes


def describe_state_files(store: StateStore, snapshot: Snapshot) -> StateFiles:
    facts_path = store.get_state_path(None)
    facts, journal = (
        None if (data := snapshot.read_file(path)) is None else FileContent(data)
        for path in (facts_path, store.journal_path)
    )
    missing_directories = snapshot.stat_path(store.journal_path).missing_directories
    real_facts_path, real_journal_path = map(snapshot.get_real_path, (facts_path, store.journal_path))
    return StateFiles(
        store.real_directory, missing_directories, real_facts_path, facts, real_journal_path, journal
    )
