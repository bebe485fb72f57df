"""Approving and refusing actions, through forms, the agent's tools and `dswr approve`."""

import os
import pty
import subprocess
import sys

import pytest
from mcp import types

from dswr_server.delegate import cli
from tests.delegate.project import (
    APPROVED,
    CANARY,
    DECLINED,
    DISMISSED,
    PROTOCOL_MODES,
    build_command_call,
    build_delete_call,
)

APPROVE_SCRIPT = """
import sys
from dswr_server.delegate.cli import approve_actions
sys.exit(approve_actions(sys.argv[1:]))
"""


@pytest.fixture
def pending_project(project):
    """A project whose action p1, the deletion of `old/`, is pending."""
    project.write_files({"old/a": "a", "old/sub/b": "b"})
    assert "waits for the user as p1" in project.run_tool_calls(build_delete_call("old"))[0]
    assert "p1 delete old (2 files)" in project.report
    return project


@pytest.mark.parametrize("protocol_mode", PROTOCOL_MODES)
def test_answer_forms_during_task(project, protocol_mode):
    project.protocol_mode, project.form_replies = protocol_mode, [APPROVED, DECLINED, DISMISSED]
    project.write_files(dict.fromkeys("abcd", "x"))
    results = project.run_tool_calls(*map(build_delete_call, ["a", "b", "./b", "c", "d"]))
    expected_prefixes = [
        "Moved 1 file",
        "The user refused",
        "Error: the user refused",
        "Not done",
        "Not done",
    ]
    assert all(map(str.startswith, results, expected_prefixes, strict=False))
    assert len(project.questions) == 3
    assert set(project.read_files()) == set("bcd")
    assert project.read_text(f".deepseek-mcp/trash/{project.task_id}/a") == "x"


@pytest.mark.parametrize("protocol_mode", PROTOCOL_MODES)
def test_approve_actions_prompts_user_and_executes_once(pending_project, protocol_mode):
    pending_project.protocol_mode, pending_project.form_replies = protocol_mode, [APPROVED]
    assert "Moved 2 files" in pending_project.call_tool("approve_actions", ids=["p1", "p1"])
    assert not (pending_project.root / "old").exists()
    assert "already approved" in pending_project.call_tool("approve_actions", ids=["p1"])
    pending_project.run_task("Good.", task_id=pending_project.task_id)
    assert "Moved 2 files" in pending_project.api.bodies[-1]["messages"][-1]["content"]


def test_queue_actions_after_client_round_limit(project):
    project.protocol_mode, project.form_replies = "2026-07-28", [APPROVED] * 12
    project.write_files({f"f{index}": "x" for index in range(12)})
    project.run_tool_calls(*map(build_delete_call, project.read_files()))
    assert (
        len(project.read_files()) == project.call_tool("list_pending_approvals").count("asks to delete") == 4
    )


@pytest.mark.parametrize(
    ("client", "prompt", "replies", "is_approved"),
    [
        ("claude-code", "agent", None, True),
        ("claude-code", "", None, False),
        ("cursor", "agent", None, False),
        ("claude-code", "agent", [DISMISSED], False),
        ("codex", "", [types.ElicitResult(action="accept", content={})], False),
    ],
)
def test_approve_without_form_only_after_claude_code_prompt(
    pending_project, client, prompt, replies, is_approved
):
    pending_project.client_name, pending_project.form_replies = client, replies
    pending_project.env["DEEPSEEK_APPROVAL_PROMPT"] = prompt
    result = pending_project.call_tool("approve_actions", ids=["p1"])
    assert ("dswr approve p1" not in result) == (pending_project.read_files() == {}) == is_approved


def test_refusal_is_final(pending_project):
    pending_project.call_tool("reject_actions", ids=["p1"])
    pending_project.form_replies = [APPROVED]
    assert "already refused" in pending_project.call_tool("approve_actions", ids=["p1"])
    assert (
        "final"
        in pending_project.run_tool_calls(build_delete_call("old/sub"), task_id=pending_project.task_id)[0]
    )
    assert cli.approve_actions(["p1"]) == 1
    assert (len(pending_project.read_files()), pending_project.questions) == (2, [])


def test_delete_only_files_that_existed_at_request(pending_project):
    pending_project.write_files({"old/new": "mine"})
    pending_project.form_replies = [APPROVED]
    pending_project.call_tool("approve_actions", ids=["p1"])
    assert pending_project.read_files() == {"old/new": b"mine"}


def test_reject_deleting_directory_with_secret_or_repository(project):
    project.write_files({"a/.env": CANARY, "b/.git/HEAD": ""})
    assert all(
        result.startswith("Error")
        for result in project.run_tool_calls(build_delete_call("a"), build_delete_call("b"))
    )


def test_reject_invalid_command_before_approval(project):
    assert all(
        result.startswith("Error") for result in project.run_commands(" ", "pytest \0", "pytest \ud800")
    )


def test_queue_every_command_without_sandbox(project):
    assert all("waits for the user" in result for result in project.run_commands("pytest", "git status"))
    assert "run WITHOUT THE SANDBOX: pytest" in project.report


def test_unsandboxed_command_lacks_secret_variables_and_can_be_undone(project):
    project.env |= {"PATH": os.defpath, "MY_TOKEN": CANARY, "DB": f"pg://u:{CANARY}@db", "PLAIN": "plain"}
    project.write_files({"a": "a", "b": "b"})
    original_files, project.form_replies = project.read_files(), [APPROVED]
    (result,) = project.run_tool_calls(
        build_command_call("env; rm a; echo x > b; echo y > c", unsandboxed=True)
    )
    assert "can read your secrets" in project.questions[0]
    assert "PLAIN=plain" in result
    assert "D a +0/-1\nM b +1/-1\nA c +1/-0" in project.report
    assert cli.undo_task(project.task_id) == 0
    assert project.read_files() == original_files


@pytest.mark.parametrize(
    ("typed_answer", "remaining_file_count", "is_pending"), [("y", 0, False), ("n", 2, False), ("", 2, True)]
)
def test_approve_command_prompts_on_terminal(project, typed_answer, remaining_file_count, is_pending):
    project.write_files({"old/a": "a", "old/b": "b"})
    project.run_tool_calls(("request_delete", {"paths": ["old"], "reason": "\x1b[2Jsafe\u202e"}))
    controller_fd, terminal_fd = pty.openpty()
    os.write(controller_fd, f"{typed_answer}\n".encode())
    acquire_terminal = f"import os; os.open({os.ttyname(terminal_fd)!r}, os.O_RDWR)"
    argv = [sys.executable, "-c", acquire_terminal + APPROVE_SCRIPT]
    subprocess.run(
        argv, cwd=project.root / "old", input=b"y\n", start_new_session=True, check=True, timeout=30
    )
    screen = b""
    while b"Approve?" not in screen:
        screen += os.read(controller_fd, 4096)
    os.close(controller_fd)
    os.close(terminal_fd)
    assert rb"\x1b[2Jsafe\u202e" in screen
    assert (len(project.read_files()), "p1" in project.call_tool("list_pending_approvals")) == (
        remaining_file_count,
        is_pending,
    )


def test_approve_command_ignores_stdin(pending_project):
    process = subprocess.run(
        [sys.executable, "-c", APPROVE_SCRIPT], input=b"y\n", start_new_session=True, capture_output=True
    )
    assert (process.returncode, len(pending_project.read_files())) == (1, 2)
    assert b"requires a controlling terminal" in process.stderr
