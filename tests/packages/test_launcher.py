"""The registered command, and the runtime and symlink that it needs. The installer is a stub."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from dswr.errors import DswrError, RefusalError
from dswr.model.codes import Code
from dswr.packages import runtime
from dswr.packages.runtime.codes import RuntimeCode

SCRIPT = "#!/bin/sh\n# from dswr.cli import main\n"
ROOT, LINK = ".local/share/dswr", ".local/bin/dswr"
GLOBAL = {"agents": ["claude-code"], "server_command": None}
SHARED = {**GLOBAL, "scopes": ["~/project"]}


def write_program(path, text=SCRIPT):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.fixture(autouse=True)
def installs(home, monkeypatch):
    """Simulate a dswr in a temporary environment, and return the wheelhouse of each install."""
    wheelhouses = []

    def install_stub(connection, root, tools, wheelhouse):
        current = Path(root, "current")
        write_program(current / "bin/dswr")
        write_program(current / "bin/python")
        (current / "build.json").write_text(
            json.dumps({**runtime.get_build()._asdict(), "python": "python", "root": root})
        )
        wheelhouses.append(wheelhouse)

    monkeypatch.setattr(runtime, "install_runtime", install_stub)
    monkeypatch.setattr(runtime, "find_install_tools", lambda *_: runtime.InstallTools(sys.executable, None))
    monkeypatch.setattr(runtime, "find_persistent_command", lambda: None)
    monkeypatch.setattr(runtime, "get_build", lambda: runtime.Build("1.0", "one"))
    home.create_project()
    home.env["PATH"] = f"{home / '.local/bin'}:/usr/bin:/bin"
    return wheelhouses


@pytest.fixture
def persistent_command(home, monkeypatch):
    script = write_program(home.directory / "venv/bin/dswr")
    monkeypatch.setattr(runtime, "find_persistent_command", lambda: str(script))
    return script


def get_registered_command(home, name=".claude.json"):
    return home.read_json(name)["mcpServers"]["deepseek"]["command"]


def fail_install(*_):
    raise DswrError("no wheels")


def list_changes(run):
    return [(change["action"], change["file"]) for change in run.changes]


def test_register_persistent_command_without_install(home, persistent_command, installs):
    with home.converged(**GLOBAL):
        assert get_registered_command(home) == str(persistent_command)
    assert installs == []


def test_temporary_command_installs_runtime_once(home, installs):
    with home.converged(wheelhouse="/wheels", **GLOBAL):
        assert get_registered_command(home) == str(home / ROOT / "current/bin/dswr")
    assert installs == ["/wheels"]


def test_keep_runtime_until_last_owner_uninstalls(home, installs):
    home.converge(**GLOBAL)
    home.converge(name="other.yml", **GLOBAL | {"agents": ["codex"]})
    home.uninstall()
    assert (home / ROOT).is_dir()
    assert ("remove", f"~/{ROOT}") in list_changes(home.uninstall("--json", name="other.yml"))
    assert not (home / ".local").exists()
    assert len(installs) == 1


def test_keep_runtime_that_is_running(home, monkeypatch):
    home.converge(**GLOBAL)
    monkeypatch.setattr(runtime, "find_persistent_command", lambda: get_registered_command(home))
    home.converge("--exit-code", **GLOBAL)


def test_downgrade_requires_force(home, installs, monkeypatch):
    home.converge(**GLOBAL)
    monkeypatch.setattr(runtime, "get_build", lambda: runtime.Build("0.9", "two"))
    assert re.search("1.0.*0.9.*--force", home.converge_refused(**GLOBAL).get_message(Code.RUNTIME_DOWNGRADE))
    home.converge("--force", **GLOBAL)
    assert len(installs) == 2


def test_failed_install_changes_nothing(home, monkeypatch):
    monkeypatch.setattr(runtime, "install_runtime", fail_install)
    assert "no wheels" in home.converge_refused(**GLOBAL).get_message("failed")


def test_refuse_unmanaged_runtime_directory(home, monkeypatch):
    script = write_program(home / ROOT / "bin/dswr")
    assert ROOT in home.converge_refused(**GLOBAL).get_message(Code.RUNTIME_DIRECTORY_CONFLICT)
    monkeypatch.setattr(runtime, "find_persistent_command", lambda: str(script))
    with home.converged(**GLOBAL):
        assert get_registered_command(home) == str(script)


def test_shared_scope_creates_symlink_to_runtime(home):
    with home.converged(**SHARED):
        assert get_registered_command(home, "project/.mcp.json") == "dswr"
        assert (home / LINK).readlink() == home / ROOT / "current/bin/dswr"


def test_update_symlink_after_command_is_moved(home, persistent_command, monkeypatch):
    with home.converged(**SHARED):
        assert (home / LINK).readlink() == persistent_command
        moved = persistent_command.parent.rename(home.directory / "moved") / "dswr"
        monkeypatch.setattr(runtime, "find_persistent_command", lambda: str(moved))
        home.converge(**SHARED)
        assert (home / LINK).readlink() == moved


@pytest.mark.parametrize("path", [LINK, "bin/dswr"])
def test_dswr_on_path_needs_no_symlink(home, installs, path):
    script = write_program(home / path)
    home.env["PATH"] = f"{script.parent}:/usr/bin:/bin"
    with home.converged(**SHARED):
        assert not (home / LINK).is_symlink()
    assert installs == []


def test_ignore_temporary_command_on_path(home, monkeypatch):
    script = write_program(home.directory / "cache/bin/dswr")
    monkeypatch.setattr(sys, "executable", str(script.with_name("python")))
    home.env["PATH"] = f"{script.parent}:{home.env['PATH']}"
    with home.converged(**SHARED):
        assert (home / LINK).is_symlink()


def test_unmanaged_symlink_keeps_runtime(home):
    home.converge(name="global.yml", **GLOBAL)
    (home / LINK).parent.mkdir()
    (home / LINK).symlink_to(get_registered_command(home))
    home.converge(**SHARED)
    home.uninstall(name="global.yml")
    assert (home / LINK).is_file()


@pytest.mark.parametrize("kind", ["program", "text", "dangling", "earlier on PATH"])
def test_never_replace_other_program_named_dswr(home, kind):
    other = write_program(home / ("bin/dswr" if kind == "earlier on PATH" else LINK), "#!/bin/sh\n")
    home.env["PATH"] = f"{home / 'bin'}:{home.env['PATH']}"
    if kind == "text":
        other.chmod(0o644)
    elif kind == "dangling":
        other.unlink()
        other.symlink_to("gone")
    assert f"~/{other.relative_to(home.path)}" in home.converge_refused(**SHARED).get_message(
        Code.COMMAND_CONFLICT
    )


def test_replaced_symlink_survives_uninstall(home):
    home.converge(**SHARED)
    (home / LINK).unlink()
    write_program(home / LINK)
    home.uninstall()
    assert home.read_text(LINK) == SCRIPT


def test_symlink_directory_must_be_on_path_or_in_profile(home):
    home.env["PATH"] = "/usr/bin:/bin"
    home.write(".profile", "# PATH=$HOME/.local/bin:$PATH\n")
    assert "~/.local/bin" in home.converge_refused(**SHARED).get_message(Code.COMMAND_NOT_ON_PATH)
    home.write(".profile", '[ -d "$HOME/.local/bin" ] && PATH="$HOME/.local/bin:$PATH"\n')
    with home.converged(**SHARED):
        assert (home / LINK).is_symlink()


def test_converge_without_install_imports_no_installer(home, persistent_command):
    script = f"""
