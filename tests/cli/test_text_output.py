"""The layout of the text output."""

import os
import pty
import re
import subprocess
import sys

from tests.support.account import SERVER_COMMAND, Home
from tests.support.stub_server import COMMAND


def test_group_equal_reports_and_isolate_failed_machine(home, tmp_path, monkeypatch):
    monkeypatch.setattr("dswr.packages.runtime.find_persistent_command", lambda: SERVER_COMMAND[0])
    homes = {name: Home(tmp_path / name) for name in ("a", "b")}
    hosts = "".join(f"    {name}: {{dswr_home: {tmp_path / name / 'home'}}}\n" for name in "abc")
    (tmp_path / "fleet.yml").write_text(
        f"all:\n  hosts:\n{hosts}  vars: {{ansible_connection: local, dswr_agents: [codex]}}\n"
    )
    run = home.run_dswr("converge", tmp_path / "fleet.yml")
    assert run.exit_code == 1
    assert "2 machines alike: a, b" in run.out
    assert run.out.count("+ mcp_servers.deepseek") == 1
    assert "c  failed" in run.out
    assert "[3/3]" in run.err
    assert all((account / ".codex/config.toml").exists() for account in homes.values())
    assert home.read_tree() == {}


def test_diff_shows_only_managed_text(home):
    home.write(".codex/AGENTS.md", "CANARY\n")
    out = home.converge("--check", "--diff", agents=["codex"], rules={"style": "One.\nTwo.\x1b[2J"}).out
    assert "+ One.\n        + Two.\\x1b[2J" in out
    assert "CANARY" not in out


def test_color_only_on_terminal(home):
    command = [sys.executable, "-m", "dswr", "converge", home.write_inventory(agents=["codex"]), "--check"]
    reader, writer = pty.openpty()
    subprocess.run(command, env=home.env, stdout=writer, check=True)
    assert b"\x1b[32m    + mcp_servers.deepseek" in os.read(reader, 4096)
    os.close(reader)
    os.close(writer)
    assert b"\x1b" not in subprocess.run(command, env=home.env, capture_output=True, check=True).stdout


def test_show_refusals_notes_and_summary(home):
    home.write(".claude.json", "{")
    lines = home.converge(
        "--check", agents=["claude-code"], scopes=["global", "~/src/*"], exit_code=1
    ).out.splitlines()
    assert re.fullmatch(r"  note: .*~/src/\*.*", lines[lines.index("box") + 1])
    assert lines[lines.index("box  claude-code  global") + 1].startswith("  ! ~/.claude.json: ")
    assert lines[-2:] == ["Plan: 0 to add, 0 to change, 0 to remove on 1 machine.", "  refused        1  box"]


def test_show_verification_results(home):
    servers = {"good": {"command": COMMAND[0], "args": list(COMMAND[1:])}, "bad": {"command": "/nowhere/x"}}
    home.converge(agents=["codex"], search="off", fetch="off", servers=servers)
    expected = r"localhost  codex  global\n  ! bad: .*\n  good: .*\n\nVerified 1 machine: 1 problem.\n"
    assert re.fullmatch(expected, home.run_dswr("verify").out)
