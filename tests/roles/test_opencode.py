import itertools
import json

import pytest

from dswr.model.machine import TIERS
from tests.roles.harness import get_refusal

NEW = {"agents": {"opencode": {"version": "2.2.5"}}}
MCP = {**NEW, "integration": "mcp"}
FORCED = {"search": "forced", "fetch": "forced"}
CONFIG, PLUGIN = ".config/opencode/opencode.json", ".config/opencode/plugins/dswr/index.js"
PROJECT_PLUGIN = "project/.opencode/plugins/dswr/index.js"
EXA = {"type": "remote", "url": "https://mcp.exa.ai/mcp"}


def build_rule(action, effect):
    return {"action": action, "resource": "*", "effect": effect}


def install_package(home, package, version):
    home.write("npm/package.json", {"name": package, "version": version})
    home.write("npm/bin/opencode", "#!/bin/sh\n").chmod(0o755)
    home.env["PATH"] = f"{home / 'npm/bin'}:/usr/bin:/bin"


@pytest.mark.parametrize(("search", "fetch"), list(itertools.product(TIERS, TIERS))[1:])
def test_converge_each_pair_of_tiers(home, search, fetch):
    tiers = {"search": search, "fetch": fetch}
    has_rule = bool({search, fetch} & {"preferred", "forced"})
    with home.converged(**NEW, **tiers):
        assert f'[SEARCH]: "{search}", [FETCH]: "{fetch}"' in home.read_text(PLUGIN)
        assert (home / CONFIG).exists() == has_rule
    with home.converged(**MCP, **tiers):
        config = home.read_json(CONFIG)
        entry = config["mcp"]["deepseek"]
        assert (entry["command"], entry["codemode"]) == (["/opt/dswr/bin/dswr", "serve"], False)
        assert ("DEEPSEEK_ENABLE_FETCH" in entry.get("environment", {})) == (fetch == "off")
        assert config.get("permission", {}) == {
            f"web{name}": "deny" for name in tiers if tiers[name] == "forced"
        }
        assert config.get("instructions") == (["~/.config/opencode/dswr-rules.md"] if has_rule else None)


@pytest.mark.parametrize(
    ("package", "version", "note"),
    [
        ("@opencode/cli", "2.2.5", ""),
        ("@opencode/cli", "10.0.0", ""),
        ("opencode-ai", "1.18.0", "1.18.0"),
        ("other", "2.0.0", "unknown"),
    ],
)
def test_select_integration_by_installed_version(home, package, version, note):
    install_package(home, package, version)
    with home.converged("--json", agents=["opencode"]) as run:
        assert ("plugin-unsupported" in run.diagnostic_codes) == bool(note)
        assert not note or note in run.get_message("plugin-unsupported")
        assert (home / PLUGIN).exists() == (not note) == ("mcp" not in home.read_json(CONFIG))


def test_keep_committed_plugin_if_version_is_unknown(home):
    variables = {"agents": ["opencode"], "scopes": [home.create_project()]}
    home.converge(**variables | NEW)
    home.converge("--exit-code", **variables)
    install_package(home, "opencode-ai", "1.18.0")
    assert get_refusal(home, "plugin-unsupported", **variables)
    assert (home / PROJECT_PLUGIN).exists()
    home.converge(**variables, integration="mcp")
    assert not (home / PROJECT_PLUGIN).exists()


def test_switching_integration_equals_first_converge(home):
    home.write(CONFIG, '{/*c*/"permission":{"webfetch":"ask"},}')
    before, states = home.read_tree(), []
    for variables in NEW, MCP, NEW, MCP:
        home.converge(**variables, **FORCED)
        states.append({name: data for name, data in home.read_tree().items() if name.startswith(".config")})
    assert states[:2] == states[2:] and states[0] != states[1]
    home.uninstall()
    assert home.read_tree() == before


@pytest.mark.parametrize("name", ["opencode.jsonc", ".opencode/opencode.json"])
def test_edit_config_with_highest_precedence(home, name):
    home.write("project/opencode.json", "{}")
    home.write(f"project/{name}", '{/*c*/"theme":"x",}')
    with home.converged(**MCP, scopes=[home.create_project()]):
        assert '/*c*/"theme":"x",' in home.read_text(f"project/{name}") and "deepseek" in home.read_text(
            f"project/{name}"
        )
        assert home.read_text("project/opencode.json") == "{}"


@pytest.mark.parametrize(
    ("variable", "subdirectory"), [("XDG_CONFIG_HOME", "/opencode"), ("OPENCODE_CONFIG_DIR", "")]
)
def test_relocate_files_by_environment_variable(home, variable, subdirectory):
    home.env[variable] = str(home / "moved")
    with home.converged(**NEW):
        assert (home / f"moved{subdirectory}/plugins/dswr/index.js").exists() and not (
            home / ".config"
        ).exists()
        assert home.read_json(f"moved{subdirectory}/opencode.json")["instructions"] == [
            f"~/moved{subdirectory}/dswr-rules.md"
        ]


