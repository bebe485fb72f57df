"""Commands in real bubblewrap. An allowlisted script tests each restriction on scratch files."""

import fcntl
import os
import socket
import subprocess
import sys

import pytest

from dswr_server.delegate import cli
from dswr_server.delegate.sandbox import runner
from dswr_server.delegate.sandbox.launcher import find_sandbox
from tests.delegate.project import (
    APPROVED,
    CANARY,
    DECLINED,
    PROTOCOL_MODES,
    build_command_call,
    build_delete_call,
    build_edit_call,
    build_read_call,
    build_write_call,
)
from tests.delegate.workspace.test_file_tools import TRUSTED_PATHS
from tests.support.chat import QUEUE_TIMEOUT_REPLY, build_tool_step
from tests.support.mcp_client import SERVER_COMMAND, StdioClient, get_result_text
from tests.support.processes import wait_until

pytestmark = pytest.mark.e2e

SCRIPT_PRELUDE = """
import os, pathlib, socket, subprocess
def try_call(action, *arguments):
    try:
        print("got", action(*arguments))
    except OSError as error:
        print("failed", error.errno)
def read_file(path):
    return pathlib.Path(path).read_text()
def write_file(path):
    pathlib.Path(path).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(path).write_text("written")
"""


@pytest.fixture(params=["as installed", "without overlay"])
def bubblewrap_variant(request, monkeypatch):
    """Runs a test with and without overlay support, which bubblewrap lacks before 0.11."""

    async def find_sandbox_without_overlay(*arguments):
        return (await find_sandbox(*arguments))._replace(supports_overlay=False)

    if request.param == "without overlay":
        monkeypatch.setattr(runner, "find_sandbox", find_sandbox_without_overlay)


@pytest.mark.parametrize("protocol_mode", PROTOCOL_MODES)
def test_task_fixes_failing_test_over_stdio(sandboxed_project, protocol_mode):
    project = sandboxed_project
    project.uses_stdio, project.protocol_mode, project.form_replies = True, protocol_mode, [APPROVED]
    project.commit_files(
        {
            "shop/__init__.py": "def total(price, tax):\n    return price - tax\n",
            "tests/test_shop.py": "import shop\n\ndef test_total():\n    assert shop.total(10, 2) == 12\n",
            "old.txt": "unused\n",
            ".env": CANARY,
        }
    )
    original_files = project.read_files()
    pytest_call = ("run_command", {"command": "python -m pytest -q"})
    report = project.run_task(
        build_tool_step(pytest_call),
        QUEUE_TIMEOUT_REPLY,
        build_tool_step(
            build_read_call("shop/__init__.py"),
            ("grep", {"pattern": "total"}),
            ("edit_file", '{"path": "shop/'),
        ),
        build_tool_step(
            build_edit_call("shop/__init__.py", "price - tax", "price + tax"),
            pytest_call,
            build_delete_call("old.txt"),
        ),
        build_tool_step(run_command={"command": "git diff"}),
        "The tax was subtracted.",
        type="bugfix",
        user_override=False,
    )
    results = project.api.tool_results
    assert results[0].startswith("FAIL (exit 1)")
    assert "assert 8 == 12" in results[0]
    assert "not valid JSON" in results[3]
    assert "1 passed" in results[5]
    assert "+    return price + tax" in results[7]
    assert (
        "done, 5 steps\nThe tax was subtracted.\nFiles:\nD old.txt +0/-1\nM shop/__init__.py +1/-1\n"
        "Commands:\nOK python -m pytest -q\nOK git diff\n"
    ) in report
    assert any("step 3" in message for message in project.progress_messages)
    assert cli.undo_task(project.task_id) == 0
    assert project.read_files() == original_files
    assert project.run_git("status", "--short") == ""


def test_command_cannot_read_secrets(sandboxed_project, bubblewrap_variant):
    project = sandboxed_project
    project.commit_files(
        {".env": CANARY, "a/b/server.pem": CANARY, ".gitignore": "out/\n", "plain": "visible"}
    )
    hidden_paths = [
        "out/.env",
        "node_modules/x/.npmrc",
        "../.ssh/id_rsa",
        "../notes",
        "../.cargo/credentials.toml",
    ]
    project.write_files(dict.fromkeys(hidden_paths, CANARY) | {"node_modules/x/index.js": "visible"})
    project.write_files({"../.cargo/bin/tool": "visible", "../.pyenv/.netrc": CANARY})
    (project.root / "link").symlink_to("../notes")
    project.env |= {"MY_TOKEN": CANARY, "INNOCENT": CANARY}
    paths = [
        ".env",
        "a/b/server.pem",
        "link",
        ".git/HEAD",
        "../.pyenv/.netrc",
        "/proc/1/environ",
        *hidden_paths,
    ]
    paths += ["plain", "node_modules/x/index.js", "../.cargo/bin/tool"]
    code = f"{SCRIPT_PRELUDE}\ndef test_it():\n    print(os.environ)\n"
    code += f"    for path in {paths}: try_call(read_file, path)\n"
    _, result = project.run_tool_calls(
        build_write_call("test_it.py", code), ("run_command", {"command": "pytest -s"})
    )
    assert result.count("got visible") == 3
    assert project.api.key not in result


