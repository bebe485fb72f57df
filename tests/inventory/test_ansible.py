"""Compares precedence, ranges and patterns with the installed Ansible."""

import json
import os
import random
import subprocess
import sys

import yaml

from dswr.inventory import loader
from tests.inventory.support import (
    list_agents,
    write_files,
)

INVENTORY = """
all:
  vars: {dswr_owner: me, level: all, dswr_scopes: ["/srv/{{ inventory_hostname_short }}"]}
  hosts:
    lonely:
    web02: {level: own}
  children:
    web:
      hosts:
        web[01:05:2]:
        web02:2222:
        web[8:10].example.com:2200: {level: range}
      vars: {level: web, dswr_owner: !unsafe "{{ raw }}"}
      children:
        edge:
          hosts: {"edge-[a:e:2][:1]": , "[2001:db8::1]:22": , "2001:db8::2": , web01: }
    db: {hosts: db1}
    ungrouped:
      hosts: {db1: , stray: }
      vars: {level: ungrouped}
staging:
  hosts: {web03: , db1: {mapping: {b: 2}}}
  vars: {level: staging, ansible_group_priority: 5, mapping: {a: 1}}
"""
FILES = {
    "inventory.yml": INVENTORY,
    "group_vars/all": "source: bare",
    "group_vars/all.yml": "source: shadowed",
    "group_vars/db.json": '{"source": "json"}',
    "group_vars/edge/1.yaml": "source: first\nfirst: 1",
    "group_vars/edge/2/inner": "source: inner",
    "group_vars/edge/3.txt": "source: skipped",
    "group_vars/edge/4~": "source: skipped",
    "group_vars/edge/.5.yml": "hidden: skipped",
    "group_vars/staging.yml": "",
    "host_vars/web02.yml": "level: file",
    "host_vars/web9.example.com/a.yml": "level: file",
}
PATTERNS = [
    "all", "web", "web:db", "web,db", "web:&staging", "web:!edge", "!web", "&staging", "!edge,web,&staging",
    "web0*", "*.example.com", "e*", "web0?", "~(web|db)0?1", "~.*g$", "ungrouped", "web[0]", "web[-1]",
    "web[1:3]", "web[7:]", "all[0:4]", "web*[2]", "edge[0],db", "2001:db8::2", "lonely db", "web,zz*",
    "@names",
]  # fmt: skip
SELECT_SCRIPT = """
import json, sys
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.loader import init_plugin_loader
init_plugin_loader()
inventory, selected = InventoryManager(DataLoader(), ["inventory.yml"]), {}
for pattern in sys.argv[1:]:
    inventory.subset(pattern)
    selected[pattern] = sorted(host.name for host in inventory.get_hosts())
print(json.dumps(selected))
"""


def run_command(*argv):
    environment = {"PATH": os.defpath, "HOME": os.getcwd(), "LC_ALL": "C.UTF-8", "PYTHONUTF8": "1"}
    result = subprocess.run(argv, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def run_ansible_inventory(*options):
    command = os.path.join(os.path.dirname(sys.executable), "ansible-inventory")
    return run_command(command, "-i", "inventory.yml", "--list", *options)


def parse_host_variables(listing):
    return json.loads(listing, object_hook=lambda d: d.get("__ansible_unsafe", d))["_meta"]["hostvars"]


def test_match_ansible_variables_and_load_its_json():
    write_files({**FILES, "extra.yml": "late: file\nmore: file"})
    extra = ["@extra.yml", 'late="two words" n=1', '{"json": [1]}']
    listing = run_ansible_inventory(*(f"--extra-vars={argument}" for argument in extra))
    expected = parse_host_variables(listing)
    for name, variables in expected.items():
        variables["dswr_scopes"] = ["/srv/" + name.partition(".")[0]]
    assert loader.load_variables("inventory.yml", extra_arguments=extra) == expected

    write_files({"elsewhere/listing.json": listing})
    from_yaml, from_json = (
        {
            machine.name: machine._replace(inventory_directory="")
            for machine in loader.load_machines(path, list_agents=list_agents)
        }
        for path in ("inventory.yml", "elsewhere/listing.json")
    )
    assert from_yaml["web01"].owner == "{{ raw }}"
    assert from_json == from_yaml
    assert list(loader.load_variables("elsewhere/listing.json", limit="staging:&web")) == ["web03"]


def test_match_ansible_selection_for_each_pattern():
    write_files({**FILES, "names": "lonely\n\nedge\n!web01\n"})
    actual = {pattern: sorted(loader.load_variables("inventory.yml", limit=pattern)) for pattern in PATTERNS}
    assert actual == json.loads(run_command(sys.executable, "-c", SELECT_SCRIPT, *PATTERNS))


def test_match_ansible_precedence_in_random_inventory():
    generator = random.Random(1)

    def make_layer(source):
        return {f"v{number}": source for number in generator.sample(range(30), 8)}

    names, machines = [f"g{number}" for number in range(25)], [f"m{number}" for number in range(40)]
    generator.shuffle(names)
    groups = [
        (
            name,
            {
                "vars": make_layer(name)
                | generator.choice([{}, {"ansible_group_priority": generator.randrange(4)}]),
                "hosts": {
                    machine: generator.choice([None, make_layer(f"{machine} in {name}")])
                    for machine in generator.sample(machines, 3)
                },
                "children": dict.fromkeys(child for child in names[index:] if generator.random() < 0.1),
            },
        )
        for index, name in enumerate(["all", *names])
    ]
    generator.shuffle(groups)
    write_files({"inventory.yml": yaml.safe_dump(dict(groups), sort_keys=False)})
    for kind, selected_names in ("group", ["all", "ungrouped", *names[::3]]), ("host", machines[::4]):
        write_files(
            {f"{kind}_vars/{name}.yml": yaml.safe_dump(make_layer(f"file {name}")) for name in selected_names}
        )
    assert loader.load_variables("inventory.yml") == parse_host_variables(run_ansible_inventory())
