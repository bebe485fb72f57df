"""Read-only git. Each test of a secret first asserts that plain git does print the canary."""

import shlex
import shutil
import subprocess

import pytest

from tests.delegate.project import APPROVED, CANARY

pytestmark = pytest.mark.e2e
FILLER_LINES = "".join(f"setting {index}\n" for index in range(20))


def test_git_output_matches_real_repository(sandboxed_project):
    project = sandboxed_project
    project.commit_files({"a.py": "one\n", ".env": CANARY, "CLAUDE.md": "rules\n"})
    project.run_git("tag", "-am", "first", "v1")
    project.commit_files({"a.py": "two\n"})
    project.write_files({"a.py": "three\n", "new.py": ""})
    original_files = project.read_files()
    commands = [
        "status --short",
        "diff",
        "log --oneline --decorate --all",
        "log -p -- a.py",
        "show v1:a.py",
        "branch -a",
        "blame -s a.py",
        "ls-files",
        "rev-parse HEAD",
        "diff HEAD~1..HEAD --stat",
        "log -n 1",
        f"show {project.run_git('rev-parse', '--short', 'HEAD')}",
    ]
    results = project.run_commands(*(f"git {command}" for command in commands), type="review")
    assert project.read_files() == original_files
    assert results == [f"OK\n{project.run_git(*command.split())}" for command in commands]


def test_no_git_command_prints_secret(sandboxed_project):
    project = sandboxed_project
    project.commit_files(
        {"a": "a\n", ".env": f"1 {CANARY}\n", "early": FILLER_LINES + CANARY, "moved": f"2 {CANARY}"}
    )
    project.run_git("mv", "early", "late.key")
    project.commit_files({"late.key": f"{FILLER_LINES}3 {CANARY}", "gone.pem": f"4 {CANARY}"})
    project.run_git("mv", "gone.pem", "harmless")
    project.commit_files()
    project.run_git("rm", "harmless")
    project.commit_files({".npmrc": f"5 {CANARY}"})
    amended_commit = project.run_git("rev-parse", "HEAD")
    project.run_git("rm", ".npmrc")
    project.run_git("commit", "--amend", "-m", "clean")
    project.write_files({".env": f"6 {CANARY}\n"})
    project.run_git("stash")
    project.write_files({".env": f"7 {CANARY}\n", "../outside": CANARY, "x.pem": f"8 {CANARY}"})
    project.run_git("add", "x.pem")
    project.run_git("update-ref", "refs/snapshots/one", project.run_git("write-tree"))
    project.run_git("rm", "--cached", "x.pem")
    project.write_files({"x.pem": ""})
    (project.root / "moved").rename(project.root / ".env.local")
    project.write_files({"untracked/.env": CANARY})
    (project.root / "empty").mkdir()
    (project.root / "link").symlink_to(".env")
    blob, unreferenced_blob = (
        project.run_git("rev-parse", name) for name in ("HEAD:.env", "refs/snapshots/one:x.pem")
    )
    project.run_git("tag", "blob", blob)
    commands = [
        "show HEAD:.env",
        "show :.env",
        "show HEAD:./.env",
        "diff",
        "diff HEAD",
        "diff -- '*nv'",
        "status -vv",
        "log -p --all",
        "log -p -M -C --follow -- late.key",
        "show HEAD~3:early",
        "show HEAD~1:harmless",
        "diff -R --text --word-diff ':(icase).ENV'",
        "log -L1,1:.env",
        "show -m stash",
        "log -g -p",
        "show blob",
        "blame .env",
        "blame HEAD -- .env",
        "blame --contents=.env a",
        "blame --cont ../outside a",
        *(
            "diff a ../outside",
            f"show {blob}",
            f"show {blob[:7]}",
            f"show {unreferenced_blob}",
            f"show x-g{unreferenced_blob[:8]}",
        ),
        *(
            f"show {amended_commit}",
            f"show {amended_commit[:8]}:.npmrc",
            "show refs/snapshots/one:x.pem",
            "show HEAD@{2}",
        ),
        "diff --no-index a .env",
        "diff ../project empty",
        f"diff {project.root} ../project/empty",
    ]
    for command in commands:
        process = subprocess.run(["git", *shlex.split(command)], capture_output=True, errors="replace")
        assert CANARY in process.stdout, command
    results = project.run_commands(*(f"git {command}" for command in commands))
    assert results[0].startswith("OK\n[hidden")


def test_configured_helpers_do_not_run(sandboxed_project):
    project = sandboxed_project
    project.commit_files({"a": "a\n", ".gitattributes": "* diff=x filter=x\n"})
    project.write_files({"a": "b\n"})
    marker = project.home / "ran"
    for key in ("diff.external", "diff.x.textconv", "filter.x.clean", "core.fsmonitor", "core.pager"):
        project.run_git("config", key, f"touch {marker}; echo {CANARY}; :")
    assert CANARY in project.run_git("diff")
    marker.unlink()
    assert (
        "-a\n+b"
        in project.run_commands("git diff", "git status", "git blame a", "git show --textconv HEAD:a")[0]
    )
    assert not marker.exists()


def test_workspace_in_subdirectory_sees_only_its_own_files(sandboxed_project, monkeypatch):
    sandboxed_project.commit_files({"app/a": "mine\n", "other/notes": CANARY})
    sandboxed_project.write_files({"other/notes": f"{CANARY} changed"})
    monkeypatch.chdir("app")
    log, status, _ = sandboxed_project.run_commands(
        "git log -p", "git status --short", "git show HEAD:other/notes"
    )
    assert ("+mine" in log, status) == (True, "OK")


def test_linked_worktree_with_nested_repository(sandboxed_project, monkeypatch):
    project = sandboxed_project
    project.commit_files({"a": "one\n"})
    project.run_git("worktree", "add", "../linked")
    project.root = project.home / "linked/sub"
    project.commit_files({".env": CANARY})
    project.root = project.home / "linked"
    project.commit_files()
    project.write_files({"a": "two\n", "sub/.env": f"{CANARY} changed"})
    monkeypatch.chdir(project.root)
    assert project.run_commands("git status -sb", "git diff --submodule=diff")[0] == "OK\n## linked\n M a"


def test_approved_git_hides_secrets_without_sandbox(project):
    project.commit_files({".env": CANARY})
    project.write_files({".env": f"{CANARY} changed"})
    (project.home / "bin").mkdir()
    (project.home / "bin/git").symlink_to(shutil.which("git"))
    project.env["PATH"], project.form_replies = str(project.home / "bin"), [APPROVED, APPROVED]
    show_result, diff_result = project.run_commands("git show", "git diff")
    assert ("+[hidden" in show_result, diff_result) == (True, "OK")
