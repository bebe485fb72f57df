"""Diagnostics and errors in the output of `--json`."""

import pytest

from dswr.model.codes import Code
from dswr_modules.editors.codes import EditCode

FACTS = ".local/state/dswr/facts.json"


def test_diagnostics_have_code_and_severity_and_match_notes_and_refusals(home):
    home.write(".claude.json", "{")
    run = home.converge("--json", agents=["claude-code"], scopes=["global", "~/src/*"], exit_code=1)
    [machine] = run.json["machines"]
    assert (machine["status"], machine["error"], machine["error_code"]) == ("refused", None, None)
    machine_section, agent_section = machine["sections"]
    [note], [refusal] = machine_section["notes"], agent_section["refusals"]
    assert machine_section["diagnostics"] == [
        {"code": Code.GLOB_UNMATCHED, "severity": "note", "message": note}
    ]
    assert agent_section["diagnostics"] == [
        {"code": EditCode.INVALID_SYNTAX, "severity": "error", "message": refusal}
    ]
    assert machine_section["refusals"] == agent_section["notes"] == []


@pytest.mark.parametrize("command", ["converge", "uninstall", "list", "verify"])
def test_failed_machine_has_error_code(home, command):
    home.write(FACTS, "{")
    run = home.run_dswr(command, home.write_inventory(agents=["codex"]), "--json")
    [machine] = run.json["machines"]
    assert (run.exit_code, machine["status"], machine["error_code"]) == (1, "failed", Code.STATE_CORRUPT)
    assert FACTS in machine["error"]


@pytest.mark.parametrize("command", ["converge", "uninstall", "list", "verify"])
def test_usage_error_is_one_object_and_is_also_on_stderr(home, command):
    run = home.run_dswr(command, home.write_inventory(agents=["codx"]), "--json")
    assert run.exit_code == 2
    assert run.json == {
        "format": 1,
        "error": run.err.removeprefix("dswr: ").strip(),
        "error_code": "unknown-agent",
    }
    assert "codx" in run.json["error"]


def test_counts_match_changes(home):
    home.write(".codex/config.toml", 'web_search = "live"\n')
    run = home.converge("--check", "--json", agents=["codex"], search="forced", fetch="forced")
    actions = [change["action"] for change in run.changes]
    assert set(actions) == {"add", "change"}
    for action in ("add", "change", "remove"):
        assert run.json[action] == actions.count(action)
