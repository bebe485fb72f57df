"""The runtime: a copy of the running dswr on a machine, which provides the server that agents start."""

from dswr.packages.runtime.identity import Build, get_build, get_pins
from dswr.packages.runtime.layout import (
    InstalledRuntime,
    get_command_path,
    get_inspection_paths,
    inspect_runtime,
    is_downgrade,
)
from dswr.packages.runtime.persistence import find_persistent_command
lazy from dswr.packages.runtime.install import install_runtime
lazy from dswr.packages.runtime.install_tools import InstallTools, find_install_tools

__all__ = [
    "Build",
    "InstallTools",
    "InstalledRuntime",
    "find_install_tools",
    "find_persistent_command",
    "get_build",
    "get_command_path",
    "get_inspection_paths",
    "get_pins",
    "inspect_runtime",
    "install_runtime",
    "is_downgrade",
]
