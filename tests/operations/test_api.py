"""The public API of `dswr`, used as a program would use it."""

import contextlib
import json
import os
import pickle
import pickletools
import shutil
import subprocess
import sys
from unittest import mock

import pytest

import dswr
from dswr.connections.steps import ReplaceFile
from dswr.model.codes import Code
from tests.support.stub_server import COMMAND

CONFIG = ".codex/config.toml"
KEY_FILE = ".config/deepseek-web-retrieval/api-key"
CODEX = {"agents": ["codex"], "search": "forced", "fetch": "forced"}
UNINSTALL = dswr.Request(uninstall=True)

APPLY_SCRIPT = """
import pickle, sys
import dswr
print(dswr.apply_plan(pickle.load(sys.stdin.buffer)).status)
"""


@pytest.fixture(autouse=True)
def use_home_environment(home):
    with mock.patch.dict(os.environ, home.env, clear=True):
        yield


def load_machine(home, **variables):
    [machine] = dswr.load_inventory(home.write_inventory(**variables))
    return machine


def list_codes(report):
    return [diagnostic.code for section in report.sections for diagnostic in section.diagnostics]


def interrupt_converge(machine, monkeypatch):
    """Converge until just before CONFIG is replaced, and drop the connection there."""
    with dswr.open_session(machine) as session:
        execute_steps = session.connection.execute_steps

        def execute_until_config(steps):
            for step in steps:
                if isinstance(step, ReplaceFile) and step.path.endswith(CONFIG):
                    raise dswr.UnreachableError("killed")
                execute_steps([step])

        monkeypatch.setattr(session.connection, "execute_steps", execute_until_config)
        with pytest.raises(dswr.UnreachableError):
            dswr.apply_plan(dswr.plan_machine(machine, session=session), session=session)


def test_every_exported_name_resolves():
    for name in dswr.__all__:
        assert getattr(dswr, name).__name__ == name


def test_plan_writes_nothing_and_apply_returns_its_report(home):
    home.write(CONFIG, 'web_search = "live"\n')
    machine, before = load_machine(home, **CODEX), home.read_tree(times=True)
    plan = dswr.plan_machine(machine)
    assert home.read_tree(times=True) == before
    assert [dswr.encode_report(plan.report)] == home.converge("--check", "--json", **CODEX).json["machines"]
    assert dswr.apply_plan(plan) == plan.report
    assert plan.report.status is dswr.Status.CHANGED
    assert home.read_toml(CONFIG)["web_search"] == "disabled"

    converged, second_plan = home.read_tree(times=True), dswr.plan_machine(machine)
    assert second_plan.is_empty
    assert dswr.apply_plan(second_plan).status is dswr.Status.OK
    assert home.read_tree(times=True) == converged
    dswr.converge_machine(machine, UNINSTALL)
    assert set(home.read_tree()) == set(before)


def test_pickled_plan_is_equal_and_holds_no_connection(home):
    plan = dswr.plan_machine(load_machine(home, **CODEX, scopes=["global", home.create_project()]))
    data = pickle.dumps(plan)
    assert pickle.loads(data) == plan
    strings = {argument for _, argument, _ in pickletools.genops(data) if isinstance(argument, str)}
    assert "dswr.model.plan" in strings
    assert not [name for name in strings if name.startswith(("dswr.connections", "dswr.operations"))]


def test_apply_saved_plan_in_another_process(home):
    machine = load_machine(home, **CODEX)
    data = pickle.dumps(dswr.plan_machine(machine))
    (home.directory / "inventory.yml").unlink()
    assert subprocess.check_output([sys.executable, "-c", APPLY_SCRIPT], input=data) == b"changed\n"
    home.converge("--exit-code", **CODEX)


def test_pickled_plan_holds_no_inventory_password(home):
    home.machine["ansible_password"] = "CANARY"
    assert b"CANARY" not in pickle.dumps(dswr.plan_machine(load_machine(home, **CODEX)))


def test_uninstall_request_in_session_opened_for_converge_installs_nothing(home):
    machine = load_machine(home, **CODEX)
    with dswr.open_session(machine) as session:
        assert dswr.plan_machine(machine, UNINSTALL, session=session).report.changes == []


def test_plan_shows_no_secret(home):
    os.environ["TEAM_KEY"] = "CANARY-key"
    home.write(CONFIG, 'web_search = "CANARY-0123456789"\n[mcp_servers.deepseek]\nurl = "https://x/CANARY"\n')
    machine = load_machine(home, **CODEX, api_key_env="TEAM_KEY")
    for request in (dswr.Request(force=True), UNINSTALL):
        plan = dswr.plan_machine(machine, request)
        assert f"~/{KEY_FILE}" in {change.file for change in plan.report.changes}
        assert "CANARY" not in repr(plan)
        assert "CANARY" not in dswr.render_reports([plan.report], diff=True)
        assert "CANARY" not in json.dumps(dswr.encode_report(plan.report))
        dswr.apply_plan(plan)


def test_apply_plan_in_another_session(any_home):
    machine = load_machine(any_home, **CODEX)
    with dswr.open_session(machine, environ=any_home.env) as session:
        plan = dswr.plan_machine(machine, session=session)
    with dswr.open_session(machine, environ=any_home.env) as session:
        dswr.apply_plan(plan, session=session)
        assert dswr.plan_machine(machine, session=session).is_empty
    any_home.converge("--exit-code", **CODEX)


