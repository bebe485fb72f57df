"""Inventory structure, machine selection, connection variables, templates and `-e`."""

import json
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dswr.errors import UsageError
from dswr.inventory import loader, resources, schema, tree
from dswr.inventory.codes import InventoryCode
from dswr.model.machine import ConnectionSettings, Rule
from dswr.secrets import MASK
from dswr.templating.codes import TemplateCode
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

FLEET = """
all:
  vars: {dswr_fetch: optional, ansible_become: true, ansible_user: "{{ undefined }}", dswr_home: /h}
  children:
    staff:
      vars: {dswr_search: forced}
      children:
        laptops:
          hosts: {dev1.example.com: {dswr_owner: one}, dev2: , twin.a.org: , twin.b.org: }
"""


@pytest.mark.parametrize(
    ("text", "code", "detail"),
    [
        ("", InventoryCode.EMPTY_INVENTORY, "inventory.yml: "),
        ("web1\nweb2\n", InventoryCode.UNSUPPORTED_FORMAT, "INI"),
        ("[web]\nweb1\n", InventoryCode.UNSUPPORTED_FORMAT, "INI"),
        ("plugin: aws_ec2", InventoryCode.UNSUPPORTED_FORMAT, "plugin"),
        ("all:", InventoryCode.EMPTY_INVENTORY, '"hosts"'),
        ("all:\n  host: {a: }", ValidationCode.UNKNOWN_KEY, ':2: "host" ... did you mean "hosts"?'),
        ("all:\n  dswr_search: off", ValidationCode.UNKNOWN_KEY, ':2: "dswr_search" ... "vars"'),
        (
            "all:\n  hosts:\n    a:\n    dswr_agents: {codex: }",
            InventoryCode.MISPLACED_VARIABLE,
            ":4: dswr_agents",
        ),
        ("all:\n  hosts: [a]", ValidationCode.WRONG_TYPE, ':2: "hosts" ... "name:"'),
        ("all: {hosts: {a: 1}}", ValidationCode.WRONG_TYPE, ':1: "a"'),
        ("all: {hosts: {-oProxyCommand=x: }}", InventoryCode.INVALID_NAME, '"-"'),
        ("all: {hosts: {'a[1:2': }}", InventoryCode.INVALID_RANGE, '"]"'),
        ("all: {hosts: {'a[2:1]': }}", InventoryCode.INVALID_RANGE, "ascending"),
        ("all: {hosts: {'a[1:2:0]': }}", InventoryCode.INVALID_RANGE, "ascending"),
        ("all: {hosts: {'a[01:100]': }}", InventoryCode.INVALID_RANGE, "same length"),
        ("all: {hosts: {'a[0:999][0:999]': }}", InventoryCode.LIMIT_EXCEEDED, "100,000"),
        (
            "all: {vars: {ansible_group_priority: high}}",
            ValidationCode.WRONG_TYPE,
            ":1: ansible_group_priority",
        ),
        ("a: {children: {b: {children: {a: , c: }}}}", InventoryCode.GROUP_CYCLE, '"a"'),
        ("a: {children: {all: }}", InventoryCode.GROUP_CYCLE, '"all"'),
        (
            "".join(f"g{n}: {{children: g{n + 1}}}\n" for n in range(70)),
            InventoryCode.LIMIT_EXCEEDED,
            "64 levels",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_reject_invalid_structure(text, code, detail):
    assert contains_details(expect_error(code, load_inventory, text), detail)


def test_limit_total_machine_count(monkeypatch):
    monkeypatch.setattr(tree, "MAX_ENTRIES", 15)
    assert "15 machines" in expect_error(
        InventoryCode.LIMIT_EXCEEDED, load_inventory, "all: {hosts: {'a[0:9]': , 'b[0:9]': }}"
    )


@pytest.mark.parametrize("file", [None, "group_vars/idle.yml", "host_vars/a.yml"])
def test_reject_misspelled_variable_in_any_source(file):
    write_files({file: "x: 1\ndswr_serch: off"} if file else {})
    text = "all: {hosts: a}\nidle: " + ("" if file else "{vars: {dswr_serch: off}}")
    message = expect_error(InventoryCode.UNKNOWN_VARIABLE, load_inventory, text)
    assert message.startswith(f'{file or "inventory.yml"}:2: "dswr_serch"')


@pytest.mark.parametrize(
    ("limit", "code", "detail"),
    [
        ("", InventoryCode.NO_MACHINE_SELECTED, '--limit: ""'),
        ("x*", InventoryCode.NO_MACHINE_SELECTED, '"x*"'),
        ("all:!laptop", InventoryCode.UNKNOWN_MACHINE, '"laptop"; did you mean "laptops"?'),
        ("laptops[9]", InventoryCode.INVALID_PATTERN, '"laptops[9]" ... 4 machines'),
        ("~(", InventoryCode.INVALID_PATTERN, '"~(" ... regular expression'),
        ("@absent", YamlCode.UNREADABLE_SOURCE, "absent: "),
    ],
)
def test_reject_invalid_limit_pattern(limit, code, detail):
    assert contains_details(expect_error(code, load_inventory, FLEET, limit=limit), detail)


@pytest.mark.parametrize(
    ("host_name", "local_as", "name", "owner"),
    [
        ("DEV1", None, "dev1.example.com", "one"),
        ("dev1.local", None, "dev1.example.com", "one"),
        ("dev2.example.com", None, "dev2", "inventory.yml"),
        ("twin.b.org", None, "twin.b.org", "inventory.yml"),
        ("other", "dev1.example.com", "dev1.example.com", "one"),
        ("dev1.example.com", "laptops", "dev1.example.com", "inventory.yml"),
    ],
)
def test_select_local_machine(host_name, local_as, name, owner, monkeypatch):
    monkeypatch.setattr("socket.gethostname", lambda: host_name)
    [machine] = load_inventory(FLEET, local=True, local_as=local_as)
    assert (machine.name, machine.owner, machine.connection_settings) == (
        name,
        owner,
        ConnectionSettings(home="/h"),
    )
    assert (machine.options.search, machine.options.fetch) == ("forced", "optional")


@pytest.mark.parametrize(
    ("host_name", "options", "code", "detail"),
    [
        ("dev1.other.org", {}, InventoryCode.UNKNOWN_MACHINE, '"dev1.other.org"'),
        ("twin", {}, InventoryCode.AMBIGUOUS_MACHINE, '"twin"'),
        ("dev2", {"limit": "twin*"}, InventoryCode.NO_MACHINE_SELECTED, '"twin*" ... "dev2"'),
        ("dev2", {"local_as": "staf"}, InventoryCode.UNKNOWN_MACHINE, 'did you mean "staff"?'),
        ("dev2", {"local_as": "staff", "limit": "all"}, InventoryCode.LIMIT_WITH_GROUP, "--as GROUP"),
    ],
)
def test_reject_invalid_local_selection(host_name, options, code, detail, monkeypatch):
    monkeypatch.setattr("socket.gethostname", lambda: host_name)
    assert contains_details(expect_error(code, load_inventory, FLEET, local=True, **options), detail)


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("localhost: ", ConnectionSettings()),
        ("localhost: {ansible_become: true}", ConnectionSettings(become_user="root")),
        ("localhost: {ansible_connection: smart}", ConnectionSettings("ssh", user="all")),
        ("localhost: {ansible_host: far}", ConnectionSettings("ssh", "far", "all")),
        ("localhost: {ansible_user: me}", ConnectionSettings("ssh", user="me")),
        ("'localhost:2222': ", ConnectionSettings("ssh", user="all", port=2222)),
        ("a: {ansible_connection: local, ansible_become_user: b}", ConnectionSettings(become_user="b")),
        ("a: {ansible_connection: local, ansible_become_user: b, ansible_become: no}", ConnectionSettings()),
        (
            "a: {ansible_ssh_user: u, ansible_port: '22', ansible_private_key_file: k, ansible_timeout: 3,"
            " ansible_ssh_common_args: -o 'A=b c', ansible_ssh_extra_args: -4}",
            ConnectionSettings("ssh", "a", "u", 22, "k", ("-o", "A=b c", "-4"), timeout=3),
        ),
        (
            "a: {ansible_connection: community.docker.docker, ansible_docker_extra_args: -H x}",
            ConnectionSettings("docker", "a", "all", extra_args=("-H", "x")),
        ),
        ("a: {ansible_connection: podman, ansible_podman_host: b}", ConnectionSettings("podman", "b", "all")),
        (
            "a: {ansible_connection: kubernetes.core.kubectl, ansible_kubectl_pod: p,"
            " ansible_kubectl_namespace: n, ansible_kubectl_container: c}",
            ConnectionSettings("kubectl", "p", extra_args=("--namespace=n", "--container=c")),
        ),
        (
            "/srv/root: {ansible_connection: community.general.chroot}",
            ConnectionSettings("chroot", "/srv/root"),
        ),
    ],
)
def test_build_connection_settings(entry, expected):
    [machine] = load_inventory(f"all: {{vars: {{ansible_user: all}}, hosts: {{{entry}}}}}")
    assert machine.connection_settings == expected


@pytest.mark.parametrize(
    ("variables", "code", "detail"),
    [
        ("ansible_connection: winrm", ValidationCode.INVALID_CHOICE, ':4: ansible_connection: "winrm"'),
        ("ansible_host: -oProxyCommand=x", ValidationCode.INVALID_VALUE, ':4: ansible_host: ... "-"'),
        ("ansible_port: 70000", ValidationCode.OUT_OF_RANGE, "from 1 to 65535"),
        (
            'ansible_ssh_common_args: -o "a',
            ValidationCode.INVALID_VALUE,
            ":4: ansible_ssh_common_args: ... quote",
        ),
        ("ansible_user: '{{ nobody }}'", TemplateCode.UNDEFINED_VARIABLE, ":4: ansible_user: ... 'nobody'"),
        (
            "ansible_user: '{{ a }}'\na: '{{ b | lower }}'\nb: '{{ a }}'",
            InventoryCode.TEMPLATE_CYCLE,
            ":5: a: ",
        ),
        ("ansible_user: '{{ a }}'\na: !vault abc", InventoryCode.VAULT_VALUE, ":5: a: "),
        (
            "ansible_user: \"{{ lookup('pipe', 'id') }}\"",
            TemplateCode.INVALID_TEMPLATE,
            "lookup('env', NAME)",
        ),
        (
            "ansible_user: '{{ v0 }}'" + "".join(f"\nv{n}: '{{{{ v{n + 1} }}}}'" for n in range(40)),
            InventoryCode.LIMIT_EXCEEDED,
            "32 levels",
        ),
        (
            "ansible_user: '{{ v0 }}'\nv30: x"
            + "".join(f"\nv{n}: '{{{{ v{n + 1} * 2 }}}}'" for n in range(30)),
            TemplateCode.INVALID_TEMPLATE,
            "too large",
        ),
        (
            "ansible_user: '{{ v0 }}'\nv30: x"
            + "".join(f"\nv{n}: '{{{{ v{n + 1} + v{n + 1} }}}}'" for n in range(30)),
            InventoryCode.LIMIT_EXCEEDED,
            "1,000,000",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_reject_invalid_connection_value_or_template(variables, code, detail):
    assert contains_details(expect_error(code, load_machine, variables), detail)


@pytest.mark.parametrize(("value", "python"), [("auto_silent", None), ("/opt/python", "/opt/python")])
def test_read_python_interpreter(value, python):
    assert load_machine(f"ansible_python_interpreter: {value}").python == python


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ inventory_hostname }} {{ inventory_hostname_short }} {{ group_names }}", "a.b a ['ungrouped']"),
        ("{{ lookup('env', 'OWNER') }}", "{{ from the environment }}"),
        ("{{ lookup('env', 'UNSET_HERE') | default('x', true) }}", "x"),
        ("{{ raw }}", "{{ raw }}"),
        ("{{ team.name }}", "A"),
        ("{{ team.list | join('+') }}", "a.b+2"),
    ],
)
def test_render_templates(template, expected, monkeypatch):
    monkeypatch.setenv("OWNER", "{{ from the environment }}")
    other_variables = (
        "raw: !unsafe '{{ raw }}'\nbroken: '{{'\nlocked: !vault abc\n"
        "team: {name: '{{ inventory_hostname_short | upper }}', x: '{{',"
        " list: ['{{ inventory_hostname }}', 2]}"
    )
    assert load_machine(f'dswr_owner: "{template}"\n{other_variables}', "a.b").owner == expected


