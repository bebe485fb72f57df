"""`Machine.variables`: the inventory's variables as roles read them."""

import pytest

from dswr.inventory import loader, role_variables
from dswr.inventory.codes import InventoryCode
from dswr.templating import render_template
from dswr.templating.codes import TemplateCode
from dswr.validation.codes import ValidationCode
from dswr.yaml_source import Unsafe, Vault
from tests.inventory.support import expect_error, list_agents, load_inventory, load_machine, write_files

TOKEN = "ghp_" + "a1B2" * 9


def is_plain_data(value):
    if type(value) is dict:
        return all(map(is_plain_data, [*value, *value.values()]))
    if type(value) is list:
        return all(map(is_plain_data, value))
    return value is None or type(value) in (str, int, float, bool)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ("x: [a, 1, 1.5, true, ~]", ["a", 1, 1.5, True, None]),
        ("x: {a: ['{{ inventory_hostname }}'], b: !unsafe '{{ b }}'}", {"a": ["web"], "b": "{{ b }}"}),
        ("x: '{{ y }}'\ny: [{a: '{{ z + 1 }}'}]\nz: 1", [{"a": 2}]),
        ("x: '{{ y | combine(z) }}'\ny: {a: '{{', b: 1}\nz: {a: '{{ 2 }}'}", {"a": 2, "b": 1}),
        ("x: '{{ (1, group_names) }}'", [1, ["ungrouped"]]),
        ("x: '{{ [y] }}'\ny: !unsafe '{{ z }}'", ["{{ z }}"]),
        ("x: {token_env: GITHUB_TOKEN, password: ~}", {"token_env": "GITHUB_TOKEN", "password": None}),
    ],
)
def test_return_templated_plain_data(variables, expected):
    value = load_machine(variables).variables["x"]
    assert value == expected
    assert is_plain_data(value)


def test_merge_all_sources_and_magic_variables(working_directory):
    write_files(
        {"group_vars/web.yml": "a: group\nb: group\nc: group", "host_vars/w.lan.yml": "b: host\nc: host"}
    )
    first, second = load_inventory(
        "web: {hosts: {w.lan: , other: }}", extra_arguments=["c=extra group_names=x"]
    )
    assert dict(first.variables) == {
        "a": "group",
        "b": "host",
        "c": "extra",
        "inventory_hostname": "w.lan",
        "inventory_hostname_short": "w",
        "group_names": ["web"],
        "inventory_dir": str(working_directory),
    }
    assert is_plain_data(dict(first.variables))
    assert (len(first.variables), second.variables["b"], first.variables.get("absent")) == (7, "group", None)


def test_keep_rule_text_of_dswr_variables_untemplated():
    variables = load_machine(
        "dswr_fetch: off\ndswr_rules: {auth: 'Use {{ x }} here.'}\ndswr_scopes: ['/{{ inventory_hostname }}']"
    ).variables
    assert variables["dswr_rules"] == {"auth": "Use {{ x }} here."}
    assert (variables["dswr_fetch"], variables["dswr_scopes"]) == ("off", ["/web"])


@pytest.mark.parametrize("template", ["{{ names }}", "{{ names | list }}"])
def test_ignore_unused_invalid_variables(template):
    machine = load_machine("names: [a]\nbroken: '{{'\nlocked: !vault abc\nansible_password: hunter2")
    assert {"broken", "locked", "ansible_password"} <= set(machine.variables)
    assert ("broken" in machine.variables, "absent" in machine.variables) == (True, False)
    assert render_template(template, machine.variables) == ["a"]
    assert machine == load_machine("other: 1")
    assert machine != machine._replace(owner="other")
    assert "hunter2" not in repr(machine)


def test_render_variable_once_on_first_use(monkeypatch):
    variables = load_machine("x: \"{{ lookup('env', 'TEAM') }}\"").variables
    monkeypatch.setenv("TEAM", "first")
    assert variables["x"] == "first"
    monkeypatch.setenv("TEAM", "second")
    assert variables["x"] == "first"
    with pytest.raises(TypeError):
        variables["x"] = "third"


