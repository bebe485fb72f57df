"""Concurrent and killed dswr processes."""

import json
import os
import signal
import subprocess
import sys
import threading
import time

from tests.support.account import SERVER_COMMAND

FORCED = {"search": "forced", "fetch": "forced"}


def start_dswr(home, *arguments, prefix=("-m", "dswr")):
    command = [sys.executable, *prefix, *map(str, arguments)]
    return subprocess.Popen(
        command, env=home.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def assert_processes_succeed(processes):
    for process in processes:
        output = process.communicate(timeout=120)[0]
        assert process.returncode == 0, output


def test_concurrent_runs_lose_no_update(any_home):
    any_home.write(".claude.json", "{}")
    any_home.write(".local/state/other", "")
    before = any_home.read_tree()
    inventories = [
        any_home.write_inventory(
            f"{name}.yml", agents=["claude-code", "codex"], servers={name: {"command": name}}
        )
        for name in "abcd"
    ]
    assert_processes_succeed([start_dswr(any_home, "converge", inventory) for inventory in inventories])
    assert set(any_home.read_json(".claude.json")["mcpServers"]) == {"deepseek", *"abcd"}
    assert set(any_home.read_toml(".codex/config.toml")["mcp_servers"]) == {"deepseek", *"abcd"}
    assert_processes_succeed([start_dswr(any_home, "uninstall", inventory) for inventory in inventories])
    assert any_home.read_tree() == before


def test_concurrent_writer_with_agent_lock_loses_no_update(any_home):
    path, lock = any_home.write(".claude.json", {"count": 0}), any_home / ".claude.json.lock"
    stop, written_counts = threading.Event(), []

    def increment_count():
        while not stop.wait(0.004):
            try:
                lock.mkdir()
            except FileExistsError:
                continue
            state = json.loads(path.read_bytes())
            state["count"] += 1
            os.replace(any_home.write("next", state), path)
            lock.rmdir()
            written_counts.append(state["count"])

    thread = threading.Thread(target=increment_count)
    thread.start()
    try:
        for _ in range(2):
            assert_processes_succeed(
                [start_dswr(any_home, "converge", any_home.write_inventory(agents=["claude-code"], **FORCED))]
            )
            assert (
                any_home.read_json(".claude.json")["mcpServers"]["deepseek"]["command"] == SERVER_COMMAND[0]
            )
            assert_processes_succeed(
                [start_dswr(any_home, "uninstall", any_home.directory / "inventory.yml")]
            )
            assert "deepseek" not in any_home.read_text(".claude.json")
    finally:
        stop.set()
        thread.join()
    assert written_counts == list(range(1, any_home.read_json(".claude.json")["count"] + 1))
    assert len(written_counts) > 4


KILLED_AT_RENAME = """
import os, signal, sys
from dswr.cli import main
renames = iter(range(int(sys.argv.pop(1))))
def kill_process(event, arguments):
    if event == "os.rename" and next(renames, None) is None:
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(kill_process)
sys.exit(main())
"""


def test_next_run_removes_locks_of_killed_process(home):
    home.write(".local/state/other", "")
    before = home.read_tree()
    inventory = home.write_inventory(agents=["claude-code", "codex"], **FORCED)
    for rename_count in (0, 1, 3, 6):
        process = start_dswr(home, rename_count, "converge", inventory, prefix=("-c", KILLED_AT_RENAME))
        process.communicate(timeout=60)
        assert process.returncode == -signal.SIGKILL
        assert any(name.startswith(".local/state/dswr/lock") for name in home.read_tree())
        if (home / ".claude.json.lock").exists():  # backdate it, instead of waiting 10 s for it to be stale
            os.utime(home / ".claude.json.lock", (time.time() - 60,) * 2)
        home.uninstall()
        assert home.read_tree() == before
