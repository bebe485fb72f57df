"""Helpers for the tests of roles."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def get_refusal(home, diagnostic_code, *flags, **variables):
    """Run a converge that must fail with `diagnostic_code`, and return the messages with that code."""
    return home.converge("--json", *flags, exit_code=1, **variables).get_message(diagnostic_code)


def list_planned_codes(home, **variables):
    return home.converge("--check", "--json", **variables).diagnostic_codes


def write_role_files(home, files):
    """Write `files`, a mapping from paths to text, relative to the inventory."""
    for name, text in files.items():
        (home.directory / name).parent.mkdir(parents=True, exist_ok=True)
        (home.directory / name).write_bytes(text.encode())


def read_manual_examples():
    """Return the files that docs/roles.md shows, by path."""
    return dict(re.findall(r"`(\S+\.yml)`:\n\n```yaml\n(.*?)```", (ROOT / "docs/roles.md").read_text(), re.S))
