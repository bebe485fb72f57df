"""The pipeline that plans one machine. It reads the machine, and never writes to it."""

from collections.abc import Container, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from dswr.connections.protocol import Connection
from dswr.connections.snapshot import PathQuery, Snapshot, extend_snapshot
from dswr.errors import RefusalError
from dswr.model.claims import Claim, Claimant
from dswr.model.diagnostics import ClaimantDiagnostic, make_note, make_refusal
from dswr.model.machine import Machine
from dswr.model.plan import PackageInstall, Plan, Recovery
from dswr.model.request import Request
from dswr.packages.actions import gather_runtime_install
from dswr.packages.launcher import RUNTIME_PACKAGE, resolve_launcher
from dswr.plan import gather, git
from dswr.plan.assemble import PlanParts, build_plan
from dswr.plan.installations import index_installations, resolve_owner_conflicts
from dswr.plan.lock_files import list_shared_projects, load_lock_files
from dswr.plan.reconcile import FileResult, ReconcileInputs, reconcile_claims
from dswr.plan.targets import Selection, select_targets
from dswr.roles.catalog import Catalog
from dswr.roles.model import Role
from dswr.state.directories import restrict_project_directories
from dswr.state.records import FileState
from dswr.state.store import StateStore, index_files_by_real_path
lazy from dswr.model.codes import Code
lazy from dswr.plan.evaluate import Evaluation
lazy from dswr.plan.passes import evaluate_targets
lazy from dswr.plan.resources.base import EvaluationInputs


class PlanningInputs(NamedTuple):
    machine: Machine
    request: Request
    catalog: Catalog
    roles: Sequence[Role]  # the candidates
    api_key: str | None
    recovery: Recovery | None  # the snapshot and the store already reflect it
    unrecorded_directories: Sequence[str]  # created by an earlier attempt of this run


class _Gathered(NamedTuple):
    snapshot: Snapshot
    store: StateStore
    resolved_paths: Mapping[Claimant, gather.ResolvedPaths]
    diagnostics: list[ClaimantDiagnostic]


def create_plan(
    connection: Connection, snapshot: Snapshot, store: StateStore, inputs: PlanningInputs
) -> Plan:
    """`snapshot` must hold the paths of `collect_selection_paths`, and `store` the machine's state."""
    machine, request, entry_format = inputs.machine, inputs.request, inputs.catalog.entry_format

    if machine.agents is None:
        snapshot = gather.gather_detection_paths(connection, snapshot, machine, inputs.roles)
    selection, diagnostics = select_targets(machine, request, inputs.roles, snapshot)
    if inputs.recovery:
        message = "an earlier run was interrupted; the next run completes it"
        diagnostics.append(make_note(Claimant(machine.owner), Code.INTERRUPTED_RUN, message))

    snapshot, store, resolved_paths, gather_diagnostics = _gather_files(
        connection, snapshot, store, selection, inputs
    )
    file_states, installations = index_files_by_real_path(store, snapshot), index_installations(store)
    selection, conflicts = resolve_owner_conflicts(selection.skip_refused(gather_diagnostics), installations)

    evaluations: list[Evaluation] = []
    if selection.targets:
        get_launcher = cache(partial(resolve_launcher, machine, snapshot, store.machine_state, request.force))
        evaluation_inputs = EvaluationInputs(
            machine, snapshot, file_states, installations, entry_format, inputs.api_key, get_launcher
        )
        evaluations, selection = evaluate_targets(selection, resolved_paths, evaluation_inputs)
    diagnostics += [*gather_diagnostics, *conflicts, *[*evaluation.diagnostics for evaluation in evaluations]]

    snapshot, claims, repositories = _gather_claimed_files(
        connection, snapshot, store, selection, evaluations, file_states
    )
    reconcile_inputs = ReconcileInputs(snapshot, store, file_states, entry_format)
    files, refusals = reconcile_claims(claims, selection, reconcile_inputs)
    selection = selection.skip_refused(refusals)

    # These two checks run programs on the machine, so they wait until it is known that they are needed.
    installs, late_refusals = _gather_package_installs(
        connection, snapshot, store, machine, selection, evaluations
    )
    late_refusals += _gather_tracked_file_refusals(
        connection, snapshot, files, file_states.keys(), claims, repositories
    )
    if late_refusals:
        files, more_refusals = reconcile_claims(
            claims, selection.skip_refused(late_refusals), reconcile_inputs
        )
        late_refusals += more_refusals
        selection = selection.skip_refused(late_refusals)
        installs = installs if _list_runtime_users(evaluations, selection) else ()

    snapshot = extend_snapshot(connection, snapshot, PathQuery([*file.backups for file in files]))
    parts = PlanParts(selection, evaluations, files, installs, diagnostics + refusals + late_refusals)
    return build_plan(machine, parts, snapshot, store, inputs.unrecorded_directories)._replace(
        recovery=inputs.recovery
    )


