"""Executing steps on the local file system."""

import errno
import os
import stat
import sys
from collections.abc import Sequence
from contextlib import suppress
lazy from shutil import rmtree

from dswr.connections import messages
from dswr.connections.local.locks import LockManager
from dswr.connections.steps import (
    AcquireAgentLock,
    AcquireRunLock,
    AssertContent,
    CreateDirectory,
    CreateSymlink,
    ReleaseLocks,
    RemoveDirectory,
    RemoveFile,
    ReplaceFile,
    StageFile,
    Step,
)
from dswr.model.claims import PRIVATE_FILE_MODE


def execute_steps(steps: Sequence[Step], locks: LockManager) -> None:
    for index, step in enumerate(steps):
        try:
            is_successful = _execute_step(step, locks)
        except OSError as error:
            if isinstance(step, AcquireRunLock) and isinstance(error, FileNotFoundError):
                raise messages.create_modification_error(index, step) from None
            raise messages.create_step_error(index, step, error.strerror or str(error)) from None
        if not is_successful and isinstance(step, AssertContent):
            raise messages.create_modification_error(index, step)
        if not is_successful:
            raise messages.create_lock_timeout_error(index, step)


def _execute_step(step: Step, locks: LockManager) -> bool:
    """Execute `step`. Return False if its lock timed out or its assertion failed."""
    match step:
        case AcquireRunLock(directory):
            return locks.acquire_run_lock(directory)
        case AcquireAgentLock(path):
            return locks.acquire_agent_lock(path)
        case AssertContent(path, data):
            return _has_content(path, data)
        case ReleaseLocks():
            locks.release_all()
        case CreateDirectory():
            _create_directory(step)
        case StageFile():
            _stage_file(step)
        case ReplaceFile():
            _replace_file(step)
        case CreateSymlink(path, target):
            os.symlink(target, path)
        case RemoveFile(path):
            _remove_file(path)
        case RemoveDirectory():
            _remove_directory(step)
    return True


def _read_bytes(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _has_content(path: str, data: bytes | None) -> bool:
    if data is None:
        return not os.path.lexists(path)
    is_regular_file = os.path.isfile(path) and not os.path.islink(path)
    return is_regular_file and os.path.getsize(path) == len(data) and _read_bytes(path) == data


def _remove_file(path: str) -> None:
    if os.path.lexists(path):
        os.remove(path)


def _get_owner(file_stat: os.stat_result) -> tuple[int, int]:
    return file_stat.st_uid, file_stat.st_gid


def _copy_parent_owner(path: str) -> None:
    """Give `path` the owner of its directory, if root created it in another user's directory."""
    if sys.platform != "win32" and os.geteuid() == 0:
        parent_stat = os.stat(os.path.dirname(path))
        if parent_stat.st_uid != 0:
            os.lchown(path, *_get_owner(parent_stat))


def _has_acl(path: str) -> bool:
    """Return whether `path` has an ACL. Its group bits are then a mask, which on a copy would apply to the group."""
    if sys.platform == "linux":
        with suppress(OSError):
            return "system.posix_acl_access" in os.listxattr(path)
    return False


def _create_directory(step: CreateDirectory) -> None:
    try:
        os.mkdir(step.path, 0o700 if step.is_private else 0o777)
    except OSError:
        if not os.path.isdir(step.path):
            raise
    else:
        _copy_parent_owner(step.path)


def _stage_file(step: StageFile) -> None:
    reference_path = step.reference_path
    # If the reference file was just removed, the following `AssertContent` reports it.
    reference_stat = os.stat(reference_path) if reference_path and os.path.isfile(reference_path) else None
    initial_mode = PRIVATE_FILE_MODE if reference_path or step.mode is not None else 0o666
    _remove_file(step.path)
    try:
        with open(step.path, "xb", opener=lambda path, flags: os.open(path, flags, initial_mode)) as file:
            file.write(step.data)
            file.flush()
            if not reference_stat:
                _copy_parent_owner(step.path)
            elif reference_path and not _has_acl(reference_path):
                _copy_owner_and_mode(reference_stat, file.fileno())
            if not reference_path and step.mode is not None and step.mode != initial_mode:
                os.fchmod(file.fileno(), step.mode)  # after chown, which clears the setuid bit
            os.fsync(file.fileno())
    except OSError:
        _remove_file(step.path)
        raise


def _copy_owner_and_mode(reference_stat: os.stat_result, descriptor: int) -> None:
    if sys.platform != "win32":
        with suppress(PermissionError):  # The file keeps mode 0600, and `ReplaceFile` writes in place.
            if _get_owner(reference_stat) != _get_owner(os.fstat(descriptor)):
                os.fchown(descriptor, *_get_owner(reference_stat))
            os.fchmod(descriptor, stat.S_IMODE(reference_stat.st_mode))


def _replace_file(step: ReplaceFile) -> None:
    if os.path.isfile(step.path):
        old_stat = os.lstat(step.path)
        if (
            old_stat.st_nlink > 1
            or _get_owner(old_stat) != _get_owner(os.stat(step.staged_path))
            or _has_acl(step.path)
        ):
            _overwrite_with_backup(step)
            return
    try:
        os.replace(step.staged_path, step.path)
    except OSError as error:
        if error.errno != errno.EBUSY:  # EBUSY means that `path` is a bind mount.
            raise
        _overwrite_with_backup(step)


def _overwrite_with_backup(step: ReplaceFile) -> None:
    old_data, new_data = _read_bytes(step.path), _read_bytes(step.staged_path)
    with open(step.path, "r+b", buffering=0) as file:
        _stage_file(StageFile(step.backup_path, old_data, mode=PRIVATE_FILE_MODE))
        try:
            _overwrite_file(file.fileno(), new_data)
        except OSError, KeyboardInterrupt:
            _overwrite_file(file.fileno(), old_data)
            os.remove(step.backup_path)
            raise
    os.remove(step.backup_path)
    os.remove(step.staged_path)


def _overwrite_file(descriptor: int, data: bytes) -> None:
    """Write `data`, then truncate. On a full disk, that order keeps the blocks needed to restore the old bytes."""
    os.lseek(descriptor, 0, os.SEEK_SET)
    remaining = memoryview(data)
    while remaining:
        remaining = remaining[os.write(descriptor, remaining) :]
    os.ftruncate(descriptor, len(data))
    os.fsync(descriptor)


def _remove_directory(step: RemoveDirectory) -> None:
    if os.path.islink(step.path) or not os.path.isdir(step.path):
        return
    if step.is_recursive:
        rmtree(step.path)
        return
    try:
        os.rmdir(step.path)
    except OSError:
        if os.path.isdir(step.path) and not os.listdir(step.path):
            raise
