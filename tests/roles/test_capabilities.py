"""Roles that declare capabilities and have no tasks, starting from the example in the manual."""

import json

import pytest
import yaml

from dswr.roles.catalog import Catalog
from tests.roles.harness import get_refusal, list_planned_codes, read_manual_examples, write_role_files
from tests.support.account import SERVER_COMMAND
from tests.support.stub_server import COMMAND

META = "roles/acme/meta.yml"
EXAMPLE = read_manual_examples()
ACME = {"roles": ["acme"], "agents": ["acme"]}
FORCED = ACME | {"search": "forced", "fetch": "forced"}
USER, PROJECT = ".acme/config.json", "project/.acme.json"
EXA = {"httpUrl": "https://mcp.exa.ai/mcp"}


def write_role(home, **changes):
    """Write the example with `changes` merged into its capabilities. None removes a capability or a parameter."""
    meta = yaml.safe_load(EXAMPLE[META])
    capabilities = meta["capabilities"]
    for name, change in changes.items():
        if change is None:
            del capabilities[name]
        elif isinstance(change, dict):
            merged = capabilities.get(name, {}) | change
            capabilities[name] = {key: value for key, value in merged.items() if value is not None}
        else:
            capabilities[name] = change
    write_role_files(home, {META: json.dumps(meta)})


@pytest.mark.parametrize("encode", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_converge_manual_example_in_global_and_shared_scope(home, encode):
    write_role_files(home, {name: encode(text) for name, text in EXAMPLE.items()})
    assert "+ disabledTools[]" in home.run_dswr("converge", home.directory / "inventory.yml", "--check").out
    home.write(USER, {"servers": {"mine": EXA, "notes": {"command": "n"}}})
    home.write(PROJECT, {"servers": {"tavily": {"command": "t", "enabled": True}}})
    servers = {"docs": {"url": "https://a.example", "bearer_token_env": "T"}}
    managed = {
        "docs": {"httpUrl": "https://a.example", "headers": {"Authorization": "Bearer ${T}"}},
        "deepseek": {
            "command": SERVER_COMMAND[0],
            "args": ["serve"],
            "env": {"DEEPSEEK_API_KEY": "${DEEPSEEK_API_KEY}"},
        },
    }
    with home.converged(
        **FORCED, servers=servers, rules={"a": "Test."}, scopes=["global", home.create_project()]
    ):
        assert home.read_json(USER) == {
            "servers": {"mine": EXA | {"enabled": False}, "notes": {"command": "n"}, **managed},
            "disabledTools": ["web_search", "web_fetch"],
        }
        assert home.read_json(PROJECT) == {
            "servers": {"tavily": {"command": "t", "enabled": False}, **managed},
            "disabledTools": ["web_search", "web_fetch"],
        }
        for name in (".acme/AGENTS.md", "project/AGENTS.md"):
            assert "Test." in home.read_text(name) and "deepseek_fetch" in home.read_text(name)


@pytest.mark.parametrize(
    ("server", "code"),
    [
        ({"timeout": 5}, "unsupported-field"),
        ({"disabled_tools": ["t"]}, "unsupported-field"),
        ({"args": ["${HOME}"]}, "expanded-text"),
    ],
)
def test_refuse_only_server_that_role_cannot_express(home, server, code):
    write_role(home)
    assert "server s:" in get_refusal(home, code, **ACME, servers={"s": {"command": "s", **server}})
    assert list(home.read_json(USER)["servers"]) == ["deepseek"]


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"mcp_servers": None}, "capability-missing"),
        ({"rules": None}, "capability-missing"),
        ({"web_tools": None}, "web-tool-switch-missing"),
        ({"web_tools": {"fetch": None}}, "web-tool-switch-missing"),
        ({"mcp_servers": {"disable": None}}, "competitor-switch-missing"),
        ({"mcp_servers": {"variable": None}}, "unsupported-field"),
    ],
)
def test_refuse_forced_without_required_declaration(home, changes, code):
    write_role(home, **changes)
    home.write(USER, {"servers": {"mine": EXA}})
    before = home.read_tree()
    assert get_refusal(home, code, **FORCED)
    assert home.read_tree() == before


@pytest.mark.parametrize("name", [USER, PROJECT])
@pytest.mark.parametrize(
    ("config", "code"),
    [
        ({"disabledTools": ["deepseek__deepseek_fetch"]}, "forced-tool-disabled"),
        ({"off": ["deepseek"]}, "server-blocked"),
    ],
)
def test_refuse_forced_if_user_disables_server_or_tool(home, name, config, code):
    write_role(home, mcp_servers={"disable": None, "exclude": ["off"]})
    scopes = [home.create_project()]
    home.write(name, config)
    assert get_refusal(home, code, **FORCED, scopes=scopes)
    home.converge(**ACME, scopes=scopes)


