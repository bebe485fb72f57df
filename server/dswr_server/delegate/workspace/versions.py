"""Reads, fingerprints and atomically replaces the content and mode of one file."""

import hashlib
import os
import secrets
import stat
from contextlib import suppress
from typing import NamedTuple

from dswr_server.delegate.text import escape_unprintable
from dswr_server.errors import ToolError


class FileVersion(NamedTuple):
    """A file's content and permission bits. For a symlink, `data` is its target and `mode` is S_IFLNK."""

    data: bytes
    mode: int


def read_version(absolute_path: str) -> FileVersion | None:
    """Return the file or symlink at `absolute_path`, or None if it is missing. Raise ToolError for other types."""
    try:
        mode = os.lstat(absolute_path).st_mode
    except FileNotFoundError, NotADirectoryError:
        return None
    if stat.S_ISLNK(mode):
        return FileVersion(os.fsencode(os.readlink(absolute_path)), stat.S_IFLNK)
    if not stat.S_ISREG(mode):
        raise ToolError(f"{escape_unprintable(os.path.basename(absolute_path))} is not a regular file")
    with open(absolute_path, "rb") as file:
        return FileVersion(file.read(), stat.S_IMODE(mode))


def compute_fingerprint(version: FileVersion | None) -> str:
    """Return "OCTAL_MODE:SHA256" for `version`, or "" for None. The journal stores this format."""
    return f"{version.mode:o}:{hashlib.sha256(version.data).hexdigest()}" if version else ""


def open_private_file(path: str, flags: int) -> int:
    """Open `path` with mode 0600. Pass this function as the `opener` of `open`."""
    return os.open(path, flags, 0o600)


def replace_file(absolute_path: str, version: FileVersion) -> None:
    """Write `version` by renaming a temporary file, which is atomic and leaves other hard links unchanged."""
    temporary_path = os.path.join(os.path.dirname(absolute_path), f".dswr-{secrets.token_hex(6)}")
    try:
        if version.mode == stat.S_IFLNK:
            os.symlink(os.fsdecode(version.data), temporary_path)
        else:
            with open(temporary_path, "xb", opener=open_private_file) as file:
                file.write(version.data)
            with suppress(OSError, AttributeError):  # Windows has no chown
                old_status = os.lstat(absolute_path)
                os.chown(temporary_path, old_status.st_uid, old_status.st_gid)
            os.chmod(temporary_path, version.mode)
        os.replace(temporary_path, absolute_path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary_path)
