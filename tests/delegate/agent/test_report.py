"""The size limits of reports."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from dswr_server.delegate.agent.summary import shorten_summary
from tests.delegate.project import (
    build_write_call,
)
from tests.support.chat import build_tool_step


def test_long_report_is_shortened_and_ends_with_usage(project):
    findings = [
        f"{index}. Finding {index}\n- where: a.py\n\n```\n- code\n```\n{'word ' * 40}end"
        for index in range(40)
    ]
    summary = "\n".join([*findings, "Not done: the rest."])
    report = project.run_task(
        build_tool_step(*(build_write_call(f"dir/file{index}") for index in range(60))), summary
    )
    assert 2_600 < len(report) <= 3_200
    assert 3 < report.count("Finding") == sum(finding in report for finding in findings)
    assert "Not done: the rest." in report
    assert report.splitlines()[-1].startswith("Usage: ")
    assert project.call_tool("deepseek_get_report", task_id=project.task_id) == summary


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(
    st.lists(st.integers(0, 60), max_size=12), st.sampled_from(["- ", "1. ", "## ", ""]), st.integers(60, 600)
)
def test_shorten_summary_keeps_findings_whole(word_counts, marker, max_length):
    findings = [
        f"{marker}start{index}:\n  {'word ' * word_count}end" for index, word_count in enumerate(word_counts)
    ]
    shortened = shorten_summary("\n\n".join(findings), max_length)
    assert len(shortened) <= max_length
    assert all(
        (finding in shortened) == (f"start{index}:" in shortened) for index, finding in enumerate(findings)
    )


def test_report_pages_fit_result_cap(project):
    summary = '"quoted"\n' * 2_000 + "End."
    project.run_task(summary)
    project.client_name, pages, offset = "@cline/core", [], "0"
    while offset:
        result = project.call_tool("deepseek_get_report", task_id=project.task_id, offset=int(offset))
        assert len(json.dumps(result)) < 8_000
        page, _, offset = result.removesuffix("]").partition("\n[continue with offset=")
        pages.append(page)
    assert "".join(pages) == summary