def test_skip_templating_of_rule_text_from_other_variables():
    machine = load_machine(
        "dswr_rules: '{{ a | combine(b) }}'\na: {x: '{{ 1 }}', y: old}\nb: {y: {text: '{% y'}}"
    )
    assert machine.options.rules == (Rule("x", "{{ 1 }}"), Rule("y", "{% y"))


def test_share_validated_value_only_if_dependencies_match():
    write_files({"host_vars/c.yml": "program: other", "host_vars/d.yml": "fallback: set"})
    a, b, c, d = load_inventory(
        "all:\n  hosts: {'[a:d]': }\n  vars:\n    program: \"{{ fallback | default('x') }}\"\n"
        "    dswr_servers: {s: {command: '{{ program }}'}}\n    ansible_host: '{{ inventory_hostname }}.lan'"
    )
    assert a.options.servers is b.options.servers
    assert [machine.options.servers[0].command for machine in (a, c, d)] == ["x", "other", "set"]
    assert [machine.connection_settings.host for machine in (a, b)] == ["a.lan", "b.lan"]


def test_validate_agents_against_roles_of_each_machine():
    text = "all: {vars: {dswr_agents: [acme]}, hosts: {a: {dswr_roles: [acme]}, b: }}"
    assert load_inventory(text, limit="a")[0].agents == {"acme": {}}
    assert '"acme"' in expect_error(InventoryCode.UNKNOWN_AGENT, load_inventory, text)


