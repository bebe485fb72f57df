"""The current code reads, continues and undoes the records in `stored/`, which commit 2be12e3 wrote."""

import hashlib
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from dswr_server.delegate import cli
from dswr_server.delegate.agent.approvals import ApprovalQueue
from dswr_server.delegate.agent.report import render_report
from dswr_server.delegate.agent.task import deserialize_task, serialize_task
from dswr_server.delegate.workspace.journal import Journal
from dswr_server.delegate.workspace.store import Store
from tests.delegate.project import APPROVED, build_delete_call

STORED_DIRECTORY = Path(__file__).with_name("stored")
FINISHED_TASK_ID, PENDING_TASK_ID = "tc5471d6c", "t6eab5593"
FILES_BEFORE, FILES_AFTER, OUTPUTS = (
    json.loads((STORED_DIRECTORY / f"{name}.json").read_text())
    for name in ("files_before", "files_after", "outputs")
)


@pytest.fixture
def project(project):
    for name, entry in FILES_AFTER.items():
        path = project.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(entry["latin1"].encode("latin1"))
        path.chmod(int(entry["mode"], 8))
    digest = hashlib.sha256(os.fsencode(project.root)).hexdigest()[:16]
    store_directory = project.home / ".deepseek-mcp/workspaces" / digest
    store_directory.mkdir(parents=True)
    with closing(sqlite3.connect(store_directory / "state.sqlite")) as database:
        database.executescript((STORED_DIRECTORY / "state.sql").read_text())
    return project


def read_entries(project):
    """Return the project's files in the format of `files_before.json`."""
    return {
        f"project/{name}": (
            {"symlink": content}
            if isinstance(content, str)
            else {
                "mode": f"{(project.root / name).stat().st_mode & 0o777:o}",
                "latin1": content.decode("latin1"),
            }
        )
        for name, content in project.read_files().items()
    }


@pytest.mark.parametrize(
    "call", OUTPUTS["tool_calls"], ids=lambda call: call["arguments"].get("section", call["tool"])
)
def test_tool_output_matches_released_version(project, call):
    assert project.call_tool(call["tool"], **call["arguments"]).split("\n") == call["lines"]


@pytest.mark.parametrize("task_id", [FINISHED_TASK_ID, PENDING_TASK_ID])
def test_report_matches_released_version(project, task_id):
    store = Store(str(project.root), project.env)
    task, actions = (
        deserialize_task(store.load_task(task_id)),
        ApprovalQueue(store).list_task_actions(task_id),
    )
    assert render_report(task, Journal(store, task_id), actions).split("\n") == OUTPUTS["reports"][task_id]


@pytest.mark.parametrize("task_id", [FINISHED_TASK_ID, PENDING_TASK_ID])
def test_task_record_format_is_unchanged(project, task_id):
    record = Store(str(project.root), project.env).load_task(task_id)
    assert json.dumps(serialize_task(deserialize_task(record))) == json.dumps(record)


def test_undo_finished_task_restores_bytes_modes_and_symlinks(project):
    assert read_entries(project) != FILES_BEFORE
    assert cli.undo_task(FINISHED_TASK_ID) == 0
    assert read_entries(project) == FILES_BEFORE
    assert not (project.root / "src").exists()


def test_approve_pending_actions_and_undo_them(project):
    original_entries = read_entries(project)
    project.form_replies = [APPROVED, APPROVED]
    project.call_tool("approve_actions", ids=["p4", "p5"])
    assert not (project.root / "obsolete.txt").exists()
    assert project.read_text("build.txt") == "built\n"
    assert cli.undo_task(PENDING_TASK_ID) == 0
    assert read_entries(project) == original_entries


def test_undo_withdraws_pending_actions(project, capsys):
    assert cli.undo_task(PENDING_TASK_ID) == 0
    assert [line.split()[:2] for line in capsys.readouterr().out.splitlines()] == [
        ["withdrew", "p4"],
        ["withdrew", "p5"],
    ]
    assert project.call_tool("list_pending_approvals") == "Nothing is waiting."


def test_follow_up_keeps_history_and_refusal(project):
    (thread,) = Store(str(project.root), project.env).load_task(FINISHED_TASK_ID)["threads"]
    (result,) = project.run_tool_calls(build_delete_call("notes.txt"), task_id=FINISHED_TASK_ID)
    assert "the user refused this (p3)" in result
    assert project.api.bodies[0]["messages"] == [*thread["messages"], {"role": "user", "content": "Do it."}]