def test_refuse_only_inventory_rule_without_rules_capability(home):
    write_role(home, rules=None, web_tools=None)
    variables = ACME | {"search": "optional", "fetch": "optional", "rules": {"a": "Test."}}
    assert "rule a:" in get_refusal(home, "capability-missing", **variables)
    assert list(home.read_json(USER)["servers"]) == ["deepseek"]


def test_refuse_unshared_project_without_local_file(home):
    write_role(home)
    assert get_refusal(
        home, "no-file-in-scope", **ACME, scopes=[{"path": home.create_project(), "shared": False}]
    )


@pytest.mark.parametrize(
    ("switch", "disabled"),
    [
        ({"disable": {"paused": True}}, {"servers": {"mine": EXA | {"paused": True}}}),
        ({"disable": None, "exclude": ["off"]}, {"servers": {"mine": EXA}, "off": ["mine"]}),
    ],
)
def test_forced_project_requires_user_competitor_to_be_disabled(home, switch, disabled):
    write_role(home, mcp_servers=switch)
    variables = FORCED | {"scopes": [home.create_project()]}
    home.write(USER, {"servers": {"mine": EXA}})
    assert '"mine"' in get_refusal(home, "competitor-in-user-config", **variables)
    home.write(USER, disabled)
    with home.converged(**variables):
        assert "mine" not in home.read_text(PROJECT)


def test_disable_competitor_in_local_file_of_unshared_project(home):
    meta = EXAMPLE[META].replace("project: .acme.json", "shared: .acme.json, unshared: .acme.local.json")
    write_role_files(home, {META: meta.replace("project: AGENTS.md", "unshared: AGENTS.local.md")})
    home.write("project/.acme.local.json", {"servers": {"mine": EXA}})
    with home.converged(**FORCED, scopes=[{"path": home.create_project(), "shared": False}]):
        assert home.read_json("project/.acme.local.json")["servers"]["mine"]["enabled"] is False


def test_refuse_competitor_in_file_that_is_only_read(home):
    sources = "servers: [{file: [project_config, user_config, other], path: [servers]}]\nfiles:\n"
    write_role_files(
        home, {META: EXAMPLE[META].replace("files:\n", sources + "  other: {syntax: json, path: ~/o.json}\n")}
    )
    home.write("o.json", {"servers": {"mine": EXA}})
    assert '"mine"' in get_refusal(home, "competitor-switch-missing", **FORCED)


def test_read_entries_by_declared_key_names(home):
    fields = {"command": "exec", "args": "argv", "url": ["remote", "endpoint"]}
    write_role(home, mcp_servers={"fields": fields, "disable": {"active": False}, "variable": "%NAME%"})
    home.write(
        USER,
        {
            "servers": {
                "a": {"remote": {"endpoint": EXA["httpUrl"]}},
                "b": {"exec": "npx", "argv": ["tavily-mcp"]},
            }
        },
    )
    with home.converged(**FORCED):
        servers = home.read_json(USER)["servers"]
        assert (servers["a"]["active"], servers["b"]["active"]) == (False, False)
        assert servers["deepseek"]["env"] == {"DEEPSEEK_API_KEY": "%DEEPSEEK_API_KEY%"}
    home.write(
        USER, {"servers": {"deepseek": {"exec": SERVER_COMMAND[0], "argv": ["serve"], "active": False}}}
    )
    assert USER in get_refusal(home, "forced-tool-disabled", **FORCED)


@pytest.mark.parametrize("fields", [{}, {"command": "exec", "args": "argv"}])
def test_verify_servers_of_role(home, fields):
    write_role(home, mcp_servers={"fields": fields})
    servers = {"stub": {"command": COMMAND[0], "args": COMMAND[1:]}}
    home.converge(
        **ACME, search="off", fetch="off", servers=servers, scopes=["global", home.create_project()]
    )
    run = home.run_dswr("verify", home.directory / "inventory.yml", "--json")
    assert (run.exit_code, run.diagnostic_codes) == (0, ["server-ok", "server-ok"])


