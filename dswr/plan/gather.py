"""The I/O of planning. Each function reads what the next stage requires, in as few round trips as it can."""

from collections.abc import Iterable, Mapping, Sequence

from dswr.connections.protocol import Connection
from dswr.connections.snapshot import PathNotGatheredError, PathQuery, Snapshot, extend_snapshot
from dswr.errors import RefusalError, UsageError
from dswr.model.machine import Machine, Options
from dswr.model.scope import ResolvedScope
from dswr.packages.launcher import collect_launcher_paths
from dswr.plan.targets import Selection, list_detection_paths
from dswr.roles.model import Role
from dswr.state import relocation
from dswr.state.directories import collect_package_paths
from dswr.state.records import FileState
from dswr.state.store import StateStore
lazy from dswr.plan.context import RoleContext
lazy from dswr.plan.git import list_marker_paths
lazy from dswr.plan.required_paths import collect_required_paths
lazy from dswr.state.backups import list_backup_paths

MAX_ROLE_BATCHES = 4
"""Limits how deeply the path of one of a role's files may depend on another of its files."""

type ResolvedPaths = Mapping[str, str]
"""A role's absolute paths in one scope, by their templates."""


def gather_detection_paths(
    connection: Connection, snapshot: Snapshot, machine: Machine, roles: Iterable[Role]
) -> Snapshot:
    """Gather the detection paths that depend on a role's files, which the first batch could not name."""
    for role in roles:
        try:
            list_detection_paths(machine, role, snapshot)
        except PathNotGatheredError:
            snapshot, _ = gather_role_files(
                connection, snapshot, machine, [(role, ResolvedScope(), machine.options)]
            )
            paths = list_detection_paths(machine, role, snapshot)
            snapshot = extend_snapshot(connection, snapshot, PathQuery(stat_paths=paths))
    return snapshot


def gather_moved_projects(
    connection: Connection, snapshot: Snapshot, store: StateStore, selection: Selection
) -> tuple[Snapshot, StateStore]:
    """Return `store` with the facts of each project that has moved to a selected directory relocated."""
    state = store.machine_state
    recorded, new_projects = relocation.find_move_candidates(state, selection.scopes)
    snapshot = extend_snapshot(connection, snapshot, PathQuery(stat_paths=recorded))
    missing = [project for project in recorded if not snapshot.has_path(project)]
    snapshot = extend_snapshot(
        connection, snapshot, relocation.collect_moved_paths(state, missing, new_projects)
    )
    return snapshot, store.with_states(
        {None: relocation.relocate_projects(state, missing, new_projects, snapshot)}
    )


def gather_role_files(
    connection: Connection,
    snapshot: Snapshot,
    machine: Machine,
    role_scopes: Sequence[tuple[Role, ResolvedScope, Options]],
    other_queries: Sequence[PathQuery] = (),
) -> tuple[Snapshot, list[ResolvedPaths | RefusalError]]:
    """Read all that each role can use in its scope, and return its paths or the reason why they are invalid.

    `other_queries` join the first batch. Another batch is sent only for paths that depend on the one before.
    """
    results: dict[int, ResolvedPaths | RefusalError] = {}
    partial_paths: dict[int, ResolvedPaths] = dict.fromkeys(range(len(role_scopes)), frozendict())
    for _ in range(MAX_ROLE_BATCHES):
        queries, other_queries = list(other_queries), ()
        pending, partial_paths = partial_paths, {}
        for index, paths in pending.items():
            context = RoleContext(*role_scopes[index], machine, snapshot, resolved_paths=paths)
            try:
                query, is_complete = collect_required_paths(context)
            except RefusalError as refusal:
                results[index] = refusal
                continue
            queries.append(query)
            (results if is_complete else partial_paths)[index] = context.resolved_paths
        snapshot = extend_snapshot(connection, snapshot, *queries)
        if not partial_paths:
            return snapshot, [results[index] for index in range(len(role_scopes))]
    role, *_ = role_scopes[next(iter(partial_paths))]
    raise UsageError(
        f"the paths of the role {role.name} depend on its files more than {MAX_ROLE_BATCHES - 1} levels deep"
    )


def collect_machine_paths(
    machine: Machine,
    selection: Selection,
    store: StateStore,
    snapshot: Snapshot,
    shared_projects: Iterable[str],
) -> list[PathQuery]:
    """Return what planning requires apart from the roles' files: the facts, git markers and packages."""
    state, account = store.machine_state, snapshot.account
    projects = {target.scope.project for target in selection.targets if target.scope.project}
    queries = [
        PathQuery(
            list(map(store.get_state_path, shared_projects)), [*list_marker_paths(path) for path in projects]
        ),
        collect_recorded_paths(store.list_files(), selection, store, snapshot),
    ]
    launcher_scopes = {
        target.scope.is_shared for target in selection.targets if not target.options.server_command
    }
    if launcher_scopes:
        queries += collect_launcher_paths(machine, account, is_shared=True in launcher_scopes)
    has_packages = any(installation.packages for installation in state.installations.values())
    if launcher_scopes or has_packages or state.has_runtime or state.link_target:
        queries.append(collect_package_paths(account.home))
    return queries


def collect_recorded_paths(
    file_states: Iterable[FileState], selection: Selection, store: StateStore, snapshot: Snapshot
) -> PathQuery:
    """Read each recorded file that has a selected claimant, with its backups. Stat the others."""
    read_paths, stat_paths = [], []
    for file_state in file_states:
        if any(map(selection.is_selected, file_state.claimants)):
            read_paths += [file_state.file.path, *list_backup_paths(store, snapshot, file_state)]
        else:
            stat_paths.append(file_state.file.path)
    return PathQuery(read_paths, stat_paths)
