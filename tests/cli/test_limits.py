"""Input beyond a documented limit gives a diagnostic, in a process with a 280 MiB address space."""

import resource
import subprocess
import sys

import pytest

from dswr.model.codes import Code
from dswr_modules.editors.codes import EditCode
from tests.support.account import Run

ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}*a{n}]\n" for n in range(30))
CASES = {
    "large config": ("home/.claude.json", 300 << 20, 1, Code.FILE_UNREADABLE, "MiB"),
    "deep JSON": (
        "home/.claude.json",
        '{"a":' * 100_000 + "1" + "}" * 100_000,
        1,
        EditCode.LIMIT_EXCEEDED,
        "nest",
    ),
    "deep TOML": (
        "home/.codex/config.toml",
        "a = " + "[" * 100_000 + "]" * 100_000,
        1,
        EditCode.LIMIT_EXCEEDED,
        "nest",
    ),
    "deep YAML": (
        "home/.continue/config.yaml",
        "a: " + "[" * 100_000 + "]" * 100_000,
        1,
        EditCode.LIMIT_EXCEEDED,
        "nest",
    ),
    "aliases in a config": ("home/.continue/config.yaml", ALIAS_BOMB, 1, EditCode.LIMIT_EXCEEDED, "alias"),
    "deep lock file": ("home/project/.dswr.lock", "[" * 1_000_000, 1, Code.STATE_CORRUPT, ".dswr.lock"),
    "large inventory": ("inventory.yml", 300 << 20, 2, "source-too-large", "MiB"),
    "aliases in an inventory": ("inventory.yml", ALIAS_BOMB, 2, "source-too-large", "alias"),
    "deep inventory": ("inventory.yml", "all: " + "[" * 100_000, 2, "source-too-large", "nest"),
    "host range": (
        "inventory.yml",
        "all: {hosts: {'a[1:99999]b[1:99999]': }}",
        2,
        "inventory-limit-exceeded",
        "machines",
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
@pytest.mark.parametrize("case", CASES)
def test_refuse_input_beyond_limit(home, case):
    name, content, exit_code, code, detail = CASES[case]
    scopes = ["global", {"path": home.create_project(), "agents": ["codex"]}]
    inventory = home.write_inventory(agents=["claude-code", "codex", "continue"], scopes=scopes)
    path = home.write(f"../{name}", content if isinstance(content, str) else "")
    if isinstance(content, int):
        with open(path, "r+b") as file:
            file.truncate(content)
    result = subprocess.run(
        [sys.executable, "-m", "dswr", "converge", inventory, "--check", "--json"],
        env=home.env,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (280 << 20,) * 2),
    )
    assert "Traceback" not in result.stderr
    assert result.returncode == exit_code
    assert detail in Run(exit_code, result.stdout, result.stderr).get_message(code)
