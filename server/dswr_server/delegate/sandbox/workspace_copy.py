"""The copy of the workspace in which commands run. It contains no hidden file.

A command can change the copy arbitrarily, so this module never follows its symlinks or reads its ignore rules.
"""

import os
import stat
from collections.abc import Iterator
from typing import NamedTuple

from dswr_server.delegate.text import MAX_FILE_BYTES
from dswr_server.delegate.workspace.policy import PathPolicy
from dswr_server.delegate.workspace.protected import DEPENDENCY_DIRECTORIES
from dswr_server.delegate.workspace.store import remove_scratch_path
from dswr_server.delegate.workspace.tree import walk_tree
from dswr_server.errors import ToolError


class SizeLimit(NamedTuple):
    entry_count: int
    byte_count: int


_MOUNT_THRESHOLD = SizeLimit(1_000, 50 << 20)  # a larger ignored directory is mounted, not copied
_MAX_COPY_SIZE = SizeLimit(200_000, 2 << 30)


class FileStatus(NamedTuple):
    """The `lstat` fields that reveal a change to a file."""

    mode: int
    size: int = 0
    mtime_ns: int = 0
    ctime_ns: int = 0
    inode: int = 0


_ABSENT, _DIRECTORY, _MOUNT_POINT = FileStatus(0), FileStatus(stat.S_IFDIR), FileStatus(stat.S_IFREG)


class Manifest(NamedTuple):
    """How each relative path of the workspace appears in the copy."""

    copied_paths: dict[str, FileStatus]  # parents first
    readonly_mounts: list[str]  # dependencies, large ignored directories and large files
    hidden_paths: list[str]
    ignored_paths: set[str]


class WorkspaceCopy:
    def __init__(self, policy: PathPolicy, directory: str) -> None:
        self._policy = policy
        self.directory = directory
        self.manifest = Manifest({}, [], [], set())
        self._copy_statuses: dict[str, FileStatus] = {}

    def sync_from_workspace(self) -> None:
        """Update the copy to match the workspace. Ignored files that commands created stay, for later builds."""
        manifest = _build_manifest(self._policy)
        os.makedirs(self.directory, exist_ok=True)
        for path in list(self._iter_stale_paths(manifest.copied_paths)):
            remove_scratch_path(f"{self.directory}/{path}")
        for path, status in manifest.copied_paths.items():
            destination = f"{self.directory}/{path}"
            is_source_unchanged = self.manifest.copied_paths.get(path) == status
            if is_source_unchanged and self._copy_statuses.get(path) == _stat_path(destination):
                continue
            source = f"{self._policy.root}/{path}"
            try:
                _copy_entry(source, destination, status)
            except FileExistsError:
                if not status == _stat_path(destination) == _DIRECTORY:
                    remove_scratch_path(destination)
                    _copy_entry(source, destination, status)
            self._copy_statuses[path] = _stat_path(destination)
        self.manifest = manifest

    def find_changes_in_copy(self) -> list[str]:
        """Return the files that a command created, changed or deleted in the copy, except ignored files."""
        old_statuses = {path: self._copy_statuses[path] for path in self.manifest.copied_paths}
        new_statuses = {
            path: _stat_path(entry.path) for path, entry, is_ignored in self._walk_copy() if not is_ignored
        }
        return _find_changed_files(old_statuses, new_statuses, self.manifest)

    def find_changes_in_workspace(self) -> tuple[list[str], list[str]]:
        """Return the files that an unsandboxed command changed, and the directories that it created.

        The command may have changed the ignore rules. A path that was mounted before therefore does not count
        as new, and a path that was copied before is still compared.
        """
        old_manifest, new_manifest = self.manifest, _build_manifest(self._policy)
        mounted_prefixes = tuple(f"{path}/" for path in old_manifest.readonly_mounts)
        untracked_paths = new_manifest.ignored_paths.union(new_manifest.readonly_mounts)
        old_statuses = old_manifest.copied_paths
        new_statuses = {
            path: status
            for path, status in new_manifest.copied_paths.items()
            if path in old_statuses or not (path in untracked_paths or path.startswith(mounted_prefixes))
        }
        new_directories = [
            path for path, status in new_statuses.items() if status == _DIRECTORY != old_statuses.get(path)
        ]
        return _find_changed_files(old_statuses, new_statuses, old_manifest), new_directories

    def is_source_unchanged(self, path: str) -> bool:
        """Return whether `path` in the workspace is unchanged since the last `sync_from_workspace`."""
        return _stat_path(self._policy.to_absolute(path)) == self.manifest.copied_paths.get(path, _ABSENT)

    def _iter_stale_paths(self, desired_paths: dict[str, FileStatus]) -> Iterator[str]:
        """Yield the paths to remove from the copy, children first so that none is reached through a symlink."""
        for path, _, is_ignored in reversed(list(self._walk_copy())):
            if path not in desired_paths and (not is_ignored or path in self.manifest.copied_paths):
                yield path

    def _walk_copy(self) -> Iterator[tuple[str, os.DirEntry[str], bool]]:
        """Yield each entry of the copy with its path and whether it is ignored, making directories readable."""
        os.chmod(self.directory, stat.S_IRWXU)
        for listing in walk_tree(self.directory, ignore_root=self._policy.root):
            for entry in listing.directories:
                os.chmod(entry, 0o755)
                yield listing.prefix + entry.name, entry, listing.is_ignored(entry.name, is_directory=True)
            for entry in listing.files:
                yield listing.prefix + entry.name, entry, listing.is_ignored(entry.name)


