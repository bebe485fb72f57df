"""Run the `dswr` command in a subprocess, as a user does, against a local or remote scratch account."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support import account
from tests.support.agents.base import TOOLS
from tests.support.machines import SYSTEM_PATH, UIDS, create_mount_namespace

REPOSITORY = Path(__file__).parents[2]
SCRIPTS_DIRECTORY = Path(sys.executable).parent
WHEELHOUSE, UV = TOOLS / "wheelhouse", TOOLS / "uv/bin/uv"
RUNTIME_DIRECTORY = ".local/share/dswr"
INSTALLED_COMMAND = f"{RUNTIME_DIRECTORY}/current/bin/dswr"

# Inventory variables. With `MANAGED_RUNTIME`, dswr installs its server on the machine.
FORCED_TIERS = frozendict(search="forced", fetch="forced")
FORCED = FORCED_TIERS | {"agents": ["claude-code", "codex"]}
MANAGED_RUNTIME = frozendict(server_command=None, wheelhouse=str(WHEELHOUSE))

_PACKAGE_SOURCES = {
    "dswr": "dswr",
    "dswr_modules": "modules/dswr_modules",
    "dswr_roles": "roles",
    "dswr_server": "server/dswr_server",
}


def require_wheelhouse():
    if not (WHEELHOUSE.is_dir() and UV.exists()):
        pytest.skip(f"needs a wheelhouse and uv in {TOOLS}")


def run_command(*argv, env, cwd="/", user=None):
    identity = {"user": UIDS[user], "group": UIDS[user], "extra_groups": []} if user else {}
    result = subprocess.run(
        argv, env=env, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, **identity
    )
    return account.Run(result.returncode, result.stdout, result.stderr)


def run_checked(*argv, **options):
    """Run `argv` like `run_command`, and assert that it exits with 0."""
    result = run_command(*argv, **options)
    assert result.exit_code == 0, result.text
    return result


def create_release(directory, version):
    """Copy dswr to `directory` with another `version`, and return the command that runs the copy."""
    for name, source in _PACKAGE_SOURCES.items():
        shutil.copytree(REPOSITORY / source, directory / name)
    with open(directory / "dswr_server/__init__.py", "a") as file:
        file.write(f"__version__ = {version!r}\n")
    (directory / "main.py").write_text("from dswr.cli import main\nraise SystemExit(main())\n")
    return [sys.executable, directory / "main.py"]


class Terminal(account.Home):
    """An account and its controller. If `machine` variables are given, the controller has a separate home."""

    def __init__(self, directory, path=None, **machine):
        super().__init__(directory, path, **machine)
        self.command = [SCRIPTS_DIRECTORY / "dswr"]
        self.env = {
            "HOME": str(self.directory if machine else self.path),
            "PATH": SYSTEM_PATH,
            "LANG": "C.UTF-8",
        }

    def run_dswr(self, *arguments):
        return run_command(*self.command, *arguments, env=self.env, cwd=self.directory)

    def write(self, name, content):
        """Write the file `name`, and make the account the owner of it and of its parent directories."""
        path, home_stat = super().write(name, content), self.path.stat()
        for member in (path, *path.parents):
            if self.path in member.parents:
                os.chown(member, home_stat.st_uid, home_stat.st_gid)
        return path

    def seed_user_files(self):
        """Write unmanaged config files for Claude Code and Codex, and return `self`."""
        self.write(".claude.json", {"numStartups": 3, "mcpServers": {"mine": {"command": "true"}}})
        self.write(".claude/settings.json", '{\r\n\t"permissions": {"deny": ["Bash(rm:*)"]}\r\n}')
        self.write(".codex/config.toml", 'web_search = "live"  # mine\n')
        self.write(".codex/AGENTS.md", "# Notes")
        return self

    def add_uv(self):
        """Add uv to the account, because it installs much faster than pip, and return `self`."""
        require_wheelhouse()
        self.write(".local/bin/uv", f'#!/bin/sh\nexec {UV} "$@"\n').chmod(0o755)
        return self

    def write_fleet_inventory(self, hosts, **variables):
        """Write an inventory that lists `hosts` instead of this account, and return its path."""
        path = Path(self.write_inventory(**variables))
        path.write_text(json.dumps({"all": {**json.loads(path.read_text())["all"], "hosts": hosts}}))
        return path


@contextmanager
def mount_fleet_accounts(fleet):
    """Make the users and groups of `fleet` visible outside sshd's mount namespace."""
    with create_mount_namespace() as mount:
        for name in ("passwd", "group"):
            mount("--bind", fleet.directory / "etc" / name, f"/etc/{name}")
        yield
