"""`Machine.variables`: the inventory's variables as roles read them."""

from collections.abc import Iterator, Mapping
from typing import Any

from dswr.inventory.nodes import MAX_RESULT_SIZE, Node
from dswr.inventory.schema import VARIABLES
from dswr.inventory.variables import MAGIC_VARIABLES, MergedVariables, VariableSources
from dswr.secrets import is_connection_secret
from dswr.yaml_source import get_source_text
lazy from dswr.inventory.codes import InventoryCode
lazy from dswr.inventory.listing import list_named_children
lazy from dswr.validation.codes import ValidationCode

MAX_DEPTH = 64


class RoleVariables(Mapping[str, Any]):
    """A read-only mapping of one machine's variables, each templated when it is first read.

    A value is plain data. Reading one that is invalid, encrypted or like a credential raises `UsageError`.
    """

    __slots__ = ("_merged", "_sources", "_values")

    def __init__(self, sources: VariableSources) -> None:
        self._sources = sources
        # Both are created on first use, because most machines never read a variable.
        self._merged: MergedVariables | None = None
        self._values: dict[str, Any] | None = None

    def __getitem__(self, name: str) -> Any:
        if self._values is None:
            self._values = {}
        if name not in self._values:
            node = self._merge_sources().create_context().find_variable(name)
            if node is None:
                raise KeyError(name)
            if name in VARIABLES:
                # Validation renders the templates in dswr's own variables, but not their rule text.
                VARIABLES[name].validator.check_value(node)
            self._values[name] = _Exporter(node, should_render=name not in VARIABLES).export_node(
                node, name, 0
            )
        return self._values[name]

    def __contains__(self, name: object) -> bool:
        return name in MAGIC_VARIABLES or name in self._merge_sources().layers

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self._merge_sources().layers, *MAGIC_VARIABLES]))

    def __len__(self) -> int:
        return len(self._merge_sources().layers.keys() | MAGIC_VARIABLES)

    def __repr__(self) -> str:
        return f"<variables of {self._sources.machine_name}>"

    def _merge_sources(self) -> MergedVariables:
        if self._merged is None:
            self._merged = MergedVariables(self._sources)
        return self._merged


class _Exporter:
    """Converts the variable `root` to plain data.

    Templates can make a mapping contain itself or repeat another one, so depth and size are limited.
    """

    def __init__(self, root: Node, should_render: bool) -> None:
        self._root, self._should_render, self._node_count = root, should_render, 0

    def export_node(self, node: Node, name: str, depth: int) -> Any:
        """Return the plain value of `node`. `name` is the key or flag by which secret detection judges it."""
        self._check_limits(depth)
        data = node.data if self._should_render else node.current_data
        if data is None:
            return None
        if is_connection_secret(name):
            raise _build_secret_error(node)
        if isinstance(data, str | int | float):
            if node.context.is_secret(name, get_source_text([data], 0)):
                raise _build_secret_error(node)
            return str(data) if isinstance(data, str) else data
        if isinstance(data, Mapping):
            members = list_named_children(node, name)
            if any(node.context.is_secret("", str(key)) for key in data):
                raise _build_secret_error(node)
            return {
                _to_plain_key(child.key): self.export_node(child, key, depth + 1) for child, key in members
            }
        if isinstance(data, list | tuple):
            if self._should_render:
                for child in node.list_children(data):
                    _ = (
                        child.data
                    )  # an item can be a flag that names the next item, so all are rendered first
            return [
                self.export_node(child, flag, depth + 1) for child, flag in list_named_children(node, name)
            ]
        raise node.build_error("must be a scalar, a list or a mapping", ValidationCode.WRONG_TYPE)

    def _check_limits(self, depth: int) -> None:
        self._node_count += 1
        if depth > MAX_DEPTH:
            problem = f"contains itself, or is nested more than {MAX_DEPTH} levels deep"
            raise self._root.build_error(problem, InventoryCode.LIMIT_EXCEEDED)
        if self._node_count > MAX_RESULT_SIZE:
            raise self._root.build_error(
                f"has over {MAX_RESULT_SIZE:,} members", InventoryCode.LIMIT_EXCEEDED
            )


def _to_plain_key(key: Any) -> Any:
    return str(key) if isinstance(key, str) else key


def _build_secret_error(node: Node) -> Exception:
    return node.build_error(
        "looks like a credential, so a role cannot read it; keep it in an environment variable, "
        "and give the role that variable's name",
        InventoryCode.PLAINTEXT_SECRET,
    )
