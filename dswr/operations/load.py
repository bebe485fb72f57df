"""Loading machines from an inventory, with their agents checked against the available roles."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from dswr.inventory import loader
from dswr.model.machine import Machine
from dswr.roles.catalog import list_agent_names


def load_inventory(
    path: str | os.PathLike[str],
    *,
    extra_vars: Sequence[str] = (),
    limit: str | None = None,
    local: bool = False,
    local_as: str | None = None,
) -> list[Machine]:
    """Return the selected machines in inventory order. The options are `-e`, `--limit`, `--local` and `--as`."""
    return loader.load_machines(
        os.fspath(path),
        list_agents=list_agent_names,
        extra_arguments=extra_vars,
        limit=limit,
        local=local,
        local_as=local_as,
    )


def load_ansible_machine(task_variables: Mapping[str, Any]) -> Machine:
    """Return the machine that an Ansible task with these variables is about."""
    return loader.load_ansible_machine(task_variables, list_agents=list_agent_names)
