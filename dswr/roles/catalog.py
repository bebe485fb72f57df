"""Finding roles: the built-in ones, and those in `roles/` beside an inventory."""

import os
from collections.abc import Iterable, Sequence
from functools import cache

from dswr import yaml_source
from dswr.model.machine import Machine
from dswr.roles.directories import BUILT_IN_DIRECTORY, COMMON_DIRECTORY, list_role_names
from dswr.roles.model import EntryFormat, Role
lazy from dswr.roles.loader import load_role


@cache
def list_builtin_agents() -> tuple[str, ...]:
    """Return the names of the built-in roles, without those in `common/`."""
    return tuple(list_role_names(BUILT_IN_DIRECTORY))


def list_agent_names(base: str, own: Sequence[str]) -> list[str]:
    """Return the names that `dswr_agents` accepts. Raises UsageError if one of the roles `own` is invalid."""
    return list(dict.fromkeys([*list_builtin_agents(), *(Catalog(base, own)[name].name for name in own)]))


class Catalog:
    """The roles that one machine can use. A role in `own` replaces a built-in one of the same name."""

    def __init__(self, base: str = "", own: Sequence[str] = ()) -> None:
        """`base` is the directory of the inventory."""
        self._directory, self.own = os.path.join(base, "roles"), own
        self.names = tuple(dict.fromkeys([*list_builtin_agents(), *own]))

    @classmethod
    def from_machine(cls, machine: Machine) -> Catalog:
        return cls(machine.inventory_directory, machine.roles)

    def __getitem__(self, name: str) -> Role:
        return load_role(self._directory if name in self.own else BUILT_IN_DIRECTORY, name, ())

    @property
    def entry_format(self) -> EntryFormat:
        """The built-in key names, followed by those that the capabilities of the user's roles declare."""
        entry_format = _load_entry_format()
        for name in self.own:
            for field, keys in self[name].entry_keys.items():
                merged = tuple(dict.fromkeys([*getattr(entry_format, field), *keys]))
                entry_format = entry_format._replace(**{field: merged})
        return entry_format

    def is_shared_file(self, agents: Iterable[str], path: str, syntax: str) -> bool:
        """Return whether any role may commit `path`. `agents` are tried first, so that few roles are loaded."""
        names = [*(agent for agent in agents if agent in self.names), *self.names]
        return any(self[name].is_shared_file(path, syntax) for name in names)


@cache
def _load_entry_format() -> EntryFormat:
    fields = yaml_source.load_file(f"{COMMON_DIRECTORY}/mcp_servers/entry_format.yml")
    return EntryFormat(**{field: tuple(keys) for field, keys in fields.items()})
