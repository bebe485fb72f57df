"""Finds the paths that are protected because a protected file links to them or refers to them."""

import os
import re
import sys
from collections.abc import Iterator

from dswr_server.delegate.workspace.policy import SERVER_IMPORT_ROOT, PathPolicy, is_within
from dswr_server.delegate.workspace.protected import DEPENDENCY_DIRECTORIES, is_hidden_name, is_trusted_name
from dswr_server.delegate.workspace.tree import DirectoryListing, walk_tree
from dswr_server.settings.routing import STATE_DIRECTORY_NAME

_SETTINGS_FILE_NAME = re.compile(r".*\.(jsonc?|toml|ya?ml|md)|config", re.IGNORECASE)
# Group 1 is the value of a setting that names a script or an included file. Group 2 is an `@file` import.
_FILE_REFERENCE = re.compile(
    r"\b(?:command|args|bash|hookspath|fsmonitor|path|notify|apikeyhelper|plugin|extensions|filename"
    r"""|(?:model_)?instructions(?:_file)?)"?\s*[:=]\s*(\[[^]]{0,999}]|"(?:\\.|[^"\\])*"|.*)"""
    r"|(?<!\S)@(\S+)",
    re.IGNORECASE,
)
_VARIABLE_PREFIX = re.compile(r"\$(\{[^}]*}|\w+)[\\\"]*/")  # such as `"$CLAUDE_PROJECT_DIR"/`
_FILE_PATH_SUFFIX = re.compile(r"(/[\w-]+\.\w+|\.md)$")


def build_path_policy(root: str) -> PathPolicy:
    """Scan the workspace at `root` and return its policy. For example, `.env -> prod.conf` hides prod.conf."""
    name_policy = PathPolicy(root)
    hidden_paths: set[str] = set()
    trusted_paths = {os.path.realpath(sys.prefix), SERVER_IMPORT_ROOT}
    secret_inodes: set[int] = set()
    secret_files = []
    unprotected_files: list[tuple[int, str]] = []  # inode and path, to find hard links to secrets
    for listing in walk_tree(root):
        is_repository = bool(listing.prefix) and _is_git_directory(listing)
        if is_repository:
            hidden_paths.add(os.path.normpath(name_policy.to_absolute(listing.prefix)))
        listing.directories[:] = [
            entry for entry in listing.directories if _should_scan(listing.prefix, entry.name, is_repository)
        ]
        is_parent_hidden = is_repository or name_policy.is_hidden(listing.prefix, is_directory=True)
        is_parent_trusted = name_policy.is_trusted(listing.prefix, is_directory=True)
        for entry in listing.files:
            is_secret = is_parent_hidden or is_hidden_name(entry.name)
            if not (is_secret or is_parent_trusted or is_trusted_name(entry.name)):
                if entry.is_file(follow_symlinks=False):
                    unprotected_files.append((entry.inode(), entry.path))
                continue
            real_path = os.path.realpath(entry.path)
            if entry.is_symlink():
                # `.claude/CLAUDE.md -> ../README.md` makes the README trusted, but not hidden.
                (hidden_paths if is_secret and not real_path.endswith(".md") else trusted_paths).add(
                    real_path
                )
            elif is_secret:
                secret_inodes.add(entry.inode())
            if is_hidden_name(entry.name) and _is_readable_file(real_path):
                secret_files.append(real_path)
            if _SETTINGS_FILE_NAME.fullmatch(entry.name) and not listing.prefix.startswith(
                ".github/workflows/"
            ):
                trusted_paths |= _collect_referenced_paths(real_path, root)
    hidden_paths.update(path for inode, path in unprotected_files if inode in secret_inodes)

    def normalize_paths(paths: set[str]) -> frozenset[str]:
        return frozenset(name_policy.to_relative(path).casefold() for path in paths if is_within(path, root))

    return PathPolicy(
        root, normalize_paths(hidden_paths), normalize_paths(trusted_paths) - {"."}, tuple(secret_files)
    )


def _is_readable_file(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK)


def _is_git_directory(listing: DirectoryListing) -> bool:
    """Apply git's own test, because the name need not be `.git`, as in the `.bare` layout for worktrees."""
    directory_names = {entry.name for entry in listing.directories}
    return {"objects", "refs"} <= directory_names and any(entry.name == "HEAD" for entry in listing.files)


def _should_scan(prefix: str, name: str, is_parent_repository: bool) -> bool:
    if is_parent_repository or prefix.endswith(".git/"):
        return name == "hooks"
    return (
        name not in (*DEPENDENCY_DIRECTORIES, STATE_DIRECTORY_NAME) and prefix + name != ".claude/worktrees"
    )


def _collect_referenced_paths(settings_path: str, root: str) -> set[str]:
    """Return the paths that `settings_path` refers to, following Markdown imports transitively."""
    referenced_paths, pending = set[str](), [settings_path]
    while pending:
        new_paths = set(_iter_referenced_paths(pending.pop(), root)) - referenced_paths
        pending += [path for path in new_paths if path.endswith(".md") and is_within(path, root)]
        referenced_paths |= new_paths
    return referenced_paths


def _iter_referenced_paths(settings_path: str, root: str) -> Iterator[str]:
    if not _is_readable_file(settings_path):
        return
    with open(settings_path, errors="replace") as file:
        text = file.read(1 << 20)
    for match in _FILE_REFERENCE.finditer(text):
        setting_value, imported_path = match.groups()
        # In Markdown only `@file` is a reference, because a command there is an example.
        reference = imported_path if settings_path.lower().endswith(".md") else setting_value
        if imported_path and not (is_trusted_name(os.path.basename(settings_path)) or ".md" in imported_path):
            continue  # a slash command that mentions a source file
        for word in re.findall(r"[\w./-]+", _VARIABLE_PREFIX.sub("", reference or "")):
            word = word.rstrip(".")
            for base_directory in (root, os.path.dirname(settings_path)):
                path = os.path.realpath(os.path.join(base_directory, word))
                # A missing file is protected too, because the model could create it.
                is_missing_file = _FILE_PATH_SUFFIX.search(word) and not os.path.exists(path)
                if is_missing_file or os.path.isfile(path) or match[0].lower().startswith("hookspath"):
                    yield path
