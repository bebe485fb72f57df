"""Conversions between the forms in which a role can give a value: a literal, a template or a bare expression."""

import re
from typing import Any

from dswr.templating import is_template


def to_tuple(value: Any) -> tuple[Any, ...]:
    """Return the members of the list `value`, or else `value` alone."""
    return tuple(value) if isinstance(value, list) else (value,)


def to_template(expression: str) -> str:
    """Return `expression` in braces, unless it already has them."""
    expression = expression.strip()
    return expression if expression.startswith("{{") else f"{{{{ {expression} }}}}"


def to_expression(value: str | list[str]) -> str:
    """Return an expression that gives the same result as rendering `value`."""
    if isinstance(value, list):
        return f"[{', '.join(map(to_expression, value))}]"
    if not is_template(value):
        return repr(str(value))
    parts = re.split(r"(?s)\{\{(.*?)\}\}", value)
    return " ~ ".join(f"({part})" if index % 2 else repr(part) for index, part in enumerate(parts) if part)


def format_file_expression(file: str) -> str:
    """Return an expression for the file whose name is the literal or template `file`."""
    return f"files.{file}" if file.isidentifier() else f"files[{to_expression(file)}]"
