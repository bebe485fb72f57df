"""The last stage of planning: the new facts, and the plan that holds every write."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from dswr.connections.snapshot import Snapshot
from dswr.model.claims import PRIVATE_FILE_MODE, Claimant
from dswr.model.diagnostics import ClaimantDiagnostic
from dswr.model.machine import Machine
from dswr.model.plan import FileWrite, PackageInstall, Plan
from dswr.model.report import Report
from dswr.packages.actions import PackagePlan, plan_packages
from dswr.plan.installations import update_installations
from dswr.plan.reconcile import FileResult
from dswr.plan.sections import build_sections, describe_remaining_installations
from dswr.plan.targets import Selection
from dswr.state.directories import assign_directories
from dswr.state.locations import get_link_path, list_stale_file_globs
from dswr.state.records import FileState, Installation, State
from dswr.state.store import States, StateStore, build_state_writes, describe_state_files, find_state_changes
lazy from dswr.plan.evaluate import Evaluation
lazy from dswr.state.backups import list_edit_backups

type _Evaluations = Sequence[Evaluation]  # an alias is lazy, so an uninstall does not import the evaluator


class PlanParts(NamedTuple):
    """The results of the earlier stages."""

    selection: Selection
    evaluations: _Evaluations
    files: Sequence[FileResult]
    package_installs: tuple[PackageInstall, ...]
    diagnostics: Sequence[ClaimantDiagnostic]


def build_plan(
    machine: Machine,
    parts: PlanParts,
    snapshot: Snapshot,
    store: StateStore,
    unrecorded_directories: Iterable[str],
) -> Plan:
    selection, files = parts.selection, parts.files
    installations = update_installations(store, selection, parts.evaluations)
    packages = _plan_packages(parts, installations[None].values(), snapshot, store)
    state_files = describe_state_files(store, snapshot)

    directories_to_create = _list_missing_directories(files, packages, snapshot)
    new_directories = [*directories_to_create, *state_files.missing_directories, *unrecorded_directories]
    states = _build_states(files, installations, packages, store)
    states, directories_to_remove = assign_directories(states, new_directories, store, snapshot)
    state_changes = find_state_changes(store, states)

    backups = {**file.backups for file in files}
    removes_state_directory = (
        store.real_directory in directories_to_remove and not state_files.missing_directories
    )
    if removes_state_directory:
        backups |= dict.fromkeys(list_edit_backups(store, snapshot))
    writes = (
        *(
            FileWrite.from_bytes(path, snapshot.read_file(path), text, PRIVATE_FILE_MODE)
            for path, text in backups.items()
            if text is not None
        ),
        *(file.write for file in sorted(files, key=lambda file: file.write_order) if file.write),
        *build_state_writes(store, snapshot, state_changes),
    )
    has_stale_files = any(map(snapshot.get_matches, list_stale_file_globs(snapshot.account)))

    notes = describe_remaining_installations(
        selection, [*claimants for claimants in installations.values()], snapshot
    )
    sections = build_sections(selection, packages.changes, files, [*parts.diagnostics, *notes], snapshot)
    return Plan(
        machine=machine,
        request=selection.request,
        report=Report(machine.name, sections, target_count=len(selection.targets)),
        state_files=state_files,
        is_empty=not (writes or backups or packages.changes or has_stale_files or removes_state_directory),
        directories_to_create=directories_to_create,
        package_installs=packages.installs,
        symlink_changes=packages.symlink_changes,
        writes=writes,
        state_changes=state_changes,
        backups_to_remove=tuple(path for path, text in backups.items() if text is None),
        package_directories_to_remove=packages.directories_to_remove,
        directories_to_remove=directories_to_remove,
    )


def _plan_packages(
    parts: PlanParts, installations: Iterable[Installation], snapshot: Snapshot, store: StateStore
) -> PackagePlan:
    link_targets = (
        evaluation.launcher.link_target
        for evaluation in parts.evaluations
        if evaluation.launcher and not parts.selection.is_skipped(evaluation.target.claimant)
    )
    required = {*installation.packages for installation in installations}
    link_target = next(filter(None, link_targets), None)
    return plan_packages(required, parts.package_installs, link_target, snapshot, store.machine_state)


def _list_missing_directories(
    files: Iterable[FileResult], packages: PackagePlan, snapshot: Snapshot
) -> tuple[str, ...]:
    paths = [file.state.file.path for file in files if file.write]
    paths += [install.directory for install in packages.installs]
    if packages.link_target:
        paths.append(get_link_path(snapshot.account.home))
    return tuple(sorted({*snapshot.stat_path(path).missing_directories for path in paths}))


def _build_states(
    files: Iterable[FileResult],
    installations: Mapping[str | None, Mapping[Claimant, Installation]],
    packages: PackagePlan,
    store: StateStore,
) -> States:
    """Return the states after the run, as yet without their directories."""
    file_states: dict[str | None, dict[str, FileState]] = {project: {} for project in store.states}
    for result in files:
        if result.state.records:
            file = result.state.file
            file_states[file.project if file.is_committed else None][file.path] = result.state
    states = {
        project: State(file_states[project], installations=installations[project]) for project in store.states
    }
    states[None] = states[None]._replace(
        link_target=packages.link_target,
        has_runtime=packages.has_runtime,
        home_paths=store.machine_state.home_paths,
    )
    return states