def test_import_servers_of_role_if_it_is_built_in(home, monkeypatch):
    write_role(home, mcp_servers={"fields": {"url": "endpoint"}})
    monkeypatch.setattr("dswr.roles.catalog.list_builtin_agents", lambda: ("acme",))
    monkeypatch.setattr("dswr.roles.catalog.BUILT_IN_DIRECTORY", str(home.directory / "roles"))
    entry_format = Catalog(str(home.directory), ["acme"]).entry_format
    monkeypatch.setattr("dswr.roles.catalog._load_entry_format", lambda: entry_format)
    home.write(
        USER,
        {"servers": {"docs": {"endpoint": "https://a.example", "headers": {"Authorization": "Bearer ${T}"}}}},
    )
    variables = yaml.safe_load(home.run_dswr("import").out)["all"]["vars"]
    assert variables["dswr_servers"] == {"docs": {"url": "https://a.example", "bearer_token_env": "T"}}


def test_write_permissions_and_trust(home):
    write_role(
        home,
        disabled_tools={"file": "config", "path": ["deny"], "value": "{{ item.name }}.{{ item.value }}"},
        allow_tools={"file": "config", "path": ["allow"], "value": "{{ item.name }}"},
        trust={
            "file": "user_config",
            "path": ["trusted"],
            "is_trusted": "nearest(get(files.user_config, 'trusted'), project)",
        },
    )
    servers = {"s": {"command": "s", "disabled_tools": ["t"]}}
    variables = ACME | {"scopes": [home.create_project()], "servers": servers, "allow_tools": True}
    assert "trust-pending" in list_planned_codes(home, **variables)
    with home.converged(**variables, trust_projects=True):
        assert (home.read_json(PROJECT)["deny"], home.read_json(PROJECT)["allow"]) == (["s.t"], ["deepseek"])
        assert home.read_json(USER) == {"trusted": [str(home / "project")]}


@pytest.mark.parametrize(
    ("marker", "keys"), [("", ["a", "servers"]), ("- capabilities: [mcp_servers]\n", ["servers", "a"])]
)
def test_run_capabilities_after_tasks_unless_positioned(home, marker, keys):
    task = "- {name: Set, key: {file: config, path: [a], value: 1}}"
    write_role_files(home, {META: EXAMPLE[META], "roles/acme/tasks.yml": marker + task})
    with home.converged(**ACME):
        assert list(home.read_json(USER)) == keys


def test_accept_explicit_dependency_on_base_role(home):
    write_role_files(home, {META: EXAMPLE[META] + "dependencies: [common/deepseek]\n"})
    with home.converged(**ACME):
        assert list(home.read_json(USER)["servers"]) == ["deepseek"]


@pytest.mark.parametrize(
    ("old", "new", "code", "line", "subject"),
    [
        ("agent: Acme", "tested: '1'", "role-invalid-capability", 6, '"agent"'),
        ("  rules:", "  rule:", "unknown-key", 8, '"rules"?'),
        ("{file: instructions}", "{file: instruction}", "role-unknown-file", 8, '"instructions"?'),
        ("{file: instructions}", "{file: config}", "role-invalid-task", 8, "markdown"),
        ("{file: instructions}", "true", "wrong-type", 8, "rules"),
        ("{file: instructions}", "{file: instructions, text: '{{ txt }}'}", "undefined-variable", 8, "txt"),
        (
            "{file: config, path: [servers]",
            "{file: conf, path: [servers]",
            "role-unknown-file",
            7,
            '"config"?',
        ),
        ("{url: httpUrl}", "{uri: httpUrl}", "unknown-key", 7, '"url"?'),
        ("{url: httpUrl}", "{url: false}", "invalid-value", 7, "unsupported"),
        ("${NAME}", "${name}", "invalid-value", 7, "NAME"),
        ("{enabled: false}", "{}", "invalid-value", 7, "disable"),
        ("{enabled: false}", "{enabled: false}, exclude: [a]", "role-invalid-capability", 7, '"exclude"'),
        ("{enabled: false}", "{enabled: false}, name_key: id", "role-invalid-capability", 7, '"name_key"'),
        (" path: [disabledTools],", "", "role-invalid-capability", 9, '"path"'),
        ("fetch: web_fetch", "value: false", "role-invalid-capability", 9, '"value"'),
    ],
)
def test_report_invalid_capability_with_file_and_line(home, old, new, code, line, subject):
    assert old in EXAMPLE[META]
    write_role_files(home, {META: EXAMPLE[META].replace(old, new)})
    message = home.converge("--json", **ACME, exit_code=2).get_message(code)
    assert f"meta.yml:{line}:" in message and subject in message
    assert home.read_tree() == {}
