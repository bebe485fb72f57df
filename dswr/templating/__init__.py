"""Jinja templates for inventories and roles. They are sandboxed, and an undefined name is an error.

Importing Jinja and compiling a role with it would double the time of a run, so `fast_path` evaluates simple
expressions. Jinja renders all other templates, and those that fail, so it is the only source of errors.
"""

from collections.abc import Mapping
from typing import Any

from dswr.errors import DswrError
from dswr.templating.errors import TemplateError, UndefinedVariableError
lazy from dswr.templating.fast_path import TAG_START, compile_template
lazy from dswr.templating.jinja import render_in_sandbox

__all__ = ["TemplateError", "UndefinedVariableError", "is_template", "render_template"]


def is_template(text: str) -> bool:
    return "{" in text and TAG_START.search(text) is not None


def render_template(text: str, variables: Mapping[str, Any]) -> Any:
    """Return the result of the template `text`. A single `{{ expression }}` keeps its type.

    The values in `variables` are never rendered as templates.
    """
    if not is_template(text):
        return text
    try:
        return compile_template(text)(variables)
    except DswrError:
        raise
    except Exception:  # unsupported syntax, or a failure that Jinja will report
        return render_in_sandbox(text, variables)
