"""The `dswr` command against real accounts behind sshd, with the server that it installs there."""

import os

import pytest

from dswr.model.codes import Code
from dswr.packages.runtime.codes import RuntimeCode
from tests.e2e.agent_environment import FETCH_TOOL_NAME, SEARCH_TOOL_NAME
from tests.e2e.terminal import (
    FORCED,
    INSTALLED_COMMAND,
    MANAGED_RUNTIME,
    RUNTIME_DIRECTORY,
    Terminal,
    create_release,
    mount_fleet_accounts,
    require_wheelhouse,
    run_checked,
    run_command,
)
from tests.support.account import read_tree
from tests.support.agents import AGENT_BIN, AGENTS, FETCH, SEARCH, Model, Tool
from tests.support.deepseek import FakeDeepSeek
from tests.support.machines import (
    UIDS,
    create_busybox_root,
    create_public_directory,
    mount_python,
    require_programs,
    start_ssh_fleet,
)

pytestmark = pytest.mark.e2e

KEY_FILE = ".config/deepseek-web-retrieval/api-key"
VARIABLES = FORCED | MANAGED_RUNTIME


@pytest.fixture
def fleet():
    with mount_python(), start_ssh_fleet(3, user="dev") as fleet:
        yield fleet


@pytest.fixture
def remote(fleet, tmp_path):
    return Terminal(tmp_path, fleet.homes["m1"], **fleet.hosts["m1"])


def run_as_dev(home, *argv):
    """Run `argv` as the user "dev", with the minimal PATH of a desktop session."""
    return run_command(*argv, env={"HOME": str(home.path), "PATH": "/usr/bin:/bin"}, user="dev")


def get_install_change(result):
    """Return the change that installs the runtime, from the output of `converge --json`."""
    [change] = [change for change in result.changes if change["file"] == f"~/{RUNTIME_DIRECTORY}"]
    return change


def get_installed_version(home):
    return run_as_dev(home, home / INSTALLED_COMMAND, "--version").out.split()[-1]


def test_install_use_and_uninstall_in_empty_account(fleet, remote):
    require_wheelhouse()
    remote.env["TEAM_KEY"] = FakeDeepSeek.key
    with remote.converged(api_key_env="TEAM_KEY", **VARIABLES), mount_fleet_accounts(fleet):
        assert remote.read_json(".claude.json")["mcpServers"]["deepseek"]["command"] == str(
            remote / INSTALLED_COMMAND
        )
        verified = remote.run_dswr("verify", remote.directory / "inventory.yml")
        assert verified.exit_code == 0 and verified.out.count(SEARCH_TOOL_NAME) == 2, verified.text

        # Claude Code writes its own state into a home, so it runs on a copy of the config files.
        with Model() as model, FakeDeepSeek() as api, create_public_directory() as directory:
            run_checked(
                "cp",
                "-a",
                "--parents",
                ".claude.json",
                ".claude",
                ".config",
                directory,
                env={},
                cwd=remote.path,
            )
            os.chown(directory, UIDS["dev"], UIDS["dev"])
            claude = AGENTS["claude-code"](directory, model)
            claude.command = remote.directory / "claude"
            setpriv_command = "setpriv --reuid dev --regid dev --init-groups"
            claude.command.write_text(f'#!/bin/sh\nexec {setpriv_command} {AGENT_BIN}/claude "$@"\n')
            claude.command.chmod(0o755)
            env = {"PATH": "/usr/bin:/bin", "DEEPSEEK_BASE_URL": api.url}
            calls = [(Tool(SEARCH_TOOL_NAME, "deepseek"), {"query": "ferns"})]
            agent_run = claude.run(directory, calls, env=env, approve=True)
        assert agent_run.has_tool(Tool(FETCH_TOOL_NAME, "deepseek")) and not (
            agent_run.has_tool(SEARCH) or agent_run.has_tool(FETCH)
        )
        assert "Result 1 for ferns" in agent_run.results[0]
        assert [request.headers["authorization"] for request in api.requests] == [f"Bearer {api.key}"]
    assert remote.read_tree() == {}


def test_unreachable_machine_does_not_stop_others(fleet, remote):
    fleet.hosts["m2"]["ansible_port"] = 1
    result = remote.run_dswr("converge", remote.write_fleet_inventory(fleet.hosts, **FORCED))
    assert result.exit_code == 4, result.text
    assert "2 machines alike: m1, m3" in result.out and "m2  unreachable" in result.out
    assert [name for name, home in fleet.homes.items() if (home / ".codex/config.toml").exists()] == [
        "m1",
        "m3",
    ]


