"""Merges each machine's variables in Ansible's order of precedence, and validates those that dswr uses."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from dswr.errors import format_suggestion
from dswr.inventory.connection import build_connection_settings, read_python_interpreter
from dswr.inventory.nodes import Context, Layer, LoadOptions, Node
from dswr.inventory.schema import MACHINE_FIELDS, PREFIX, VARIABLES
from dswr.inventory.sources import VariablesDirectory, parse_extra_variables
from dswr.inventory.tree import PRIORITY_VARIABLE, Group, GroupTree, list_ancestors
from dswr.model.machine import EMPTY, ConnectionSettings, Machine, Options
from dswr.secrets import quote_value
from dswr.validation import ValidationError, Validator
from dswr.yaml_source import Unsafe, get_location, read_text
lazy from dswr.inventory.codes import InventoryCode

type AgentLister = Callable[[str, Sequence[str]], Collection[str]]
"""Takes an inventory directory and role names, and returns the valid agent names.

It raises UsageError for a missing role.
"""

MAGIC_VARIABLES = ("inventory_hostname", "inventory_hostname_short", "group_names", "inventory_dir")
_INVISIBLE_CHARACTERS = " \xa0\u200b\ufeff"  # pasted before a `dswr_*` name, they would hide the variable
_MAX_CACHE_ENTRIES = 4096  # an entry for one machine's own variable is never used again


class GroupVariables(NamedTuple):
    """The variables that all members of the same groups inherit."""

    group_names: list[str]
    layers: dict[str, Layer]  # by variable name: the layer with the highest precedence


class ValidationCache:
    """Validates a variable once for all machines on which it has the same layer and dependencies."""

    def __init__(
        self, inventory_directory: str, list_agents: AgentLister | None, is_templated: bool = True
    ) -> None:
        list_cached = cache(lambda roles: list_agents(inventory_directory, roles)) if list_agents else None
        self.options = LoadOptions(inventory_directory, list_cached, cache(read_text), is_templated)
        self._entries: dict[tuple[str, int, int], tuple[Any, Node]] = {}

    def validate_variable(
        self, validator: Validator, name: str, variables: MergedVariables
    ) -> tuple[Any, Node]:
        """Return the validated value of the variable `name`, and its node."""
        # The cached node references its layer, so the layer's `id` is not reused.
        key = (name, id(variables.layers[name]), id(validator))
        entry = self._entries.get(key)
        if entry:
            dependencies = entry[1].context.dependencies
            if not dependencies or all(
                variables.find_layer(dependency) is layer for dependency, layer in dependencies.items()
            ):
                return entry
        elif len(self._entries) >= _MAX_CACHE_ENTRIES:
            self._entries.clear()
        node = variables.create_node(name)
        entry = self._entries[key] = validator.check_value(node), node
        return entry


class VariableSources(NamedTuple):
    """The unmerged variables of one machine. It is small, because it shares its fields with other machines."""

    machine_name: str
    validation_cache: ValidationCache
    group_variables: GroupVariables
    host_layers: Sequence[Layer]
    extra_layers: Sequence[Layer] = ()


class MergedVariables:
    """The variables of one machine."""

    def __init__(self, sources: VariableSources) -> None:
        self._name, self._cache, group_variables, host_layers, extra_layers = sources
        self._group_names = group_variables.group_names
        self._host_layers = _index_layers(host_layers)
        self._magic_layer: Layer | None = None
        self.layers = group_variables.layers | self._host_layers | _index_layers(extra_layers)
        self.validated_nodes: dict[str, Node] = {}

    def find_layer(self, name: str) -> Layer | None:
        """Return the layer that defines the variable `name`, which can be a magic variable."""
        if name not in MAGIC_VARIABLES:
            return self.layers.get(name)
        if self._magic_layer is None:
            is_ip_address = ":" in self._name or self._name.replace(".", "").isdigit()
            short_name = self._name if is_ip_address else self._name.partition(".")[0]
            directory = self._cache.options.inventory_directory
            values = (Unsafe(self._name), Unsafe(short_name), self._group_names, Unsafe(directory))
            self._magic_layer = dict(zip(MAGIC_VARIABLES, values, strict=True))
        return self._magic_layer

    def create_context(self) -> Context:
        return Context(self._cache.options, self.find_layer)

    def create_node(self, name: str) -> Node:
        return Node(self.create_context(), self.layers[name], name, None, self._cache.options.is_templated)

    def read_variable(self, validator: Validator, names: tuple[str, ...]) -> Any:
        """Return the validated value of the first of `names` that is defined, or None."""
        for name in names:
            if name in self.layers:
                result, self.validated_nodes[name] = self._cache.validate_variable(validator, name, self)
                return result
        return None

    def build_machine(
        self, default_owner: str, is_local: bool = False, role_variables: Mapping[str, Any] = EMPTY
    ) -> Machine:
        """Validate the variables that dswr uses. If `is_local`, the connection variables are ignored."""
        fields: dict[str, Any] = {"owner": default_owner}
        options: dict[str, Any] = {}
        for name in filter(self.layers.__contains__, VARIABLES):
            field = name.removeprefix(PREFIX)
            value = self.read_variable(VARIABLES[name].validator, (name,))
            (fields if field in MACHINE_FIELDS else options)[field] = value
        home = fields.pop("home", None)
        if is_local:
            access = ConnectionSettings(home=home)
        else:
            access = build_connection_settings(self._name, self.read_variable, self._host_layers, home)
        return Machine(
            self._name,
            inventory_directory=self._cache.options.inventory_directory,
            connection_settings=access,
            options=Options(**options),
            python=read_python_interpreter(self.read_variable),
            variables=role_variables,
            **fields,
        )


class Inventory:
    """The inventory file at `path`, its `group_vars/` and `host_vars/`, and the `-e` arguments."""

    def __init__(self, path: str, list_agents: AgentLister | None, extra_arguments: Sequence[str]) -> None:
        directory = os.path.dirname(path)
        self.path, self.default_owner = path, os.path.basename(path)
        self.tree = GroupTree(path)
        self._cache = ValidationCache(os.path.abspath(directory), list_agents)
        self._host_vars = VariablesDirectory(os.path.join(directory, "host_vars"))
        group_vars = VariablesDirectory(os.path.join(directory, "group_vars"))
        self._file_layers = {group: group_vars.load_layers(name) for name, group in self.tree.groups.items()}
        self._extra_layers = [parse_extra_variables(argument) for argument in extra_arguments]
        self._group_variables: dict[tuple[Group, ...], GroupVariables] = {}
        for group, file_layers in self._file_layers.items():
            check_variable_names(group.layers + file_layers)
        # The machines of a range share one layer.
        host_layers = {id(layer): layer for layers in self.tree.host_layers.values() for layer in layers}
        check_variable_names(host_layers.values())
        check_variable_names(self._extra_layers)

    def load_machine_sources(self, name: str) -> VariableSources:
        """Return the variable sources of the machine `name`, reading its `host_vars/` entry."""
        file_layers = self._host_vars.load_layers(name)
        check_variable_names(file_layers)
        host_layers = self.tree.host_layers.get(name, ()) + tuple(file_layers)
        group_variables = self._merge_group_variables(self.tree.machines[name])
        return VariableSources(name, self._cache, group_variables, host_layers, self._extra_layers)

    def get_member_sources(self, name: str, group: Group) -> VariableSources:
        """Return the variable sources that an unlisted machine `name` would have as a member of `group`."""
        return VariableSources(
            name, self._cache, self._merge_group_variables((group,)), (), self._extra_layers
        )

    def _merge_group_variables(self, direct_groups: tuple[Group, ...]) -> GroupVariables:
        if direct_groups not in self._group_variables:
            if len(self._group_variables) >= _MAX_CACHE_ENTRIES:
                self._group_variables.clear()
            groups = list_ancestors(direct_groups)
            layers = _index_layers([*group.layers for group in groups])
            layers.pop(PRIORITY_VARIABLE, None)  # in the inventory file, it is a property of the group
            layers |= _index_layers([*self._file_layers[group] for group in groups])
            group_names: list[str] = sorted(Unsafe(group.name) for group in groups[1:])
            self._group_variables[direct_groups] = GroupVariables(group_names, layers)
        return self._group_variables[direct_groups]


def check_variable_names(layers: Iterable[Layer]) -> None:
    """Raise if a variable in `layers` has dswr's prefix, or a misspelling of it, but is not in `VARIABLES`."""
    for layer in layers:
        for name in layer:
            if name not in VARIABLES and name.lstrip(_INVISIBLE_CHARACTERS)[:5].lower() in (PREFIX, "dswr-"):
                problem = (
                    f"{quote_value(name)} is not a dswr variable{format_suggestion(name.lower(), VARIABLES)}"
                )
                raise ValidationError(
                    problem, InventoryCode.UNKNOWN_VARIABLE, location=get_location(layer, name)
                )


def _index_layers(layers: Iterable[Layer]) -> dict[str, Layer]:
    """Return the last of `layers` that defines each variable, by variable name."""
    return {name: layer for layer in layers for name in layer}
