"""Reading and inspecting paths on the local file system."""

import errno
import os
import stat
from collections.abc import Collection
lazy from glob import glob

from dswr.connections.protocol import MAX_FILE_BYTES, GatherResult, PathInfo, PathKind
lazy from dswr.connections.globs import to_python_glob
lazy from dswr.connections.messages import FILE_TOO_LARGE


def gather_paths(
    read_paths: Collection[str], stat_paths: Collection[str], globs: Collection[str]
) -> GatherResult:
    matches = {pattern: sorted(map(to_forward_slashes, glob(to_python_glob(pattern)))) for pattern in globs}
    paths = {
        path: _stat_path(path) for group in (read_paths, stat_paths, *matches.values()) for path in group
    }
    paths.update({path: _read_file(paths[path]) for path in read_paths if paths[path].kind is PathKind.FILE})
    return GatherResult(paths, matches)


def to_forward_slashes(path: str) -> str:
    return path.replace(os.sep, "/")


def _stat_path(path: str) -> PathInfo:
    info = PathInfo(to_forward_slashes(os.path.realpath(path)), PathKind.OTHER)
    try:
        if os.path.islink(path):
            info = info._replace(symlink_target=os.readlink(path))
        mode = os.stat(path).st_mode
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return info._replace(error=error.strerror)
        return _describe_missing_path(path, info)
    if stat.S_ISREG(mode):
        return info._replace(kind=PathKind.FILE, is_writable=bool(mode & 0o222) and os.access(path, os.W_OK))
    return info._replace(kind=PathKind.DIRECTORY) if stat.S_ISDIR(mode) else info


def _describe_missing_path(path: str, info: PathInfo) -> PathInfo:
    """Distinguish an absent `path` from one that is at or below a broken symlink, or below a file."""
    while not os.path.lexists(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    if not os.path.isdir(path):
        return info if os.path.exists(path) else info._replace(kind=PathKind.BROKEN_SYMLINK)
    missing_directories: list[str] = []
    directory = info.real_path
    while not os.path.isdir(directory := os.path.dirname(directory)):
        missing_directories.insert(0, directory)
    return info._replace(kind=PathKind.ABSENT, missing_directories=tuple(missing_directories))


def _read_file(info: PathInfo) -> PathInfo:
    try:
        if os.path.getsize(info.real_path) > MAX_FILE_BYTES:
            return info._replace(error=FILE_TOO_LARGE)
        with open(info.real_path, "rb") as file:
            return info._replace(data=file.read())
    except OSError as error:
        return info._replace(error=error.strerror)
