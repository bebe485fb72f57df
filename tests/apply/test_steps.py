"""The steps of a plan and their inverses, executed on a real directory."""

import pytest

import dswr
from dswr.apply.journal import build_journal, parse_journal, serialize_journal
from dswr.apply.steps import build_rollback_steps, build_steps
from dswr.connections.steps import AssertContent, ReleaseLocks, RemoveFile, ReplaceFile, StageFile
from dswr.model.plan import SymlinkChange

VARIABLES = {"agents": ["claude-code", "codex"], "search": "forced", "fetch": "forced"}


@pytest.fixture(params=["converge", "uninstall", "create symlink", "replace symlink"])
def planned(request, home):
    """Yield a plan, its journal and an open connection."""
    home.write(".claude.json", {"mcpServers": {"deepseek": {"url": "https://mine.example"}}})
    home.write(".codex/config.toml", 'web_search = "live"\n').chmod(0o640)
    (home / ".local/state/dswr").mkdir(parents=True)
    if request.param == "uninstall":
        home.converge("--force", **VARIABLES)
    old_target = "old" if request.param == "replace symlink" else None
    if old_target:
        (home / "link").symlink_to(old_target)
    [machine] = dswr.load_inventory(home.write_inventory(**VARIABLES))
    run_request = dswr.Request(force=True, uninstall=request.param == "uninstall")
    with dswr.open_session(machine, run_request, home.env) as session:
        plan = dswr.plan_machine(machine, run_request, session=session)
        assert plan.writes
        if request.param.endswith("symlink"):
            plan = plan._replace(symlink_changes=(SymlinkChange(str(home / "link"), old_target, "new"),))
        yield plan, build_journal(plan, "0123abcd", []), session.connection


def test_rollback_from_every_step_restores_tree(home, planned):
    plan, journal, connection = planned
    before, steps = home.read_tree(), build_steps(plan, journal).reversible
    for failed_index, (failed_step, _) in enumerate(steps):
        connection.execute_steps([step for step, _ in steps[:failed_index]])
        if isinstance(failed_step, StageFile):
            connection.execute_steps([failed_step._replace(data=failed_step.data[:5])])
        connection.execute_steps([*build_rollback_steps(steps, failed_index), ReleaseLocks()])
        assert home.read_tree() == before, failed_step


def test_journal_is_first_and_facts_are_last(planned):
    plan, journal, _ = planned
    steps = [step for step, _ in build_steps(plan, journal).reversible]
    replaced_paths = [step.path for step in steps if isinstance(step, ReplaceFile | RemoveFile)]
    assert replaced_paths[0] == plan.state_files.journal_path
    assert replaced_paths[-1] == plan.state_files.facts_path


def test_every_file_is_staged_before_the_first_checked_write(planned):
    plan, journal, _ = planned
    steps = [step for step, _ in build_steps(plan, journal).reversible]
    check_indexes = [index for index, step in enumerate(steps) if isinstance(step, AssertContent)]
    assert [steps[index].path for index in check_indexes] == [write.path for write in plan.writes]
    for index in check_indexes:  # a removed file is the source of a rename
        assert steps[index].path in (steps[index + 1].path, getattr(steps[index + 1], "staged_path", None))
    assert not any(isinstance(step, StageFile) for step in steps[check_indexes[0] :])


def test_journal_round_trips_and_holds_no_replaced_text(planned):
    _, journal, _ = planned
    data = serialize_journal(journal)
    assert parse_journal(data, "journal") == journal
    assert b"mine.example" not in data
