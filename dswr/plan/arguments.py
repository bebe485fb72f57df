"""Rendering the arguments of a task."""

import math
from collections.abc import Mapping
from typing import Any

from dswr.plan.context import RoleContext
from dswr.templating import TemplateError
from dswr_modules.base import ArgumentType, Module


def render_arguments(module: Module, arguments: Mapping[str, Any], context: RoleContext) -> dict[str, Any]:
    """Return the `arguments` that `module` declares, each rendered as its type requires."""
    rendered: dict[str, Any] = {}
    for name, argument in module.arguments.items():
        if name in arguments:
            if argument.type is ArgumentType.CONTENT:
                rendered[name] = render_content(arguments[name], context)
            elif argument.type is ArgumentType.TEXT:
                rendered[name] = str(context.render_value(arguments[name]))
            else:
                rendered[name] = to_json_value(context.render_value(arguments[name]))
    return rendered


def render_content(template: str, context: RoleContext) -> str:
    return str(context.render_value(template)).replace("\r\n", "\n")


def to_json_value(value: Any) -> Any:
    """Return `value` as it would be after a round trip through JSON, which is how the facts store it."""
    if isinstance(value, str):
        return str(value)
    if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, list | tuple):
        return [to_json_value(member) for member in value]
    if isinstance(value, dict | Mapping):
        return {str(key): to_json_value(member) for key, member in value.items()}
    raise TemplateError(f"a value of type {type(value).__name__} cannot be written to a file")
