"""Selecting the agents and scopes of a run, and therefore the claims that it may modify."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple
lazy from fnmatch import fnmatchcase

from dswr.connections.protocol import PathKind
from dswr.connections.snapshot import PathNotGatheredError, PathQuery, Snapshot
from dswr.errors import RefusalError, UsageError
from dswr.model.claims import Claimant
from dswr.model.diagnostics import ClaimantDiagnostic, Severity, make_note, make_refusal
from dswr.model.machine import Machine, Options, Scope
from dswr.model.paths import escape_glob, is_absolute
from dswr.model.request import Request
from dswr.model.scope import GLOBAL_SCOPE_ID, ResolvedScope
from dswr.roles.catalog import Catalog
from dswr.roles.model import Role
from dswr.templating import TemplateError
lazy from dswr.model.codes import Code
lazy from dswr.plan.context import RoleContext


class Target(NamedTuple):
    """One role in one scope."""

    claimant: Claimant
    role: Role
    scope: ResolvedScope
    options: Options


class Selection(NamedTuple):
    """What a run may modify. It is immutable: a stage that refuses something returns a narrower selection."""

    owner: str
    request: Request
    targets: tuple[Target, ...]  # those of the global scope come first
    scopes: Mapping[str, Scope]  # by scope id
    glob_rules: tuple[
        tuple[str, bool], ...
    ]  # a glob, and whether the projects that it once matched are reverted
    skipped: frozenset[tuple[str, ...]] = frozenset()  # claimants without their owner
    taken_over: frozenset[Claimant] = frozenset()  # from other owners

    def skip_claimants(self, claimants: Iterable[Claimant]) -> Selection:
        """Return a selection in which the new claims of `claimants` are dropped and their recorded ones stay."""
        skipped = {claimant[1:] for claimant in claimants}
        return self._replace(skipped=self.skipped | skipped) if skipped else self

    def skip_refused(self, diagnostics: Iterable[ClaimantDiagnostic]) -> Selection:
        return self.skip_claimants(
            claimant for claimant, diagnostic in diagnostics if diagnostic.severity is Severity.ERROR
        )

    def is_skipped(self, claimant: Claimant) -> bool:
        """Return whether `claimant`, its whole target or its whole scope is skipped."""
        skipped = self.skipped
        return bool(skipped) and (
            claimant[1:] in skipped
            or (claimant.agent, claimant.scope, "") in skipped
            or ("", claimant.scope, "") in skipped
        )

    def is_selected(self, claimant: Claimant) -> bool:
        """Return whether a recorded claim belongs to this run, whether or not it is skipped."""
        request = self.request
        if not (claimant.owner == self.owner or request.all_owners or claimant in self.taken_over):
            return False
        if request.agent not in (None, claimant.agent):
            return False
        if claimant.scope in self.scopes:
            return True
        rules = (is_reverted for glob, is_reverted in self.glob_rules if _matches_glob(claimant.scope, glob))
        return next(rules, request.prune)

    def can_modify(self, claimant: Claimant) -> bool:
        return self.is_selected(claimant) and not self.is_skipped(claimant)

    def find_global_target(self, agent: str) -> Target | None:
        """Return the target of `agent` in the global scope, unless it is skipped."""
        for target in self.targets:
            if target.scope.project:
                break
            if target.claimant.agent == agent and not self.is_skipped(target.claimant):
                return target
        return None


def list_candidate_roles(machine: Machine, request: Request, catalog: Catalog) -> list[Role]:
    """Return the roles that the run may apply."""
    if request.uninstall:
        return []
    named = [*(scope.agents or machine.agents or ()) for scope in machine.scopes]
    is_detecting = machine.agents is None and any(scope.agents is None for scope in machine.scopes)
    return [
        catalog[name] for name in dict.fromkeys([*named, *(catalog.names if is_detecting else catalog.own)])
    ]


def collect_selection_paths(machine: Machine, roles: Sequence[Role], snapshot: Snapshot) -> PathQuery:
    """Return the paths that `select_targets` requires."""
    projects = _list_project_scopes(machine, snapshot.account.home)
    stat_paths = [snapshot.account.home, *(path for scope, path in projects if not scope.is_glob)]
    for role in roles if machine.agents is None else ():
        with suppress(PathNotGatheredError):  # see `gather_detection_paths`
            stat_paths += list_detection_paths(machine, role, snapshot)
    return PathQuery(stat_paths=stat_paths, globs=[path for scope, path in projects if scope.is_glob])


def list_detection_paths(machine: Machine, role: Role, snapshot: Snapshot) -> list[str]:
    if role.detection is None:
        return []
    context = RoleContext(role, ResolvedScope(), machine.options, machine, snapshot)
    try:
        return [context.resolve_path(template) for template in role.detection.paths]
    except RefusalError:
        return []
    except TemplateError as error:
        raise UsageError(f"{role.detection.source_location}: {error}", error.code) from None


def is_detected(machine: Machine, role: Role, snapshot: Snapshot) -> bool:
    return (
        role.detection is None
        or any(command in snapshot.account.commands for command in role.commands)
        or any(map(snapshot.has_path, list_detection_paths(machine, role, snapshot)))
    )


def select_targets(
    machine: Machine, request: Request, roles: Sequence[Role], snapshot: Snapshot
) -> tuple[Selection, list[ClaimantDiagnostic]]:
    selection, diagnostics = _select_scopes(machine, request, snapshot)
    undetected = {
        role.name for role in roles if machine.agents is None and not is_detected(machine, role, snapshot)
    }
    targets, skipped = [], []
    for scope_id, scope in selection.scopes.items():
        if selection.is_skipped(Claimant(machine.owner, "", scope_id)):
            continue
        listed = machine.agents if scope.agents is None else scope.agents
        for role in roles:
            claimant, options = (
                Claimant(machine.owner, role.name, scope_id),
                machine.get_options(role.name, scope),
            )
            if options.state == "absent":
                continue
            if listed is None and role.name in undetected:
                skipped.append(claimant)  # a failed detection must never cause a removal
            elif (
                listed is None
                or role.name in listed
                or (role.name in machine.roles and (scope.agents is None or not role.is_agent))
            ):
                targets.append(
                    Target(claimant, role, ResolvedScope.from_id(scope_id, scope.is_shared), options)
                )
    return selection._replace(targets=tuple(targets)).skip_claimants(skipped), diagnostics


def _select_scopes(
    machine: Machine, request: Request, snapshot: Snapshot
) -> tuple[Selection, list[ClaimantDiagnostic]]:
    scopes: dict[str, Scope] = {}
    scopes.update((GLOBAL_SCOPE_ID, scope) for scope in machine.scopes if scope.path is None)
    glob_rules, diagnostics = [], []
    home = snapshot.get_real_path(snapshot.account.home)
    # Globs come first, so that a named directory overrides a glob that also matches it.
    for scope, path in sorted(
        _list_project_scopes(machine, snapshot.account.home), key=lambda pair: not pair[0].is_glob
    ):
        is_absent = request.uninstall or machine.get_options("", scope).state == "absent"
        if scope.is_glob:
            matches = map(snapshot.stat_path, snapshot.get_matches(path))
            projects = [
                info.real_path
                for info in matches
                if info.kind is PathKind.DIRECTORY and info.real_path != home
            ]
            scopes |= dict.fromkeys(projects, scope)
            if is_absent or not projects:
                glob_rules.append((re.sub(r"\\(.)", r"[\1]", path), is_absent))
            if not projects:
                message = f"{scope.path} matches no directory"
                diagnostics.append(make_note(Claimant(machine.owner), Code.GLOB_UNMATCHED, message))
            continue
        info = snapshot.stat_path(path)
        scopes[info.real_path] = scope
        if not is_absent and (info.real_path == home or info.kind is not PathKind.DIRECTORY):
            message = (
                "the home directory is not a project; use the global scope"
                if info.real_path == home
                else f"{snapshot.format_path(path)} is not a directory"
            )
            diagnostics.append(
                make_refusal(Claimant(machine.owner, "", info.real_path), Code.NOT_A_PROJECT, message)
            )
    selection = Selection(machine.owner, request, (), frozendict(scopes), tuple(glob_rules))
    return selection.skip_refused(diagnostics), diagnostics


def _list_project_scopes(machine: Machine, home: str) -> list[tuple[Scope, str]]:
    """Return each scope that is not global, with its directory or glob made absolute."""
    return [
        (scope, _resolve_scope_path(machine, scope.path, scope.is_glob, home))
        for scope in machine.scopes
        if scope.path
    ]


def _resolve_scope_path(machine: Machine, path: str, is_glob: bool, home: str) -> str:
    if is_absolute(path):
        return posixpath.normpath(path)
    if path == "~" or path.startswith("~/"):
        parent, path = home, path[2:]
    else:
        parent = (
            machine.inventory_directory.replace("\\", "/")
            if machine.connection_settings.connection == "local"
            else home
        )
    return posixpath.normpath(f"{escape_glob(parent) if is_glob else parent}/{path}")


def _matches_glob(path: str, glob: str) -> bool:
    return path.count("/") == glob.count("/") and fnmatchcase(path, glob)
