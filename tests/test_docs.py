"""The manual's commands run, its sample plan is real, its links resolve and its tables are current."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from docs.generate import find_stale_files
from dswr.cli.arguments import parse_arguments
from tests.support.deepseek import FakeDeepSeek

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])


def find_code_blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text())


def test_generated_sections_are_current():
    assert list(find_stale_files()) == []


def test_readme_shows_actual_plan(home, monkeypatch):
    monkeypatch.setattr("dswr.packages.runtime.find_persistent_command", lambda: "/opt/dswr/bin/dswr")
    home.write(".codex/config.toml", 'web_search = "live"\n')
    home.env["DEEPSEEK_API_KEY"] = "dummy"
    assert find_code_blocks("README.md", "yaml")[0] in (ROOT / "inventory/local.yml").read_text()
    assert (
        home.run_dswr("converge", ROOT / "inventory/local.yml", "--check").out
        == find_code_blocks("README.md", "text")[0]
    )


def test_getting_started_commands_succeed(home, monkeypatch):
    script = home.directory / "dswr"
    script.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m dswr "$@"\n')
    script.chmod(0o755)
    monkeypatch.setattr("dswr.packages.runtime.find_persistent_command", lambda: str(script))
    monkeypatch.chdir(home.directory)
    Path("inventory.yml").write_text(find_code_blocks("docs/getting-started.md", "yaml")[0])
    commands = "".join(find_code_blocks("docs/getting-started.md", "sh")).splitlines()
    with FakeDeepSeek() as api:
        home.env |= api.env
        for command in commands:
            run = home.run_dswr(*shlex.split(command)[1:])
            assert run.exit_code == 0, (command, run.text)
        assert api.requests
    assert home.read_tree() == {}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_commands_and_inventories_are_valid(home, page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
    for command in re.findall(r"(?m)^dswr (.*)", "".join(find_code_blocks(page, "sh"))):
        assert parse_arguments(shlex.split(command, comments=True)).command
    for block in find_code_blocks(page, "yaml"):
        if block.startswith("all:") and "dswr_roles" not in block:
            run = home.run_dswr("inventory", home.write("inventory.yml", block), "--json")
            assert run.json, run.text
