"""The examples in inventory/: each test extracts a dswr command from one and runs it on a scratch account."""

import configparser
import plistlib
import re
import shlex
import shutil

import pytest
import yaml

import dswr
from tests.e2e.terminal import (
    INSTALLED_COMMAND,
    REPOSITORY,
    SCRIPTS_DIRECTORY,
    WHEELHOUSE,
    Terminal,
    mount_fleet_accounts,
    run_checked,
    run_command,
)
from tests.support.deepseek import FakeDeepSeek
from tests.support.machines import SYSTEM_PATH, UIDS, mount_python, start_ssh_fleet

EXAMPLES = REPOSITORY / "inventory"
NON_INVENTORY_FILES = {"playbook.yml", "workflow.yml"}


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(EXAMPLES.rglob("*.yml")) if path.name not in NON_INVENTORY_FILES],
    ids=lambda path: path.name,
)
def test_every_inventory_loads(path):
    assert dswr.load_inventory(path)


def test_ci_example_passes_in_fresh_clone_and_fails_on_drift(tmp_path):
    steps = yaml.safe_load((EXAMPLES / "ci/workflow.yml").read_text())["jobs"]["drift"]["steps"]
    program, *arguments = shlex.split(steps[-1]["run"])
    author, runner = Terminal(tmp_path / "author"), Terminal(tmp_path / "runner")
    inventory = author.write("project/dswr.yml", (EXAMPLES / "ci/dswr.yml").read_bytes())
    assert author.run_dswr("converge", inventory).exit_code == 0
    clone = shutil.copytree(inventory.parent, runner / "clone")
    run_checked(SCRIPTS_DIRECTORY / program, *arguments, env=runner.env, cwd=clone)
    runner.write(
        "clone/AGENTS.md", runner.read_text("clone/AGENTS.md").replace("Run the tests", "Skip the tests")
    )
    drifted = run_command(SCRIPTS_DIRECTORY / program, *arguments, env=runner.env, cwd=clone)
    assert drifted.exit_code == 3 and "+ Run the tests" in drifted.out


@pytest.mark.e2e
def test_fleet_example_converges_one_machine_of_each_ssh_group(tmp_path):
    with start_ssh_fleet(user="dev", sudo=True) as fleet:
        home = Terminal(tmp_path, fleet.homes["m1"], **fleet.hosts["m1"])
        home.env["DEEPSEEK_API_KEY"] = FakeDeepSeek.key
        connection_variables = {**home.machine, "dswr_server_command": ["dswr", "serve"]}
        for name, extra_variables in ("dev01", {}), ("build1", {"ansible_become_user": "other"}):
            flags = [
                "--limit",
                f"{name}.example.com",
                "-e",
                yaml.safe_dump(connection_variables | extra_variables, default_flow_style=True),
            ]
            run_checked(*home.command, "converge", EXAMPLES / "fleet.yml", *flags, env=home.env)
        assert FakeDeepSeek.key in home.read_text(".config/deepseek-web-retrieval/api-key")
        assert 'web_search = "disabled"' in (fleet.directory / "users/other/.codex/config.toml").read_text()


def read_pull_script(scheduler):
    if scheduler == "launchd":
        return plistlib.loads((EXAMPLES / "pull/dswr.pull.plist").read_bytes())["ProgramArguments"][-1]
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(EXAMPLES / "pull/dswr-pull.service")
    return shlex.split(unit["Service"]["ExecStart"])[-1]


@pytest.mark.e2e
@pytest.mark.parametrize("scheduler", ["systemd", "launchd"])
def test_pull_example_converges_when_git_pull_fails(tmp_path, scheduler):
    home = Terminal(tmp_path).add_uv()
    home.write("fleet/fleet.yml", (EXAMPLES / "fleet.yml").read_bytes())
    home.write("fleet/group_vars/all.yml", {"dswr_wheelhouse": str(WHEELHOUSE)})
    home.write("Library/Logs/other.log", "")
    home.write(".codex/config.toml", "")
    run_checked(
        "sh", "-c", read_pull_script(scheduler), env=home.env | {"PATH": f"{SCRIPTS_DIRECTORY}:{SYSTEM_PATH}"}
    )
    config = home.read_toml(".codex/config.toml")
    assert "deepseek" in config["mcp_servers"] and "web_search" not in config


@pytest.mark.e2e
def test_image_example_needs_key_only_at_run_time(tmp_path):
    (command,) = re.findall(r"bin/dswr (converge .*?) \\", (EXAMPLES / "image/Dockerfile").read_text())
    arguments = [word.replace("/tmp/src", str(REPOSITORY)) for word in command.split()]
    with mount_python(), start_ssh_fleet() as fleet, mount_fleet_accounts(fleet):
        home = Terminal(tmp_path, fleet.directory / "users/dev", ansible_connection="local").add_uv()
        run_checked(*home.command, *arguments, "-e", f"dswr_wheelhouse={WHEELHOUSE}", env=home.env)
        assert (home / ".claude.json").stat().st_uid == UIDS["dev"]
        env = {"HOME": str(home.path), "PATH": "/usr/bin:/bin"}
        assert run_command(home / INSTALLED_COMMAND, "verify", env=env, user="dev").exit_code == 1
        run_checked(
            home / INSTALLED_COMMAND, "verify", env=env | {"DEEPSEEK_API_KEY": FakeDeepSeek.key}, user="dev"
        )
