"""A kill, a full disk or a permission error at every write step of converge and uninstall."""

import itertools
import os
import shutil
from pathlib import Path

import pytest

from dswr.connections import create_connection
from dswr.connections import steps as step_types
from dswr.connections.codes import ConnectionCode
from dswr.errors import UnreachableError
from dswr.model.codes import Code
from dswr.operations import converge, session
from dswr.plan.planner import create_plan
from tests.support.account import read_tree

VARIABLES = {
    "agents": ["claude-code", "codex"],
    "search": "forced",
    "fetch": "forced",
    "scopes": ["global", "~/p"],
}
MANUAL = Path(__file__).parents[2] / "docs/ownership.md"
FACTS = ".local/state/dswr/facts.json"
FAULTS = {"kill": None, "full disk": "No space left on device", "permission": "Permission denied"}


class FaultyConnection:
    """Wraps a real connection, and calls `fault` just before the write step at `step_index`."""

    def __init__(self, settings, step_index, fault):
        self.delegate, self._remaining_count, self._fault = create_connection(settings), step_index, fault
        self.is_triggered, self.is_killed = False, False

    def __getattr__(self, name):
        return getattr(self.delegate, name)

    def execute_steps(self, steps):
        if self.is_killed:
            raise UnreachableError("killed")
        writes = [
            index
            for index, step in enumerate(steps)
            if not isinstance(step, step_types.ReleaseLocks | step_types.AssertContent)
        ]
        if self.is_triggered or self._remaining_count >= len(writes):
            self._remaining_count -= len(writes)
            return self.delegate.execute_steps(steps)
        index, self.is_triggered = writes[self._remaining_count], True
        self.delegate.execute_steps(steps[:index])
        return self._fault(self, steps, index)


def make_fault(message):
    """Return a fault that raises StepError with `message`, or simulates a kill if `message` is None."""

    def raise_fault(connection, steps, index):
        if isinstance(steps[index], step_types.StageFile):  # simulate a partial write
            connection.delegate.execute_steps([steps[index]._replace(data=steps[index].data[:5])])
        if message is None:
            connection.is_killed = True
            raise UnreachableError("killed")
        raise step_types.StepError(index, message)

    return raise_fault


@pytest.fixture
def inject_fault(monkeypatch):
    """Return a function that runs `job` with a fault at one step. That returns None if the step is not reached."""

    def run_with_fault(job, step_index, fault):
        connections = []

        def create_faulty_connection(settings, environ):
            connections.append(FaultyConnection(settings, step_index, fault))
            return connections[-1]

        with monkeypatch.context() as patch:
            patch.setattr(session, "create_connection", create_faulty_connection)
            result = job()
        return result if connections[0].is_triggered else None

    return run_with_fault


def populate_home(home):
    home.create_project("p")
    home.write(".claude.json", {"mcpServers": {"deepseek": {"url": "https://mine.example"}}})
    home.write(".codex/config.toml", 'web_search = "live" # mine\n')
    home.write("p/AGENTS.md", "# Notes")
    return home.write_inventory(**VARIABLES)


def restore_home(home, source):
    for path in home.path.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    shutil.copytree(source, home.path, dirs_exist_ok=True)