def test_parse_extra_variables():
    extra = [
        "dswr_allow_tools=true dswr_agents=codex,cursor dswr_search=off who='two words'",
        "dswr_owner={{ who if true else 'a b=c' }} dswr_server_command=[/bin/x, serve]",
        "{dswr_fetch: forced}",
    ]
    machine = load_machine("dswr_fetch: optional", extra_arguments=extra)
    assert (list(machine.agents), machine.owner) == (["codex", "cursor"], "two words")
    assert machine.options[:2] == ("off", "forced")
    assert (machine.options.allow_tools, machine.options.server_command) == (True, ("/bin/x", "serve"))
    message = expect_error(
        ValidationCode.INVALID_CHOICE, load_machine, "", extra_arguments=["dswr_search=force"]
    )
    assert message.startswith('-e: dswr_search: "force"')
    assert "KEY=VALUE" in expect_error(
        InventoryCode.INVALID_EXTRA_VARS, load_machine, "", extra_arguments=["file.yml"]
    )
    assert "-e: " in expect_error(ValidationCode.WRONG_TYPE, load_machine, "", extra_arguments=["[1]"])


def test_list_variables_with_used_templates_rendered_and_secrets_masked():
    variables = (
        "dswr_fetch: off\ndswr_scopes: ['/{{ inventory_hostname }}']\n"
        "dswr_rules: {auth: 'Use {{ x }} here.'}\n"
        "unused: '{{ x }}'\nansible_become_pass: 1\nlocked: !vault abc\nodd: .inf\n"
        "app: {api_token: abcdef, argv: [--password, abcdef, -v], passwords: 3}"
    )
    write_files({"i.yml": format_inventory(variables)})
    assert json.loads(json.dumps(loader.load_variables("i.yml"), allow_nan=False))["web"] == {
        "dswr_fetch": "off",
        "dswr_scopes": ["/web"],
        "dswr_rules": {"auth": "Use {{ x }} here."},
        "unused": "{{ x }}",
        "ansible_become_pass": MASK,
        "locked": MASK,
        "odd": ".inf",
        "app": {"api_token": MASK, "argv": ["--password", MASK, "-v"], "passwords": 3},
    }