def test_key_is_rotated_and_removed_without_appearing_in_arguments(tmp_path):
    require_programs("strace")
    strace_command = "strace -f -qq -e trace=execve -s 100000 -A -o"
    with create_public_directory() as directory:
        (directory / "machine_trace").touch()
        (directory / "machine_trace").chmod(0o666)
        (directory / "shell").write_text(
            f'#!/bin/sh\nexec {strace_command} {directory}/machine_trace -v /bin/bash "$@"\n'
        )
        (directory / "shell").chmod(0o755)
        with start_ssh_fleet(user="dev", shell=directory / "shell") as fleet:
            home = Terminal(tmp_path, fleet.homes["m1"], **fleet.hosts["m1"])
            home.command = [*strace_command.split(), directory / "controller_trace", *home.command]
            failed = home.converge("--json", exit_code=2, api_key_env="TEAM_KEY", **FORCED)
            assert "TEAM_KEY" in failed.get_message(Code.API_KEY_UNUSABLE)
            assert (directory / "machine_trace").read_text() == ""
            for key in ("sk-first-sesame", "sk-second-sesame"):
                home.env["TEAM_KEY"] = key
                assert "sesame" not in home.converge("--diff", api_key_env="TEAM_KEY", **FORCED).text
                files_with_key = {
                    name: entry for name, entry in home.read_tree().items() if "sesame" in str(entry[1])
                }
                assert files_with_key.keys() == {KEY_FILE}
                mode, content, _ = files_with_key[KEY_FILE]
                assert (mode, content.decode().strip()) == (0o600, key)
            del home.env["TEAM_KEY"]
            home.uninstall()
            assert home.read_tree() == {}
        controller_trace, machine_trace = (
            (directory / "controller_trace").read_text(),
            (directory / "machine_trace").read_text(),
        )
    assert '["ssh"' in controller_trace and "api-key" in machine_trace
    assert "sesame" not in controller_trace + machine_trace


def test_upgrade_downgrade_and_repair_runtime(remote):
    old_command, new_command = (
        create_release(remote.directory / version, version) for version in ("1.0", "1.1")
    )
    before = remote.add_uv().read_tree()
    remote.command = old_command
    remote.converge(**VARIABLES)
    config = remote.read_text(".codex/config.toml")

    remote.command = new_command
    assert "1.0" in get_install_change(remote.converge("--json", **VARIABLES))["reason"]
    assert get_installed_version(remote) == "1.1"
    assert remote.read_text(".codex/config.toml") == config
    assert (
        len(list((remote / RUNTIME_DIRECTORY).glob("env-*"))) == 2
    )  # running servers still import from the old one

    # The wheelhouse and the interpreter do not exist, so any attempt to install would fail.
    tree_with_mtimes = remote.read_tree(times=True)
    remote.converge(
        "--exit-code", "-e", "ansible_python_interpreter=/missing", **VARIABLES | {"wheelhouse": "/missing"}
    )
    remote.command = old_command
    message = remote.converge("--json", exit_code=1, **VARIABLES).get_message(Code.RUNTIME_DOWNGRADE)
    assert "1.1" in message and "--force" in message
    assert remote.read_tree(times=True) == tree_with_mtimes
    remote.converge("--force", **VARIABLES)
    assert get_installed_version(remote) == "1.0"

    python = remote / RUNTIME_DIRECTORY / "current/bin/python"
    python.unlink()
    python.symlink_to("/missing/python3")
    planned = remote.converge("--check", "--exit-code", "--json", exit_code=3, **VARIABLES)
    assert "interpreter" in get_install_change(planned)["reason"]
    remote.converge(**VARIABLES)
    assert get_installed_version(remote) == "1.0"
    remote.uninstall()
    assert remote.read_tree() == before


def test_failed_install_changes_nothing(remote):
    before = remote.seed_user_files().add_uv().read_tree()
    invalid_variables = VARIABLES | {"wheelhouse": str(remote / ".codex")}
    failed = remote.converge("--json", exit_code=1, **invalid_variables)
    assert "could not install the server" in failed.get_message("runtime-install-failed")
    assert remote.read_tree() == before

    remote.converge(**VARIABLES)
    converged_tree = remote.read_tree()
    remote.command = create_release(remote.directory / "new", "99.0")
    failed = remote.converge("--json", exit_code=1, **invalid_variables | {"rules": {"a": "New."}})
    assert "nothing was changed" in failed.get_message("runtime-install-failed")
    assert remote.read_tree() == converged_tree


