"""The Ansible collection, run by the real `ansible-playbook`."""

import json
import re

import pytest

from dswr.inventory.codes import InventoryCode
from dswr.model.codes import Code
from dswr.validation.codes import ValidationCode
from tests.e2e.terminal import FORCED, REPOSITORY, SCRIPTS_DIRECTORY, Terminal, run_checked, run_command
from tests.support.account import read_tree
from tests.support.machines import UIDS, start_ssh_fleet

pytestmark = pytest.mark.e2e

PLAYBOOK = REPOSITORY / "inventory/ansible/playbook.yml"
INVENTORY = """
all:
  hosts:
    box: MACHINE
  children:
    team: {hosts: {box: }}
  vars:
    tier: forced
    broken: "{{ no_such_variable }}"
    team_rules:
      jinja: "Write {{ name }} and {% raw %} as they stand."
      from_file: {file: rule.md}
    dswr_agents: {claude-code: {fetch: off}, codex: }
    dswr_search: "{{ tier }}"
    dswr_fetch: "{{ tier }}"
    dswr_rules: "{{ team_rules }}"
    dswr_scopes: [global, {path: ~/project, agents: [codex]}]
    dswr_server_command: [dswr, serve]
    dswr_api_key_env: TEAM_KEY
    dswr_servers:
      notes:
        command: notes
        args: [!unsafe "{{ raw }}", "{{ inventory_hostname }}", "{{ group_names[0] }}", 8080, "{{ origin }}"]
        timeout: 30
"""
API_KEY = "sk-team0123456789abcdef"


@pytest.fixture(scope="module")
def collections_path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("collections")
    install_arguments = ["collection", "install", "--offline", "./collection"]
    run_checked(
        SCRIPTS_DIRECTORY / "ansible-galaxy", *install_arguments, env=Terminal(directory).env, cwd=REPOSITORY
    )
    return directory / "home/.ansible/collections"


@pytest.fixture
def run_playbook(collections_path, tmp_path):
    def run_playbook(home, inventory, *flags, tasks=None, exit_code=0, **keywords):
        playbook = PLAYBOOK
        if tasks:
            playbook = tmp_path / "playbook.yml"
            playbook.write_text(
                json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks, **keywords}])
            )
        ansible_env = {
            "ANSIBLE_COLLECTIONS_PATH": str(collections_path),
            "ANSIBLE_HOME": str(tmp_path / "ansible"),
        }
        result = run_command(
            SCRIPTS_DIRECTORY / "ansible-playbook",
            "-i",
            inventory,
            playbook,
            *flags,
            env=home.env | ansible_env,
        )
        assert result.exit_code == exit_code, result.text
        return result.text

    return run_playbook


@pytest.fixture(params=["local", "ssh"])
def home(request, tmp_path):
    if request.param == "local":
        yield Terminal(tmp_path)
    else:
        with start_ssh_fleet(user="dev") as fleet:
            yield Terminal(tmp_path, fleet.homes["m1"], **fleet.hosts["m1"])


def build_task(**options):
    return {"dswr.toolkit.converge": options}


def parse_failures(output):
    """Return the result of each failed task in the `output` of `ansible-playbook`."""
    return [json.loads(text) for text in re.findall(r"^fatal: .*: FAILED! => (.*)", output, re.MULTILINE)]


def test_task_and_command_write_same_bytes(home, run_playbook):
    inventory = home.seed_user_files().directory / "team.yml"
    home.create_project()
    home.env["TEAM_KEY"] = API_KEY
    inventory.write_text(INVENTORY.replace("MACHINE", json.dumps(home.machine)))
    (home.directory / "rule.md").write_text("From a file: {{ too }}\n")
    (home.directory / "group_vars").mkdir()
    (home.directory / "group_vars/team.yml").write_text("origin: from-group-vars\n")
    before = home.read_tree()
    run_checked(*home.command, "converge", inventory, env=home.env)
    expected_tree, tree_with_mtimes = home.read_tree(), home.read_tree(times=True)
    assert "Write {{ name }} and {% raw %}" in home.read_text(".codex/AGENTS.md")
    arguments = home.read_json(".claude.json")["mcpServers"]["notes"]["args"]
    assert arguments == ["{{ raw }}", "box", "team", "8080", "from-group-vars"]
    assert "ok=1    changed=0" in run_playbook(home, inventory)
    assert home.read_tree(times=True) == tree_with_mtimes

    assert "changed=1" in run_playbook(home, inventory, tasks=[build_task(state="absent")])
    assert home.read_tree() == before
    tree_with_mtimes = home.read_tree(times=True)
    plan = run_playbook(home, inventory, "--check", "--diff", "-vvv")
    assert home.read_tree(times=True) == tree_with_mtimes
    assert "changed=1" in plan
    assert "+ Write {{ name }}" in plan
    assert not [text for text in (API_KEY, "# mine", "# Notes", "Bash(rm", "numStartups") if text in plan]

    assert "changed=1" in run_playbook(home, inventory)
    assert home.read_tree() == expected_tree
    assert home.run_dswr("uninstall", inventory).exit_code == 0
    assert home.read_tree() == before