def test_append_denial_to_list_of_rules(home):
    home.write(CONFIG, {"permissions": [build_rule("*", "allow")]})
    with home.converged(**MCP, fetch="forced"):
        assert home.read_json(CONFIG)["permissions"] == [
            build_rule("*", "allow"),
            build_rule("webfetch", "deny"),
        ]


@pytest.mark.parametrize(
    ("variables", "config", "code", "subject"),
    [
        (MCP, {"permission": "allow"}, "permissions-format", '{"*": "allow"}'),
        (MCP, {"permission": {"webfetch": "ask", "*": "allow"}}, "denial-overridden", "webfetch"),
        (
            MCP,
            {"permissions": [build_rule("webfetch", "deny"), build_rule("*", "ask")]},
            "denial-overridden",
            "webfetch",
        ),
        (MCP, {"mcp": {"servers": {"deepseek": EXA}}}, "unmanaged-value-conflict", "deepseek"),
        (MCP, {"mcp": {"deepseek": EXA | {"enabled": False}}}, "forced-tool-disabled", "deepseek_web_search"),
        (NEW, {"plugins": ["-dswr"]}, "plugin-disabled", "`plugins`"),
    ],
)
def test_refuse_forced_if_it_cannot_be_enforced(home, variables, config, code, subject):
    home.write(CONFIG, config)
    before = home.read_tree()
    assert subject in get_refusal(home, code, **variables, **FORCED)
    assert home.read_tree() == before


def test_disable_competitors_in_their_entries(home):
    home.write(CONFIG, {"mcp": {"exa": EXA, "elasticsearch": {"type": "local", "command": ["es"]}}})
    home.write(CONFIG + "c", {"mcp": {"servers": {"other": EXA}}})
    with home.converged(**NEW, **FORCED):
        servers = home.read_json(CONFIG)["mcp"]
        assert servers["exa"]["enabled"] is False and "enabled" not in servers["elasticsearch"]
        assert home.read_json(CONFIG + "c")["mcp"]["servers"]["other"]["disabled"] is True


def test_project_needs_global_scope_to_disable_user_competitor(home):
    home.write(CONFIG, {"mcp": {"exa": EXA}})
    project = home.create_project()
    assert '"exa"' in get_refusal(home, "competitor-in-user-config", **NEW, **FORCED, scopes=[project])
    with home.converged(**NEW, **FORCED, scopes=["global", project]):
        assert "exa" not in home.read_text("project/opencode.json")


def test_unshared_project_accepts_plugin_but_no_server(home):
    scopes = [{"path": home.create_project(), "shared": False}]
    with home.converged(**NEW, **FORCED, scopes=scopes):
        assert "/.opencode/plugins/dswr.local/index.js" in home.read_text("project/.git/info/exclude")
        assert home.read_json(CONFIG) == {"instructions": [".opencode/dswr-rules.local.md"]}
    assert get_refusal(home, "no-file-in-scope", **MCP, scopes=scopes)


def test_write_inventory_servers(home):
    servers = {
        "notes": {
            "command": "n",
            "args": ["$X"],
            "env_vars": ["T"],
            "timeout": 5,
            "disabled_tools": ["drop"],
        },
        "docs": {"url": "https://docs.example/mcp", "bearer_token_env": "T"},
    }
    with home.converged(**NEW, servers=servers):
        config = home.read_json(CONFIG)
        assert config["mcp"] == {
            "notes": {"type": "local", "command": ["n", "$X"], "timeout": 5000, "codemode": False},
            "docs": {
                "type": "remote",
                "url": "https://docs.example/mcp",
                "headers": {"Authorization": "Bearer {env:T}"},
                "oauth": False,
                "codemode": False,
            },
        }
        assert config["permission"] == {"notes_drop": "deny"}
    file_reference = {"notes": {"command": "n", "args": ["{file:notes}"]}}
    assert get_refusal(home, "expanded-text", **NEW, servers=file_reference)


def test_complete_user_entry_in_version_2_layout(home):
    home.write(CONFIG, {"mcp": {"servers": {"exa": EXA}}})
    with home.converged(**NEW, servers={"exa": {"url": EXA["url"]}}):
        assert home.read_json(CONFIG)["mcp"] == {"servers": {"exa": EXA | {"codemode": False}}}


def test_quote_server_command_in_plugin(home):
    command = ['C:\\a "b"\n`c` </script>\u2028.exe', "serve"]
    with home.converged(**NEW, server_command=command):
        [line] = [line for line in home.read_text(PLUGIN).splitlines() if line.startswith("const ARGV")]
        assert json.loads(line.partition("=")[2]) == command
