"""Inventory values as nodes, which have a location and are templated only when they are used."""

import os
from collections import ChainMap
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from dswr.secrets import is_connection_secret, is_likely_secret, quote_value
from dswr.templating import TemplateError, is_template, render_template
from dswr.validation import ValidationError
from dswr.yaml_source import Unsafe, Vault, get_location, get_source_text
lazy from dswr.inventory.codes import InventoryCode

MAX_TEMPLATE_DEPTH = 32  # templates that are being rendered at the same time
MAX_RESULT_SIZE = 1_000_000  # characters or members in the result of one template

type Layer = Mapping[str, Any]
"""The variables from one source, such as a group's `vars` or an `-e` argument."""


class LoadOptions(NamedTuple):
    """The parameters that all variables of one inventory share."""

    inventory_directory: str
    list_agents: Callable[[tuple[str, ...]], Collection[str]] | None  # by role names; None allows any agent
    read_text: Callable[[str], str]
    is_templated: bool


class Context:
    """The evaluation of one variable on one machine.

    `dependencies` records each variable that the evaluation looked up, and the layer that defined it.
    Another machine can reuse the result if those variables come from the same layers.
    """

    __slots__ = ("_find_layer", "_pending_nodes", "_template_inputs", "dependencies", "options", "results")

    def __init__(self, options: LoadOptions, find_layer: Callable[[str], Layer | None]) -> None:
        self.options, self._find_layer = options, find_layer
        self.dependencies: dict[str, Layer | None] = {}
        # By `Node.identity`: the result, and the node's container, whose `id` must not be reused.
        self.results: dict[tuple[int, Any], tuple[Any, Any]] = {}
        self._pending_nodes: list[tuple[int, Any]] = []
        self._template_inputs: dict[tuple[str, str], None] = {}  # the names and texts that templates read

    def find_variable(self, name: str) -> Node | None:
        layer = self.dependencies[name] = self._find_layer(name)
        return None if layer is None else Node(self, layer, name, None, self.options.is_templated)

    def is_secret(self, name: str, text: str) -> bool:
        """Return whether `text` looks like a credential, or contains one that a template has read."""
        return is_likely_secret(name, text) or any(
            input_text in text
            and (is_connection_secret(input_name) or is_likely_secret(input_name, input_text))
            for input_name, input_text in self._template_inputs
        )

    def record_template_input(self, name: str, data: object) -> None:
        if data and (isinstance(data, str) or type(data) is int):
            self._template_inputs[name, str(data)] = None

    def read_lookup(self, plugin: str, name: str, default: str = "") -> str:
        """Return the environment variable `name`. Templates call this as `lookup`."""
        if plugin not in ("env", "ansible.builtin.env"):
            raise TemplateError("the only supported lookup is lookup('env', NAME)")
        text = os.environ.get(name, default)
        self.record_template_input(name, text)
        return text

    def render_node(self, node: Node) -> Any:
        """Return the result of the template in `node`."""
        if node.identity in self._pending_nodes:
            raise node.build_error("this template refers to itself", InventoryCode.TEMPLATE_CYCLE)
        if len(self._pending_nodes) >= MAX_TEMPLATE_DEPTH:
            problem = f"template references are nested more than {MAX_TEMPLATE_DEPTH} levels deep"
            raise node.build_error(problem, InventoryCode.LIMIT_EXCEEDED)
        self._pending_nodes.append(node.identity)
        try:
            result = render_template(node.raw_data, _TemplateNamespace(self))
        except TemplateError as error:
            detail = "template error" if self.is_secret("", str(error)) else error
            problem = f"{detail}; tag the string !unsafe if it is not a template"
            raise node.build_error(problem, error.code) from None
        finally:
            self._pending_nodes.pop()
        if _measure_size(result) > MAX_RESULT_SIZE:
            problem = f"the result of this template has over {MAX_RESULT_SIZE:,} characters or members"
            raise node.build_error(problem, InventoryCode.LIMIT_EXCEEDED)
        return result


