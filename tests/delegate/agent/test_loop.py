"""The agent loop: retries, limits, compaction, parallel areas and cancellation."""

import asyncio
import itertools
import re
import threading

import pytest

from tests.delegate.project import (
    PROTOCOL_MODES,
    build_edit_call,
    build_read_call,
    build_write_call,
)
from tests.support.chat import QUEUE_TIMEOUT_REPLY, build_text_step, build_tool_step
from tests.support.deepseek import Reply, build_error_reply

LIST_STEP = build_tool_step(list_dir={})


def test_task_recovers_from_api_errors_and_invalid_calls(project):
    project.write_files({"a": "one", "b": "two"})
    invalid_calls = [
        ("read_file", '{"path": "a'),
        ("read_file", "[]"),
        ("nope", {}),
        build_read_call(3),
        build_read_call("\ud83d"),
    ]
    report = project.run_task(
        QUEUE_TIMEOUT_REPLY,
        build_tool_step(build_read_call("a"), build_read_call("b"), *invalid_calls),
        build_error_reply(503, "Overloaded"),
        build_text_step("", "insufficient_system_resource"),
        build_text_step("", "length"),
        build_tool_step(build_edit_call("a", "one", "1")),
        "Changed it.",
        type="bugfix",
    )
    assert project.api.tool_results[:2] == ["1\tone", "1\ttwo"]
    assert [result[:6] for result in project.api.tool_results[2:7]] == ["Error:"] * 5
    assert [body["max_tokens"] for body in project.api.bodies[4:6]] == [8_000, 16_000]
    assert project.api.bodies[0]["reasoning_effort"] == "low"
    assert report.startswith(
        f"Task {project.task_id} (bugfix, flash): done, 3 steps\nChanged it.\nFiles:\nM a +1/-1"
    )
    assert re.search(r"\nUsage: [\d,]+ in \([\d,]+ cached\), \d+ out; \$0\.00\d+ .*\Z", report)
    assert "-one\n+1" in project.call_tool("deepseek_get_report", task_id=project.task_id, section="diff")
    assert "-> Edited a." in project.call_tool(
        "deepseek_get_report", task_id=project.task_id, section="trace"
    )
    assert any("step 2: edit_file" in message for message in project.progress_messages)
    assert '"tool": "edit_file"' in project.read_text(f".deepseek-mcp/logs/{project.task_id}.jsonl")
    assert project.read_text(".deepseek-mcp/.gitignore") == "*\n"


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([build_error_reply(402, "Insufficient Balance")], "Top up"),
        ([QUEUE_TIMEOUT_REPLY] * 5, "900-second"),
        ([Reply({})], "not a"),
    ],
)
def test_failed_task_reports_its_changes(project, steps, cause):
    report = project.run_task(build_tool_step(build_write_call("a")), *steps)
    assert ": failed" in report
    assert cause in report
    assert "A a +1/-0" in report


def test_follow_up_only_appends_to_history(project):
    project.run_task(LIST_STEP, "First.")
    earlier_messages = project.api.bodies[-1]["messages"]
    project.env["DEEPSEEK_THINKING"] = "enabled"
    assert "Second." in project.run_task("Second.", task_id=project.task_id, model="pro")
    assert project.api.bodies[-1]["messages"][: len(earlier_messages)] == earlier_messages
    assert project.api.bodies[-1]["model"] == "deepseek-v4-pro"
    assert "keeps its task's type" in project.run_task(task_id=project.task_id, type="review")
    assert "there is no task" in project.run_task(task_id="../x")


def test_step_limit_warns_once_and_requests_report(project):
    report = project.run_task(*[LIST_STEP] * 5, 'Half.\n<｜DSML｜invoke name="grep">', max_steps=5)
    last_body = project.api.bodies[-1]
    assert last_body["tool_choice"] == "none"
    assert str(last_body).count("nearly used") == 1
    assert "stopped at the step limit, 5 steps\nHalf.\nMore" in report


def test_token_limit_weights_cached_input_at_one_tenth(project):
    project.write_files({"big": ("x" * 70 + "\n") * 100})
    report = project.run_task(
        build_tool_step(*[build_read_call("big")] * 18), *[LIST_STEP] * 5, "Enough.", max_tokens=50_000
    )
    assert "stopped at the token limit, 6 steps\nEnough." in report


def test_cost_limit_applies_across_follow_ups(project):
    project.env["DEEPSEEK_MAX_COST"] = "0.02"
    project.api.script.extend([LIST_STEP | {"content": "So far.", "output_tokens": 10**6}] * 30)
    reports = [project.run_task(), *(project.run_task(task_id=project.task_id) for _ in range(2))]
    assert all("stopped at the cost limit" in report for report in reports)
    assert 0.01 < float(re.search(r"out; \$([\d.]+)", reports[-1])[1]) <= 0.02


def test_compaction_is_infrequent_and_keeps_newest_results(project):
    project.env["DEEPSEEK_COMPACT_AT_TOKENS"] = "12000"
    project.write_files({"big": ("x" * 35 + "\n") * 100})
    report = project.run_task(*[build_tool_step(build_read_call("big"))] * 22, "Done.")
    histories = [body["messages"] for body in project.api.bodies]
    rewrite_count = sum(new[: len(old)] != old for old, new in itertools.pairwise(histories))
    assert rewrite_count == 2
    assert "compacted 2x" in report
    assert len(project.api.tool_results[0]) < 400 < min(map(len, project.api.tool_results[-8:]))


def test_areas_run_in_parallel_without_overwriting_each_other(project):
    barrier = threading.Barrier(2, timeout=10)

    def build_step(body):
        area = re.search(r"Your area is: (\w+)", body["messages"][1]["content"])[1]
        if len(body["messages"]) > 2:
            return f"{area} was told: {body['messages'][-1]['content']}"
        barrier.wait()
        return build_tool_step(build_write_call(area), build_write_call("shared", area))

    report = project.run_task(*[build_step] * 4, areas=["auth", "feeds"])
    winner = project.read_text("shared")
    (loser,) = {"auth", "feeds"} - {winner}
    assert f"{winner} was told: Wrote shared." in report
    assert f"{loser} was told: Error: shared is being changed by another area" in report
    assert set(project.read_files()) == {"auth", "feeds", "shared"}


def test_file_changed_since_read_is_not_overwritten(project):
    project.write_files({"a": "old"})
    project.run_task(
        build_tool_step(build_read_call("a")),
        lambda _: project.write_files({"a": "mine"}) or build_tool_step(build_write_call("a")),
        "Done.",
    )
    assert project.read_text("a") == "mine"


@pytest.mark.parametrize("protocol_mode", PROTOCOL_MODES)
def test_cancel_closes_request_and_task_can_resume(project, protocol_mode):
    project.protocol_mode = protocol_mode
    project.api.script.extend([build_tool_step(build_write_call("a")), Reply(stall=True)])

    async def cancel_task():
        async with project.connect_client() as client:
            call = asyncio.create_task(client.call_tool("deepseek_task", {"task": "Go.", "type": "code"}))
            while project.api.script:
                await asyncio.sleep(0.01)
            call.cancel()
            assert await asyncio.to_thread(project.api.requests[-1].abandoned.wait, 10)

    asyncio.run(cancel_task())
    (log,) = project.root.glob(".deepseek-mcp/logs/*.jsonl")
    assert "A a +1/-0" in project.run_task("Done.", task_id=log.stem)