def locate_file(directory: str, path: str) -> str | None:
    """Return the absolute path of `path` in `directory`, or None if it is absent, a directory or under a symlink."""
    absolute_path = os.path.normpath(f"{directory}/{path}")
    parent = os.path.dirname(absolute_path)
    is_file = os.path.realpath(parent) == parent and _stat_path(absolute_path) not in (_ABSENT, _DIRECTORY)
    return absolute_path if is_file else None


def _stat_path(absolute_path: str) -> FileStatus:
    try:
        result = os.lstat(absolute_path)
    except FileNotFoundError, NotADirectoryError:
        return _ABSENT
    if stat.S_ISDIR(result.st_mode):
        return _DIRECTORY
    return FileStatus(result.st_mode, result.st_size, result.st_mtime_ns, result.st_ctime_ns, result.st_ino)


def _build_manifest(policy: PathPolicy) -> Manifest:
    manifest = Manifest({}, [], [], set())
    ignored_trees: dict[str, dict[str, FileStatus]] = {}
    ignored_root = (
        ""  # the outermost ignored directory around `listing`; valid because the walk is depth first
    )
    for listing in walk_tree(policy.root):
        statuses, is_mounted = manifest.copied_paths, False
        if listing.ignore_patterns is None:
            if not (ignored_root and listing.prefix.startswith(f"{ignored_root}/")):
                ignored_root = listing.prefix[:-1]
            statuses = ignored_trees.setdefault(ignored_root, {})
            is_mounted = (
                _is_dependency_directory(ignored_root) or len(statuses) > _MOUNT_THRESHOLD.entry_count
            )
        for entry in [*listing.directories, *listing.files]:
            path, is_directory = listing.prefix + entry.name, entry.is_dir(follow_symlinks=False)
            is_special_file = not (is_directory or entry.is_symlink() or entry.is_file())
            if is_special_file or not policy.is_visible_entry(listing.prefix, entry.name, is_directory):
                if not entry.is_symlink():
                    manifest.hidden_paths.append(path)
            elif entry.name != "__pycache__":
                if not is_mounted and (entry.is_symlink() or os.access(entry, os.R_OK)):
                    statuses[path] = _stat_path(entry.path)
                    if listing.is_ignored(entry.name, is_directory):
                        manifest.ignored_paths.add(path)
                continue
            if is_directory:
                listing.directories.remove(entry)
    for ignored_root, statuses in ignored_trees.items():
        if _is_dependency_directory(ignored_root) or _is_over_limit(statuses, _MOUNT_THRESHOLD):
            manifest.readonly_mounts.append(ignored_root)
        else:
            manifest.copied_paths.update(statuses)
    for path in [path for path, status in manifest.copied_paths.items() if status.size > MAX_FILE_BYTES]:
        manifest.readonly_mounts.append(path)
        manifest.copied_paths[path] = _MOUNT_POINT
    if _is_over_limit(manifest.copied_paths, _MAX_COPY_SIZE):
        raise ToolError("commands cannot run here: over 200,000 files or 2 GB are not ignored by git")
    return manifest


def _is_dependency_directory(path: str) -> bool:
    return os.path.basename(path) in DEPENDENCY_DIRECTORIES


def _is_over_limit(statuses: dict[str, FileStatus], limit: SizeLimit) -> bool:
    return (
        len(statuses) > limit.entry_count
        or sum(status.size for status in statuses.values()) > limit.byte_count
    )


def _copy_entry(source: str, destination: str, status: FileStatus) -> None:
    """Create `destination`, or raise FileExistsError. `shutil.copy2` takes twice as long for a small file."""
    if status == _DIRECTORY:
        os.mkdir(destination)
    elif status == _MOUNT_POINT:
        open(destination, "x").close()
    elif stat.S_ISLNK(status.mode):
        os.symlink(os.readlink(source), destination)
    elif status != _ABSENT:
        with open(source, "rb", 0) as source_file, open(destination, "xb", 1 << 16) as destination_file:
            destination_file.write(source_file.readall())
        os.chmod(destination, stat.S_IMODE(status.mode))
        os.utime(destination, ns=(status.mtime_ns, status.mtime_ns))  # build tools compare modification times


def _find_changed_files(
    old_statuses: dict[str, FileStatus], new_statuses: dict[str, FileStatus], manifest: Manifest
) -> list[str]:
    """Return the sorted paths whose status differs, except directories and ignored or mounted paths."""
    paths = {path for path, _ in old_statuses.items() ^ new_statuses.items()}
    return sorted(
        path
        for path in paths.difference(manifest.ignored_paths, manifest.readonly_mounts)
        if {old_statuses.get(path, _ABSENT), new_statuses.get(path, _ABSENT)} != {_ABSENT, _DIRECTORY}
    )
