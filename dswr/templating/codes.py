"""Diagnostic codes for templates."""

from enum import StrEnum


class TemplateCode(StrEnum):
    INVALID_TEMPLATE = "invalid-template"
    """A template has a syntax error, or fails when it is evaluated."""
    UNDEFINED_VARIABLE = "undefined-variable"
    """A template uses a variable that is not defined."""
