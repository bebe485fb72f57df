"""The `dswr_*` variables: their results, their errors, and their agreement with the JSON Schema."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from dswr.inventory import loader, schema
from dswr.inventory.codes import InventoryCode
from dswr.model.machine import Competitors, ConnectionSettings, Machine, Options, Rule, Scope, Server
from dswr.validation.codes import ValidationCode
from dswr.yaml_source.codes import YamlCode
from tests.inventory.support import (
    contains_details,
    expect_error,
    format_inventory,
    list_agents,
    load_inventory,
    load_machine,
    write_files,
)

ROOT = Path(__file__).parents[2]
TOKEN = "ghp_" + "a1B2" * 9
SCHEMA_VALIDATOR = jsonschema.Draft7Validator(schema.build_json_schema())


def matches_schema(variables):
    return SCHEMA_VALIDATOR.is_valid(yaml.safe_load(format_inventory(variables)))


def test_apply_defaults(working_directory):
    assert load_machine("other: 1") == Machine(
        "web", "inventory.yml", str(working_directory), ConnectionSettings("ssh", "web")
    )


@pytest.mark.parametrize(
    ("variable", "expected"),
    [
        ("dswr_search: forced", "forced"),
        ("dswr_fetch: off", "off"),
        ("dswr_fetch: \"{{ 'off' }}\"", "off"),
        ("dswr_state: absent", "absent"),
        ("dswr_integration: mcp", "mcp"),
        ("dswr_allow_tools: yes", True),
        ("dswr_trust_projects: 'false'", False),
        ("dswr_delegate: true", True),
        ("dswr_routing: {review: deepseek, default: ask}", {"review": "deepseek", "default": "ask"}),
        ("dswr_server_command: [/bin/x, 010]", ("/bin/x", "010")),
        ("dswr_competitors: {add: [a], exempt: b}", Competitors(("a",), ("b",))),
        ("dswr_owner: team", "team"),
        ("dswr_api_key_env: DEEPSEEK_API_KEY", "DEEPSEEK_API_KEY"),
        ("dswr_wheelhouse: /wheels", "/wheels"),
        ('dswr_wheelhouse: "/a\\nb\u3000c"', "/a\nb\u3000c"),
        ("dswr_roles: [acme]", ("acme",)),
        ("dswr_settings: {count: 5, blockedDomains: [a.org]}", {"count": 5, "blockedDomains": ["a.org"]}),
        ("dswr_settings: {count: \"{{ '5' }}\"}", {"count": 5}),
        ("dswr_settings:", {}),
        ("dswr_agents: detected", None),
        ("dswr_agents: codex", {"codex": {}}),
        ("dswr_agents: []", {}),
        ("dswr_agents: {codex: , cursor: {version: 1.10}}", {"codex": {}, "cursor": {"version": "1.10"}}),
        ("dswr_agents: [acme]\ndswr_roles: [acme]", {"acme": {}}),
        (
            "dswr_scopes: [global, ./a, ~/src/*]",
            (Scope(), Scope("./a", is_shared=True), Scope("~/src/*", is_glob=True)),
        ),
        (
            "dswr_scopes: [{path: global, agents: [codex]}, {path: a, shared: false, fetch: off}]",
            (Scope(agents={"codex": {}}), Scope("a", overrides={"fetch": "off"})),
        ),
        ("dswr_servers:", ()),
        (
            "dswr_servers: {gh: {command: gh, args: [-p, 80], env: {A: on, B: 1.10, C: ''}, env_vars: [T]}}",
            (Server("gh", "gh", ("-p", "80"), {"A": "on", "B": "1.10", "C": ""}, ("T",)),),
        ),
        (
            "dswr_servers: {d: {url: 'https://d/', bearer_token_env: T, timeout: 9, agents: [codex]}}",
            (Server("d", url="https://d/", bearer_token_env="T", timeout=9, agents=("codex",)),),
        ),
        (
            "dswr_servers: {d: {url: 'http://d', headers: {X-Team: a}, disabled_tools: [rm]}}",
            (Server("d", url="http://d", headers={"X-Team": "a"}, disabled_tools=("rm",)),),
        ),
        (
            "dswr_rules: {a: '{{ a }}', b: {text: \"\\n  {% b\\r\\n\", agents: [codex]}}",
            (Rule("a", "{{ a }}"), Rule("b", "  {% b", ("codex",))),
        ),
    ],
)
def test_accept_valid_value_in_loader_and_schema(variable, expected):
    machine = load_machine(variable)
    fields = machine.options._asdict() | machine._asdict()
    assert fields[variable.partition(":")[0].removeprefix("dswr_")] == expected
    assert matches_schema(variable)


@pytest.mark.parametrize(
    ("variable", "code", "detail"),
    [
        (
            "dswr_search: force",
            ValidationCode.INVALID_CHOICE,
            'dswr_search: "force" ... did you mean "forced"?',
        ),
        (
            "dswr_search: on",
            ValidationCode.INVALID_CHOICE,
            'dswr_search: "on" ... off, optional, preferred, forced',
        ),
        ("dswr_search:", ValidationCode.INVALID_CHOICE, "dswr_search: an empty value"),
        ("dswr_serch: off", InventoryCode.UNKNOWN_VARIABLE, '"dswr_serch" ... did you mean "dswr_search"?'),
        ("dswr-search: off", InventoryCode.UNKNOWN_VARIABLE, 'did you mean "dswr_search"?'),
        ("dswr_version: 1", InventoryCode.UNKNOWN_VARIABLE, '"dswr_version"'),
        ("dswr_allow_tools: maybe", ValidationCode.WRONG_TYPE, 'dswr_allow_tools: ... "maybe"'),
        ("dswr_agents:", ValidationCode.WRONG_TYPE, "dswr_agents: ... list"),
        (
            "dswr_agents: {codex: {dswr_fetch: off}}",
            ValidationCode.UNKNOWN_KEY,
            'dswr_agents.codex: ... did you mean "fetch"?',
        ),
        ("dswr_agents: {codex: forced}", ValidationCode.WRONG_TYPE, "dswr_agents.codex: ... mapping"),
        (
            "dswr_agents: {codex: {settings: {cuont: 1}}}",
            InventoryCode.INVALID_SETTING,
            'did you mean "count"?',
        ),
        ("dswr_settings: {count: 0}", InventoryCode.INVALID_SETTING, "dswr_settings.count: count "),
        (
            "dswr_settings: {searchEnabled: false}",
            InventoryCode.INVALID_SETTING,
            "dswr_settings.searchEnabled: ... shared",
        ),
        (
            "dswr_routing: {reveiw: ask}",
            ValidationCode.UNKNOWN_KEY,
            'dswr_routing: ... did you mean "review"?',
        ),
        ("dswr_routing: {review: me}", ValidationCode.INVALID_CHOICE, 'dswr_routing.review: "me"'),
        ("dswr_scopes: [{agents: [codex]}]", ValidationCode.MISSING_KEY, 'dswr_scopes[0]: ... "path"'),
        (
            "dswr_scopes: [{path: global, shared: true}]",
            InventoryCode.CONFLICTING_KEYS,
            'dswr_scopes[0]: ... "shared"',
        ),
        ("dswr_scopes: [~]", ValidationCode.WRONG_TYPE, "dswr_scopes[0]: ... an empty value"),
        ("dswr_home: ''", InventoryCode.EMPTY_VALUE, "dswr_home: "),
        ("dswr_server_command: dswr serve", ValidationCode.WRONG_TYPE, "dswr_server_command: ... list"),
        ("dswr_server_command: []", InventoryCode.EMPTY_VALUE, "dswr_server_command: "),
        ("dswr_roles: [../x]", InventoryCode.INVALID_NAME, "dswr_roles[0]: "),
        ("dswr_api_key_env: a-b", InventoryCode.INVALID_NAME, "dswr_api_key_env: ... environment variable"),
        ("dswr_servers: {a.b: {command: x}}", InventoryCode.INVALID_NAME, 'dswr_servers: "a.b"'),
        ("dswr_servers: {a: {}}", ValidationCode.MISSING_KEY, 'dswr_servers.a: ... "command" ... "url"'),
        (
            "dswr_servers: {a: {command: x, url: 'http://x'}}",
            InventoryCode.CONFLICTING_KEYS,
            'dswr_servers.a: ... "command" ... "url"',
        ),
        (
            "dswr_servers: {a: {url: 'http://x', env: {}}}",
            InventoryCode.CONFLICTING_KEYS,
            'dswr_servers.a: "env" ... "command"',
        ),
        ("dswr_servers: {a: {url: 'ftp://x'}}", InventoryCode.INVALID_URL, "dswr_servers.a.url: "),
        (
            "dswr_servers: {a: {command: x, env: {A B: 1}}}",
            InventoryCode.INVALID_NAME,
            'dswr_servers.a.env: "A B"',
        ),
        (
            "dswr_servers: {a: {command: x, timeout: 0.5}}",
            ValidationCode.WRONG_TYPE,
            "dswr_servers.a.timeout: ",
        ),
        ("dswr_rules: {a: {text: x, file: inventory.yml}}", InventoryCode.CONFLICTING_KEYS, "dswr_rules.a"),
        ("dswr_rules: {a: ' '}", InventoryCode.EMPTY_VALUE, "dswr_rules.a: "),
    ],
)
def test_reject_invalid_value_in_loader_and_schema(variable, code, detail):
    text = expect_error(code, load_machine, variable)
    assert text.startswith("inventory.yml:4: ")
    assert contains_details(text, detail)
    assert not matches_schema(variable)


@pytest.mark.parametrize(
    ("variable", "code", "detail"),
    [
        (
            "dswr_agents:\n- codex\n- claude",
            InventoryCode.UNKNOWN_AGENT,
            ':6: dswr_agents[1]: "claude" ... did you mean "claude-code"?',
        ),
        ("dswr_agents:\n  codex:\n  acme:", InventoryCode.UNKNOWN_AGENT, ':6: dswr_agents: "acme"'),
        ("\xa0dswr_search: off", InventoryCode.UNKNOWN_VARIABLE, 'did you mean "dswr_search"?'),
        ("dswr_roles: [absent]", "missing-role", ':4: dswr_roles: ... "absent"'),
        (
            "dswr_rules: {a: {file: absent.md}}",
            YamlCode.UNREADABLE_SOURCE,
            ":4: dswr_rules.a.file: ... absent.md",
        ),
        ("dswr_owner: !vault abc", InventoryCode.VAULT_VALUE, ":4: dswr_owner: "),
        (
            'dswr_servers: {a: {command: x, args: ["\\0"]}}',
            InventoryCode.CONTROL_CHARACTER,
            "dswr_servers.a.args[0]: ... NUL",
        ),
        (
            'dswr_servers: {a: {url: "http://x", headers: {A: "b\\r\\nC: d"}}}',
            InventoryCode.CONTROL_CHARACTER,
            "dswr_servers.a.headers.A: ... one line",
        ),
    ],
)
def test_reject_value_that_schema_cannot_check(variable, code, detail):
    assert contains_details(expect_error(code, load_machine, variable), detail)


@pytest.mark.parametrize(
    ("variable", "code"),
    [
        ("dswr_servers: {a: {command: x, env: {API_KEY: hunter2}}}", InventoryCode.PLAINTEXT_SECRET),
        ("dswr_servers: {a: {command: x, args: [--token, hunter2]}}", InventoryCode.PLAINTEXT_SECRET),
        ("dswr_servers: {a: {command: x, args: [--token=hunter2]}}", InventoryCode.PLAINTEXT_SECRET),
        (
            "dswr_servers: {a: {command: x, args: [\"{{ lookup('env', 'MY_TOKEN') }}\"]}}",
            InventoryCode.PLAINTEXT_SECRET,
        ),
        (
            "dswr_servers: {a: {command: x, env: {A: 'x{{ db.password }}'}}}\ndb: {password: hunter2}",
            InventoryCode.PLAINTEXT_SECRET,
        ),
        ("dswr_servers: {a: {url: 'https://me:hunter2@x/'}}", InventoryCode.PLAINTEXT_SECRET),
        (
            "dswr_servers: {a: {url: 'https://x/', headers: {Authorization: Bearer hunter2}}}",
            InventoryCode.PLAINTEXT_SECRET,
        ),
        (
            f"dswr_servers: {{a: {{url: 'https://x/', bearer_token_env: {TOKEN}}}}}",
            InventoryCode.INVALID_NAME,
        ),
        ("dswr_servers: {a: {command: x, env_vars: [TOKEN=hunter2]}}", InventoryCode.INVALID_NAME),
        ("dswr_servers: {a: {command: x, env: {TOKEN=hunter2}}}", InventoryCode.INVALID_NAME),
        ("dswr_server_command: [x, --api-key, hunter2]", InventoryCode.PLAINTEXT_SECRET),
        ("dswr_settings: {apiKey: hunter2}", InventoryCode.INVALID_SETTING),
        (f"dswr_settings: {{{TOKEN}: 1}}", InventoryCode.INVALID_SETTING),
        (f"dswr_search: {TOKEN}", ValidationCode.INVALID_CHOICE),
        ("dswr_search: \"{{ lookup('env', 'MY_TOKEN') }}\"", ValidationCode.INVALID_CHOICE),
    ],
)
def test_reject_credential_without_printing_it(variable, code, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "hunter2")
    text = expect_error(code, load_machine, variable)
    assert text.startswith("inventory.yml:4: dswr_")
    assert "hunter2" not in text
    assert TOKEN not in text


def test_keep_yaml_boolean_word_in_string_setting():
    assert load_machine("dswr_settings: {language: no}").settings == {"language": "no"}


def test_normalize_rule_file_relative_to_inventory():
    write_files({"team/i.yml": format_inventory("dswr_rules: {a: {file: '{{ inventory_hostname }}.md'}}")})
    write_files({"team/web.md": "\ufeff\r\n  one {{ x }}\r\n\r\ntwo\r\n \r\n"})
    [machine] = loader.load_machines("team/i.yml", list_agents=list_agents)
    assert machine.options.rules == (Rule("a", "  one {{ x }}\n\ntwo"),)
    write_files({"team/web.md": "one".encode("utf-16")})
    assert "web.md: " in expect_error(
        YamlCode.SOURCE_ENCODING, loader.load_machines, "team/i.yml", list_agents=list_agents
    )


def test_apply_overrides_to_options():
    machine = load_machine(
        "dswr_rules: {a: A}\ndswr_search: forced\n"
        "dswr_agents: {codex: {search: optional, fetch: optional, rules: {b: B}, settings: {count: 2}}}\n"
        "dswr_scopes: [{path: a, fetch: off, agents: {codex: {settings: {maxResults: 3}}}}]"
    )
    expected = Options("optional", "off", settings={"count": 2, "maxResults": 3}, rules=(Rule("b", "B"),))
    assert machine.get_options("codex", machine.scopes[0]) == expected


def test_build_local_machine_without_templating(working_directory):
    variables = {
        "dswr_agents": ("codex",),
        "dswr_home": "/{{ a }}",
        "ansible_host": "far",
        "dswr_fetch": False,
    }
    assert loader.build_local_machine("me", variables, ".", list_agents=list_agents) == Machine(
        "me",
        "init",
        str(working_directory),
        ConnectionSettings(home="/{{ a }}"),
        Options(fetch="off"),
        {"codex": {}},
    )
    message = expect_error(
        ValidationCode.INVALID_CHOICE,
        loader.build_local_machine,
        "me",
        {"dswr_fetch": "force"},
        ".",
        list_agents=list_agents,
    )
    assert message == 'dswr_fetch: "force" is not a tier; did you mean "forced"?'
    assert expect_error(
        InventoryCode.UNKNOWN_VARIABLE,
        loader.build_local_machine,
        "me",
        {"dswr_x": 1},
        ".",
        list_agents=list_agents,
    ).startswith('"dswr_x"')


def test_schema_file_matches_generated_schema():
    jsonschema.Draft7Validator.check_schema(schema.build_json_schema())
    assert json.loads((ROOT / "inventory/schema.json").read_text()) == schema.build_json_schema()


def test_load_documentation_examples():
    examples = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/inventory.md").read_text("utf-8"), re.S)
    assert [len(load_inventory(text)) for text in examples] == [21, 1]
    assert all(SCHEMA_VALIDATOR.is_valid(yaml.safe_load(text)) for text in examples)


def test_render_table_row_for_every_variable():
    assert [row.split("`")[1] for row in schema.render_variables_table().split("\n")[2:]] == list(
        schema.VARIABLES
    )