def test_load_simple_inventory_without_slow_imports():
    write_files(
        {"i.yml": format_inventory("dswr_agents: [codex]\nansible_host: '{{ inventory_hostname }}.lan'")}
    )
    code = (
        "import sys; from dswr.inventory.loader import load_machines\n"
        "print(load_machines('i.yml', list_agents=lambda *_: ['codex'])[0].connection_settings.host)\n"
        "print({'jinja2', 'dswr_server.settings', 'difflib', 'socket'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "web.lan\nset()\n"


KEYS = [
    *schema.OVERRIDE_FIELDS,
    *resources.SERVER_FIELDS,
    "path",
    "shared",
    "text",
    "file",
    "codex",
    "count",
    "a",
]
WORDS = [
    "",
    "global",
    "codex",
    "off",
    "http://x",
    "{{ a }}",
    "{{ a.a }}",
    "{{ [a] }}",
    "{{ lookup }}",
    "\0",
    "a,",
]
json_values = st.recursive(
    st.sampled_from([None, True, False, 0, 7, 1.5, *WORDS]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=2),
    max_leaves=5,
)


@settings(
    max_examples=300,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.sampled_from([*schema.VARIABLES, "ansible_port", "ansible_connection"]), json_values, json_values)
def test_return_machine_or_located_error_for_any_value(name, value, other):
    write_files({"i.yml": json.dumps({"all": {"hosts": {"web": {name: value, "a": other}}}})})
    try:
        assert loader.load_machines("i.yml", list_agents=list_agents)[0].name == "web"
        assert name in json.loads(json.dumps(loader.load_variables("i.yml")))["web"]
    except UsageError as error:
        assert str(error).startswith("i.yml:1: ")
        assert error.code != UsageError.code
