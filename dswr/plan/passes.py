"""Evaluating all targets of a machine, in two passes where one agent's servers affect another."""

from collections.abc import Mapping, Sequence

from dswr.model.claims import Claim, Claimant
from dswr.plan.evaluate import Evaluation, evaluate_role
from dswr.plan.gather import ResolvedPaths
from dswr.plan.resources.base import EvaluationInputs
from dswr.plan.resources.servers import OTHER_SERVERS_VARIABLE, Servers
from dswr.plan.targets import Selection
from dswr_modules.registry import is_text_slot


def evaluate_targets(
    selection: Selection, resolved_paths: Mapping[Claimant, ResolvedPaths], inputs: EvaluationInputs
) -> tuple[list[Evaluation], Selection]:
    """Return the evaluations, and `selection` without what they refused.

    Agents read each other's files, so a role that inspects other servers is evaluated again if the run
    adds servers that it has not seen.
    """
    evaluations = []
    for target in selection.targets:
        evaluations.append(evaluate_role(target, resolved_paths.get(target.claimant, {}), selection, inputs))
        selection = selection.skip_claimants(evaluations[-1].skipped)
    server_names = {server.name for target in selection.targets for server in target.options.servers}
    indexes = [
        index for index, evaluation in enumerate(evaluations) if _has_unseen_servers(evaluation, server_names)
    ]
    if indexes:
        inputs = inputs._replace(claimed_entries=_index_claimed_entries(evaluations, selection, inputs))
    for index in indexes:
        first = evaluations[index]
        second = evaluate_role(first.target, resolved_paths[first.target.claimant], selection, inputs)
        evaluations[index] = second._replace(diagnostics=first.diagnostics + second.diagnostics)
        selection = selection.skip_claimants(second.skipped)
    return evaluations, selection


def _has_unseen_servers(evaluation: Evaluation, server_names: set[str]) -> bool:
    own_names = (server["name"] for server in evaluation.resources[Servers.variable])
    return OTHER_SERVERS_VARIABLE in evaluation.used_variables and not server_names.issubset(own_names)


def _index_claimed_entries(
    evaluations: Sequence[Evaluation], selection: Selection, inputs: EvaluationInputs
) -> dict[str, list[Claim]]:
    """Return the claims on entries of the inventory's servers, by real path."""
    entries: dict[str, list[Claim]] = {}
    for claim in [*evaluation.claims for evaluation in evaluations]:
        is_server_entry = claim.is_entry and claim.claimant.part and not is_text_slot(claim.slot)
        # A file in a role's directory is not gathered yet, and is never a source of servers.
        info = inputs.snapshot.paths.get(claim.file.path) if is_server_entry else None
        if info and not selection.is_skipped(claim.claimant):
            entries.setdefault(info.real_path, []).append(claim)
    return entries
