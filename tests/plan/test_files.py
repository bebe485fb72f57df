"""Hand-edited, linked, relocated and invalid files."""

import os

import pytest

from dswr.model.codes import Code
from dswr_modules.editors.codes import EditCode

FORCED = {"agents": ["claude-code", "codex"], "search": "forced", "fetch": "forced"}
CONFIG = ".codex/config.toml"


def test_invalid_file_refuses_only_its_agent(any_home):
    any_home.write(".claude.json", '{"mcpServers":{"mine":')
    run = any_home.converge("--json", **FORCED, exit_code=1)
    assert "~/.claude.json: line 1, column 23" in run.get_message(EditCode.INVALID_SYNTAX)
    assert any_home.read_text(".claude.json") == '{"mcpServers":{"mine":'
    assert not (any_home / ".claude").exists()
    assert any_home.read_toml(CONFIG)["web_search"] == "disabled"


def test_unsupported_comment_refuses_converge_but_not_uninstall(home):
    home.converge(**FORCED)
    home.write(".claude/settings.json", "// mine\n" + home.read_text(".claude/settings.json"))
    message = home.converge("--json", **FORCED, exit_code=1).get_message(EditCode.REJECTED_EXTENSION)
    assert "~/.claude/settings.json" in message
    assert "comment" in message
    home.uninstall()
    assert "// mine" in home.read_text(".claude/settings.json")
    assert "WebSearch" not in home.read_text(".claude/settings.json")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (CONFIG, "[mcp_servers.mine]\n# why\ncommand='m'\nextra=1"),
        (CONFIG, "[features]\na=true"),
        (CONFIG, "[mcp_servers.deepseek-mine]\ncommand='m'\n"),
        (".codex/AGENTS.md", "# Notes"),
        (".claude.json", '{\r\n\t"n": 12345678901234567890,\r\n\t"f": 1.0,\r\n\t"s": "\\u00e9"\r\n}'),
        *((name, empty) for name in (CONFIG, ".claude.json", ".codex/AGENTS.md") for empty in ("", "\ufeff")),
    ],
)
def test_preserve_unmanaged_bytes(any_home, name, content):
    any_home.write(name, content)
    with any_home.converged(**FORCED):
        text = any_home.read_text(name)
        assert all(line.rstrip(",") in text for line in content.splitlines())
        assert ("\r\n" in content) == ("\n" not in text.replace("\r\n", ""))
        assert any_home.read_toml(CONFIG)["web_search"] == "disabled"
        assert any_home.read_text(".codex/AGENTS.md").count("deepseek_fetch") == 1


@pytest.mark.parametrize("markers", [["begin"], ["end"], ["begin", "begin", "end"], ["begin", "end"] * 2])
def test_refuse_unbalanced_markers(home, markers):
    home.write(".codex/AGENTS.md", "".join(f"<!-- dswr:deepseek {marker} -->\nmine\n" for marker in markers))
    assert "AGENTS.md: line" in home.converge_refused(agents=["codex"]).get_message(EditCode.INVALID_MARKERS)


def test_reformatted_file_is_not_drift(any_home):
    any_home.write(CONFIG, "# mine\nmodel = 'm'\n")
    any_home.converge(**FORCED)
    for name in (CONFIG, ".codex/AGENTS.md", ".claude/rules/dswr-deepseek.md", ".claude.json"):
        any_home.write(name, any_home.read_text(name).replace("# mine\n", "").replace("\n", "\r\n"))
    any_home.converge("--exit-code", **FORCED)
    any_home.uninstall()
    assert any_home.read_toml(CONFIG) == {"model": "m"}
    assert set(any_home.read_tree()) == {".codex", CONFIG}


def test_command_with_backslashes_and_quotes_round_trips(any_home):
    command = 'C:\\Users\\u\\a "b".exe'
    with any_home.converged(**FORCED, server_command=[command]):
        assert any_home.read_toml(CONFIG)["mcp_servers"]["deepseek"]["command"] == command
        assert any_home.read_json(".claude.json")["mcpServers"]["deepseek"]["command"] == command


def test_preserve_symlink(any_home):
    any_home.write("dotfiles/s.json", "{}\n")
    (any_home / ".claude").mkdir()
    (any_home / ".claude/settings.json").symlink_to("../dotfiles/s.json")
    with any_home.converged(**FORCED):
        assert (any_home / ".claude/settings.json").is_symlink()
        assert any_home.read_json("dotfiles/s.json")["permissions"]["deny"] == ["WebSearch", "WebFetch"]