def read_contents(home):
    """Return the tree without the state directory's parents, which no journal records after an early kill."""
    tree = {name: entry for name, entry in home.read_tree().items() if name not in (".local", ".local/state")}
    if FACTS in tree:
        facts = home.read_json(FACTS)
        facts["folders"] = [path for path in facts["folders"] if "/.local" not in path]
        tree[FACTS] = (tree[FACTS][0], facts, False)
    return tree


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("command", ["converge", "uninstall"])
def test_recover_from_fault_at_every_step(any_home, inject_fault, command, fault):
    home, inventory = any_home, populate_home(any_home)
    final_trees = {"uninstall": read_contents(home)}
    shutil.copytree(home.path, home.directory / "converge")
    home.run_dswr("converge", inventory, "--force")
    final_trees["converge"] = read_contents(home)
    shutil.copytree(home.path, home.directory / "uninstall")
    initial_tree = final_trees["converge" if command == "uninstall" else "uninstall"]
    config_paths = {
        name
        for tree in final_trees.values()
        for name, (_, data, _) in tree.items()
        if data and ".local/" not in name
    }

    for step_index in itertools.count():
        restore_home(home, home.directory / command)
        run = inject_fault(
            lambda: home.run_dswr(command, inventory, "--force", "--json"),
            step_index,
            make_fault(FAULTS[fault]),
        )
        if run is None:
            break
        assert run.exit_code == (4 if fault == "kill" else 1), run.text
        actual_tree = read_contents(home)
        assert all(
            actual_tree.get(name) in [tree.get(name) for tree in final_trees.values()]
            for name in config_paths
        )
        if fault != "kill" and run.diagnostic_codes != [Code.CLEANUP_FAILED]:
            assert run.diagnostic_codes == [ConnectionCode.STEP_FAILED]
            assert actual_tree == initial_tree
        # The built-in tool is never disabled while our server is missing.
        if "WebSearch" in str(actual_tree.get(".claude/settings.json")):
            assert b"serve" in actual_tree[".claude.json"][1]

        # Across the three faults, every step is followed by each command.
        alternating_command = ["converge", "uninstall"][(step_index + list(FAULTS).index(fault)) % 2]
        for next_command in {"kill": ["converge", "uninstall"]}.get(fault, [alternating_command]):
            if fault == "kill":
                restore_home(home, home.directory / command)
                inject_fault(
                    lambda: home.run_dswr(command, inventory, "--force"), step_index, make_fault(None)
                )
            assert home.run_dswr(next_command, inventory, "--force").exit_code == 0
            assert read_contents(home) == final_trees[next_command], (step_index, next_command)
    assert f"the {step_index}" in MANUAL.read_text()  # the manual states the number of write steps


def make_kill_after(name):
    """Return a fault that kills the run once the file whose path ends in `name` is replaced."""

    def raise_fault(connection, steps, index):
        last = next(
            position
            for position, step in enumerate(steps)
            if isinstance(step, step_types.ReplaceFile) and step.path.endswith(name)
        )
        connection.delegate.execute_steps(steps[index : last + 1])
        make_fault(None)(connection, steps, last + 1)

    return raise_fault


def test_recover_from_second_kill_during_recovery(home, inject_fault):
    inventory = populate_home(home)
    before = read_contents(home)
    inject_fault(lambda: home.run_dswr("converge", inventory, "--force"), 4, make_kill_after("/AGENTS.md"))
    shutil.copytree(home.path, home.directory / "killed")
    for step_index in range(0, 60, 3):
        restore_home(home, home.directory / "killed")
        assert inject_fault(lambda: home.run_dswr("uninstall", inventory), step_index, make_fault(None))
        home.uninstall()
        assert read_contents(home) == before


def test_recover_after_agent_rewrites_files(any_home, inject_fault):
    home, inventory = any_home, populate_home(any_home)
    inject_fault(lambda: home.run_dswr("converge", inventory, "--force"), 4, make_kill_after("/.claude.json"))
    assert home.read_json(".claude.json")["mcpServers"]["deepseek"]["args"] == ["serve"]
    home.write(".claude.json", {**home.read_json(".claude.json"), "later": 1})
    home.write(".codex/config.toml", home.read_text(".codex/config.toml") + "later = 1\n")
    timed_tree = home.read_tree(times=True)
    assert Code.INTERRUPTED_RUN in home.uninstall("--check", "--json").diagnostic_codes
    assert home.read_tree(times=True) == timed_tree
    home.uninstall()
    assert home.read_json(".claude.json") == {
        "mcpServers": {"deepseek": {"url": "https://mine.example"}},
        "later": 1,
    }
    assert home.read_text(".codex/config.toml") == 'web_search = "live" # mine\nlater = 1\n'


def test_restore_partial_overwrite_from_backup(home, inject_fault):
    config = home.write(".codex/config.toml", "model = 'm'\n" + "# mine\n" * 50)
    os.link(config, home / "hard-link")
    before = read_contents(home)

    def write_partially(connection, steps, index):
        step_index, replacement = next(
            (position, step)
            for position, step in enumerate(steps)
            if isinstance(step, step_types.ReplaceFile) and step.path == str(config)
        )
        connection.delegate.execute_steps(steps[index:step_index])
        shutil.copy(config, replacement.backup_path)
        with open(replacement.staged_path, "rb") as staged:
            config.write_bytes(staged.read(40))
        make_fault(None)(connection, steps, step_index)

    inject_fault(
        lambda: home.run_dswr("converge", home.write_inventory(agents=["codex"])), 4, write_partially
    )
    assert config.stat().st_size == 40
    home.uninstall()
    assert read_contents(home) == before
    assert (home / "hard-link").samefile(config)


