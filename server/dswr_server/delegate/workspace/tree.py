"""Walks a directory tree without following symlinks, and tracks which entries git ignores."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from dswr_server.delegate.workspace.patterns import PatternSet, Rule, parse_ignore_rules
from dswr_server.delegate.workspace.protected import DEPENDENCY_DIRECTORIES

# These also apply in a project that has no .gitignore.
_DEFAULT_IGNORE_RULES = parse_ignore_rules(
    "\n".join(f"{name}/" for name in (*DEPENDENCY_DIRECTORIES, "__pycache__", ".*_cache"))
)


class DirectoryListing(NamedTuple):
    prefix: str  # the path from the root, such as "" or "src/"
    files: list[os.DirEntry[str]]  # every entry that is not a directory
    directories: list[os.DirEntry[str]]  # remove an entry to exclude it from the walk
    ignore_patterns: PatternSet | None  # None if the directory itself is ignored

    def is_ignored(self, name: str, is_directory: bool = False) -> bool:
        return self.ignore_patterns is None or self.ignore_patterns.matches_name(name, is_directory)


def walk_tree(root: str, ignore_root: str = "") -> Iterator[DirectoryListing]:
    """Yield each directory under `root`, depth first and parents first.

    The .gitignore files are read from the tree at `ignore_root`, which defaults to `root`.
    """
    ignore_root = ignore_root or root
    exclude_rules = _read_ignore_file(f"{ignore_root}/.git/info/exclude")
    stack: list[tuple[str, PatternSet | None]] = [("", PatternSet([*_DEFAULT_IGNORE_RULES, *exclude_rules]))]
    while stack:
        prefix, patterns = stack.pop()
        if patterns and (local_rules := _read_ignore_file(f"{ignore_root}/{prefix}.gitignore")):
            patterns = PatternSet([*patterns.rules, *local_rules])
        listing = DirectoryListing(prefix, [], [], patterns)
        try:
            with os.scandir(f"{root}/{prefix}") as entries:
                for entry in entries:
                    (listing.directories if entry.is_dir(follow_symlinks=False) else listing.files).append(
                        entry
                    )
        except OSError:
            continue
        yield listing
        for entry in listing.directories:
            if patterns and not patterns.matches_name(entry.name, is_directory=True):
                stack.append((f"{prefix}{entry.name}/", patterns.enter_directory(entry.name)))
            else:
                stack.append((f"{prefix}{entry.name}/", None))


def _read_ignore_file(path: str) -> list[Rule]:
    if not os.path.isfile(path) or os.path.islink(path) or not os.access(path, os.R_OK):
        return []
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        return parse_ignore_rules(file.read())