@pytest.mark.parametrize(
    ("variables", "code", "prefix"),
    [
        ("x:\n- a\n- '{{ absent }}'", TemplateCode.UNDEFINED_VARIABLE, "6: x[1]: "),
        ("x: !vault abc", InventoryCode.VAULT_VALUE, "4: x: "),
        ("x: '{{ y }}'\ny: {a: !vault abc}", InventoryCode.VAULT_VALUE, "5: x.a: "),
        ("x: '{{ x }}'", InventoryCode.TEMPLATE_CYCLE, "4: x: "),
        ("x: {a: '{{ x }}', b: '{{ x }}'}", InventoryCode.LIMIT_EXCEEDED, "4: x: "),
        ("x: '{{ lookup }}'", ValidationCode.WRONG_TYPE, "4: x: "),
    ],
)
def test_report_location_of_used_invalid_variable(variables, code, prefix):
    message = expect_error(code, render_template, "{{ x | default(1) }}", load_machine(variables).variables)
    assert message.startswith(f"inventory.yml:{prefix}")


def test_limit_size_of_repeated_mappings(monkeypatch):
    monkeypatch.setattr(role_variables, "MAX_RESULT_SIZE", 100)
    chain = "".join(f"v{n}: {{a: '{{{{ v{n + 1} }}}}', b: '{{{{ v{n + 1} }}}}'}}\n" for n in range(40))
    expect_error(InventoryCode.LIMIT_EXCEEDED, load_machine(chain + "v40: 1").variables.get, "v0")


@pytest.mark.parametrize(
    "variables",
    [
        "api_token: hunter2",
        "api_token: 123456789012345",
        "api_token: [hunter2]",
        "ansible_password: hunter2",
        "ansible_become_pass: 1234",
        f"x: {TOKEN}",
        f"x: {{{TOKEN}: 1}}",
        "x: {db: {password: hunter2}}",
        "x: [--token, hunter2]",
        "x: ['{{ flag }}', hunter2]\nflag: --token",
        "x: 'a{{ db.password }}'\ndb: {password: hunter2}",
        "x: '{{ db }}'\ndb: {password: hunter2}",
        "x: '{{ ansible_password }}'\nansible_password: 1234",
        "x: ['{{ y }}']\ny: '{{ ansible_ssh_pass }}'\nansible_ssh_pass: abc",
        "x: '{{ [y, api_token] }}'\ny: hunter2\napi_token: hunter2",
        "x: \"{{ lookup('env', 'MY_TOKEN') }}\"",
    ],
)
def test_reject_credential_without_printing_it(variables, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "hunter2")
    name = variables.partition(":")[0]
    message = expect_error(InventoryCode.PLAINTEXT_SECRET, load_machine(variables).variables.get, name)
    assert message.startswith((f"inventory.yml:4: {name}", f"inventory.yml:5: {name}"))
    assert not any(secret in message for secret in ("hunter2", "1234", TOKEN))


def test_read_variables_of_ansible_task():
    task_variables = {
        "inventory_hostname": Unsafe("a.lan"),
        "group_names": ["web"],
        "playbook_dir": "/playbooks",
        "dswr_owner": "team",
        "names": ["{{ inventory_hostname_short }}", Unsafe("{{ b }}")],
        "locked": Vault(),
    }
    variables = loader.load_ansible_machine(task_variables, list_agents=list_agents).variables
    assert (variables["names"], variables["group_names"]) == (["a", "{{ b }}"], ["web"])
    expect_error(InventoryCode.VAULT_VALUE, variables.get, "locked")
    del task_variables["dswr_owner"]
    expect_error(
        InventoryCode.MISSING_OWNER, loader.load_ansible_machine, task_variables, list_agents=list_agents
    )


def test_keep_variables_of_local_machine_untemplated():
    assert loader.build_local_machine("me", {"x": ("{{ a }}",)}, ".", list_agents=list_agents).variables[
        "x"
    ] == ["{{ a }}"]