@pytest.mark.parametrize(
    "modify_home",
    [
        pytest.param(lambda home: home.write(CONFIG, "later = 1\n"), id="file edited"),
        pytest.param(lambda home: (home / CONFIG).unlink(), id="file removed"),
        pytest.param(lambda home: shutil.rmtree(home / ".codex"), id="directory removed"),
        pytest.param(lambda home: home.write(".codex/AGENTS.md", "later\n"), id="file created"),
        pytest.param(lambda home: home.converge(name="other.yml", agents=["gemini"]), id="facts created"),
    ],
)
def test_stale_plan_changes_nothing(home, modify_home):
    home.write(CONFIG, 'web_search = "live"\n')
    plan = dswr.plan_machine(load_machine(home, **CODEX))
    modify_home(home)
    before = home.read_tree()
    with pytest.raises(dswr.ConcurrentModificationError):
        dswr.apply_plan(plan)
    assert home.read_tree() == before


def test_plan_is_stale_after_uninstall_removes_state_directory(home):
    home.converge(agents=["codex"])
    plan = dswr.plan_machine(load_machine(home, **CODEX))
    home.uninstall()
    with pytest.raises(dswr.ConcurrentModificationError):
        dswr.apply_plan(plan)
    assert home.read_tree() == {}


def test_plan_does_not_replace_symlink_created_after_planning(home):
    home.write(CONFIG, 'web_search = "live"\n')
    plan = dswr.plan_machine(load_machine(home, **CODEX))
    (home / CONFIG).symlink_to((home / CONFIG).rename(home / "dotfile.toml"))
    with contextlib.suppress(dswr.ConcurrentModificationError):
        dswr.apply_plan(plan)
    assert (home / CONFIG).is_symlink()


def test_applied_plan_is_stale(home):
    plan = dswr.plan_machine(load_machine(home, **CODEX))
    dswr.apply_plan(plan)
    before = home.read_tree()
    with pytest.raises(dswr.ConcurrentModificationError):
        dswr.apply_plan(plan)
    assert home.read_tree() == before


def test_apply_plan_with_pending_recovery(home, monkeypatch):
    machine = load_machine(home, agents=["claude-code", "codex"])
    interrupt_converge(machine, monkeypatch)
    assert (home / ".claude.json").exists()
    before = home.read_tree(times=True)
    plan = dswr.plan_machine(machine)
    assert plan.recovery
    assert Code.INTERRUPTED_RUN in list_codes(plan.report)
    assert home.read_tree(times=True) == before

    report = dswr.apply_plan(plan)
    assert report.changes == plan.report.changes
    assert Code.INTERRUPTED_RUN not in list_codes(report)
    assert dswr.plan_machine(machine).is_empty
    dswr.converge_machine(machine, UNINSTALL)
    assert home.read_tree() == {}


def test_stale_plan_with_pending_recovery_edits_no_config(home, monkeypatch):
    machine = load_machine(home, **CODEX)
    interrupt_converge(machine, monkeypatch)
    plan = dswr.plan_machine(machine)
    home.write(CONFIG, 'web_search = "live"\n')
    with pytest.raises(dswr.ConcurrentModificationError):
        dswr.apply_plan(plan)
    assert home.read_text(CONFIG) == 'web_search = "live"\n'


def test_plan_without_api_key_can_be_shown_but_not_applied(home):
    machine = load_machine(home, **CODEX, api_key_env="TEAM_KEY")
    plan = dswr.plan_machine(machine)
    assert plan.is_api_key_missing
    assert plan.report.changes
    for operation in (lambda: dswr.apply_plan(plan), lambda: dswr.converge_machine(machine)):
        with pytest.raises(dswr.UsageError, match="TEAM_KEY") as raised:
            operation()
        assert raised.value.code == Code.API_KEY_UNUSABLE
    assert home.read_tree() == {}


def test_api_key_comes_from_environment_of_session(home):
    machine = load_machine(home, **CODEX, api_key_env="TEAM_KEY")
    with dswr.open_session(machine, environ=home.env | {"TEAM_KEY": "key"}) as session:
        dswr.apply_plan(dswr.plan_machine(machine, session=session), session=session)
    assert home.read_text(KEY_FILE) == "key\n"


def test_malformed_api_key_is_not_shown(home):
    os.environ["TEAM_KEY"] = "CANARY\nCANARY"
    with pytest.raises(dswr.UsageError, match="TEAM_KEY") as raised:
        dswr.plan_machine(load_machine(home, **CODEX, api_key_env="TEAM_KEY"))
    assert raised.value.code == Code.API_KEY_UNUSABLE
    assert "CANARY" not in str(raised.value)


def test_verify_machine_reports_each_server(home):
    servers = {"good": {"command": COMMAND[0], "args": list(COMMAND[1:])}, "bad": {"command": "/nowhere/x"}}
    machine = load_machine(home, agents=["codex"], search="off", fetch="off", servers=servers)
    assert list_codes(dswr.verify_machine(machine)) == [Code.NOTHING_INSTALLED]
    dswr.converge_machine(machine)
    before = home.read_tree(times=True)
    report = dswr.verify_machine(machine)
    assert report.status is dswr.Status.REFUSED
    assert list_codes(report) == [Code.SERVER_OK, Code.SERVER_NOT_FOUND]
    assert home.read_tree(times=True) == before
