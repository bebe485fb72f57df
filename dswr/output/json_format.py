"""Reports as JSON."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from dswr.model.report import Report, Section, count_changes

FORMAT = 1


def encode_status(report: Report) -> dict[str, Any]:
    return {
        "machine": report.machine,
        "status": report.status.value,
        "error": report.error.message if report.error else None,
        "error_code": report.error.code if report.error else None,
    }


def encode_report(report: Report) -> dict[str, Any]:
    """Return `report` as one member of `machines` in the output of `--json`."""
    return encode_status(report) | {"sections": list(map(_encode_section, report.sections))}


def encode_plan(reports: Sequence[Report], is_check: bool) -> dict[str, Any]:
    counts = {action.value: count for action, count in count_changes(reports).items()}
    return {"check": is_check, **counts, "machines": list(map(encode_report, reports))}


def serialize_document(document: Mapping[str, Any]) -> str:
    return json.dumps({"format": FORMAT, **document})


def _encode_section(section: Section) -> dict[str, Any]:
    return {
        "agent": section.agent,
        "scope": section.scope,
        "changes": [
            change._asdict() | {"action": change.action.value, "diff": list(change.diff)}
            for change in section.changes
        ],
        "notes": [note.message for note in section.notes],
        "refusals": [refusal.message for refusal in section.refusals],
        "diagnostics": [
            {"code": code, "severity": severity.value, "message": message}
            for code, severity, message in section.diagnostics
        ],
    }
