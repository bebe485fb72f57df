"""Directories that dswr created. Each stays recorded for as long as a managed file lies below it."""

from collections.abc import Iterable

from dswr.connections.snapshot import PathQuery, Snapshot
from dswr.model.paths import is_within, list_ancestors
from dswr.state.locations import get_link_directory, get_link_path, get_runtime_directory
from dswr.state.records import State
from dswr.state.store import States, StateStore


def collect_package_paths(home: str) -> PathQuery:
    """Return the paths that are required to plan for a state that has a runtime or a link."""
    return PathQuery(stat_paths=[get_runtime_directory(home), get_link_directory(home), get_link_path(home)])


def assign_directories(
    states: States, new_directories: Iterable[str], store: StateStore, snapshot: Snapshot
) -> tuple[States, tuple[str, ...]]:
    """Return `states`, each with the directories that it needs, and the other directories, innermost first."""
    created = {*new_directories, store.real_directory}
    created.update(*(state.created_directories for state in store.states.values()))
    assigned = {}
    for project, state in states.items():
        paths = _list_managed_paths(state, snapshot)
        if project is None and (paths or state.installations):
            paths.append(f"{store.real_directory}/")
        needed = {*list_ancestors(path) for path in paths} & created
        assigned[project] = state._replace(
            created_directories=frozenset(path for path in needed if not project or is_within(path, project))
        )
    unused = created.difference(*(state.created_directories for state in assigned.values()))
    return assigned, tuple(sorted(unused, reverse=True))


def restrict_project_directories(store: StateStore, snapshot: Snapshot) -> StateStore:
    """Anyone can commit a lock file, so drop each directory in one that holds none of its files."""
    restricted: dict[str | None, State] = {}
    for project, state in store.states.items():
        if project:
            ancestors = {*list_ancestors(path) for path in _list_managed_paths(state, snapshot)}
            allowed = {path for path in ancestors if is_within(path, project) and path != project}
            restricted[project] = state._replace(created_directories=state.created_directories & allowed)
    return store.with_states(restricted)


def _list_managed_paths(state: State, snapshot: Snapshot) -> list[str]:
    home, paths = snapshot.account.home, [snapshot.get_real_path(path) for path in state.files]
    if state.has_runtime:
        paths.append(snapshot.get_real_path(get_runtime_directory(home)))
    if state.link_target:
        paths.append(snapshot.get_real_path(get_link_directory(home)) + "/dswr")
    return paths
