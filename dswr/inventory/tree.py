"""Parses groups and machines from Ansible's YAML format or the JSON of `ansible-inventory --list`."""

import re
from collections.abc import Callable, Iterable, Sequence

from dswr.errors import UsageError, format_suggestion
from dswr.inventory.schema import VARIABLES
from dswr.secrets import quote_value
from dswr.validation import ValidationError
from dswr.yaml_source import (
    LocatedDict,
    attach_location,
    get_location,
    get_source_text,
    parse_document,
    read_bytes,
)
lazy from dswr.inventory.codes import InventoryCode
lazy from dswr.inventory.ranges import expand_entry
lazy from dswr.validation.codes import ValidationCode

MAX_ENTRIES = 1_000_000  # machines in total; one that is listed twice counts twice
MAX_GROUP_DEPTH = 64
MAX_NAME_LENGTH = 255

PRIORITY_VARIABLE = "ansible_group_priority"
_GROUP_KEYS = ("hosts", "children", "vars")


class Group:
    __slots__ = ("children", "depth", "layers", "location", "machines", "name", "parents", "priority")

    def __init__(self, name: str, location: str) -> None:
        self.name, self.location = name, location
        self.machines: list[str] = []
        self.children: dict[Group, None] = {}  # an ordered set, like `parents`
        self.parents: dict[Group, None] = {}
        self.layers: list[LocatedDict] = []  # its `vars`; a later layer takes precedence
        self.depth, self.priority = 0, 1

    def add_child(self, child: Group) -> None:
        self.children[child] = child.parents[self] = None

    def list_machines(self) -> list[str]:
        """Return the machines of this group and its descendants, in the order that Ansible's subscripts use."""
        groups = _walk_breadth_first([self], lambda group: group.children)
        return list({name: None for group in groups for name in group.machines})


class GroupTree:
    """The groups and machines of the inventory file at `path`."""

    def __init__(self, path: str) -> None:
        self.groups: dict[str, Group] = {}
        self.machines: dict[str, tuple[Group, ...]] = {}  # the groups that list each machine directly
        self.host_layers: dict[str, tuple[LocatedDict, ...]] = {}  # each machine's own variables
        self._entry_count = 0
        root, ungrouped = self._ensure_group("all", path), self._ensure_group("ungrouped", path)
        root.add_child(ungrouped)
        document = _load_document(path)
        self._is_ansible_listing = "_meta" in document
        self._read_document(document)
        for group in self.groups.values():
            if not group.parents and group is not root:
                root.add_child(group)
        self._compute_depths()
        self._assign_ungrouped_machines(root, ungrouped)

    def _read_document(self, document: LocatedDict) -> None:
        for name in document:
            if name != "_meta":
                self._read_group(document, name)
        host_variables = _get_mapping(_get_mapping(document, "_meta"), "hostvars")
        for name in host_variables:
            _check_name(host_variables, name)
            self._add_machine(name, self.groups["all"], _get_mapping(host_variables, name))

    def _ensure_group(self, name: str, location: str) -> Group:
        if name not in self.groups:
            self.groups[name] = Group(name, location)
        return self.groups[name]

    def _read_group(self, parent: LocatedDict, name: str) -> Group:
        _check_name(parent, name)
        group, body = self._ensure_group(name, get_location(parent, name)), _get_mapping(parent, name)
        for key in body:
            if key == "vars":
                self._read_variables(group, _get_mapping(body, key))
            elif key == "children":
                children = self._get_members(body, key)
                for child_name in children:
                    group.add_child(self._read_group(children, child_name))
            elif key == "hosts":
                self._read_machines(group, self._get_members(body, key))
            else:
                hint = '; put it under "vars"' if "_" in key else format_suggestion(key, _GROUP_KEYS)
                problem = f"{quote_value(key)} is not a key of a group{hint}"
                raise _build_error(body, key, problem, ValidationCode.UNKNOWN_KEY)
        return group

    def _get_members(self, body: LocatedDict, key: str) -> LocatedDict:
        """Return `hosts` or `children` as a mapping. It can also be one name, or a list in Ansible's JSON."""
        members = body[key]
        if isinstance(members, str):
            return attach_location({members: None}, get_location(body, key))
        if (
            self._is_ansible_listing
            and isinstance(members, list)
            and all(isinstance(name, str) for name in members)
        ):
            return attach_location(dict.fromkeys(members), get_location(body, key))
        return _get_mapping(body, key)

    def _read_variables(self, group: Group, layer: LocatedDict) -> None:
        group.layers.append(layer)
        if PRIORITY_VARIABLE in layer:
            if not re.fullmatch(r"-?\d{1,9}", get_source_text(layer, PRIORITY_VARIABLE)):
                problem = f"{PRIORITY_VARIABLE} must be an integer"
                raise _build_error(layer, PRIORITY_VARIABLE, problem, ValidationCode.WRONG_TYPE)
            group.priority = int(layer[PRIORITY_VARIABLE])

    def _read_machines(self, group: Group, entries: LocatedDict) -> None:
        for entry in entries:
            _check_name(entries, entry)
            names: Sequence[str] = (entry,)
            port_layer = None
            if "[" in entry or ":" in entry:
                names, port_layer = expand_entry(entry, get_location(entries, entry))
            self._entry_count += len(names)
            if self._entry_count > MAX_ENTRIES:
                problem = f"the inventory lists over {MAX_ENTRIES:,} machines"
                raise _build_error(entries, entry, problem, InventoryCode.LIMIT_EXCEEDED)
            layer = None if entries[entry] is None else _get_mapping(entries, entry)
            for name in names:
                if port_layer and name not in self.machines:  # Ansible uses only the port of the first entry
                    self.host_layers[name] = (port_layer,)
                self._add_machine(name, group, layer)

    def _add_machine(self, name: str, group: Group, layer: LocatedDict | None) -> None:
        groups = self.machines.get(name, ())
        if group not in groups:
            self.machines[name] = (*groups, group)
            group.machines.append(name)
        if layer:
            self.host_layers[name] = (*self.host_layers.get(name, ()), layer)

    def _compute_depths(self) -> None:
        """Set each group's depth to the length of its longest path from `all`, and reject cycles."""
        pending_parent_counts = {group: len(group.parents) for group in self.groups.values()}
        queue = [group for group, count in pending_parent_counts.items() if not count]
        for group in queue:
            del pending_parent_counts[group]
            if group.depth > MAX_GROUP_DEPTH:
                problem = f"groups are nested more than {MAX_GROUP_DEPTH} levels deep"
                raise ValidationError(problem, InventoryCode.LIMIT_EXCEEDED, location=group.location)
            for child in group.children:
                child.depth = max(child.depth, group.depth + 1)
                pending_parent_counts[child] -= 1
                if not pending_parent_counts[child]:
                    queue.append(child)
        if pending_parent_counts:
            group, visited = next(iter(pending_parent_counts)), set()
            while group not in visited:
                visited.add(group)
                group = next(parent for parent in group.parents if parent in pending_parent_counts)
            problem = f"the group {quote_value(group.name)} is its own descendant"
            raise ValidationError(problem, InventoryCode.GROUP_CYCLE, location=group.location)

    def _assign_ungrouped_machines(self, root: Group, ungrouped: Group) -> None:
        """Make `ungrouped` contain exactly the machines that are in no other group except `root`."""
        only_ungrouped, implicit_groups = (ungrouped,), {root, ungrouped}
        for name, groups in self.machines.items():
            if implicit_groups.issuperset(groups):
                self.machines[name] = only_ungrouped
                ungrouped.machines.append(name)
            elif ungrouped in groups:
                self.machines[name] = tuple(group for group in groups if group is not ungrouped)
        ungrouped.machines = [
            name for name in dict.fromkeys(ungrouped.machines) if self.machines[name] is only_ungrouped
        ]


