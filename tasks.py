"""Development tasks. Run them as `invoke NAME`."""

import os
import shlex
import sys
import tempfile
from pathlib import Path

from invoke import Exit, task

lazy from docs.generate import find_stale_files

PYTHON = shlex.quote(sys.executable)
SCRIPTS_DIRECTORY = Path(sys.executable).parent
TOOLS_DIRECTORY = os.environ.get("DSWR_TOOLS", "/tmp/dswr-tools")
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def run_command(context, command):
    context.run(command, in_stream=False)


def run_isolated(context, command):
    """Run `command` with a scratch home, a clean environment, and no network interface except loopback."""
    with tempfile.TemporaryDirectory(prefix="dswr-home-") as home:
        variables = {
            "HOME": home,
            "PATH": f"{SCRIPTS_DIRECTORY}:{SYSTEM_PATH}",
            "LANG": "C.UTF-8",
            "DSWR_TOOLS": TOOLS_DIRECTORY,
            "CI": os.environ.get("CI"),
        }
        assignments = shlex.join(f"{name}={value}" for name, value in variables.items() if value)
        unshare = """unshare -n sh -c 'ip link set lo up && exec "$@"' sh"""
        run_command(context, f"{unshare} env -i {assignments} {command}")


@task
def test(context):
    """Run the tests that need only Python."""
    run_command(context, f"{PYTHON} -m pytest -q -n auto")


@task
def lint(context):
    """Run ruff on all code, and mypy --strict and import-linter on the source."""
    # Ansible has no type stubs.
    ansible_options = "--follow-untyped-imports --untyped-calls-exclude ansible -p collection"
    for command in (
        "ruff check .",
        "ruff format --check .",
        "mypy --strict",
        f"mypy --strict {ansible_options}",
    ):
        run_command(context, f"{PYTHON} -m {command}")
    run_command(context, shlex.quote(str(SCRIPTS_DIRECTORY / "lint-imports")))


@task
def e2e(context, select=""):
    """Run the tests that use real agents, sshd, chroot or the sandbox. Requires root and .ci/install."""
    run_isolated(context, f"{PYTHON} -m pytest -q -n 2 --dist loadfile -m e2e -k {shlex.quote(select)}")


@task
def bench(context, only=""):
    """Run all benchmarks and rewrite docs/figures.md, or print those in --only.

    Requires root, .ci/install and the `bench` extra.
    """
    run_isolated(context, f"{PYTHON} -m benchmarks {shlex.join(only.split())}")


@task
def docs(context, check=False):
    """Rewrite the generated tables and the JSON Schema; with --check, fail if one is stale."""
    sys.path.insert(0, os.path.dirname(__file__))  # for the lazy import of `docs.generate`
    for path, text in find_stale_files().items():
        if check:
            raise Exit(f"{path} is stale; run `invoke docs`")
        path.write_text(text, encoding="utf-8")
