"""The model's file tools, and the path policy that they enforce."""

import importlib.util
import os
import sys

from tests.delegate.project import (
    CANARY,
    build_delete_call,
    build_edit_call,
    build_read_call,
    build_write_call,
)

SECRET_PATHS = [
    ".env",
    "app/.ENV.local",
    "id_rsa",
    "tls/server.key",
    ".npmrc",
    ".git/config",
    ".mcp.json",
    ".envrc",
    "tls/server.key.bak",
    "credentials.json~",
]
TRUSTED_PATHS = [
    ".git/hooks/pre-commit",
    "deep/.git/config",
    "deep/.GIT./config",
    "bare/HEAD",
    ".mcp.json",
    ".dswr.lock",
    ".claude/settings.json",
    "a/b/.codex/config.toml",
    "AGENTS.md",
    "pkg/CLAUDE.local.md",
    ".vscode/tasks.json",
    ".deepseek-mcp/routing.json",
    ".venv/bin/python",
    ".github/workflows/ci.yml",
    ".envrc",
    "x\x1b[2J",
]


def are_all_errors(results):
    return all(result.startswith("Error: ") for result in results)


def test_secrets_are_not_read_listed_or_searched(project):
    project.write_files(dict.fromkeys(SECRET_PATHS, f"token {CANARY}") | {".env.example": "token here"})
    *read_results, list_result, glob_result, grep_result = project.run_tool_calls(
        *map(build_read_call, SECRET_PATHS),
        ("list_dir", {}),
        ("glob", {"pattern": "**"}),
        ("grep", {"pattern": "token"}),
    )
    assert are_all_errors(read_results)
    assert (list_result, glob_result, grep_result) == (
        ".env.example\napp/\ntls/",
        ".env.example",
        ".env.example:1: token here",
    )
    assert "off limits" in project.call_tool("deepseek_ask", question="?", files=[".env"])


def test_links_to_secret_are_hidden(project):
    project.write_files({".env": CANARY, "prod.conf": CANARY})
    (project.root / "soft").symlink_to(".env")
    os.link(project.root / ".env", project.root / "hard")
    (project.root / ".env.prod").symlink_to("prod.conf")
    *read_results, grep_result = project.run_tool_calls(
        *map(build_read_call, ["soft", "hard", "prod.conf"]), ("grep", {"pattern": "."})
    )
    assert are_all_errors(read_results)
    assert grep_result == "[no match]"


def test_reject_paths_outside_workspace(project):
    outside = project.home / "outside"
    outside.mkdir()
    (outside / "note").write_text(CANARY)
    links = {"dir": outside, "file": outside / "note", "dangling": outside / "new", "loop": "loop"}
    for name, target in links.items():
        (project.root / name).symlink_to(target)
    paths = [
        "../outside/note",
        str(outside / "note"),
        "dir/note",
        "file",
        "loop/../file",
        "no/../file",
        "a\0",
    ]
    *results, grep_result = project.run_tool_calls(
        *map(build_read_call, paths),
        *map(build_write_call, [*paths, "dangling", "dir/new", "loop/../dir/new"]),
        *(("list_dir", {"path": "dir"}), build_delete_call("dir/note"), build_delete_call(".")),
        ("grep", {"pattern": ".", "glob": "../**"}),
    )
    assert are_all_errors(results)
    assert grep_result == "[no match]"
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"note": CANARY}


def test_write_does_not_change_other_hard_link(project):
    (project.home / "shared").write_text("old")
    os.link(project.home / "shared", project.root / "link")
    project.run_tool_calls(build_write_call("link", "new"))
    assert (project.read_text("link"), (project.home / "shared").read_text()) == ("new", "old")


def test_trusted_paths_cannot_be_created(project):
    assert are_all_errors(project.run_tool_calls(*map(build_write_call, TRUSTED_PATHS)))
    assert project.read_files() == {}


def test_files_referenced_by_settings_and_rules_are_protected(project):
    hook = '{"hooks": [{"command": "\\"$CLAUDE_PROJECT_DIR\\"/tools/hook.sh"}], "allow": ["Bash(unprotected.py)"]}'
    referenced_paths = [
        "style.txt",
        "plugin.js",
        "tools/hook.sh",
        "tools/server.py",
        "docs/rules.md",
        "docs/more.md",
        "ci/hooks/pre-push",
    ]
    project.write_files(dict.fromkeys([*referenced_paths[:-1], "unprotected.py"], "old"))
    project.write_files(
        {
            ".claude/settings.json": hook,
            ".mcp.json": '{"a": {"command": "python", "args": ["tools/server.py"]}}',
            ".git/config": "[core]\n\thooksPath = ci/hooks\n",
            "opencode.json": '{"instructions": ["style.txt"], "plugin": ["./plugin.js"]}',
            "AGENTS.md": "See @docs/more.md.",
        }
    )
    (project.root / "CLAUDE.md").symlink_to("docs/rules.md")
    *results, unprotected_result, rules_result = project.run_tool_calls(
        *map(build_write_call, [*referenced_paths, "unprotected.py"]), build_read_call("CLAUDE.md")
    )
    assert are_all_errors(results)
    assert (unprotected_result, rules_result) == ("Wrote unprotected.py.", "1\told")