def test_machine_without_python_is_reported_and_unchanged(tmp_path):
    with create_busybox_root() as root:
        home = Terminal(tmp_path, root / "root", ansible_connection="chroot", ansible_host=str(root))
        before = home.seed_user_files().read_tree(times=True)
        message = home.converge("--json", exit_code=1, **VARIABLES).get_message(RuntimeCode.PYTHON_NOT_FOUND)
        assert "uv" in message and "Python 3.15" in message
        assert home.read_tree(times=True) == before


@pytest.mark.parametrize("method", ["become", "home"])
def test_root_converges_another_users_home(fleet, method):
    path = fleet.directory / "users/dev"
    with create_public_directory() as directory, mount_fleet_accounts(fleet):
        machine = {"ansible_become_user": "dev"} if method == "become" else {"dswr_home": str(path)}
        home = Terminal(directory, path, ansible_connection="local", **machine).seed_user_files().add_uv()
        home.env |= {"TEAM_KEY": FakeDeepSeek.key, "CODEX_HOME": str(directory / "roots-codex")}
        variables = VARIABLES | {"api_key_env": "TEAM_KEY"}

        outside_directory = fleet.homes[
            "m1"
        ]  # writable by the user, so only dswr's symlink check protects it
        (home / ".claude/rules").symlink_to(outside_directory)
        refused = home.converge("--json", exit_code=1, **variables)
        assert "~/.claude/rules" in refused.get_message(Code.UNSAFE_SYMLINK)
        assert read_tree(outside_directory) == {}
        home.uninstall()
        (home / ".claude/rules").unlink()

        before = home.read_tree()
        home.converge(**variables)
        assert {member.lstat().st_uid for member in path.rglob("*")} == {UIDS["dev"]}
        assert [member.name for member in directory.iterdir()] == ["inventory.yml"]
        for command in (["verify"], ["converge", directory / "inventory.yml", "--check", "--exit-code"]):
            result = run_as_dev(home, home / INSTALLED_COMMAND, *command)
            assert result.exit_code == 0, result.text

        result = run_as_dev(home, home / INSTALLED_COMMAND, "uninstall", "--all")
        assert (result.exit_code, result.err) == (0, ""), result.text
        assert home.read_tree() == before


def test_shared_scope_starts_server_through_symlink_on_path(remote):
    remote.add_uv().write(".profile", 'PATH="$HOME/.local/bin:$PATH"\n')
    remote.write(KEY_FILE, FakeDeepSeek.key).chmod(0o600)
    variables = MANAGED_RUNTIME | {
        "agents": ["claude-code"],
        "scopes": [remote.create_project()],
        "trust_projects": True,
    }
    command_path = remote.write(".local/bin/dswr", "#!/bin/sh\n")
    before = remote.read_tree()
    assert "~/.local/bin/dswr" in remote.converge("--json", exit_code=1, **variables).get_message(
        Code.COMMAND_CONFLICT
    )
    assert remote.read_tree() == before
    command_path.unlink()

    with remote.converged(**variables):
        assert remote.read_json("project/.mcp.json")["mcpServers"]["deepseek"]["command"] == "dswr"
        assert command_path.readlink() == remote / INSTALLED_COMMAND
        verified = remote.run_dswr("verify", remote.directory / "inventory.yml")
        assert verified.exit_code == 0 and SEARCH_TOOL_NAME in verified.out, verified.text


def test_pull_mode_uses_machine_variables_without_connecting(tmp_path):
    home, name = Terminal(tmp_path), os.uname().nodename
    unreachable_host = {"ansible_host": "127.0.0.1", "ansible_port": 1, "ansible_become_user": "nobody"}
    hosts = {
        name: unreachable_host | {"dswr_agents": ["codex"]},
        "laptop": unreachable_host | {"dswr_agents": ["claude-code"]},
    }
    inventory = home.write_fleet_inventory(hosts)
    assert home.run_dswr("converge", inventory, "--local").exit_code == 0
    assert (home / ".codex").exists() and not (home / ".claude").exists()
    assert home.run_dswr("converge", inventory, "--local", "--as", "laptop").exit_code == 0
    assert (home / ".claude").exists() and not (home / ".codex").exists()
    assert home.run_dswr("uninstall", inventory, "--local", "--as", "laptop").exit_code == 0
    assert home.read_tree() == {}
