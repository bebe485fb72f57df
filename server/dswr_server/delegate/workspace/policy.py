"""Decides which paths of the workspace the model can read, write or delete."""

import os
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

from dswr_server.delegate.text import escape_unprintable
from dswr_server.delegate.workspace.protected import is_hidden_name, is_trusted_name
from dswr_server.delegate.workspace.tree import DirectoryListing, walk_tree
from dswr_server.errors import ToolError

# The directory that contains the `dswr_server` package.
SERVER_IMPORT_ROOT = os.path.realpath(os.path.join(__file__, "../../../.."))


def is_within(path: str, directory: str) -> bool:
    """Return whether `path` is `directory` or lies under it, without resolving symlinks."""
    return (path + os.sep).startswith(directory.rstrip(os.sep) + os.sep)


class PathPolicy(NamedTuple):
    """The access rules for the workspace at `root`. `discovery.build_path_policy` fills the other fields.

    Paths are relative to `root` and use forward slashes, unless they are named absolute.
    """

    root: str
    hidden_paths: frozenset[str] = frozenset()  # case-folded; hidden although their names are not
    trusted_paths: frozenset[str] = frozenset()  # case-folded; trusted although their names are not
    secret_files: tuple[str, ...] = ()  # the absolute real paths of the files that have hidden names

    def to_absolute(self, path: str) -> str:
        return os.path.join(self.root, path)

    def to_relative(self, absolute_path: str) -> str:
        return os.path.relpath(absolute_path, self.root).replace(os.sep, "/")

    def is_hidden(self, path: str, is_directory: bool = False) -> bool:
        return _matches_path_or_parent(path, is_directory, is_hidden_name, self.hidden_paths)

    def is_trusted(self, path: str, is_directory: bool = False) -> bool:
        return _matches_path_or_parent(path, is_directory, is_trusted_name, self.trusted_paths)

    def is_visible_entry(self, prefix: str, name: str, is_directory: bool = False) -> bool:
        """Return whether the entry `name` is not hidden. The caller has checked the directory `prefix`."""
        is_alias = self.hidden_paths and (prefix + name).casefold() in self.hidden_paths
        return not (is_alias or is_hidden_name(name, is_directory))

    def resolve_readable_path(self, requested_path: str) -> str:
        """Return `requested_path` with symlinks resolved.

        Raises ToolError if the result is outside the workspace, or if either form of the path is hidden.
        """
        if "\0" in requested_path:
            raise ToolError("a path cannot contain a NUL character")
        real_path = os.path.realpath(self.to_absolute(requested_path))
        # At a symlink loop, realpath leaves the rest of the path unresolved.
        if not is_within(real_path, self.root) or os.path.realpath(real_path) != real_path:
            raise ToolError(f"{escape_unprintable(requested_path)} is outside the workspace")
        path_forms = self._get_path_forms(requested_path, real_path)
        if any(self.is_hidden(path, os.path.isdir(real_path)) for path in path_forms):
            raise ToolError(
                f"{escape_unprintable(requested_path)} is off limits: "
                "it is a secret, version history or an agent's settings"
            )
        return self.to_relative(real_path)

    def resolve_writable_path(self, requested_path: str) -> str:
        """Return the result of `resolve_readable_path`, or raise ToolError if the path is trusted."""
        path = self.resolve_readable_path(requested_path)
        if not path.isprintable():
            raise ToolError(f"{escape_unprintable(requested_path)} has control characters in its name")
        for path_form in self._get_path_forms(requested_path, self.to_absolute(path)):
            self._reject_trusted_path(path_form)
        return path

    def resolve_removable_path(self, requested_path: str) -> str:
        """Return the result of `resolve_writable_path`, but without following a final symlink."""
        parent, name = os.path.split(os.path.normpath(requested_path))
        if "\0" in requested_path or not os.path.islink(self.to_absolute(requested_path)):
            return self.resolve_writable_path(requested_path)
        path = self.to_relative(self.to_absolute(os.path.join(self.resolve_writable_path(parent), name)))
        if self.is_hidden(path) or not path.isprintable():
            raise ToolError(f"{escape_unprintable(requested_path)} is off limits")
        self._reject_trusted_path(path)
        return path

    def walk_searchable_tree(self) -> Iterator[DirectoryListing]:
        """Yield the workspace's directories without the entries that are hidden or ignored by git."""
        for listing in walk_tree(self.root):
            for entries, is_directory in ((listing.directories, True), (listing.files, False)):
                entries[:] = [
                    entry
                    for entry in entries
                    if not listing.is_ignored(entry.name, is_directory)
                    and self.is_visible_entry(listing.prefix, entry.name, is_directory)
                ]
            yield listing

    def _get_path_forms(self, requested_path: str, real_path: str) -> set[str]:
        return {self.to_relative(real_path), self.to_relative(self.to_absolute(requested_path))}

    def _reject_trusted_path(self, path: str) -> None:
        if self.is_trusted(path, os.path.isdir(self.to_absolute(path))):
            raise ToolError(f"{path} cannot be changed: agents, git or other tools run or trust it")


def _matches_path_or_parent(
    path: str, is_directory: bool, matches_name: Callable[[str, bool], bool], extra_paths: frozenset[str]
) -> bool:
    """Return whether `path` or one of its parents satisfies `matches_name` or is in `extra_paths`."""
    segments = path.split("/")
    return any(
        matches_name(name, is_directory or depth < len(segments))
        or (extra_paths and "/".join(segments[:depth]).casefold() in extra_paths)
        for depth, name in enumerate(segments, 1)
    )


def remove_from_import_path(root: str) -> None:
    """Remove the workspace at `root` from `sys.path`, except for the server's code and its environment.

    `python -m` and PYTHONPATH can put the workspace there, and the model could then add a module like `h11.py`.
    """
    real_paths = {entry: os.path.realpath(entry) for entry in sys.path}
    sys.path[:] = [
        entry
        for entry, real_path in real_paths.items()
        if not is_within(real_path, root)
        or real_path == SERVER_IMPORT_ROOT
        or is_within(real_path, os.path.realpath(sys.prefix))
    ]
