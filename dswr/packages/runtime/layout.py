"""The runtime's directory layout, which installer.py writes, and its inspection without starting a process.

ROOT/current -> env-XXXX      the active virtual environment, with its build.json
ROOT/previous -> env-YYYY     the one before it, for servers that were running during the upgrade
ROOT/work/                    exists only during an install, or after an interrupted one
ROOT/python/                  exists only if uv downloaded an interpreter
"""

import json
import os
from collections.abc import Mapping
from typing import NamedTuple

lazy from packaging.version import InvalidVersion, Version

from dswr.connections.protocol import PathInfo, PathKind
from dswr.packages.runtime.identity import Build

BUILD_FILE_NAME = "build.json"


class InstalledRuntime(NamedTuple):
    version: str  # empty, like `id`, if no install has completed
    id: str
    is_healthy: bool


def get_command_path(root: str) -> str:
    return f"{root}/current/bin/dswr"


def get_inspection_paths(root: str) -> tuple[list[str], list[str]]:
    """Return the `read_paths` and the `stat_paths` that `inspect_runtime` needs."""
    stat_paths = [f"{root}/current/bin/python", get_command_path(root), f"{root}/work"]
    return [f"{root}/current/{BUILD_FILE_NAME}"], stat_paths


def inspect_runtime(root: str, paths: Mapping[str, PathInfo]) -> InstalledRuntime | None:
    """Return the state of the runtime in `root`, or None if there is none."""
    read_paths, stat_paths = get_inspection_paths(root)
    build_file, python, command, work_directory = (paths[path] for path in (*read_paths, *stat_paths))
    if build_file.kind == work_directory.kind == python.kind == PathKind.ABSENT:
        return None
    try:
        record = json.loads(build_file.data or b"")
        version, build_id, python_name, recorded_root = (
            str(record[key]) for key in ("version", "id", "python", "root")
        )
    except ValueError, KeyError, TypeError:
        return InstalledRuntime("", "", is_healthy=False)
    is_healthy = (
        python.kind == command.kind == PathKind.FILE
        # A system upgrade can point the symlink at another minor version, which has none of the packages.
        and os.path.basename(python.real_path) == python_name
        and work_directory.kind == PathKind.ABSENT
        and recorded_root == root  # A virtual environment does not work after it is moved.
    )
    return InstalledRuntime(version, build_id, is_healthy)


def is_downgrade(installed: InstalledRuntime, build: Build) -> bool:
    return _parse_version(installed.version) > _parse_version(build.version)


def _parse_version(text: str) -> Version:
    """Return the version in `text`, or the lowest version if `text` is empty or invalid."""
    try:
        return Version(text)
    except InvalidVersion:
        return Version("0.dev0")