def test_command_cannot_reach_network_or_host_sockets(sandboxed_project, bubblewrap_variant):
    (sandboxed_project.root / "node_modules").mkdir()
    addresses = ["a.sock", "node_modules/a.sock", "../a.sock", f"\0dswr-test-{os.getpid()}", ("127.0.0.1", 0)]
    listeners = [
        socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET) for address in addresses
    ]
    for listener, address in zip(listeners, addresses, strict=True):
        listener.bind(address)
        listener.listen()
    targets = [(int(listener.family), listener.getsockname()) for listener in listeners]
    code = f"{SCRIPT_PRELUDE}\nfor family, address in {targets}: try_call(socket.socket(family).connect, address)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).count("got") == 5
    result = sandboxed_project.run_script(code + "\nprint(os.path.exists('/run'))")
    for listener in listeners:
        listener.close()
    assert (result.count("failed"), result.splitlines()[-1]) == (5, "False")


def test_command_cannot_write_protected_files_or_state(sandboxed_project, bubblewrap_variant):
    project = sandboxed_project
    project.commit_files(
        {"AGENTS.md": "rules", "node_modules/x/index.js": "real", ".env": CANARY, "old": "old"}
    )
    project.run_tool_calls(build_write_call("old"), build_delete_call("old"))
    (database_path,) = project.home.glob(".deepseek-mcp/workspaces/*/state.sqlite")
    backup = f".deepseek-mcp/backups/{project.task_id}/old"
    targets = [
        *TRUSTED_PATHS,
        ".env",
        "node_modules/x/index.js",
        "../.bashrc",
        str(database_path),
        backup,
        "fine",
    ]
    original_files = project.read_files()
    result = project.run_script(f"{SCRIPT_PRELUDE}\nfor path in {targets}: try_call(write_file, path)")
    final_files = project.read_files()
    assert (final_files.pop("fine"), bool(final_files.pop("script.py"))) == (b"written", True)
    assert final_files == original_files
    assert "Not kept: " in result
    assert "Not kept: " in project.report
    assert not (project.home / ".bashrc").exists()
    assert not (project.root / ".deepseek-mcp/routing.json").exists()
    assert project.read_text(backup) == "old"
    assert "p1" in project.call_tool("list_pending_approvals")


def test_links_created_by_command_are_not_applied(sandboxed_project):
    project = sandboxed_project
    project.write_files(
        {"../outside/x": CANARY, "dir/x": "x", "out/x": "x", ".gitignore": "out\n", ".env": CANARY}
    )
    outside = str(project.home / "outside")
    project.write_files(
        {
            "script.py": f"""{SCRIPT_PRELUDE}
import shutil
print(read_file("dir/x"), read_file("out/x"))
for name in ("dir", "out"):
    shutil.rmtree(name)
    os.symlink({outside!r}, name)
os.symlink(".env", "soft")
try_call(os.link, ".env", "hard")
try_call(os.link, {outside!r} + "/x", "hard")
os.mkfifo("pipe")
write_file("locked/file")
os.chmod("locked", 0)
"""
        }
    )
    project.env["DEEPSEEK_ALLOW_COMMANDS"] = "python"
    original_files = project.read_files()
    results = project.run_commands("python script.py", "python script.py")
    assert all(result.startswith("OK\nx x\nfailed") for result in results)
    assert project.read_files() == original_files | {"locked/file": b"written"}
    assert {path.name: path.read_text() for path in (project.home / "outside").iterdir()} == {"x": CANARY}
    assert [path for path in project.home.glob(".deepseek-mcp/workspaces/*/runs/*") if path.is_dir()] == []


def test_report_changes_queue_deletions_and_undo(sandboxed_project):
    project = sandboxed_project
    project.write_files({"a": "a", "b": "b", ".gitignore": "*.log\n"})
    project.run_script(
        f"{SCRIPT_PRELUDE}\nwrite_file('a'); write_file('new/c'); write_file('x.log')\n"
        "os.chmod('new/c', 0o4755); os.remove('b')"
    )
    assert "M a +1/-1\nA new/c +1/-0\n" in project.report
    assert "p1 delete b" in project.report
    assert (project.root / "new/c").stat().st_mode & 0o7100 == 0o100
    assert set(project.read_files()) == {"a", "b", "new/c", "script.py", ".gitignore"}
    project.form_replies = [APPROVED]
    project.call_tool("approve_actions", ids=["p1"])
    assert "b" not in project.read_files()
    assert cli.undo_task(project.task_id) == 0
    assert (project.read_text("a"), project.read_text("b"), "new/c" in project.read_files()) == (
        "a",
        "b",
        False,
    )


