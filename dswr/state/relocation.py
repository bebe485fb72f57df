"""Relocating the facts after a home directory or a project has moved.

Without this, the managed values at the new path would be taken for the user's.
"""

import posixpath
from collections.abc import Collection

from dswr.connections.snapshot import PathQuery, Snapshot
from dswr.errors import RefusalError
from dswr.model.paths import is_within
from dswr.model.scope import GLOBAL_SCOPE_ID
from dswr.state.records import FileState, State
from dswr_modules.registry import read_slot


def relocate_home(state: State, home_paths: tuple[str, ...]) -> State:
    """Return `state` for a home directory whose path and real path are now `home_paths`."""
    for old, new in dict(zip(state.home_paths, home_paths, strict=False)).items():
        if old not in home_paths and old != "/":
            files = (_relocate_file(file_state, old, new) for file_state in state.files.values())
            state = state._replace(
                files={file_state.file.path: file_state for file_state in files},
                created_directories=_relocate_directories(state, old, new),
                installations={
                    claimant._replace(scope=_relocate_path(claimant.scope, old, new)): installation
                    for claimant, installation in state.installations.items()
                },
            )
    return state._replace(home_paths=home_paths)


def find_move_candidates(state: State, scope_ids: Collection[str]) -> tuple[list[str], list[str]]:
    """Return the recorded projects and the selected projects that are not recorded, if there are both."""
    recorded = {claimant.scope for claimant in state.installations} - {GLOBAL_SCOPE_ID}
    new_projects = [
        scope_id for scope_id in scope_ids if scope_id != GLOBAL_SCOPE_ID and scope_id not in recorded
    ]
    return (sorted(recorded), new_projects) if recorded and new_projects else ([], [])


def collect_moved_paths(
    state: State, missing_projects: Collection[str], new_projects: Collection[str]
) -> PathQuery:
    """Return the paths that `relocate_projects` requires."""
    return PathQuery(
        [
            _relocate_path(file_state.file.path, old, new)
            for old in missing_projects
            for file_state in _list_project_files(state, old)
            for new in new_projects
        ]
    )


def relocate_projects(
    state: State, missing_projects: Collection[str], new_projects: Collection[str], snapshot: Snapshot
) -> State:
    """A missing project has moved to a new project if that holds every value that dswr wrote in it."""
    candidates = list(new_projects)
    for old in missing_projects:
        old_files = _list_project_files(state, old)
        for new in sorted(candidates, key=lambda new: posixpath.basename(new) != posixpath.basename(old)):
            new_files = [_relocate_file(file_state, old, new) for file_state in old_files]
            if new_files and all(_is_intact(file_state, snapshot) for file_state in new_files):
                state = _move_project(state, old, new, new_files)
                candidates.remove(new)
                break
    return state


def _move_project(state: State, old: str, new: str, new_files: list[FileState]) -> State:
    """The installations at `old` stay recorded, so that `--prune` reverts their user-level values."""
    other_files = {
        path: file_state for path, file_state in state.files.items() if file_state.file.project != old
    }
    moved_installations = {
        claimant._replace(scope=new): installation
        for claimant, installation in state.installations.items()
        if claimant.scope == old
    }
    return state._replace(
        files=other_files | {file_state.file.path: file_state for file_state in new_files},
        created_directories=_relocate_directories(state, old, new),
        installations={**state.installations, **moved_installations},
    )


def _list_project_files(state: State, project: str) -> list[FileState]:
    return [file_state for file_state in state.files.values() if file_state.file.project == project]


def _is_intact(file_state: FileState, snapshot: Snapshot) -> bool:
    try:
        document = snapshot.parse_document(file_state.file, file_state.undo_metadata)
    except RefusalError:
        return False
    return all(
        record.matches_value(slot, read_slot(document, slot)) for slot, record in file_state.records.items()
    )


def _relocate_path(path: str, old: str, new: str) -> str:
    return new + path[len(old) :] if is_within(path, old) else path


def _relocate_directories(state: State, old: str, new: str) -> frozenset[str]:
    return frozenset(_relocate_path(path, old, new) for path in state.created_directories)


def _relocate_file(file_state: FileState, old: str, new: str) -> FileState:
    file = file_state.file
    file = file._replace(
        path=_relocate_path(file.path, old, new),
        project=file.project and _relocate_path(file.project, old, new),
        agent_lock_path=file.agent_lock_path and _relocate_path(file.agent_lock_path, old, new),
    )
    records = {
        slot: record._replace(
            claimants=tuple(
                claimant._replace(scope=_relocate_path(claimant.scope, old, new))
                for claimant in record.claimants
            )
        )
        for slot, record in file_state.records.items()
    }
    return FileState(file, file_state.undo_metadata, records)
