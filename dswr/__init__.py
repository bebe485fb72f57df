"""Converge coding agents on what an inventory specifies. The manual's page on the Python API covers these names."""

lazy from dswr.connections.steps import ConcurrentModificationError
lazy from dswr.errors import DswrError, RefusalError, UnreachableError, UsageError
lazy from dswr.model.diagnostics import Diagnostic, Severity
lazy from dswr.model.machine import Machine
lazy from dswr.model.plan import Plan
lazy from dswr.model.report import Action, Change, Report, Section, Status
lazy from dswr.model.request import Request
lazy from dswr.operations.converge import apply_plan, converge_machine, open_session, plan_machine
lazy from dswr.operations.load import load_ansible_machine, load_inventory
lazy from dswr.operations.verify import verify_machine
lazy from dswr.output.json_format import encode_report
lazy from dswr.output.text_format import render_reports

__all__ = [
    "Action",
    "Change",
    "ConcurrentModificationError",
    "Diagnostic",
    "DswrError",
    "Machine",
    "Plan",
    "RefusalError",
    "Report",
    "Request",
    "Section",
    "Severity",
    "Status",
    "UnreachableError",
    "UsageError",
    "apply_plan",
    "converge_machine",
    "encode_report",
    "load_ansible_machine",
    "load_inventory",
    "open_session",
    "plan_machine",
    "render_reports",
    "verify_machine",
]