def test_retry_after_concurrent_modification(any_home, inject_fault):
    home, inventory = any_home, populate_home(any_home)

    def modify_config(connection, steps, index):
        home.write(".codex/config.toml", home.read_text(".codex/config.toml") + "later = 1\n")
        try:
            connection.delegate.execute_steps(steps[index:])
        except step_types.ConcurrentModificationError as error:
            raise step_types.ConcurrentModificationError(error.index + index, str(error)) from None

    assert (
        inject_fault(lambda: home.run_dswr("converge", inventory, "--force"), 6, modify_config).exit_code == 0
    )
    assert home.read_toml(".codex/config.toml").items() >= {"later": 1, "web_search": "disabled"}.items()
    home.uninstall()
    assert home.read_text(".codex/config.toml") == 'web_search = "live" # mine\nlater = 1\n'
    assert set(read_tree(home / "p")) == {".git", ".git/info", ".git/info/exclude", "AGENTS.md"}
    assert not (home / ".local").exists()


def test_report_failed_cleanup(home, inject_fault):
    def fail_cleanup(connection, steps, index):
        position = next(
            position for position, step in enumerate(steps) if isinstance(step, step_types.RemoveFile)
        )
        connection.delegate.execute_steps(steps[index:position])
        raise step_types.StepError(position, "Permission denied")

    run = inject_fault(lambda: home.converge("--json", agents=["codex"], exit_code=1), 4, fail_cleanup)
    assert "Permission denied" in run.get_message(Code.CLEANUP_FAILED)
    home.converge("--exit-code", agents=["codex"])
    assert [path.name for path in (home / FACTS).parent.iterdir()] == ["facts.json"]


def test_recover_after_failed_rollback(home, inject_fault):
    inventory, before = populate_home(home), read_contents(home)

    def fail_write_and_rollback(connection, steps, index):
        position = max(
            position for position, step in enumerate(steps) if isinstance(step, step_types.ReplaceFile)
        )
        connection.delegate.execute_steps(steps[index:position])
        home.write("p/AGENTS.md", home.read_text("p/AGENTS.md").replace("# Notes", "# Later"))
        raise step_types.StepError(position, "No space left on device")

    run = inject_fault(
        lambda: home.run_dswr("converge", inventory, "--force", "--json"), 4, fail_write_and_rollback
    )
    assert "AGENTS.md" in run.get_message(Code.ROLLBACK_FAILED)
    home.uninstall()
    assert read_contents(home) == before | {"p/AGENTS.md": (before["p/AGENTS.md"][0], b"# Later", False)}


def test_stop_after_concurrent_modification_in_every_attempt(home, monkeypatch):
    attempts = []

    def create_plan_and_modify_config(*arguments):
        attempts.append(create_plan(*arguments))
        home.write(".codex/config.toml", f"attempt = {len(attempts)}\n")
        return attempts[-1]

    monkeypatch.setattr(converge, "create_plan", create_plan_and_modify_config)
    message = home.converge("--json", agents=["codex"], exit_code=1).get_message(Code.TOO_MANY_ATTEMPTS)
    assert ".codex/config.toml" in message
    assert len(attempts) == converge.MAX_ATTEMPTS
    assert set(home.read_tree()) == {".codex", ".codex/config.toml"}


def test_rollback_of_uninstall_keeps_key_file_private(home, inject_fault):
    home.env["TEAM_KEY"] = "key"
    home.converge(agents=["codex"], api_key_env="TEAM_KEY")
    before = home.read_tree()

    def fail_facts_removal(connection, steps, index):
        position = max(
            position for position, step in enumerate(steps) if isinstance(step, step_types.AssertContent)
        )
        connection.delegate.execute_steps(steps[index:position])
        raise step_types.StepError(position, "Permission denied")

    assert inject_fault(lambda: home.uninstall(exit_code=1), 4, fail_facts_removal)
    assert home.read_tree()[".config/deepseek-web-retrieval/api-key"][0] == 0o600
    assert home.read_tree() == before
