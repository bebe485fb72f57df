"""The diagnostic codes of the runtime installer."""

from enum import StrEnum


class RuntimeCode(StrEnum):
    WINDOWS_UNSUPPORTED = "runtime-windows-unsupported"
    """dswr cannot install its server on native Windows."""
    PYTHON_NOT_FOUND = "runtime-python-not-found"
    """The machine has neither uv nor a Python that the server can use."""
    INTERPRETER_UNUSABLE = "runtime-interpreter-unusable"
    """`ansible_python_interpreter` does not name a Python that the server can use."""
    CONTROLLER_NOT_INSTALLED = "runtime-controller-not-installed"
    """The running dswr has no package metadata, so it cannot copy itself to a machine."""
    INSTALL_FAILED = "runtime-install-failed"
    """pip or uv failed, or the new server did not respond. An earlier install is unchanged."""
    INSTALL_TIMEOUT = "runtime-install-timeout"
    """The install did not finish in 15 minutes. An earlier install is unchanged."""
