"""The `dswr` command with real dropped connections, Ctrl-C, full disks, denied permissions and bind mounts."""

import itertools
import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

from tests.e2e.terminal import FORCED, MANAGED_RUNTIME, RUNTIME_DIRECTORY, Terminal, run_checked, run_command
from tests.support.machines import (
    SYSTEM_PATH,
    UIDS,
    create_mount_namespace,
    create_public_directory,
    mount_python,
    require_programs,
    start_ssh_fleet,
)
from tests.support.processes import wait_until

pytestmark = pytest.mark.e2e

PAGE_SIZE = 4096
STATE_DIRECTORY = ".local/state/dswr"


def find_processes_in(directory):
    """Return the ids of the processes whose working directory is in `directory`."""
    pids = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            if link.readlink().is_relative_to(directory):
                pids.append(int(link.parent.name))
    return pids


def read_user_files(home):
    return {name: entry for name, entry in home.read_tree().items() if not name.startswith(".local")}


def assert_no_partial_writes(home, *valid_trees):
    """Assert that each path outside ~/.local is as it is in one of `valid_trees`."""
    actual_tree = home.read_tree()
    for name in {name for tree in valid_trees for name in tree if not name.startswith(".local")}:
        assert actual_tree.get(name) in [tree.get(name) for tree in valid_trees], name


def seed_home(home):
    # ~/.local/state must exist: after a disconnect before the journal is written, nothing records who created it.
    home.write(".local/state/other", "")
    return home.seed_user_files()


def prepare_home(home, subcommand):
    """Put `home` in the state in which `subcommand` starts, and return the expected tree after each subcommand."""
    expected_trees = {"uninstall": home.read_tree()}
    home.converge(**FORCED)
    expected_trees["converge"] = home.read_tree()
    if subcommand == "converge":
        home.uninstall()
    return expected_trees


@pytest.fixture
def remote(tmp_path):
    with mount_python(), start_ssh_fleet(user="dev") as fleet:
        yield Terminal(tmp_path, fleet.homes["m1"], **fleet.hosts["m1"])


@pytest.fixture(params=["local", "ssh"])
def create_mounted_home(request, tmp_path):
    """A function that returns an account, after calling its argument as `add_mounts(mount, home_path)`."""
    with ExitStack() as stack:

        def create_mounted_home(add_mounts):
            path = stack.enter_context(create_public_directory())
            add_mounts(stack.enter_context(create_mount_namespace()), path)
            if request.param == "local":
                return Terminal(tmp_path, path)
            for member in (path, *path.rglob("*")):
                os.chown(member, UIDS["dev"], UIDS["dev"])
            machine = stack.enter_context(start_ssh_fleet(user="dev")).hosts["m1"]
            return Terminal(tmp_path, path, dswr_home=str(path), **machine)

        yield create_mounted_home


def create_disconnecting_runner(home):
    """Return a function that runs a subcommand over a connection that drops after `byte_limit` bytes.

    That function returns the result, and the total byte count after each write.
    """
    shim, ssh_path = home.directory / "bin/ssh", shutil.which("ssh", path=SYSTEM_PATH)
    shim.parent.mkdir()
    script = Path(__file__).with_name("disconnecting_ssh.py")
    shim.write_text(f'#!/bin/sh\nexec {sys.executable} -IS {script} {ssh_path} "$@"\n')
    shim.chmod(0o755)

    def run_until_disconnect(subcommand, byte_limit):
        log = home.directory / "write_offsets"
        env = home.env | {
            "PATH": f"{shim.parent}:{SYSTEM_PATH}",
            "OFFSET_LOG": str(log),
            "BYTE_LIMIT": str(byte_limit),
        }
        result = run_command(*home.command, subcommand, home.directory / "inventory.yml", env=env)
        wait_until(lambda: not find_processes_in(home.path), timeout_seconds=60)
        return result, [int(count) for count in log.read_text().split()]

    return run_until_disconnect


