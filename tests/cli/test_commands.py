import re

import pytest

from dswr import Change, Diagnostic, Report, Section, UnreachableError, UsageError
from dswr.cli.arguments import COMMANDS
from dswr.cli.machines import get_exit_code
from dswr.model.codes import Code
from tests.support.account import SERVER_COMMAND

INIT = ["init", "--host", "codex", "--scope", "global", "--search", "forced", "--fetch", "forced"]


@pytest.fixture(autouse=True)
def use_persistent_command(monkeypatch):
    monkeypatch.setattr("dswr.packages.runtime.find_persistent_command", lambda: SERVER_COMMAND[0])


def test_init_plans_then_applies_only_its_agent(home):
    assert "Add --apply" in home.run_dswr(*INIT, "--pin").out
    assert home.read_tree() == {}
    assert home.run_dswr(*INIT, "--apply").exit_code == 0
    assert home.run_dswr(*INIT[:2], "claude-code", *INIT[3:], "--apply", "--allow-tools").exit_code == 0
    assert home.read_toml(".codex/config.toml")["mcp_servers"]["deepseek"]["command"] == SERVER_COMMAND[0]
    installs = home.run_dswr("list", "--json").json["machines"][0]["installs"]
    assert [(install["owner"], install["agent"], install["search"]) for install in installs] == [
        ("init", "claude-code", "forced"),
        ("init", "codex", "forced"),
    ]
    assert home.run_dswr("uninstall", "--host", "codex", "--scope", "global").exit_code == 0
    assert not (home / ".codex").exists()
    assert "claude-code  global  forced" in home.run_dswr("list").out
    assert home.run_dswr("uninstall", "--all").exit_code == 0
    assert (home.read_tree(), home.run_dswr("list").out) == ({}, "Nothing is installed.\n")


def test_uninstall_host_keeps_other_owner_unless_forced(home):
    home.converge(agents=["codex"])
    before = home.read_tree()
    run = home.run_dswr("uninstall", "--host", "codex", "--scope", "global", "--json")
    assert re.search("inventory.yml.*codex", run.get_message(Code.OTHER_OWNER_REMAINS))
    assert home.read_tree() == before
    home.run_dswr("uninstall", "--host", "codex", "--scope", "global", "--force")
    assert home.read_tree() == {}


def test_uninstall_all_reverts_every_owner_and_project(home):
    project = home.create_project()
    before = home.read_tree()
    home.converge(name="a.yml", agents=["codex"], scopes=[project])
    home.converge(name="b.yml", agents=["claude-code"], scopes=["global", "~/pro*"])
    home.run_dswr("uninstall", "--all")
    assert home.read_tree() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([*INIT, "--apply=false"], "--apply"),
        ([*INIT, "--apply", "--search", "off"], "given twice"),
        ([*INIT, "--app"], "unrecognized"),
        ([*INIT[:2], "codx", *INIT[3:]], 'did you mean "codex"'),
        (["serv"], "invalid choice"),
        ([], "COMMAND"),
        (["uninstall"], "takes one of"),
        (["uninstall", "--host", "codex"], "--scope"),
        (["converge", "missing.yml"], "missing.yml"),
        (["converge", "x", "--forks", "0"], "positive"),
        (["converge", "x", "--as", "y"], "--local"),
    ],
)
def test_invalid_usage_exits_2_and_writes_nothing(home, arguments, message):
    run = home.run_dswr(*arguments)
    assert (run.exit_code, home.read_tree()) == (2, {})
    assert message in run.err


def test_exit_code_requires_a_target(home):
    assert "--exit-code" in home.converge("--check", "--exit-code", exit_code=2).err
    assert home.converge("--limit", "box:!box", "--json", exit_code=2).diagnostic_codes == [
        "no-machine-selected"
    ]


def test_exit_code_precedence():
    reports = {
        2: Report.from_error("m", UsageError("x")),
        1: Report("m", [Section(diagnostics=[Diagnostic.make_error("x", "x")])]),
        3: Report("m", [Section(changes=[Change("add", "f", "k")])]),
        4: Report.from_error("m", UnreachableError("x")),
        0: Report("m"),
    }
    for start, code in enumerate(reports):
        assert get_exit_code(list(reports.values())[start:], reports_changes=True) == code
    assert get_exit_code([reports[3], reports[4]]) == 4


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(home, command):
    assert home.run_dswr(command, "--help").out.startswith(f"usage: dswr {command}")
