"""The entry points that load machines from an inventory file, an Ansible task or plain values."""

import os
from collections.abc import Mapping, Sequence
from typing import Any
lazy import socket

from dswr.errors import UsageError
from dswr.inventory.variables import (
    AgentLister,
    GroupVariables,
    Inventory,
    MergedVariables,
    ValidationCache,
    VariableSources,
    check_variable_names,
)
from dswr.model.machine import Machine
lazy from dswr.inventory.codes import InventoryCode
lazy from dswr.inventory.listing import VariableLister
lazy from dswr.inventory.patterns import build_unknown_name_error, find_local_machine, select_machines
lazy from dswr.inventory.role_variables import RoleVariables


def load_machines(
    path: str,
    *,
    list_agents: AgentLister,
    extra_arguments: Sequence[str] = (),
    limit: str | None = None,
    local: bool = False,
    local_as: str | None = None,
) -> list[Machine]:
    """Return the selected machines of the inventory at `path`, in inventory order.

    `extra_arguments`, `limit`, `local` and `local_as` are the values of `-e`, `--limit`, `--local` and `--as`.
    """
    inventory = Inventory(path, list_agents, extra_arguments)
    owner = inventory.default_owner
    if local or local_as is not None:
        return [_build_machine(_load_local_sources(inventory, limit, local_as), owner, is_local=True)]
    return [
        _build_machine(inventory.load_machine_sources(name), owner)
        for name in _select_names(inventory, limit)
    ]


def load_variables(
    path: str, *, extra_arguments: Sequence[str] = (), limit: str | None = None
) -> dict[str, dict[str, Any]]:
    """Return each selected machine's merged variables as JSON data, with secrets masked.

    Only the variables that dswr uses are templated.
    """
    inventory, lister, variables_by_machine = Inventory(path, None, extra_arguments), VariableLister(), {}
    for name in _select_names(inventory, limit):
        variables = MergedVariables(inventory.load_machine_sources(name))
        variables.build_machine(inventory.default_owner)  # validates and renders what dswr uses
        variables_by_machine[name] = lister.list_variables(variables)
    return variables_by_machine


def build_local_machine(
    name: str, variables: Mapping[str, Any], inventory_directory: str, *, list_agents: AgentLister
) -> Machine:
    """Return a local machine from `variables`, which are not templates. Its default owner is `init`."""
    check_variable_names([variables])
    cache = ValidationCache(os.path.abspath(inventory_directory), list_agents, is_templated=False)
    return _build_machine(
        VariableSources(name, cache, GroupVariables([], {}), [variables]), "init", is_local=True
    )


def load_ansible_machine(variables: Mapping[str, Any], *, list_agents: AgentLister) -> Machine:
    """Return the machine of an Ansible task, with the owner and directory that `load_machines` would give it."""
    name, path = variables["inventory_hostname"], variables.get("inventory_file") or ""
    check_variable_names([variables])
    has_file = os.path.isfile(path)
    if not (has_file or "dswr_owner" in variables):
        message = f"{name} is not listed in an inventory file, so it needs dswr_owner"
        raise UsageError(message, InventoryCode.MISSING_OWNER)
    directory, owner = os.path.split(path) if has_file else (variables["playbook_dir"], "")
    group_variables = GroupVariables(variables["group_names"], {})
    sources = VariableSources(
        str(name), ValidationCache(directory, list_agents), group_variables, [variables]
    )
    return _build_machine(sources, owner)


def _build_machine(sources: VariableSources, default_owner: str, is_local: bool = False) -> Machine:
    return MergedVariables(sources).build_machine(default_owner, is_local, RoleVariables(sources))


def _select_names(inventory: Inventory, limit: str | None) -> list[str]:
    if not inventory.tree.machines:
        message = f'{inventory.path}: lists no machine; add one under "hosts"'
        raise UsageError(message, InventoryCode.EMPTY_INVENTORY)
    if limit is None:
        return list(inventory.tree.machines)
    names = select_machines(inventory.tree, limit)
    if not names:
        raise UsageError(f'--limit: "{limit}" selects no machine', InventoryCode.NO_MACHINE_SELECTED)
    return names


def _load_local_sources(inventory: Inventory, limit: str | None, name: str | None) -> VariableSources:
    """Return the sources for the local account. `name` is the value of `--as`: a machine or a group."""
    tree = inventory.tree
    if name is None:
        name = find_local_machine(tree, socket.gethostname())
    if name in tree.machines:
        if name not in _select_names(inventory, limit):
            message = f'--limit: "{limit}" excludes the local machine, "{name}"'
            raise UsageError(message, InventoryCode.NO_MACHINE_SELECTED)
        return inventory.load_machine_sources(name)
    if name not in tree.groups:
        raise build_unknown_name_error("--as", name, tree)
    if limit is not None:
        raise UsageError("--limit cannot be combined with --as GROUP", InventoryCode.LIMIT_WITH_GROUP)
    return inventory.get_member_sources(socket.gethostname(), tree.groups[name])
