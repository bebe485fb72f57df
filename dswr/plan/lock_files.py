"""Loading the lock files of the selected shared projects."""

from collections.abc import Collection

from dswr.connections.snapshot import Snapshot
from dswr.errors import RefusalError
from dswr.model.claims import Claimant
from dswr.model.diagnostics import ClaimantDiagnostic, make_note, make_refusal
from dswr.model.scope import GLOBAL_SCOPE_ID
from dswr.plan.targets import Selection
from dswr.roles.catalog import Catalog
from dswr.state.locations import LOCK_FILE_NAME
from dswr.state.records import State
from dswr.state.store import StateStore, read_state
lazy from dswr.model.codes import Code


def list_shared_projects(selection: Selection, machine_state: State) -> list[str]:
    """Return the selected projects that are shared now, or were when they were last converged."""
    projects = {scope_id for scope_id, scope in selection.scopes.items() if scope.is_shared} - {
        GLOBAL_SCOPE_ID
    }
    projects |= {
        claimant.scope
        for claimant, installation in machine_state.installations.items()
        if installation.is_shared and selection.is_selected(claimant)
    }
    return sorted(
        project for project in projects if not selection.is_skipped(Claimant(selection.owner, "", project))
    )


def load_lock_files(
    projects: Collection[str], owner: str, store: StateStore, snapshot: Snapshot, catalog: Catalog
) -> tuple[StateStore, list[ClaimantDiagnostic]]:
    """Return `store` with the states of `projects`. A project whose lock file is invalid is refused."""
    states, stored, diagnostics = dict(store.states), dict(store.stored), []
    for project in projects:
        try:
            stored[project], states[project] = read_state(store, snapshot, project)
            _check_recorded_paths(
                project, states[project], snapshot.format_path(store.get_state_path(project)), catalog
            )
        except RefusalError as refusal:
            states.pop(project, None)
            diagnostics.append(make_refusal(Claimant(owner, "", project), refusal.code, str(refusal)))
    for claimant, installation in store.machine_state.installations.items():
        if installation.is_shared and claimant.scope in states and stored[claimant.scope] is None:
            message = f"{LOCK_FILE_NAME} is missing; any values that it recorded now count as yours"
            diagnostics.append(
                make_note(Claimant(owner, "", claimant.scope), Code.LOCK_FILE_MISSING, message)
            )
    return store._replace(states=frozendict(states), stored=frozendict(stored)), diagnostics


def _check_recorded_paths(project: str, state: State, lock_file_name: str, catalog: Catalog) -> None:
    """Anyone can commit a lock file, so it may name only files that a role shares."""
    for path, file_state in state.files.items():
        relative_path = path[len(project) + 1 :]
        agents = {claimant.agent for claimant in file_state.claimants}
        if not catalog.is_shared_file(agents, relative_path, file_state.file.syntax):
            raise RefusalError(
                f"{lock_file_name} names {relative_path!r}, which is not a shared file of any role in use",
                Code.LOCK_FILE_FOREIGN_PATH,
            )
