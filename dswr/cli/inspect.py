"""`list` and `verify`: what is installed, and whether it works."""

from argparse import Namespace
from typing import Any

import dswr
from dswr.cli.machines import get_exit_code, run_with_progress, select_machines
from dswr.model.machine import Machine
from dswr.model.report import Report
from dswr.operations.listing import list_installations
from dswr.output.terminal import print_json, print_lines
from dswr.output.text_format import Line, iter_report_lines, iter_table_lines, iter_verification_lines
lazy from dswr.output.json_format import encode_report, encode_status

_COLUMNS = ("machine", "agent", "scope", "search", "fetch", "owner", "servers", "rules")


def run_list(arguments: Namespace) -> int:
    installations: dict[str, list[dict[str, Any]]] = {}

    def list_machine(machine: Machine) -> Report:
        installations[machine.name] = list_installations(machine)
        return Report(machine.name)

    reports = run_with_progress(select_machines(arguments), list_machine, arguments.forks)
    if arguments.json_report:
        machines = [
            encode_status(report) | {"installs": installations.get(report.machine, [])} for report in reports
        ]
        print_json({"machines": machines})
        return get_exit_code(reports)
    rows = [
        [_format_cell({"machine": report.machine, **installation}[column]) for column in _COLUMNS]
        for report in reports
        for installation in installations.get(report.machine, [])
    ]
    lines = list(iter_report_lines(reports))
    if rows:
        lines += iter_table_lines(_COLUMNS, rows)
    elif installations:
        lines.append(Line("Nothing is installed."))
    print_lines(lines)
    return get_exit_code(reports)


def run_verify(arguments: Namespace) -> int:
    reports = run_with_progress(
        select_machines(arguments),
        lambda machine: dswr.verify_machine(machine, online=arguments.online),
        arguments.forks,
    )
    if arguments.json_report:
        print_json({"machines": list(map(encode_report, reports))})
    else:
        print_lines(iter_verification_lines(reports))
    return get_exit_code(reports)


def _format_cell(value: str | list[str]) -> str:
    return value if isinstance(value, str) else ",".join(value) or "-"
