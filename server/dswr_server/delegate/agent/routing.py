"""The tables that map each task type to a route, a model and a reasoning effort."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from dswr_server.delegate.agent.routing_file import read_routing_file, update_routing_file
from dswr_server.delegate.workspace.journal import prepare_state_path
from dswr_server.delegate.workspace.store import Store
from dswr_server.errors import ToolError
from dswr_server.settings import delegation as delegation_settings
from dswr_server.settings.resolver import Settings
from dswr_server.settings.routing import (
    EFFORTS,
    MODELS,
    ROUTES,
    ROUTING_KEYS,
    STATE_DIRECTORY_NAME,
    TASK_TYPES,
)

# The values of each table, lowest first. A table is stored in `{name}.json`.
VALUES_BY_TABLE: Mapping[str, tuple[str, ...]] = frozendict(routing=ROUTES, models=MODELS, efforts=EFFORTS)
_UNDELEGATED_TYPES = ("plan", "review", "general")
_THINKING_TYPES = ("plan", "review", "debug", "bugfix", "research")


class RoutingEntry(NamedTuple):
    value: str
    source: str

    def __str__(self) -> str:
        return self.value if self.source == "default" else f"{self.value} ({self.source})"


class RoutingTables:
    """Reads the routing files at each use, so that an edit takes effect without a restart."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._settings = settings

    def resolve_table(self, table_name: str) -> dict[str, RoutingEntry]:
        """Return the effective entry of each task type.

        A project's file can come from an untrusted clone. It can always lower a value, but can raise one only if
        `update_table` wrote that entry on this machine.
        """
        user_entries = _load_entries(self._get_path(table_name, is_project=False), table_name)
        project_entries = _load_entries(self._get_path(table_name, is_project=True), table_name)
        trusted_entries = set(
            self._store.execute_query("SELECT key, value FROM choices WHERE name = ?", table_name)
        )
        values = VALUES_BY_TABLE[table_name]
        table = {}
        for task_type in TASK_TYPES:
            entry = RoutingEntry(self._get_default_value(table_name, task_type), "default")
            if value := user_entries.get(task_type) or user_entries.get("default"):
                entry = RoutingEntry(value, "user")
            key = task_type if task_type in project_entries else "default"
            if value := project_entries.get(key):
                if (key, value) in trusted_entries or values.index(value) <= values.index(entry.value):
                    entry = RoutingEntry(value, "project")
                else:
                    entry = RoutingEntry(entry.value, f"{entry.source}; the project's {value} is ignored")
            table[task_type] = entry
        return table

    def resolve_value(self, table_name: str, task_type: str) -> str:
        return self.resolve_table(table_name)[task_type].value

    def update_table(self, table_name: str, entries: Mapping[str, str], is_project: bool) -> None:
        """Write `entries` to the user's or the project's file. The key `all` sets every key; `auto` removes one."""
        changes = dict.fromkeys(ROUTING_KEYS, entries["all"]) if "all" in entries else {}
        changes |= {key: value for key, value in entries.items() if key != "all"}
        if is_project:
            prepare_state_path(self._store.root, f"{table_name}.json")
        update_routing_file(
            self._get_path(table_name, is_project),
            {key: None if value == "auto" else value for key, value in changes.items()},
        )
        if is_project:
            for key, value in changes.items():
                self._store.execute_query("REPLACE INTO choices VALUES (?, ?, ?)", table_name, key, value)

    def render_tables(self) -> str:
        tables = [self.resolve_table(table_name) for table_name in VALUES_BY_TABLE]
        rows = [
            " | ".join([task_type, *(str(table[task_type]) for table in tables)]) for task_type in TASK_TYPES
        ]
        return "\n".join(["type | route | model | effort", *rows])

    def _get_path(self, table_name: str, is_project: bool) -> str:
        base_directory = self._store.root if is_project else self._store.home
        return os.path.join(base_directory, STATE_DIRECTORY_NAME, f"{table_name}.json")

    def _get_default_value(self, table_name: str, task_type: str) -> str:
        if table_name == "routing":
            return "claude" if task_type in _UNDELEGATED_TYPES else "deepseek"
        if table_name == "models":
            return "flash"
        settings = self._settings
        thinking = (
            settings[delegation_settings.THINKING_BY_TYPE[task_type]]
            or settings[delegation_settings.THINKING]
        )
        type_effort = settings[delegation_settings.EFFORT_BY_TYPE[task_type]]
        is_thinking = thinking == "enabled" if thinking else bool(type_effort) or task_type in _THINKING_TYPES
        return (type_effort or settings[delegation_settings.EFFORT]) if is_thinking else "off"


def _load_entries(path: str, table_name: str) -> dict[str, str]:
    """Return the entries in the file at `path`, except `auto` values and keys such as `$schema` or `_note`.

    An invalid entry raises ToolError, because ignoring it could delegate a task that the user meant to withhold.
    """
    entries = {
        key: value for key, value in read_routing_file(path).items() if key[:1].isalpha() and value != "auto"
    }
    for key, value in entries.items():
        if key not in ROUTING_KEYS:
            raise ToolError(f"{path}: each key must be one of {', '.join(ROUTING_KEYS)}")
        if value not in VALUES_BY_TABLE[table_name]:
            raise ToolError(f"{path}: {key} must be one of {', '.join(VALUES_BY_TABLE[table_name])}")
    return {key: str(value) for key, value in entries.items()}