def _gather_files(
    connection: Connection,
    snapshot: Snapshot,
    store: StateStore,
    selection: Selection,
    inputs: PlanningInputs,
) -> _Gathered:
    """Read all that the roles and the facts name, and then what the lock files name."""
    machine, targets = inputs.machine, selection.targets
    snapshot, store = gather.gather_moved_projects(connection, snapshot, store, selection)
    projects = list_shared_projects(selection, store.machine_state)
    queries = gather.collect_machine_paths(machine, selection, store, snapshot, projects)
    role_scopes = [(target.role, target.scope, target.options) for target in targets]
    snapshot, results = gather.gather_role_files(connection, snapshot, machine, role_scopes, queries)
    resolved_paths, refusals = {}, []
    for target, result in zip(targets, results, strict=True):
        if isinstance(result, RefusalError):
            refusals.append(make_refusal(target.claimant, result.code, str(result)))
        else:
            resolved_paths[target.claimant] = result

    store, diagnostics = load_lock_files(projects, machine.owner, store, snapshot, inputs.catalog)
    project_files = [*state.files.values() for project, state in store.states.items() if project]
    snapshot = extend_snapshot(
        connection, snapshot, gather.collect_recorded_paths(project_files, selection, store, snapshot)
    )
    return _Gathered(
        snapshot, restrict_project_directories(store, snapshot), resolved_paths, refusals + diagnostics
    )


def _gather_claimed_files(
    connection: Connection,
    snapshot: Snapshot,
    store: StateStore,
    selection: Selection,
    evaluations: Sequence[Evaluation],
    file_states: Mapping[str, FileState],
) -> tuple[Snapshot, list[Claim], dict[str, git.Repository]]:
    """Return all claims, including those that keep files out of git, and read the files that they name."""
    files = {claim.file for evaluation in evaluations for claim in evaluation.claims}
    projects = set(filter(None, map(git.get_local_project, files)))
    snapshot, repositories = git.gather_repositories(connection, snapshot, projects)
    claims = [
        *(*evaluation.claims, *git.build_exclude_claims(evaluation.claims, repositories))
        for evaluation in evaluations
    ]
    claimed_paths = dict.fromkeys(claim.file.path for claim in claims)
    queries = [PathQuery(claimed_paths)]
    # A takeover, or two recorded paths that resolve to one file, can select records that were not selected before.
    if selection.taken_over or len(file_states) < len(store.list_files()):
        queries.append(gather.collect_recorded_paths(file_states.values(), selection, store, snapshot))
    return extend_snapshot(connection, snapshot, *queries), claims, repositories


def _list_runtime_users(evaluations: Sequence[Evaluation], selection: Selection) -> list[Claimant]:
    return [
        evaluation.target.claimant
        for evaluation in evaluations
        if evaluation.launcher
        and RUNTIME_PACKAGE in evaluation.launcher.packages
        and not selection.is_skipped(evaluation.target.claimant)
    ]


def _gather_package_installs(
    connection: Connection,
    snapshot: Snapshot,
    store: StateStore,
    machine: Machine,
    selection: Selection,
    evaluations: Sequence[Evaluation],
) -> tuple[tuple[PackageInstall, ...], list[ClaimantDiagnostic]]:
    claimants = _list_runtime_users(evaluations, selection)
    try:
        install = (
            gather_runtime_install(connection, machine, snapshot, store.machine_state) if claimants else None
        )
    except RefusalError as refusal:
        return (), [make_refusal(claimant, refusal.code, str(refusal)) for claimant in claimants]
    return (install,) if install else (), []


def _gather_tracked_file_refusals(
    connection: Connection,
    snapshot: Snapshot,
    files: Sequence[FileResult],
    recorded_paths: Container[str],
    claims: Sequence[Claim],
    repositories: Mapping[str, git.Repository],
) -> list[ClaimantDiagnostic]:
    """Refuse the claims that would make the first machine-specific edit to a file that git tracks."""
    refusals = []
    for result in files:
        write, file = result.write, result.state.file
        if (
            write
            and write.before
            and write.path not in recorded_paths
            and git.is_tracked_local_file(connection, file, repositories)
        ):
            name = snapshot.format_path(file.path)
            message = f"git tracks {name}, which is meant for one machine; `git rm --cached` it"
            claimants = dict.fromkeys(
                claim.claimant for claim in claims if snapshot.get_real_path(claim.file.path) == write.path
            )
            refusals += [make_refusal(claimant, Code.FILE_TRACKED, message) for claimant in claimants]
    return refusals