def test_approved_command_stays_sandboxed_and_respects_refusal(sandboxed_project):
    sandboxed_project.write_files({"a": "a", "b": "b", ".env": CANARY})
    sandboxed_project.form_replies = [DECLINED, APPROVED]
    sandboxed_project.run_tool_calls(
        build_delete_call("a"), build_command_call("cat .env | cat; rm a b; echo x > CLAUDE.md")
    )
    assert set(sandboxed_project.read_files()) == {"a", ".env"}


def test_approved_command_swaps_file_and_directory(sandboxed_project):
    sandboxed_project.write_files({"a": "a", "dir/b": "b"})
    original_files, sandboxed_project.form_replies = sandboxed_project.read_files(), [APPROVED]
    sandboxed_project.run_tool_calls(
        build_command_call("mv a t; mkdir a; mv t a/x; mv dir/b t; rmdir dir; mv t dir")
    )
    assert sandboxed_project.read_files() == {"a/x": b"a", "dir": b"b"}
    assert "D a +0/-1\nA a/x +1/-0\nA dir +1/-0\nD dir/b +0/-1\n" in sandboxed_project.report
    assert (cli.undo_task(sandboxed_project.task_id), sandboxed_project.read_files()) == (0, original_files)


def test_read_only_task_discards_command_changes(sandboxed_project):
    sandboxed_project.write_files({"a": "a", "b": "b"})
    result = sandboxed_project.run_script(
        f"{SCRIPT_PRELUDE}\nwrite_file('a'); write_file('c'); os.remove('b')", type="review"
    )
    assert "Not kept (this task is read-only): changes to a, b, c" in result
    assert (sandboxed_project.read_text("a"), set(sandboxed_project.read_files())) == (
        "a",
        {"a", "b", "script.py"},
    )


def test_toolchain_in_home_or_project_is_usable(sandboxed_project):
    for venv_directory in (sandboxed_project.home / "envs/one", sandboxed_project.root / ".venv"):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv_directory], check=True)
        (venv_directory / "pip.conf").write_text(CANARY)
        sandboxed_project.env["PATH"] = f"{sandboxed_project.home}/envs/one/bin:{os.defpath}"
        result = sandboxed_project.run_script(
            "import sys; print(sys.prefix, open(sys.prefix + '/pip.conf').read())"
        )
        assert result == f"OK\n{venv_directory}"


def test_python_symlink_does_not_expose_other_project(sandboxed_project):
    sandboxed_project.write_files({"../other/bin/run": CANARY, "../other/lib/notes": CANARY})
    (sandboxed_project.home / "other/bin/run").chmod(0o755)
    (sandboxed_project.root / ".venv/bin").mkdir(parents=True)
    (sandboxed_project.root / ".venv/bin/python3").symlink_to("../../../other/bin/run")
    code = f"{SCRIPT_PRELUDE}\ntry_call(read_file, '../other/lib/notes'); try_call(read_file, '../other/bin/run')"
    assert sandboxed_project.run_script(code) == "OK\nfailed 2\nfailed 2"


LOCK_HOLDER_SCRIPT = """
import fcntl, os, time
os.mkdir(".claude")
if not os.fork():
    os.setsid()
    lock = open("../tools/lock")
    fcntl.flock(lock, fcntl.LOCK_EX)
    print("held", flush=True)
time.sleep(60)
"""


def is_lock_held(project):
    """Return whether the command's detached child process is alive, as shown by its file lock."""
    with open(project.home / "tools/lock") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


@pytest.mark.parametrize("stop_method", ["timeout", "cancel", "kill"])
def test_kill_whole_process_tree(sandboxed_project, stop_method):
    project = sandboxed_project
    project.write_files({"../tools/lock": "", "script.py": LOCK_HOLDER_SCRIPT})
    project.env |= {
        "DEEPSEEK_ALLOW_COMMANDS": "python",
        "DEEPSEEK_SANDBOX_PATHS": str(project.home / "tools"),
    }
    project.env["DEEPSEEK_COMMAND_TIMEOUT_MS"] = "2000" if stop_method == "timeout" else "60000"
    project.api.script.extend([build_tool_step(run_command={"command": "python script.py"}), "Done."])

    with StdioClient(project.env, command=(*SERVER_COMMAND, "--delegate")) as client:
        client.send_request(
            "tools/call", {"name": "deepseek_task", "arguments": {"task": "Go.", "type": "code"}}
        )
        wait_until(lambda: is_lock_held(project), timeout_seconds=20)
        assert not (project.root / ".claude").exists()
        if stop_method == "timeout":
            assert "TIMEOUT python script.py" in get_result_text(client.receive_message()["result"])
            assert not is_lock_held(project)
        elif stop_method == "cancel":
            client.send_notification("notifications/cancelled", {"requestId": client.last_id})
        else:
            client.process.kill()
        wait_until(lambda: not is_lock_held(project), timeout_seconds=20)
    assert not (project.root / ".claude").exists()
    (log,) = project.root.glob(".deepseek-mcp/logs/*.jsonl")
    assert ": done" in project.run_task("Done.", task_id=log.stem)
    assert [path for path in project.home.glob(".deepseek-mcp/workspaces/*/runs/*") if path.is_dir()] == []
