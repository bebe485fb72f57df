"""Selecting the machines of a command, and running an operation on them."""

import os
from argparse import Namespace
from collections.abc import Callable, Sequence

import dswr
from dswr.errors import RefusalError, UsageError
from dswr.model.machine import Machine
from dswr.model.report import Report, Status
from dswr.operations.executor import run_on_machines
from dswr.output.progress import Progress

DEFAULT_FORKS = 32
CHANGED_EXIT_CODE = 3
_EXIT_CODE_PRECEDENCE = (2, 1, 3, 4)


def get_current_account() -> Machine:
    """Return the machine for a command that has no inventory."""
    return Machine("localhost", "init", os.getcwd(), scopes=())


def select_machines(arguments: Namespace) -> list[Machine]:
    if arguments.local_as and not arguments.local:
        raise UsageError("--as requires --local")
    if arguments.inventory is None:
        if arguments.limit or arguments.extra_vars or arguments.local:
            raise UsageError("--limit, -e and --local require an inventory")
        return [get_current_account()]
    return dswr.load_inventory(
        arguments.inventory,
        extra_vars=arguments.extra_vars,
        limit=arguments.limit,
        local=arguments.local,
        local_as=arguments.local_as,
    )


def run_with_progress(
    machines: Sequence[Machine], operation: Callable[[Machine], Report], forks: int | None
) -> list[Report]:
    with Progress(len(machines)) as progress:
        return run_on_machines(machines, operation, forks or DEFAULT_FORKS, progress.add_report)


def get_exit_code(reports: Sequence[Report], *, reports_changes: bool = False) -> int:
    """`reports_changes` is `--exit-code`."""
    codes = {report.error_exit_code for report in reports if report.error}
    if any(report.status is Status.REFUSED for report in reports):
        codes.add(RefusalError.exit_code)
    if reports_changes and any(report.changes for report in reports):
        codes.add(CHANGED_EXIT_CODE)
    return min(codes, key=_EXIT_CODE_PRECEDENCE.index, default=0)
