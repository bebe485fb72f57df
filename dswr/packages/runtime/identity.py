"""The identity of the running dswr: its files, and the versions of its dependencies."""

import os
import re
from functools import cache
from threading import Lock
from typing import NamedTuple
lazy from hashlib import sha256
lazy from importlib.util import find_spec

lazy from dswr.packages.runtime.dependencies import collect_installed_pins
lazy from dswr_server import __version__

PACKAGES = ("dswr", "dswr_modules", "dswr_roles", "dswr_server")
# This file exists only in a copy that dswr packed. It gives the copy the build id of its origin.
PINS_PATH = "dswr/packages/runtime/pins.txt"

_build_lock = Lock()


class Build(NamedTuple):
    version: str
    id: str  # a hash of the files and the pins


def get_build() -> Build:
    with _build_lock:  # The threads of a fleet run all call this at the same time.
        return _compute_build()


@cache
def _compute_build() -> Build:
    digest = sha256()
    for name, data in sorted(collect_files().items()):
        digest.update(f"{name}\0{len(data)}\0".encode() + data)
    return Build(__version__, digest.hexdigest()[:16])


@cache
def collect_files() -> frozendict[str, bytes]:
    """Return the files of `PACKAGES` and the pins file, by their paths in a wheel."""
    files = {}
    for package in PACKAGES:
        spec = find_spec(package)
        assert spec and spec.origin
        package_directory = os.path.dirname(spec.origin)
        for directory, subdirectories, names in os.walk(package_directory):
            subdirectories[:] = [name for name in subdirectories if name != "__pycache__" and name[0] != "."]
            for name in names:
                if name[0] != "." and name[-1] != "~":
                    path = os.path.join(directory, name)
                    with open(path, "rb") as file:
                        files[package + path.removeprefix(package_directory).replace(os.sep, "/")] = (
                            file.read()
                        )
    if PINS_PATH not in files:
        files[PINS_PATH] = "".join(f"{pin}\n" for pin in collect_installed_pins()).encode()
    return frozendict(files)


def get_pins() -> list[str]:
    """Return `name==version` for each direct and indirect dependency."""
    return collect_files()[PINS_PATH].decode().split()


def read_script(name: str) -> str:
    """Return the script `name` of this package without its comment lines, to be sent to a machine."""
    with open(os.path.join(os.path.dirname(__file__), name), encoding="utf-8") as file:
        return re.sub(r"(?m)^ *#.*\n", "", file.read())
