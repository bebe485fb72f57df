"""The Jinja sandbox behind `dswr.templating`."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, MappingView
from functools import cache
from typing import Any, cast

import jinja2
from jinja2 import nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import missing

from dswr.errors import DswrError
from dswr.templating.errors import TemplateError, UndefinedVariableError

MAX_REPEATED_LENGTH = 1_000_000
MAX_PRODUCT = 2**128


class _UndefinedNameError(jinja2.UndefinedError):
    """A variable is undefined, as opposed to a key or an attribute of one."""


class _Undefined(jinja2.StrictUndefined):
    __slots__ = ()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self._undefined_obj is missing and not self._undefined_hint:
            self._undefined_exception = _UndefinedNameError


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Return a mapping's key in preference to its method, so that `server.values` can be data."""
        if isinstance(obj, Mapping) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        sizes = [
            abs(operand) if isinstance(operand, int | float) else len(operand) for operand in (left, right)
        ]
        if operator == "**":
            is_too_large = sizes[1] > 64 or sizes[0] > MAX_REPEATED_LENGTH
        else:
            are_numbers = all(isinstance(operand, int | float) for operand in (left, right))
            is_too_large = sizes[0] * sizes[1] > (MAX_PRODUCT if are_numbers else MAX_REPEATED_LENGTH)
        if is_too_large:
            raise ValueError(f"the result of {operator} is too large")
        return super().call_binop(context, operator, left, right)


def _combine_mappings(*mappings: Any) -> Mapping[Any, Any]:
    """Return a merged view in which later mappings take precedence. No value is read, as it may be lazy."""
    if not all(isinstance(_materialize_value(mapping), Mapping) for mapping in mappings):
        raise TypeError("combine takes mappings")
    return ChainMap(*reversed(mappings))


# The optimizer would evaluate, and fail on, constants in a branch that is not taken.
_SANDBOX = _Sandbox(undefined=_Undefined, optimized=False, keep_trailing_newline=True, trim_blocks=True)
_SANDBOX.filters["bool"] = lambda value: str(value).lower() in ("true", "yes", "on", "1")
_SANDBOX.filters["combine"] = _combine_mappings
_SANDBOX.policies["json.dumps_kwargs"] = {"sort_keys": True, "default": dict}


@cache
def _compile_template(text: str) -> tuple[jinja2.Template, bool]:
    """Return the template, and whether it is a single expression, which it then assigns to `result`."""
    tree = _SANDBOX.parse(text)
    match tree.body:
        case [nodes.Output(nodes=[expression])] if not isinstance(expression, nodes.TemplateData):
            tree = nodes.Template([nodes.Assign(nodes.Name("result", "store"), expression)], lineno=1)
            tree.set_environment(_SANDBOX)
            return _SANDBOX.from_string(tree), True
    return _SANDBOX.from_string(tree), False


def _materialize_value(value: Any) -> Any:
    """Return `value` with its iterators converted to lists. Raise if any part of it is undefined."""
    if isinstance(value, jinja2.Undefined):
        value._fail_with_undefined_error()
    if type(value) is dict:
        return {key: _materialize_value(member) for key, member in value.items()}
    if type(value) is tuple:
        return tuple(map(_materialize_value, value))
    # The `map` filter returns an iterator, and `.keys()` a view.
    if type(value) is list or isinstance(value, Iterator | MappingView | range):
        return [_materialize_value(member) for member in cast("Iterable[Any]", value)]
    return value


def render_in_sandbox(text: str, variables: Mapping[str, Any]) -> Any:
    """Return the result of the template `text`, or raise `TemplateError`."""
    try:
        template, is_expression = _compile_template(text)
        # With `shared`, Jinja does not copy `variables`, so it reads only the lazy values that it uses.
        namespace: Any = ChainMap(variables, _SANDBOX.globals)  # type: ignore[arg-type]
        module = template.make_module(namespace, shared=True)
        return _materialize_value(vars(module)["result"]) if is_expression else str(module)
    except DswrError:
        raise
    except Exception as cause:  # an expression can raise any exception
        error_type = UndefinedVariableError if isinstance(cause, _UndefinedNameError) else TemplateError
        raise error_type(f"template error: {cause}") from None