def test_uninstall_file_moved_behind_symlink(any_home):
    any_home.converge(**FORCED)
    (any_home / CONFIG).rename(any_home / "moved.toml")
    (any_home / CONFIG).symlink_to("../moved.toml")
    any_home.converge("--exit-code", **FORCED)
    any_home.uninstall()
    assert any_home.read_text(CONFIG) == ""


def test_preserve_hard_link(any_home):
    os.link(any_home.write(CONFIG, "model = 'm'\n"), any_home / "hard-link.toml")
    with any_home.converged(**FORCED):
        assert any_home.read_toml("hard-link.toml")["web_search"] == "disabled"


@pytest.mark.parametrize(
    ("create_file", "code", "detail"),
    [
        (lambda path: path.symlink_to("nowhere"), Code.BROKEN_SYMLINK, "~/.codex/nowhere"),
        (lambda path: path.touch(0o444), Code.FILE_READ_ONLY, CONFIG),
        (lambda path: path.mkdir(), Code.FILE_UNREADABLE, CONFIG),
        (lambda path: path.write_text("a = 1", "utf-16"), EditCode.INVALID_ENCODING, "UTF-16"),
        (lambda path: path.write_text("mcp_servers = 3"), EditCode.TYPE_MISMATCH, "mcp_servers"),
    ],
)
def test_refuse_unwritable_file(any_home, create_file, code, detail):
    (any_home / ".codex").mkdir()
    create_file(any_home / CONFIG)
    message = any_home.converge_refused(agents=["codex"]).get_message(code)
    assert CONFIG in message
    assert detail in message


@pytest.mark.parametrize("mode", [0o600, 0o640])
def test_preserve_file_mode(any_home, mode):
    any_home.write(CONFIG, "").chmod(mode)
    with any_home.converged(**FORCED):
        assert any_home.read_tree()[CONFIG][0] == mode


def test_write_only_relocated_directories(home):
    directories = {"CLAUDE_CONFIG_DIR": "c", "CODEX_HOME": "x", "XDG_CONFIG_HOME": "g", "XDG_STATE_HOME": "s"}
    home.env |= {name: str(home / directory) for name, directory in directories.items()}
    with home.converged(**FORCED, settings={"count": 3}):
        assert {path.name for path in home.path.iterdir()} == set(directories.values())
        assert {"c/.claude.json", "c/settings.json", "x/config.toml"} < set(home.read_tree())


def test_move_entries_after_relocation(home):
    home.converge(agents=["codex"])
    home.env["CODEX_HOME"] = str(home / "moved")
    home.converge(agents=["codex"])
    assert (home / "moved/config.toml").exists()
    assert not (home / ".codex").exists()


def test_refuse_relative_relocation(home):
    home.env["CODEX_HOME"] = "here"
    assert "CODEX_HOME" in home.converge_refused(agents=["codex"]).get_message(Code.PATH_NOT_ABSOLUTE)
    assert home.read_tree() == {}


def test_secrets_reach_no_output_or_facts(any_home):
    any_home.env["DEEPSEEK_API_KEY"] = "CANARY-key"
    other_server = '{"mcpServers":{"tavily":{"command":"t","env":{"T":"CANARY-token"}}}}'
    any_home.write(".claude.json", other_server)
    any_home.write(CONFIG, 'web_search = "CANARY-0123456789"\ntoken = "CANARY-2"\n')
    outputs = [any_home.converge(*flags, **FORCED).text for flags in (["--check", "--diff"], ["--json"])]
    paths_with_secret = {
        name for name, (_, data, _) in any_home.read_tree().items() if b"CANARY" in (data or b"")
    }
    assert {name.partition("replaced")[0] for name in paths_with_secret} == {
        ".claude.json",
        CONFIG,
        ".local/state/dswr/",
    }
    assert all(b"CANARY-key" not in (data or b"") for _, data, _ in any_home.read_tree().values())
    any_home.write(".claude.json", other_server[:-3] + "!")
    outputs += [any_home.converge(**FORCED, exit_code=1).text, any_home.uninstall("--diff", exit_code=1).text]
    assert "CANARY" not in "".join(outputs)
