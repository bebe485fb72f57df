"""Converts variables to the JSON data that `dswr inventory` prints, with secrets masked."""

import math
from collections.abc import Mapping
from typing import Any

from dswr.inventory.nodes import Node
from dswr.inventory.resources import get_preceding_flag
from dswr.inventory.variables import MergedVariables
from dswr.secrets import MASK, is_connection_secret
from dswr.yaml_source import Vault


class VariableLister:
    """Lists the variables of many machines. Consecutive machines that share a value share its copy."""

    def __init__(self) -> None:
        self._copies: dict[str, tuple[object, Any]] = {}  # by variable name: the last source, and its copy

    def list_variables(self, variables: MergedVariables) -> dict[str, Any]:
        return {name: self._copy_variable(variables, name) for name in sorted(variables.layers)}

    def _copy_variable(self, variables: MergedVariables, name: str) -> Any:
        node = variables.validated_nodes.get(name)
        source = node or variables.layers[name]
        if name not in self._copies or self._copies[name][0] is not source:
            self._copies[name] = source, _copy_masked(node or variables.create_node(name), name)
        return self._copies[name][1]


def list_named_children(node: Node, name: str) -> list[tuple[Node, str]]:
    """Return each child of the mapping or list `node`, with the name by which secret detection judges it.

    That is its key, or the flag before it, or else `name`, the name of `node`.
    """
    data = node.current_data
    children = node.list_children(data)
    if isinstance(data, Mapping):
        is_rules = name in ("rules", "dswr_rules")  # a rule named "auth" is about secrets, but is not one
        return [(child, "" if is_rules else str(child.key)) for child in children]
    items = [child.current_data for child in children]
    return [(child, get_preceding_flag(items, index) or name) for index, child in enumerate(children)]


def _copy_masked(node: Node, name: str) -> Any:
    data = node.current_data
    if isinstance(data, Vault) or (data is not None and is_connection_secret(name)):
        return MASK
    if isinstance(data, str):
        return MASK if node.context.is_secret(name, data) else str(data)
    if isinstance(data, Mapping):
        return {str(child.key): _copy_masked(child, key) for child, key in list_named_children(node, name)}
    if isinstance(data, list | tuple):
        return [_copy_masked(child, flag) for child, flag in list_named_children(node, name)]
    return node.text if isinstance(data, float) and not math.isfinite(data) else data