def list_ancestors(groups: Iterable[Group]) -> list[Group]:
    """Return `groups` and their ancestors in ascending precedence, starting with `all`."""
    ancestors = _walk_breadth_first(groups, lambda group: group.parents)
    return sorted(ancestors, key=lambda group: (group.depth, group.priority, group.name))


def _walk_breadth_first(
    start: Iterable[Group], get_neighbors: Callable[[Group], Iterable[Group]]
) -> list[Group]:
    queue = list(start)
    visited = set(queue)
    for group in queue:
        unvisited = [neighbor for neighbor in get_neighbors(group) if neighbor not in visited]
        visited.update(unvisited)
        queue.extend(unvisited)
    return queue


def _load_document(path: str) -> LocatedDict:
    data = read_bytes(path)
    ini_section = re.search(rb"(?m)^\[[\w:.-]+\]\r?$", data)
    document = ini_section or parse_document(data, path)
    if document is None:
        raise UsageError(f"{path}: the inventory is empty", InventoryCode.EMPTY_INVENTORY)
    if not isinstance(document, LocatedDict):
        message = (
            f"{path}: an inventory must be a YAML mapping of groups, such as `all:`; INI is not supported"
        )
        raise UsageError(message, InventoryCode.UNSUPPORTED_FORMAT)
    if isinstance(document.get("plugin"), str):
        message = (
            f"{path}: configures an inventory plugin; give dswr the output of `ansible-inventory --list`"
        )
        raise UsageError(message, InventoryCode.UNSUPPORTED_FORMAT)
    return document


def _get_mapping(parent: LocatedDict, key: str) -> LocatedDict:
    """Return the mapping `parent[key]`, or an empty one if the key is absent or has no value."""
    value = parent.get(key)
    if isinstance(value, LocatedDict):
        return value
    if value is None:
        return attach_location({}, parent.file)
    hint = ': write "name:" for each member, without a dash' if isinstance(value, list) else ""
    raise _build_error(parent, key, f"{quote_value(key)} must be a mapping{hint}", ValidationCode.WRONG_TYPE)


def _check_name(parent: LocatedDict, name: str) -> None:
    """Raise unless `name`, a key of `parent`, is valid for a machine or a group."""
    if not 0 < len(name) <= MAX_NAME_LENGTH or name.startswith("-") or not name.isprintable():
        problem = f'a name must be 1 to {MAX_NAME_LENGTH} printable characters, and must not start with "-"'
        raise _build_error(parent, name, problem, InventoryCode.INVALID_NAME)
    if name in VARIABLES:
        problem = f'{name} is a variable; put it under "vars" or a machine'
        raise _build_error(parent, name, problem, InventoryCode.MISPLACED_VARIABLE)


def _build_error(parent: LocatedDict, key: str, problem: str, code: str) -> ValidationError:
    return ValidationError(problem, code, location=get_location(parent, key))
