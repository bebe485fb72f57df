import pytest
import yaml

from tests.support.account import Home

GH = {"command": "gh-mcp", "args": ["stdio", "{{ text }}"], "env": {"LOG": "info"}}


def run_import(home, destination=None):
    run = home.run_dswr("import")
    assert run.exit_code == 0, run.text
    path = (destination or home).directory / "imported.yml"
    path.write_text(run.out)
    return run.out, path


def test_converge_of_import_changes_only_what_import_reported(home):
    home.write(".claude/settings.json", "{}")
    home.write(".claude.json", {"mcpServers": {"gh": GH, "db": {"command": "one"}}})
    home.write(".codex/config.toml", '[mcp_servers.db]\ncommand = "two"\n')
    text, path = run_import(home)
    run = home.run_dswr("converge", path, "--json")
    assert run.exit_code == 0
    assert {change["action"] for change in run.changes} == {"add"}
    assert [f"# converge will add {change['what']} in {change['file']}" for change in run.changes] == [
        line for line in text.splitlines() if line.startswith("#")
    ]


def test_import_copies_servers_without_secrets(home, tmp_path):
    home.write(".claude/settings.json", "{}")
    servers = {
        "gh": {**GH, "env": {"LOG": "info", "GITHUB_TOKEN": "CANARY-1", "ODD": "CANARY0123456789abc"}},
        "docs": {
            "type": "http",
            "url": "https://example.com/mcp",
            "headers": {"Authorization": "Bearer CANARY"},
        },
        "flag": {"command": "x", "args": ["--token", "CANARY-2"]},
    }
    home.write(".claude.json", {"mcpServers": servers})
    other = Home(tmp_path / "other")
    text, path = run_import(home, destination=other)
    assert "CANARY" not in text
    assert "flag is omitted" in text
    assert other.run_dswr("converge", path).exit_code == 0
    written = other.read_json(".claude.json")["mcpServers"]
    assert written["gh"]["args"] == GH["args"]
    assert written["gh"]["env"] == {"LOG": "info", "GITHUB_TOKEN": "${GITHUB_TOKEN:-}", "ODD": "${ODD:-}"}
    assert written["docs"]["headers"] == {"Authorization": "Bearer ${DOCS_TOKEN:-}"}


def test_import_represents_own_server_as_tiers(home, monkeypatch):
    monkeypatch.setattr("dswr.packages.runtime.find_persistent_command", lambda: "/opt/dswr/bin/dswr")
    home.converge(agents=["codex"], search="forced", fetch="forced")
    text, _ = run_import(home)
    assert "changes nothing" in text
    assert yaml.safe_load(text)["all"]["vars"] == {
        "dswr_agents": {"codex": {"search": "forced", "fetch": "forced"}}
    }


def test_import_fails_without_agents(home):
    run = home.run_dswr("import")  # `import` has no `--json`
    assert (run.exit_code, run.out) == (1, "")
    assert "no agent" in run.err


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "x", "env": {"DB_PASSWORD": "12345678", "DB_PW": "12345678", "ACCESSTOKEN": "/12345678"}},
        {"command": "mysql-mcp", "args": ["-p12345678"]},
        {"url": "https://hooks.example.com/services/ab12345678"},
        {"url": "${BASE}/12345678"},
        {"command": "x", "env": {"log-level": "12345678"}},
    ],
)
def test_possible_secret_is_omitted_and_other_servers_are_imported(home, entry):
    home.write(".claude/settings.json", "{}")
    home.write(".claude.json", {"mcpServers": {"odd": entry, "fine": {"command": "f"}}})
    text, _ = run_import(home)
    assert "12345678" not in text
    assert "fine" in yaml.safe_load(text)["all"]["vars"]["dswr_servers"]