@pytest.mark.parametrize("subcommand", ["converge", "uninstall"])
def test_recover_after_disconnect_at_each_write(remote, record_property, subcommand):
    # Large files are sent while the steps are applied, so some disconnects happen in that phase.
    seed_home(remote).write(".claude.json", {"history": "x" * 150_000})
    remote.write(".codex/AGENTS.md", "A line of mine.\n" * 10_000)
    expected_trees, initial_home = prepare_home(remote, subcommand), remote.directory / "initial-home"
    run_until_disconnect = create_disconnecting_runner(remote)
    run_checked("cp", "-a", remote.path, initial_home, env={})
    result, write_offsets = run_until_disconnect(subcommand, sys.maxsize)
    assert result.exit_code == 0, result.text
    # Disconnect at the end of each write, when the machine is processing it, and in the middle of each write.
    byte_limits = sorted(
        {*write_offsets, *((low + high) // 2 for low, high in itertools.pairwise(write_offsets))}
    )
    disconnect_count = journal_count = 0
    for byte_limit, next_subcommand in zip(
        byte_limits, itertools.cycle(["converge", "converge", "uninstall", "uninstall"])
    ):
        shutil.rmtree(remote.path)
        run_checked("cp", "-a", initial_home, remote.path, env={})
        result, _ = run_until_disconnect(subcommand, byte_limit)
        assert result.exit_code in (0, 4) and not result.err, (byte_limit, result.text)
        disconnect_count += result.exit_code == 4
        journal_count += (remote / STATE_DIRECTORY / "intent.json").exists()
        assert_no_partial_writes(remote, *expected_trees.values())
        assert not [*remote.path.glob(".claude.json.lock"), *(remote / STATE_DIRECTORY).glob("lock*")]
        result = remote.run_dswr(next_subcommand, remote.directory / "inventory.yml")
        assert result.exit_code == 0, (byte_limit, result.text)
        assert remote.read_tree() == expected_trees[next_subcommand], (byte_limit, next_subcommand)
    assert disconnect_count >= 12 and journal_count >= 3
    record_property("faults", disconnect_count)


@contextmanager
def hold_agent_lock(home):
    """Hold Claude Code's lock, which blocks a transaction. Yield a function that returns whether one has begun."""
    (home / ".claude.json.lock").mkdir()
    yield (home / STATE_DIRECTORY / "intent.json").exists
    (home / ".claude.json.lock").rmdir()


def test_recover_after_remote_shell_is_killed_during_transaction(remote):
    expected_trees = prepare_home(seed_home(remote), "converge")
    argv = [*remote.command, "converge", remote.directory / "inventory.yml"]
    with hold_agent_lock(remote) as has_begun, subprocess.Popen(argv, env=remote.env, cwd="/") as process:
        wait_until(has_begun, timeout_seconds=60)
        while shell_pids := find_processes_in(remote.path):
            with suppress(ProcessLookupError):
                os.kill(min(shell_pids), signal.SIGKILL)
    assert process.returncode == 4
    assert list((remote / STATE_DIRECTORY).glob("lock*"))
    assert_no_partial_writes(remote, *expected_trees.values())
    remote.converge(**FORCED)
    assert remote.read_tree() == expected_trees["converge"]


def interrupt_converge(home, inventory, is_ready, *flags):
    """Start a converge, send SIGINT once `is_ready()` is true, and assert that it exits cleanly."""
    argv = ["env", "--default-signal=INT", *home.command, "converge", inventory, *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(argv, env=home.env, cwd=home.directory, process_group=0, **pipes) as process:
        wait_until(lambda: is_ready() or process.poll() is not None, timeout_seconds=60)
        os.killpg(process.pid, signal.SIGINT)
        output = process.communicate(timeout=30)[0]
    assert process.returncode == 130 and "interrupted" in output and "Traceback" not in output, output
    assert find_processes_in(home.directory) == []


def test_recover_after_ctrl_c_during_transaction(tmp_path):
    with start_ssh_fleet(3, user="dev") as fleet:
        first, second, third = (
            seed_home(Terminal(tmp_path, fleet.homes[name], **fleet.hosts[name])) for name in fleet.hosts
        )
        before, inventory = first.read_tree(), first.write_fleet_inventory(fleet.hosts, **FORCED)
        with hold_agent_lock(second) as has_begun:
            interrupt_converge(first, inventory, has_begun, "--forks", "1")
        wait_until(lambda: not find_processes_in(second.path), timeout_seconds=60)
        assert read_user_files(first) != read_user_files(third) and third.read_tree() == before
        assert_no_partial_writes(second, before, first.read_tree())
        assert first.run_dswr("converge", inventory).exit_code == 0
        assert read_user_files(first) == read_user_files(second) == read_user_files(third)
        assert first.run_dswr("uninstall", inventory).exit_code == 0
        assert first.read_tree() == second.read_tree() == third.read_tree() == before


@pytest.mark.parametrize("next_subcommand", ["converge", "uninstall"])
def test_recover_after_ctrl_c_during_install(remote, next_subcommand):
    before = seed_home(remote).add_uv().read_tree()
    inventory = remote.write_inventory(**FORCED | MANAGED_RUNTIME)
    interrupt_converge(
        remote, inventory, lambda: any((remote / RUNTIME_DIRECTORY).glob("env-*/lib/*/site-packages/mcp"))
    )
    assert before.items() <= remote.read_tree().items()
    result = remote.run_dswr(next_subcommand, inventory)
    assert result.exit_code == 0, result.text
    remote.converge(
        "--check", "--exit-code", exit_code=3 * (next_subcommand == "uninstall"), **FORCED | MANAGED_RUNTIME
    )
    remote.uninstall()
    wait_until(lambda: not find_processes_in(remote.path), timeout_seconds=60)
    assert remote.read_tree() == before


@pytest.mark.parametrize("subcommand", ["converge", "uninstall"])
def test_full_disk_rolls_back_at_each_free_page_count(create_mounted_home, record_property, subcommand):
    home = create_mounted_home(
        lambda mount, path: mount("-t", "tmpfs", "-o", "size=256k,mode=755", "none", path)
    )
    expected_trees = prepare_home(seed_home(home), subcommand)
    initial_tree, filler = home.read_tree(), home / "filler"
    for free_page_count in itertools.count():
        filler.write_bytes(bytes(shutil.disk_usage(home.path).free - free_page_count * PAGE_SIZE))
        result = home.run_dswr(subcommand, home.directory / "inventory.yml", "--json")
        filler.unlink()
        if result.exit_code == 0:
            break
        assert result.exit_code == 1, result.text
        assert "No space left on device" in result.get_message("step-failed")
        assert home.read_tree() == initial_tree
    assert free_page_count > 3 and home.read_tree() == expected_trees[subcommand]
    record_property("faults", free_page_count)


@pytest.mark.parametrize("subcommand", ["converge", "uninstall"])
def test_recover_after_unwritable_directory(create_mounted_home, record_property, subcommand):
    require_programs("setpriv")
    home = create_mounted_home(lambda *_: None)
    # Without this capability, file modes also apply to root.
    home.command = ["setpriv", "--bounding-set=-dac_override", *home.command]
    expected_trees, inventory = prepare_home(seed_home(home), subcommand), home.directory / "inventory.yml"
    inverse_subcommand = "uninstall" if subcommand == "converge" else "converge"
    directories = [".", ".claude", ".codex", ".local/state" if subcommand == "converge" else STATE_DIRECTORY]
    for name in directories:
        mode = (home / name).stat().st_mode
        (home / name).chmod(0o555)
        result = home.run_dswr(subcommand, inventory)
        (home / name).chmod(mode)
        assert result.exit_code == 1 and "Permission denied" in result.out and not result.err, (
            name,
            result.text,
        )
        assert_no_partial_writes(home, *expected_trees.values())
        for next_subcommand in (subcommand, inverse_subcommand):
            assert home.run_dswr(next_subcommand, inventory).exit_code == 0
            assert home.read_tree() == expected_trees[next_subcommand], name
    record_property("faults", len(directories))


def test_write_through_bind_mounted_file(create_mounted_home, tmp_path):
    source = tmp_path / "claude.json"
    source.write_text('{"numStartups": 3}\n')

    def bind_source(mount, path):
        (path / ".claude.json").touch()
        mount("--bind", source, path / ".claude.json")

    home = create_mounted_home(bind_source)
    with home.converged(**FORCED):
        assert '"deepseek"' in source.read_text()
    assert source.read_text() == '{"numStartups": 3}\n'
