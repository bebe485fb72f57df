"""Diagnostic codes of the validator."""

from enum import StrEnum


class ValidationCode(StrEnum):
    WRONG_TYPE = "wrong-type"
    """A value has the wrong type, such as a string where a list is required."""
    INVALID_VALUE = "invalid-value"
    """A value has the right type, but breaks a rule that the message names."""
    INVALID_CHOICE = "invalid-choice"
    """A value is not one of the allowed words."""
    OUT_OF_RANGE = "out-of-range"
    """A number is outside the allowed range."""
    WRONG_LENGTH = "wrong-length"
    """A list has too few or too many items."""
    UNKNOWN_KEY = "unknown-key"
    """A mapping has a key that is not allowed there."""
    MISSING_KEY = "missing-key"
    """A mapping lacks a required key."""