import sys
from dswr import cli
from dswr.packages import runtime
runtime.find_persistent_command = lambda: {str(persistent_command)!r}
assert cli.main(["converge", {home.write_inventory(**GLOBAL)!r}]) == 0
print(*sys.modules)
"""
    imported = subprocess.check_output([sys.executable, "-c", script], env=home.env, text=True).split()
    assert "dswr.packages.launcher" in imported
    assert not {"dswr.packages.runtime.wheel", "dswr.packages.runtime.installer", "importlib.metadata"} & set(
        imported
    )


@pytest.mark.parametrize(
    ("agent", "name", "old", "new"),
    [
        ("claude-code", ".claude.json", '"--delegate"', '"-v"'),
        ("pi", ".pi/agent/extensions/dswr.js", "\n", "\n\n"),
    ],
)
def test_uninstall_removes_edited_launch_of_removed_server(home, agent, name, old, new):
    before = home.read_tree()
    home.converge(agents=[agent], server_command=None, delegate=True)
    assert old in home.read_text(name)
    home.write(name, home.read_text(name).replace(old, new))
    assert "also removes your edits" in home.uninstall().out
    assert home.read_tree() == before


def test_retry_after_concurrent_write_installs_once(home, installs, monkeypatch):
    install = runtime.install_runtime
    monkeypatch.setattr(
        runtime, "install_runtime", lambda *arguments: (install(*arguments), home.write(".claude.json", "{}"))
    )
    before = home.read_tree()
    assert ("add", f"~/{ROOT}") in list_changes(home.converge("--json", **GLOBAL))
    assert len(installs) == 1
    home.uninstall()
    assert home.read_tree().keys() - before.keys() == {".claude.json"}


def test_reinstall_runtime_after_home_is_moved(home, installs):
    home.converge(**GLOBAL)
    home.path = home.path.rename(home.directory / "moved")
    home.env["HOME"] = str(home.path)
    home.converge(**GLOBAL)
    assert (len(installs), get_registered_command(home)) == (2, str(home / ROOT / "current/bin/dswr"))


def test_failed_upgrade_without_other_writes_leaves_no_journal(home, installs, monkeypatch):
    home.converge(**GLOBAL)
    monkeypatch.setattr(runtime, "get_build", lambda: runtime.Build("2.0", "two"))
    assert list_changes(home.converge("--check", "--json", **GLOBAL)) == [("change", f"~/{ROOT}")]
    with monkeypatch.context() as patch:
        patch.setattr(runtime, "install_runtime", fail_install)
        assert home.converge_refused(**GLOBAL).diagnostic_codes == ["failed"]
    assert [path.name for path in (home / ".local/state/dswr").iterdir()] == ["facts.json"]
    assert Code.INTERRUPTED_RUN not in home.converge("--check", "--json", **GLOBAL).diagnostic_codes
    home.converge(**GLOBAL)
    assert len(installs) == 2


def test_missing_interpreter_refuses_only_agents_that_need_runtime(home, installs, monkeypatch):
    def refuse_install(*_):
        raise RefusalError("no interpreter", RuntimeCode.PYTHON_NOT_FOUND)

    monkeypatch.setattr(runtime, "find_install_tools", refuse_install)
    agents = {"claude-code": {}, "codex": {"server_command": ["/opt/dswr", "serve"]}}
    run = home.converge("--json", agents=agents, server_command=None, exit_code=1)
    assert RuntimeCode.PYTHON_NOT_FOUND in run.diagnostic_codes
    assert {path for _, path in list_changes(run)} == {"~/.codex/config.toml", "~/.codex/AGENTS.md"}
    assert installs == []
