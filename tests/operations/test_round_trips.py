"""Over SSH, latency dominates a run, so the number of round trips must not grow."""

import pytest

from dswr.connections import create_connection
from dswr.operations import session
from dswr.roles.catalog import list_builtin_agents

FORCED = {"agents": ["claude-code", "codex"], "search": "forced", "fetch": "forced"}
REMOTE_METHODS = ("open_account", "gather_paths", "execute_steps", "run", "start_process")

# The variables, and the round trips of commit 2be12e3 for the first run and for an unchanged run.
CASES = {
    "global": (FORCED, 6, 3),
    "every agent": ({"agents": list(list_builtin_agents())}, 6, 3),
    "detected agents": ({}, 6, 3),
    "shared project": ({**FORCED, "scopes": ["global", "~/src/a"]}, 6, 4),
    "glob": ({**FORCED, "agents": ["claude-code"], "scopes": ["~/src/*"]}, 6, 3),
    "default command": ({**FORCED, "server_command": None}, 8, 5),
}


class CountingConnection:
    def __init__(self, delegate, calls):
        self._delegate, self._calls = delegate, calls

    def __getattr__(self, name):
        if name in REMOTE_METHODS:
            self._calls.append(name)
        return getattr(self._delegate, name)


@pytest.mark.parametrize("case", CASES)
def test_round_trip_count_does_not_grow(home, monkeypatch, case):
    variables, first_run_limit, unchanged_run_limit = CASES[case]
    calls = []
    monkeypatch.setattr("dswr.packages.runtime.find_persistent_command", lambda: "/opt/dswr/bin/dswr")
    monkeypatch.setattr(
        session,
        "create_connection",
        lambda *arguments: CountingConnection(create_connection(*arguments), calls),
    )
    home.write(".codex/config.toml", 'web_search = "live"\n')
    home.write(".continue/config.yaml", "name: t\nversion: 1.0.0\n")
    for name in "abc":
        home.create_project(f"src/{name}")

    home.converge(**variables)
    assert 0 < len(calls) <= first_run_limit, calls
    calls.clear()
    home.converge("--exit-code", **variables)
    assert 0 < len(calls) <= unchanged_run_limit, calls
    assert "execute_steps" not in calls


def test_dswr_on_path_adds_no_round_trip(home, monkeypatch):
    calls = []
    home.write("bin/dswr", "#!/bin/sh\n").chmod(0o755)
    home.env["PATH"] += f":{home / 'bin'}"
    home.converge(agents=["opencode"])
    monkeypatch.setattr(
        session,
        "create_connection",
        lambda *arguments: CountingConnection(create_connection(*arguments), calls),
    )
    home.converge("--exit-code", agents=["opencode"])
    assert len(calls) <= 3, calls