class Node:
    """The value `container[key]`. `is_templated` is false inside a template's result, which is final."""

    __slots__ = ("container", "context", "identity", "is_templated", "key", "parent", "raw_data")

    def __init__(
        self, context: Context, container: Any, key: Any, parent: Node | None, is_templated: bool
    ) -> None:
        self.context, self.container, self.key, self.parent = context, container, key, parent
        self.is_templated, self.raw_data, self.identity = is_templated, container[key], (id(container), key)

    @property
    def data(self) -> Any:
        """The value, rendered if it is a template. Its members are rendered through their own nodes."""
        raw_data = self.raw_data
        if not isinstance(raw_data, str) or isinstance(raw_data, Unsafe):
            return raw_data
        if isinstance(raw_data, Vault):
            problem = "is encrypted with Ansible Vault, which dswr cannot read"
            raise self.build_error(problem, InventoryCode.VAULT_VALUE)
        if not (self.is_templated and is_template(raw_data)):
            return raw_data
        if self.identity not in self.context.results:
            self.set_result(self.context.render_node(self))
        return self.current_data

    @property
    def current_data(self) -> Any:
        """The value without further rendering: a template's result only if validation has used it."""
        return self.context.results.get(self.identity, (self.raw_data,))[0]

    @property
    def text(self) -> str:
        """A scalar as it was written, or a template's result as a string."""
        data = self.data
        return (
            get_source_text(self.container, self.key) if data is self.raw_data else get_source_text([data], 0)
        )

    @property
    def location(self) -> str:
        return get_location(self.container, self.key) or (self.parent.location if self.parent else "")

    @property
    def path(self) -> tuple[str | int, ...]:
        return (*self.parent.path, self.key) if self.parent else (self.key,)

    def set_result(self, data: Any) -> None:
        self.context.results[self.identity] = (data, self.container)

    def get_child(self, container: Any, key: Any) -> Node:
        """Return the node of `container[key]`, where `container` is this node's data."""
        is_templated = self.is_templated and container is self.raw_data
        while isinstance(container, ChainMap):  # the result of the `combine` filter
            container = next(mapping for mapping in container.maps if key in mapping)
        if isinstance(container, _LazyMapping):
            container, is_templated = container._node.raw_data, container._node.is_templated
        return Node(self.context, container, key, self, is_templated)

    def list_children(self, container: Mapping[Any, Any] | Sequence[Any]) -> list[Node]:
        keys = container if isinstance(container, Mapping) else range(len(container))
        return [self.get_child(container, key) for key in keys]

    def describe_value(self) -> str:
        """Return the value for an error message, or a placeholder if it is not safe to print."""
        data = self.data
        if not isinstance(data, str | int | float):
            return "an empty value" if data is None else "a list" if isinstance(data, list) else "a mapping"
        return "this value" if self.context.is_secret("", self.text) else quote_value(self.text)

    def build_error(self, problem: str, code: str) -> ValidationError:
        return ValidationError(problem, code, self.path, self.location)

    def build_key_error(self, problem: str, code: str) -> ValidationError:
        """Return an error about this node's key instead of its value."""
        return ValidationError(f"{quote_value(self.key)} {problem}", code, self.path[:-1], self.location)


def _measure_size(data: Any) -> int:
    if isinstance(data, list):
        return len(data) + sum(map(_measure_size, data))
    return len(data) if isinstance(data, str) else 0


def _to_template_value(node: Node) -> Any:
    data = node.data
    if data is node.raw_data and isinstance(data, Mapping):
        return _LazyMapping(node)
    if data is node.raw_data and isinstance(data, list):
        return [_to_template_value(child) for child in node.list_children(data)]
    node.context.record_template_input(str(node.key), data)
    return data


class _LazyMapping(Mapping[str, Any]):
    """A mapping for templates, which renders each member when it is read."""

    def __init__(self, node: Node) -> None:
        self._node = node  # private, so that the sandbox denies templates access to it

    def __getitem__(self, key: str) -> Any:
        return _to_template_value(self._node.get_child(self._node.raw_data, key))

    def __contains__(self, key: object) -> bool:
        return key in self._node.raw_data

    def __iter__(self) -> Iterator[str]:
        yield from self._node.raw_data

    def __len__(self) -> int:
        return len(self._node.raw_data)

    def __repr__(self) -> str:
        return repr(dict(self))


class _TemplateNamespace(Mapping[str, Any]):
    """The names that a template can use. Iteration omits the variables, so a copy renders none of them."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def __getitem__(self, name: str) -> Any:
        if name == "lookup":
            return self._context.read_lookup
        node = self._context.find_variable(name)
        if node is None:
            raise KeyError(name)
        return _to_template_value(node)

    def __contains__(self, name: object) -> bool:
        return name == "lookup" or self._context.find_variable(str(name)) is not None

    def __iter__(self) -> Iterator[str]:
        yield "lookup"

    def __len__(self) -> int:
        return 1
