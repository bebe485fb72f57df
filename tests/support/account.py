"""A scratch account, and dswr's command line run against it inside the test's own process."""

import contextlib
import io
import json
import os
import stat
import tomllib
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from dswr import cli

SERVER_COMMAND = ["/opt/dswr/bin/dswr", "serve"]


class Run(NamedTuple):
    exit_code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def diagnostics(self):
        """The code and the message of each diagnostic and error. The command must have had `--json`."""
        document = self.json
        machines = document.get("machines", [])
        errors = [(part["error_code"], part["error"]) for part in (document, *machines) if part.get("error")]
        return errors + [
            (item["code"], item["message"]) for section in self._sections for item in section["diagnostics"]
        ]

    @property
    def diagnostic_codes(self):
        return [code for code, _ in self.diagnostics]

    @property
    def refusals(self):
        """The messages of all refusals, one per line. The command must have had `--json`."""
        return "\n".join([*section["refusals"] for section in self._sections])

    @property
    def _sections(self):
        return [*machine.get("sections", []) for machine in self.json.get("machines", [])]

    @property
    def changes(self):
        """The changes on all machines. The command must have had `--json`."""
        return [*section["changes"] for section in self._sections]

    def get_message(self, code):
        """Return the messages of the diagnostics with `code`, of which there must be at least one."""
        assert code in self.diagnostic_codes, self.diagnostics
        return "\n".join(message for actual_code, message in self.diagnostics if actual_code == code)


def read_tree(root, times=False):
    """Return each path below `root` with its mode, its bytes or symlink target, and with `times` its mtime."""
    tree = {}
    for parent, directories, files in os.walk(root):
        for path in (Path(parent, name) for name in directories + files):
            info = path.lstat()
            data = os.readlink(path) if path.is_symlink() else path.read_bytes() if path.is_file() else None
            tree[str(path.relative_to(root))] = (
                stat.S_IMODE(info.st_mode),
                data,
                times and info.st_mtime_ns,
            )
    return tree


class Home:
    """A home directory; `home / "x"` is a path in it. Inventories are written to its parent, `directory`."""

    def __init__(self, directory, path=None, **machine):
        self.directory = Path(directory).resolve()
        self.path = Path(path) if path else self.directory / "home"
        self.path.mkdir(parents=True, exist_ok=True)
        self.machine = machine or {"ansible_connection": "local"}
        self.env = {"HOME": str(self.path), "PATH": "/usr/bin:/bin"}

    def __truediv__(self, name):
        return self.path / name

    def write(self, name, content):
        """Write `content` verbatim if it is text or bytes, and otherwise as JSON."""
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=2) + "\n"
        path = self / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read_text(self, name):
        return (self / name).read_bytes().decode()

    def read_json(self, name):
        return json.loads((self / name).read_bytes())

    def read_toml(self, name):
        return tomllib.loads(self.read_text(name).removeprefix("\ufeff"))

    def create_project(self, name="project"):
        """Create a directory that looks like the root of a git repository, and return its scope."""
        self.write(f"{name}/.git/info/exclude", "# patterns\n")
        return f"~/{name}"

    def read_tree(self, times=False):
        return read_tree(self.path, times)

    def write_inventory(self, name="inventory.yml", **variables):
        """Write `variables`, each with the prefix `dswr_`. With `server_command=None`, the default applies."""
        variables = {"server_command": SERVER_COMMAND, **variables}
        prefixed = {f"dswr_{key}": value for key, value in variables.items() if value is not None}
        path = self.directory / name
        path.write_text(json.dumps({"all": {"hosts": {"box": self.machine}, "vars": prefixed}}))
        return str(path)

    def run_dswr(self, *arguments):
        out, err = io.StringIO(), io.StringIO()
        with (
            mock.patch.dict(os.environ, self.env, clear=True),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            try:
                exit_code = cli.main([str(argument) for argument in arguments])
            except SystemExit as system_exit:
                exit_code = system_exit.code
        return Run(exit_code, out.getvalue(), err.getvalue())

    def converge(self, *flags, exit_code=0, **variables):
        run = self.run_dswr("converge", self.write_inventory(**variables), *flags)
        assert run.exit_code == exit_code, run.text
        return run

    def converge_refused(self, *flags, **variables):
        """Return a `--json` converge that must exit with 1 and change nothing."""
        before = self.read_tree()
        run = self.converge("--json", *flags, exit_code=1, **variables)
        assert self.read_tree() == before
        return run

    def uninstall(self, *flags, exit_code=0, name="inventory.yml"):
        """Uninstall the inventory last written as `name`, in every scope."""
        run = self.run_dswr("uninstall", self.directory / name, "--prune", *flags)
        assert run.exit_code == exit_code, run.text
        return run

    @contextlib.contextmanager
    def converged(self, *flags, **variables):
        """Converge, yield the second run, and uninstall.

        Asserts that `--check` predicts the run, that the second run writes nothing, and that the uninstall
        restores every byte.
        """
        before, timed_tree = self.read_tree(), self.read_tree(times=True)
        plan = self.converge("--check", "--json", *flags, **variables).json
        assert self.read_tree(times=True) == timed_tree
        result = self.converge("--json", *flags, **variables).json
        assert result == {**plan, "check": False}
        assert self.read_tree() != before
        timed_tree = self.read_tree(times=True)
        run = self.converge("--exit-code", *flags, **variables)
        assert self.read_tree(times=True) == timed_tree
        yield run
        self.uninstall(name=variables.get("name", "inventory.yml"))
        assert self.read_tree() == before