def test_refusal_fails_task_and_force_and_prune_options_apply(tmp_path, run_playbook):
    home = Terminal(tmp_path)
    home.write(".claude.json", {"mcpServers": {"deepseek": {"url": "https://mine.example"}}})
    before = home.read_tree()
    inventory = home.write_inventory(**FORCED)
    refused = run_playbook(home, inventory, exit_code=2)
    assert "failed=1" in refused and "claude-code: global: " in refused and "mine.example" not in refused
    [failure] = parse_failures(refused)
    diagnostics = [*section["diagnostics"] for section in failure["sections"]]
    assert Code.UNMANAGED_VALUE_CONFLICT in [diagnostic["code"] for diagnostic in diagnostics]
    assert home.read_toml(".codex/config.toml")["web_search"] == "disabled"

    no_scopes = {"vars": {"dswr_scopes": []}}
    tasks = [
        build_task(force=True) | {"register": "dswr_forced"},
        build_task() | no_scopes | {"register": "dswr_unpruned"},
        build_task(prune=True) | no_scopes | {"register": "dswr_pruned"},
        {"assert": {"that": ["dswr_forced.changed", "dswr_unpruned.status == 'ok'", "dswr_pruned.changed"]}},
    ]
    run_playbook(home, inventory, tasks=tasks)
    assert home.read_tree() == before


def test_invalid_input_is_reported_and_changes_nothing(tmp_path, run_playbook):
    home = Terminal(tmp_path)
    inventory = home.write_inventory(**FORCED)
    (tmp_path / "password").write_text("dummy")
    encrypt_arguments = [
        "encrypt_string",
        "--vault-password-file",
        tmp_path / "password",
        "--name",
        "hidden",
        "sesame",
    ]
    vault = run_checked(
        SCRIPTS_DIRECTORY / "ansible-vault", *encrypt_arguments, env=home.env | {"HOME": str(tmp_path)}
    )
    (tmp_path / "vault.yml").write_text(vault.out)
    servers = {"a": {"command": "a", "args": ["{{ hidden }}"]}}
    # Each case is a task, its diagnostic code and a part of its message. Ansible's own errors have no code.
    cases = [
        (build_task() | {"vars": {"dswr_serach": "off"}}, InventoryCode.UNKNOWN_VARIABLE, '"dswr_search"'),
        (build_task() | {"vars": {"dswr_fetch": "force"}}, ValidationCode.INVALID_CHOICE, '"forced"'),
        (build_task() | {"vars": {"dswr_api_key_env": "NO_KEY"}}, Code.API_KEY_UNUSABLE, "NO_KEY"),
        (build_task() | {"vars": {"dswr_servers": servers}}, InventoryCode.VAULT_VALUE, "Ansible Vault"),
        (build_task(state="gone"), None, "must be one of: present, absent"),
        (build_task() | {"delegate_to": "localhost"}, None, "neither delegate_to nor async"),
    ]
    tasks = [case | {"ignore_errors": True} for case, _, _ in cases]
    flags = ["-e", f"@{tmp_path}/vault.yml", "--vault-password-file", tmp_path / "password"]
    output = run_playbook(home, inventory, *flags, tasks=tasks)
    for failure, (_, code, expected_text) in zip(parse_failures(output), cases, strict=True):
        assert failure.get("error_code") == code and expected_text in failure["msg"], failure
    assert f"ignored={len(cases)}" in output and "sesame" not in output
    [failure] = parse_failures(run_playbook(home, "localhost,", "-c", "local", exit_code=2))
    assert failure["error_code"] == InventoryCode.MISSING_OWNER and "dswr_owner" in failure["msg"]
    assert home.read_tree() == {}


def test_task_reports_missing_dswr_package(tmp_path, run_playbook):
    home = Terminal(tmp_path)
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['dswr'] = None\n")
    home.env["PYTHONPATH"] = str(tmp_path)
    assert "dswr is not installed in the Python that runs Ansible" in run_playbook(
        home, home.write_inventory(), exit_code=2
    )


def test_task_uses_connection_keywords_and_flags_and_reports_unreachable_machine(tmp_path, run_playbook):
    with start_ssh_fleet(user="dev", sudo=True) as fleet:
        home = Terminal(tmp_path)
        address = {name: fleet.hosts["m1"][name] for name in ("ansible_host", "ansible_port")}
        inventory = home.write_fleet_inventory(
            {"up": address, "down": address | {"ansible_port": 1}}, **FORCED
        )
        config = tmp_path / "ssh_config"
        config.write_text(fleet.ssh_config.read_text().replace("User dev", "User other"))
        flags = ["-u", "dev", f"--ssh-common-args=-F {config}"]
        output = run_playbook(
            home, inventory, *flags, tasks=[build_task()], exit_code=4, become=True, become_user="root"
        )
        recap = {line.split()[0]: line for line in output.splitlines() if "unreachable=" in line}
        assert "changed=1    unreachable=0" in recap["up"]
        assert "unreachable=1    failed=0" in recap["down"]
        assert (fleet.directory / "users/root/.claude.json").stat().st_uid == UIDS["root"]
        assert read_tree(fleet.homes["m1"]) == {}


def test_module_documentation_loads(collections_path, tmp_path):
    env = Terminal(tmp_path).env | {"ANSIBLE_COLLECTIONS_PATH": str(collections_path)}
    page = run_checked(SCRIPTS_DIRECTORY / "ansible-doc", "--json", "dswr.toolkit.converge", env=env).json
    assert set(page["dswr.toolkit.converge"]["doc"]["options"]) == {"state", "force", "prune"}
