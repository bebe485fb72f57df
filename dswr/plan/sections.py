"""Grouping the changes and diagnostics of a plan by agent and scope."""

from collections.abc import Iterable, Sequence

from dswr.connections.snapshot import Snapshot
from dswr.model.claims import Claimant
from dswr.model.diagnostics import ClaimantDiagnostic, Diagnostic, Severity, make_note
from dswr.model.report import Change, Section
from dswr.plan.reconcile import FileResult
from dswr.plan.targets import Selection
lazy from dswr.model.codes import Code

MAX_LISTED_SCOPES = 3


def build_sections(
    selection: Selection,
    package_changes: Iterable[Change],
    files: Iterable[FileResult],
    diagnostics: Iterable[ClaimantDiagnostic],
    snapshot: Snapshot,
) -> tuple[Section, ...]:
    """Return a section for each target, and for each other agent, scope or machine with something to report."""
    groups: dict[tuple[str, str], tuple[list[Change], list[Diagnostic]]] = {
        ("", ""): (list(package_changes), [])
    }

    def get_group(claimant: Claimant) -> tuple[list[Change], list[Diagnostic]]:
        return groups.setdefault((claimant.agent, claimant.scope), ([], []))

    for target in selection.targets:
        get_group(target.claimant)
    for file in files:
        for claimant, change in file.changes:
            get_group(claimant)[0].append(change)
        for claimant, note in file.notes:
            get_group(claimant)[1].append(note)
    for claimant, diagnostic in diagnostics:
        # A target that is skipped whole reports only the reason.
        is_moot = diagnostic.severity is Severity.NOTE or bool(claimant.part)
        if not (is_moot and selection.is_skipped(claimant.without_part)):
            message = f"{claimant.part}: {diagnostic.message}" if claimant.part else diagnostic.message
            get_group(claimant)[1].append(diagnostic._replace(message=message))
    return tuple(
        Section(agent, snapshot.format_path(scope), tuple(changes), tuple(dict.fromkeys(group_diagnostics)))
        for (agent, scope), (changes, group_diagnostics) in groups.items()
        if agent or changes or group_diagnostics
    )


def describe_remaining_installations(
    selection: Selection, remaining: Sequence[Claimant], snapshot: Snapshot
) -> list[ClaimantDiagnostic]:
    """Return notes on the installations that the user may have expected this run to remove."""
    request, machine = selection.request, Claimant(selection.owner)
    notes = []
    for claimant in remaining if request.uninstall else ():
        if (
            claimant.owner != selection.owner
            and claimant.scope in selection.scopes
            and request.agent in (None, claimant.agent)
        ):
            remedy = "uninstall that inventory" + ", or add --force" * bool(request.agent)
            message = f"{claimant.owner} still has {request.agent or 'agents'} here; {remedy}"
            notes.append(make_note(machine, Code.OTHER_OWNER_REMAINS, message))
    scopes = sorted(
        {
            claimant.scope
            for claimant in remaining
            if claimant.owner == selection.owner and not selection.is_selected(claimant)
        }
    )
    if scopes and not request.agent:
        names = ", ".join(map(snapshot.format_path, scopes[:MAX_LISTED_SCOPES]))
        names += f" and {len(scopes) - MAX_LISTED_SCOPES} more" * (len(scopes) > MAX_LISTED_SCOPES)
        remedy = "" if request.prune else "; --prune removes them"
        message = f"{selection.owner} also has {names}, which this run does not select{remedy}"
        notes.append(make_note(machine, Code.OTHER_SCOPES_REMAIN, message))
    return notes
