"""Backups and `dswr undo`."""

import os

import pytest

from dswr_server.delegate import cli
from dswr_server.delegate.sandbox import workspace_copy
from tests.delegate.project import APPROVED, build_command_call, build_delete_call, build_write_call
from tests.support.chat import build_tool_step


def test_undo_restores_bytes_modes_and_symlinks(project):
    project.write_files({"a": b"\xff\r\n", "dir/b": "b"})
    (project.root / "a").chmod(0o751)
    (project.root / "link").symlink_to("a")
    original_files, project.form_replies = project.read_files(), [APPROVED]
    project.run_tool_calls(
        build_write_call("a"),
        build_write_call("a", "y"),
        build_write_call("new/deep/c"),
        build_delete_call("dir", "link"),
        build_write_call("dir"),
    )
    assert set(project.read_files()) == {"a", "new/deep/c", "dir"}
    assert cli.undo_task(project.task_id) == cli.undo_task(project.task_id) == 0
    assert project.read_files() == original_files
    assert (project.root / "a").stat().st_mode & 0o777 == 0o751
    assert not (project.root / "new").exists()


def test_undo_backs_up_later_user_edits(project, capsys):
    project.write_files({"a": "old"})
    project.run_tool_calls(build_write_call("a"), build_write_call("b"))
    project.write_files({"a": "mine", "b": "mine too"})
    assert cli.undo_task(project.task_id) == 0
    assert project.read_files() == {"a": b"old"}
    backup_paths = [line.partition("kept in ")[2] for line in capsys.readouterr().out.splitlines()]
    assert sorted(map(project.read_text, backup_paths)) == ["mine", "mine too"]


def test_undo_rejects_altered_backup_and_new_symlink(project, capsys):
    project.write_files({"a": "old", "dir/b": "old"})
    project.run_tool_calls(build_write_call("a"), build_write_call("dir/b"))
    project.write_files({f".deepseek-mcp/backups/{project.task_id}/a": "forged"})
    (project.root / "dir").rename(project.home / "moved")
    (project.root / "dir").symlink_to("../moved")
    assert cli.undo_task(project.task_id) == 1
    assert capsys.readouterr().out.count("not restored") == 2
    assert project.read_text("a") == project.read_text("dir/b") == "x"


@pytest.mark.parametrize("link", [".deepseek-mcp", ".deepseek-mcp/logs", ".deepseek-mcp/backups"])
def test_do_not_follow_symlinked_state_directory(project, link):
    (project.home / "elsewhere").mkdir()
    project.write_files({"a": "old"})
    (project.root / link).parent.mkdir(exist_ok=True)
    (project.root / link).symlink_to(project.home / "elsewhere")
    report = project.run_task(build_tool_step(build_write_call("a")), "Done.")
    assert "symlink" in report + project.api.request_text
    assert (project.read_text("a"), list((project.home / "elsewhere").iterdir())) == ("old", [])


def test_undo_after_command_changes_ignore_rules(project, monkeypatch):
    monkeypatch.setattr(workspace_copy, "_MOUNT_THRESHOLD", workspace_copy.SizeLimit(1, 100))
    monkeypatch.setattr(workspace_copy, "MAX_FILE_BYTES", 100)
    project.write_files(
        {".gitignore": "data\n", "data/a": "a", "data/deep/b": "b", "notes": "mine", "grows": "old"}
    )
    original_files, project.form_replies, project.env["PATH"] = project.read_files(), [APPROVED], os.defpath
    project.run_tool_calls(
        build_command_call("echo notes > .gitignore; echo x > notes; seq 99 > grows", unsandboxed=True)
    )
    assert (project.read_text("notes"), cli.undo_task(project.task_id)) == ("x\n", 0)
    assert project.read_files() == original_files


def test_undo_restores_file_replaced_by_directory(project):
    project.write_files({"a": "mine"})
    project.form_replies, project.env["PATH"] = [APPROVED], os.defpath
    project.run_tool_calls(
        build_command_call("rm a; mkdir -p a/b new; echo x > a/b/c; echo y > new/d", unsandboxed=True)
    )
    assert (project.read_text("a/b/c"), cli.undo_task(project.task_id)) == ("x\n", 0)
    assert (project.read_files(), (project.root / "new").exists()) == ({"a": b"mine"}, False)


def test_undo_restores_directory_replaced_by_symlink(project):
    project.write_files({"dir/a": "mine"})
    project.form_replies, project.env["PATH"] = [APPROVED], os.defpath
    project.run_tool_calls(build_command_call("mv dir moved; ln -s moved dir", unsandboxed=True))
    assert (project.read_text("moved/a"), cli.undo_task(project.task_id)) == ("mine", 0)
    assert project.read_files() == {"dir/a": b"mine"}
