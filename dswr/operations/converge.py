"""Planning and applying for one machine. An uninstall is a converge with no claims."""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, override

from dswr.errors import DswrError, UsageError
from dswr.model.machine import Machine
from dswr.model.plan import Plan
from dswr.model.report import Report, Section
from dswr.model.request import Request
from dswr.operations.session import Session
from dswr.plan.planner import PlanningInputs, create_plan
from dswr.plan.targets import collect_selection_paths, list_candidate_roles
from dswr.roles.catalog import Catalog
lazy from dswr.connections.steps import ConcurrentModificationError
lazy from dswr.model.codes import Code

MAX_ATTEMPTS = 6
_DEFAULT_REQUEST = Request()


class _RecordingMapping(Mapping[str, Any]):
    """A view of `source` that records each value that is read."""

    def __init__(self, source: Mapping[str, Any]) -> None:
        self._source = source
        self.used_values: dict[str, Any] = {}

    @override
    def __getitem__(self, name: str) -> Any:
        value = self.used_values[name] = self._source[name]
        return value

    @override
    def __contains__(self, name: object) -> bool:
        return name in self._source

    @override
    def __iter__(self) -> Iterator[str]:
        return iter(self._source)

    @override
    def __len__(self) -> int:
        return len(self._source)


def open_session(
    machine: Machine, request: Request = _DEFAULT_REQUEST, environ: Mapping[str, str] = os.environ
) -> Session:
    """Return a context manager with one connection for `plan_machine` and `apply_plan` of this `request`."""
    return Session(machine, list_candidate_roles(machine, request, Catalog.from_machine(machine)), environ)


def plan_machine(
    machine: Machine, request: Request = _DEFAULT_REQUEST, *, session: Session | None = None
) -> Plan:
    """Return what a converge of `machine` would do. Nothing is written."""
    with _ensure_session(session, machine, request) as session:
        api_key, catalog = read_api_key(machine, request, session.environ), Catalog.from_machine(machine)
        roles = list_candidate_roles(machine, request, catalog)
        if not {role.name for role in roles} <= {role.name for role in session.roles}:
            raise UsageError(
                "the session was opened for other roles; open it with the same machine and request"
            )
        variables = _RecordingMapping(machine.variables)
        machine = machine._replace(variables=variables)
        query = collect_selection_paths(machine, roles, session.create_snapshot())
        snapshot, store, recovery = session.gather_state(query)
        transaction = session.transaction
        directories = transaction.unrecorded_directories if transaction else []
        inputs = PlanningInputs(machine, request, catalog, roles, api_key, recovery, directories)
        plan = create_plan(session.connection, snapshot, store, inputs)
    if transaction and transaction.unrecorded_installs:  # an earlier attempt made these changes
        installed = Section(changes=tuple(install.change for install in transaction.unrecorded_installs))
        plan = plan._replace(report=plan.report._replace(sections=(installed, *plan.report.sections)))
    # The other variables are dropped, because they can hold passwords and are not plain data.
    machine = machine._replace(variables=frozendict(variables.used_values))
    return plan._replace(machine=machine, is_api_key_missing=_needs_api_key(machine, request) and not api_key)


def apply_plan(plan: Plan, *, session: Session | None = None) -> Report:
    """Make the changes of `plan`, and return its report. What the plan refuses is left as it is.

    Raises ConcurrentModificationError, with none of the changes made, if the facts or a file to be written
    have changed since planning.
    """
    if plan.is_api_key_missing:
        raise _make_missing_key_error(plan.machine)
    if plan.is_empty and not plan.recovery:
        return plan.report
    with _ensure_session(session, plan.machine, plan.request) as session:
        if plan.recovery:
            # The recovery rewrites the facts, so the steps must be built again.
            session.begin_transaction().apply_recovery(plan.recovery, plan.state_files)
            expected_changes, plan = (
                plan.report.changes,
                plan_machine(plan.machine, plan.request, session=session),
            )
            if plan.recovery or plan.report.changes != expected_changes:
                raise ConcurrentModificationError(
                    0, "the machine changed while an interrupted run was being completed"
                )
        if not plan.is_empty:
            session.begin_transaction().apply_plan(plan)
    return plan.report


def converge_machine(machine: Machine, request: Request = _DEFAULT_REQUEST) -> Report:
    """Plan and apply over one connection, and plan again if another process modifies a file in between."""
    require_api_key(machine, request)
    with open_session(machine, request) as session:
        for _ in range(MAX_ATTEMPTS):
            try:
                return apply_plan(plan_machine(machine, request, session=session), session=session)
            except ConcurrentModificationError as error:
                last_error = error
    raise DswrError(
        f"{last_error} in the last of {MAX_ATTEMPTS} attempts; nothing was changed", Code.TOO_MANY_ATTEMPTS
    )


def read_api_key(machine: Machine, request: Request, environ: Mapping[str, str] = os.environ) -> str | None:
    """Return the key that `dswr_api_key_env` names, or None if it is not set. Raises UsageError if it is malformed."""
    key = (
        environ.get(machine.api_key_env, "").strip() if machine.api_key_env and not request.uninstall else ""
    )
    if not (key.isascii() and key.isprintable()):
        message = f"{machine.api_key_env} holds a line break or another character that no API key has"
        raise UsageError(message, Code.API_KEY_UNUSABLE)
    return key or None


def require_api_key(machine: Machine, request: Request) -> None:
    """Raise UsageError unless the key that `machine` is to receive, if any, is set."""
    if not read_api_key(machine, request) and _needs_api_key(machine, request):
        raise _make_missing_key_error(machine)


def _needs_api_key(machine: Machine, request: Request) -> bool:
    return bool(machine.api_key_env) and machine.options.state == "present" and not request.uninstall


def _make_missing_key_error(machine: Machine) -> UsageError:
    return UsageError(
        f"dswr_api_key_env names {machine.api_key_env}, which is not set here", Code.API_KEY_UNUSABLE
    )


def _ensure_session(
    session: Session | None, machine: Machine, request: Request
) -> AbstractContextManager[Session]:
    return nullcontext(session) if session else open_session(machine, request)
