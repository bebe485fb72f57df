"""`converge`, `uninstall` and `init`: three ways to select machines for one operation."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence

import dswr
from dswr.cli.machines import (
    CHANGED_EXIT_CODE,
    get_current_account,
    get_exit_code,
    run_with_progress,
    select_machines,
)
from dswr.errors import UsageError, format_suggestion
from dswr.model.machine import Machine, Options, Scope
from dswr.model.report import Report, Status
from dswr.model.request import Request
from dswr.operations.converge import read_api_key, require_api_key
from dswr.output.terminal import print_json, print_lines
from dswr.roles.catalog import Catalog, list_builtin_agents
lazy from dswr.operations.agent_version import check_agent_version
lazy from dswr.operations.session import Session
lazy from dswr.output.json_format import encode_plan
lazy from dswr.output.text_format import iter_plan_lines


def run_converge(arguments: Namespace) -> int:
    machines, request = select_machines(arguments), Request(arguments.force, arguments.prune)
    for machine in machines:  # an unusable key stops the run before any machine is contacted
        (read_api_key if arguments.check else require_api_key)(machine, request)
    return _run_request(machines, request, arguments.check, arguments)


def run_uninstall(arguments: Namespace) -> int:
    if sum(map(bool, (arguments.inventory, arguments.host, arguments.all))) != 1:
        raise UsageError("uninstall takes one of INVENTORY, --host AGENT --scope SCOPE, and --all")
    if bool(arguments.host) != bool(arguments.scope):
        raise UsageError("--host and --scope must be given together")
    machines, request = select_machines(arguments), Request(arguments.force, arguments.prune, uninstall=True)
    if arguments.all:
        request = request._replace(prune=True, all_owners=True)
    elif arguments.host:
        machines = [_build_single_agent_machine(arguments)]
        request = request._replace(agent=arguments.host, all_owners=arguments.force)
    return _run_request(machines, request, arguments.check, arguments)


def run_init(arguments: Namespace) -> int:
    integration = arguments.path or Options().integration
    options = Options(
        arguments.search, arguments.fetch, integration=integration, allow_tools=arguments.allow_tools
    )
    machine = _build_single_agent_machine(arguments)._replace(options=options)
    request = Request(arguments.force, agent=arguments.host)

    def add_version_notes(report: Report) -> Report:
        role = Catalog()[arguments.host]
        with Session(machine, [role]) as session:
            notes = check_agent_version(session, role)
        sections = (
            section._replace(diagnostics=(*section.diagnostics, *notes)) if section.agent else section
            for section in report.sections
        )
        return report._replace(sections=tuple(sections))

    exit_code = _run_request([machine], request, not arguments.apply, arguments, add_version_notes)
    if exit_code in (0, CHANGED_EXIT_CODE) and not (arguments.apply or arguments.json_report):
        print("Nothing was written. Add --apply to make these changes.")
    return exit_code


def _build_single_agent_machine(arguments: Namespace) -> Machine:
    agents = list_builtin_agents()
    if arguments.host not in agents:
        raise UsageError(
            f'--host: "{arguments.host}" is not an agent{format_suggestion(arguments.host, agents)}'
        )
    if arguments.cwd and arguments.scope == "global":
        raise UsageError("--cwd requires --scope project")
    project = os.path.abspath(arguments.cwd or ".").replace(os.sep, "/")
    scope = Scope() if arguments.scope == "global" else Scope(project, is_shared=True)
    return get_current_account()._replace(agents={arguments.host: {}}, scopes=(scope,))


def _run_request(
    machines: Sequence[Machine],
    request: Request,
    is_check: bool,
    arguments: Namespace,
    extend_report: Callable[[Report], Report] = lambda report: report,
) -> int:
    def run_operation(machine: Machine) -> Report:
        return extend_report(
            dswr.plan_machine(machine, request).report
            if is_check
            else dswr.converge_machine(machine, request)
        )

    reports = run_with_progress(machines, run_operation, getattr(arguments, "forks", None))
    if arguments.json_report:
        print_json(encode_plan(reports, is_check))
    else:
        print_lines(iter_plan_lines(reports, is_check, arguments.diff))
    if arguments.exit_code and not request.uninstall:
        for machine, report in zip(machines, reports, strict=True):
            if machine.options.state == "present" and report.status is Status.OK and not report.target_count:
                # This is not raised, because the JSON object has already been printed.
                print(
                    f"dswr: {machine.name} has no agent or no scope, so --exit-code checked nothing",
                    file=sys.stderr,
                )
                return UsageError.exit_code
    return get_exit_code(reports, reports_changes=arguments.exit_code)
