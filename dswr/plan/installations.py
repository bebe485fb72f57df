"""Installations: which agent has which resources in which scope, for each owner."""

from collections.abc import Iterable
from typing import Any

from dswr.model.claims import Claimant
from dswr.model.diagnostics import ClaimantDiagnostic, make_note, make_refusal
from dswr.plan.targets import Selection
from dswr.state.records import Installation
from dswr.state.store import StateStore
lazy from dswr.model.codes import Code
lazy from dswr.plan.evaluate import Evaluation
lazy from dswr.plan.resources import RESOURCE_KINDS
lazy from dswr.plan.resources.base import InstallationIndex


def index_installations(store: StateStore) -> InstallationIndex:
    index: dict[tuple[str, str], dict[Claimant, Installation]] = {}
    for claimant, installation in store.list_installations().items():
        index.setdefault((claimant.agent, claimant.scope), {})[claimant] = installation
    return index


def resolve_owner_conflicts(
    selection: Selection, installations: InstallationIndex
) -> tuple[Selection, list[ClaimantDiagnostic]]:
    """Refuse each target that conflicts with another owner's installation; with `force`, take that over."""
    diagnostics, taken_over = [], set()
    for target in selection.targets:
        claimant = target.claimant
        for other, installation in installations.get((claimant.agent, claimant.scope), {}).items():
            for kind in () if selection.is_selected(other) else RESOURCE_KINDS:
                if (conflict := kind.find_conflict(target, other, installation)) is None:
                    continue
                if selection.request.force:
                    taken_over.add(other)
                    diagnostics.append(make_note(claimant, Code.OWNER_TAKEN_OVER, conflict.takeover_message))
                else:
                    diagnostics.append(make_refusal(claimant, Code.OWNER_CONFLICT, conflict.message))
    return selection._replace(taken_over=frozenset(taken_over)).skip_refused(diagnostics), diagnostics


def update_installations(
    store: StateStore, selection: Selection, evaluations: Iterable[Evaluation]
) -> dict[str | None, dict[Claimant, Installation]]:
    """Return the installations after the run, by project. A lock file has its own, so that clones know them."""
    updated: dict[str | None, dict[Claimant, Installation]] = {project: {} for project in store.states}
    for project, state in store.states.items():
        for claimant, installation in state.installations.items():
            if not selection.can_modify(claimant):
                updated[project][claimant] = installation
            elif claimant in selection.taken_over:
                updated[project][claimant] = _revoke_installation(installation)
    for evaluation in evaluations:
        claimant, scope = evaluation.target.claimant, evaluation.target.scope
        if not selection.is_skipped(claimant):
            installation = updated[None][claimant] = _build_installation(evaluation, selection)
            if scope.is_shared:
                updated[scope.project][claimant] = installation
    return updated


def _revoke_installation(installation: Installation) -> Installation:
    for kind in RESOURCE_KINDS:
        installation = kind.revoke_resources(installation)
    return installation


def _build_installation(evaluation: Evaluation, selection: Selection) -> Installation:
    target = evaluation.target
    summaries: dict[str, Any] = {}
    for kind in RESOURCE_KINDS:
        names = [
            resource["name"]
            for resource in evaluation.resources.get(kind.variable, ())
            if not selection.is_skipped(Claimant(*target.claimant[:3], resource["part"]))
        ]
        summaries |= kind.summarize_resources(target, names)
    return Installation(
        summaries,
        target.scope.is_shared,
        "native" if evaluation.launches else "mcp",
        evaluation.launcher.packages if evaluation.launcher else (),
        evaluation.launches,
    )
