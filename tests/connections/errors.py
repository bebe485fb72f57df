"""Asserting an error by its diagnostic code."""

import pytest


def expect_error(error_type, code, pattern=None):
    """Return a `pytest.raises` context that also requires the diagnostic code `code`."""
    return pytest.raises(error_type, match=pattern, check=lambda error: error.code == code)
