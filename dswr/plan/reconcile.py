"""Reconciling the claims with every file of a machine. A target is applied whole or not at all."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dswr.connections.snapshot import Snapshot
from dswr.errors import RefusalError
from dswr.model.claims import Claim, Claimant, ManagedFile
from dswr.model.diagnostics import ClaimantDiagnostic, make_refusal
from dswr.model.plan import FileWrite
from dswr.model.report import Change
from dswr.plan.file_edit import FileEdit
from dswr.plan.ownership import reconcile_slots
from dswr.plan.targets import Selection
from dswr.roles.model import EntryFormat
from dswr.state.records import FileState
from dswr.state.store import StateStore
from dswr_modules.editors import TOLERANCES
from dswr_modules.editors.base import EditError
lazy from dswr.model.codes import Code


class ReconcileInputs(NamedTuple):
    snapshot: Snapshot
    store: StateStore
    file_states: Mapping[str, FileState]  # by real path
    entry_format: EntryFormat


class FileResult(NamedTuple):
    """One file after the run."""

    state: FileState
    write: FileWrite | None = None
    write_order: int = 0  # servers are added before, and removed after, the switches that rely on them
    changes: Sequence[tuple[Claimant, Change]] = ()
    notes: Sequence[ClaimantDiagnostic] = ()
    backups: Mapping[str, bytes | None] = frozendict()  # by path: the text to save, or None to remove it


def reconcile_claims(
    claims: Sequence[Claim], selection: Selection, inputs: ReconcileInputs
) -> tuple[list[FileResult], list[ClaimantDiagnostic]]:
    """Return the result for each recorded or claimed file, and the refusals.

    A refusal withdraws its claimant from every file, so this repeats until there is no new refusal.
    """
    all_refusals: list[ClaimantDiagnostic] = []
    while True:
        claims_by_path: dict[str, list[Claim]] = {real_path: [] for real_path in inputs.file_states}
        for claim in claims:
            if not selection.is_skipped(claim.claimant):
                claims_by_path.setdefault(inputs.snapshot.get_real_path(claim.file.path), []).append(claim)
        outcomes = [_reconcile_file(*pair, selection, inputs) for pair in claims_by_path.items()]
        refusals = [*outcome for outcome in outcomes if not isinstance(outcome, FileResult)]
        if not refusals:
            return [outcome for outcome in outcomes if isinstance(outcome, FileResult)], all_refusals
        all_refusals += refusals
        selection = selection.skip_refused(refusals)


def _reconcile_file(
    real_path: str, claims: list[Claim], selection: Selection, inputs: ReconcileInputs
) -> FileResult | list[ClaimantDiagnostic]:
    recorded = inputs.file_states.get(real_path)
    modifiable = set(filter(selection.can_modify, recorded.claimants)) if recorded else set()
    if recorded and not (claims or modifiable):
        return FileResult(recorded)
    try:
        return _edit_file(recorded, claims, modifiable, selection.request.force, inputs)
    except RefusalError as refusal:
        code, message = refusal.code, str(refusal)
    except EditError as error:
        name = inputs.snapshot.format_path(claims[0].file.path if claims else real_path)
        code, message = error.code, f"{name}: {error}"
    claimants = dict.fromkeys([*sorted(modifiable), *(claim.claimant for claim in claims)])
    return [make_refusal(claimant, code, message) for claimant in claimants]


def _edit_file(
    recorded: FileState | None,
    claims: list[Claim],
    modifiable: set[Claimant],
    force: bool,
    inputs: ReconcileInputs,
) -> FileResult | list[ClaimantDiagnostic]:
    snapshot = inputs.snapshot
    file = _merge_file_properties(recorded, claims, snapshot)
    edit = FileEdit(
        file, recorded.undo_metadata if recorded else {}, snapshot, inputs.store, inputs.entry_format
    )
    records, refusals = reconcile_slots(edit, recorded.records if recorded else {}, claims, modifiable, force)
    if refusals:
        return refusals
    info, before = snapshot.stat_path(file.path), snapshot.read_file(file.path)
    after, undo_metadata = edit.serialize_file()
    write = None
    if after != before:
        if not info.is_writable:
            raise RefusalError(f"{edit.file_name} is read-only", Code.FILE_READ_ONLY)
        edit.report_layout_change(claims[0].claimant if claims else min(modifiable))
        if after is None and info.symlink_target:
            after = b""  # removing a file that dswr created must not break the user's symlink to it
        write = FileWrite.from_bytes(info.real_path, before, after, file.mode, file.agent_lock_path)
    write_order = -1 if edit.adds_server else int(edit.removes_server)
    return FileResult(
        FileState(file, undo_metadata, records), write, write_order, edit.changes, edit.notes, edit.backups
    )


def _merge_file_properties(
    recorded: FileState | None, claims: list[Claim], snapshot: Snapshot
) -> ManagedFile:
    """Return one description of a file that several roles, or several symlinks, may name."""
    claimed_files = dict.fromkeys(claim.file for claim in claims)
    files = [*([recorded.file] if recorded else []), *claimed_files]
    first = files[0]
    for file in files:
        snapshot.resolve_writable_path(file.path, file.project)
        if (file.syntax, file.is_committed) != (first.syntax, first.is_committed):
            raise RefusalError(
                f"{snapshot.format_path(first.path)} and {snapshot.format_path(file.path)} are one file, "
                "which two scopes cannot share",
                Code.FILE_SHARED_BY_SCOPES,
            )
    return first._replace(
        # Removing values needs no agent to accept the file. Adding one needs every claiming agent to.
        tolerances=TOLERANCES.intersection(*(file.tolerances for file in claimed_files)),
        mode=next((file.mode for file in files if file.mode is not None), None),
        agent_lock_path=next((file.agent_lock_path for file in files if file.agent_lock_path), None),
        seed=(first.seed if recorded or snapshot.read_file(first.path) is None else None) or None,
    )
