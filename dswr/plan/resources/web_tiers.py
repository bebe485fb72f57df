"""The tiers for web search and fetch. An agent has one set of web tools, whichever owner configures it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, override

from dswr.model.claims import Claimant
from dswr.model.scope import GLOBAL_SCOPE_ID
from dswr.plan.resources.base import Conflict, EvaluationState, ResourceKind
from dswr.plan.targets import Target
from dswr.state.records import Installation

type Tiers = Mapping[str, str]

WEB_TOOLS = ("search", "fetch")
NO_TIERS: Tiers = frozendict.fromkeys(WEB_TOOLS, "off")
"""Tiers that conflict with no other owner's."""


class WebTiers(ResourceKind):
    variable = "web_tiers"

    def summarize_resources(self, target: Target, names: list[str]) -> dict[str, Any]:
        return dict(_get_desired_tiers(target) if target.role.is_agent else NO_TIERS)

    @override
    def get_variables(self, evaluation: EvaluationState) -> Mapping[str, Callable[[], Any]]:
        scope_ids = dict.fromkeys([GLOBAL_SCOPE_ID, evaluation.target.claimant.scope])
        return {
            "global_tiers": lambda: _find_forcing_owners(evaluation, [GLOBAL_SCOPE_ID]),
            "forced_by": lambda: _find_forcing_owners(evaluation, scope_ids),
            "may_displace": lambda: evaluation.selection.request.force or not _is_newly_forced(evaluation),
        }

    @override
    def find_conflict(self, target: Target, other: Claimant, installation: Installation) -> Conflict | None:
        desired, recorded = _get_desired_tiers(target), get_recorded_tiers(installation)
        if desired == recorded or NO_TIERS in (desired, recorded):
            return None
        return Conflict(
            f"{other.owner} has set {_format_tiers(recorded)} here, and {target.claimant.owner} requires "
            f"{_format_tiers(desired)}; --force takes over",
            f"the tiers are taken over from {other.owner}",
        )

    @override
    def revoke_resources(self, installation: Installation) -> Installation:
        """The packages and launches serve only dswr's own server, which comes with the tiers."""
        return installation._replace(
            resources={**installation.resources, **NO_TIERS}, packages=(), launches={}
        )


def get_recorded_tiers(installation: Installation) -> Tiers:
    return {tool: installation.resources[tool] for tool in WEB_TOOLS}


def _get_desired_tiers(target: Target) -> Tiers:
    return {tool: str(getattr(target.options, tool)) for tool in WEB_TOOLS}


def _format_tiers(tiers: Tiers) -> str:
    return " and ".join(f"{tool} {tier}" for tool, tier in tiers.items())


def _find_forcing_owners(evaluation: EvaluationState, scope_ids: Iterable[str]) -> dict[str, str]:
    """Return, for each web tool, an owner that forces it in one of `scope_ids` after this run, or ""."""
    selection, agent = evaluation.selection, evaluation.target.claimant.agent
    tiers: dict[Claimant, Tiers] = {}
    for scope_id in scope_ids:
        for claimant, installation in evaluation.inputs.installations.get((agent, scope_id), {}).items():
            if not selection.can_modify(claimant):
                tiers[claimant] = get_recorded_tiers(installation)
        if scope_id == GLOBAL_SCOPE_ID and (target := selection.find_global_target(agent)):
            tiers[target.claimant] = _get_desired_tiers(target)
    return {
        tool: next((claimant.owner for claimant in tiers if tiers[claimant][tool] == "forced"), "")
        for tool in WEB_TOOLS
    }


def _is_newly_forced(evaluation: EvaluationState) -> bool:
    claimant = evaluation.target.claimant
    installation = evaluation.inputs.installations.get((claimant.agent, claimant.scope), {}).get(claimant)
    recorded = get_recorded_tiers(installation) if installation else NO_TIERS
    return any(
        tier == "forced" != recorded[tool] for tool, tier in _get_desired_tiers(evaluation.target).items()
    )