def test_read_only_task_cannot_write(project):
    results = project.run_tool_calls(
        build_write_call("a"), build_delete_call("a"), ("run_command", {"command": "pytest"}), type="review"
    )
    assert are_all_errors(results)
    assert project.read_files() == {}
    assert project.call_tool("list_pending_approvals") == "Nothing is waiting."


def test_edits_preserve_line_endings_bom_mode_and_invalid_bytes(project):
    project.write_files({"a": b"\xef\xbb\xbfone\r\ntwo\r\n\xff\r\n", "b": b"\xef\xbb\xbfold\r\n"})
    (project.root / "a").chmod(0o750)
    project.run_tool_calls(
        build_edit_call("a", "one\ntwo", "1\n2"),
        build_edit_call("a", "2", "2\n3"),
        build_write_call("b", "x\ny\n"),
    )
    assert project.read_files() == {
        "a": b"\xef\xbb\xbf1\r\n2\r\n3\r\n\xff\r\n",
        "b": b"\xef\xbb\xbfx\r\ny\r\n",
    }
    assert (project.root / "a").stat().st_mode & 0o777 == 0o750


def test_edit_requires_unique_match(project):
    project.write_files({"a": "x x"})
    results = project.run_tool_calls(
        build_edit_call("a", "x", "y"),
        build_edit_call("a", "", "y"),
        build_edit_call("a", "x", "z", replace_all=True),
    )
    assert are_all_errors(results[:2])
    assert project.read_text("a") == "z z"


def test_read_paginates_and_rejects_non_text_files(project):
    project.write_files({"long": "".join(f"line {index}\n" for index in range(1, 301)), "binary": b"\0\1"})
    os.mkfifo(project.root / "pipe")
    page, *other_results = project.run_tool_calls(
        build_read_call("long", offset=9, limit=2),
        build_read_call("binary"),
        build_read_call("pipe"),
        build_write_call("pipe"),
    )
    assert page == "9\tline 9\n10\tline 10\n[300 lines in all; continue with offset=11]"
    assert are_all_errors(other_results)


def test_server_does_not_import_module_written_by_model(project, monkeypatch):
    monkeypatch.setattr(sys, "path", ["", str(project.root), *sys.path])
    project.run_tool_calls(build_write_call("model_module.py"))
    importlib.invalidate_caches()
    assert "model_module.py" in project.read_files()
    assert importlib.util.find_spec("model_module") is None


def test_repository_with_other_name_is_hidden(project):
    project.write_files(
        {".git": "gitdir: .bare", ".bare/HEAD": "ref: refs/heads/main", ".bare/config": CANARY}
    )
    project.write_files(
        {".bare/objects/x": CANARY, ".bare/refs/x": "", "docs/objects/x": "", "docs/refs/x": ""}
    )
    *results, grep_result, other_result = project.run_tool_calls(
        build_write_call(".bare/hooks/pre-commit"),
        build_read_call(".bare/config"),
        ("grep", {"pattern": "c4"}),
        build_write_call("docs/a"),
    )
    assert are_all_errors(results)
    assert (grep_result, other_result) == ("[no match]", "Wrote docs/a.")


def test_transitive_imports_and_missing_scripts_are_protected(project):
    project.write_files(
        {"CLAUDE.md": "@docs/a.md @own.md", "docs/a.md": "@b.md @a.md", "docs/b.md": "", "src/a": ""}
    )
    project.write_files({".claude/settings.json": '{"command": "sh tools/missing.sh ./src"}'})
    *results, unprotected_result = project.run_tool_calls(
        *map(build_write_call, ["docs/b.md", "own.md", "tools/missing.sh", "src/b"])
    )
    assert are_all_errors(results)
    assert unprotected_result == "Wrote src/b."


def test_failed_write_is_not_reported_as_change(project):
    project.write_files({"a": "a"})
    assert are_all_errors(project.run_tool_calls(build_write_call("a/b"), build_write_call("a/c/d")))
    assert "Files:" not in project.report
