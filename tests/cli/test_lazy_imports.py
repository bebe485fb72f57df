"""Start-up time: each command imports only the modules that it uses."""

import subprocess
import sys
from importlib.util import find_spec

import pytest

HEAVY_MODULES = {
    "asyncio",
    "dataclasses",
    "httpx2",
    "jinja2",
    "json5",
    "mcp",
    "shtab",
    "subprocess",
    "tomlkit",
}
CORE_MODULES = {
    "yaml",
    "dswr.connections",
    "dswr.inventory.loader",
    "dswr.plan.planner",
    "dswr.roles.catalog",
}
WRITE_MODULES = {"dswr.apply.transaction", "dswr.apply.recovery"}

LIST_MODULES_SCRIPT = """
import atexit, sys
from dswr.cli import main
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
sys.exit(main())
"""


def list_imported_modules(home, *arguments):
    command = [sys.executable, "-c", LIST_MODULES_SCRIPT, *arguments]
    return set(
        subprocess.run(command, env=home.env, capture_output=True, text=True, check=True).stderr.split()
    )


@pytest.mark.parametrize("name", sorted(HEAVY_MODULES | CORE_MODULES | WRITE_MODULES))
def test_forbidden_module_exists(name):
    assert find_spec(name)


@pytest.mark.parametrize("arguments", ["--help", "--version", "converge --help"])
def test_help_imports_no_core_module(home, arguments):
    imported = list_imported_modules(home, *arguments.split())
    assert "dswr.cli.arguments" in imported
    # argparse imports dataclasses to format help (Python 3.15).
    assert imported & (HEAVY_MODULES | CORE_MODULES | WRITE_MODULES) <= {"dataclasses"}


def test_converge_imports_no_heavy_module(home):
    inventory = home.write_inventory(
        agents=["claude-code", "codex", "gemini"], search="forced", fetch="forced"
    )
    imported = list_imported_modules(home, "converge", inventory)
    assert "dswr.apply.transaction" in imported
    assert not imported & (HEAVY_MODULES - {"tomlkit"})  # it serializes the TOML values that a run writes

    imported = list_imported_modules(home, "converge", inventory, "--exit-code")
    assert "dswr.plan.planner" in imported
    assert not imported & (HEAVY_MODULES | WRITE_MODULES)
