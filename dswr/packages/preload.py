"""Letting an installed dswr finish a run that removes its own runtime."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module

from dswr.model.paths import is_within


def preload_modules_if_removed(directories: Iterable[str]) -> None:
    """Resolve every pending lazy import if this process runs from one of `directories`."""
    prefix = os.path.realpath(sys.prefix)
    if not any(is_within(prefix, os.path.realpath(directory)) for directory in directories):
        return
    attempted: set[str] = set()
    # An import can declare further lazy imports. The server's are slow, and are not needed after planning.
    while (
        pending := {name for name in set(sys.lazy_modules) if not name.startswith("dswr_server")} - attempted
    ):
        attempted |= pending
        for name in sorted(pending):
            with suppress(ImportError):  # the set also holds imported attributes, and other systems' modules
                import_module(name)
