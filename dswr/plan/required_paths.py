"""The paths that a role can use in a scope, derived from its declarations before it is evaluated."""

import re
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from dswr.connections.snapshot import PathNotGatheredError, PathQuery
from dswr.plan.context import RoleContext
from dswr.plan.role_files import list_package_metadata_paths
from dswr.roles.model import FileSpec

# The groups are the NAME of `files.NAME` or `files['NAME']`, which is empty if any file may be meant, and the
# attribute that follows.
_FILE_REFERENCE = r"""\bfiles\b(?:(?:\.|\[['"])([\w-]+)(?:['"]\])?|\[[^]]*\])?(?:\.(\w+))?"""
_PACKAGE_VERSION_CALL = r"""\bpackage_version\(\s*(?:['"]([^'"]*))?"""
_METADATA_ATTRIBUTES = ("exists", "path")  # they need no content


class _Usage(NamedTuple):
    """What the expressions of a role refer to. The empty name stands for one that is computed."""

    referenced_files: frozenset[str]
    read_files: frozenset[str]
    measured_files: frozenset[str]  # with `.size`
    versioned_commands: frozenset[str]


def collect_required_paths(context: RoleContext) -> tuple[PathQuery, bool]:
    """Return the paths that the role of `context` can use, and whether that list is complete.

    It is incomplete if a path depends on another that the snapshot lacks. Raises RefusalError and UsageError.
    """
    role, snapshot, scope_kind = context.role, context.snapshot, context.scope.kind
    read_paths: list[str] = []
    stat_paths: list[str] = []
    globs: list[str] = []
    usage, unresolved_count = _analyze_expressions(role.expressions), len(role.files) + len(role.policies)
    for policy in role.policies:
        with suppress(PathNotGatheredError):
            [path] = context.resolve_paths([policy.path], policy.source_location)
            if "*" not in path:
                read_paths.append(path)
            elif path in snapshot.glob_matches:
                read_paths += snapshot.get_matches(path)
            else:
                globs.append(path)
                continue
            unresolved_count -= 1
    for name, spec in role.files.items():
        try:
            if location := spec.locations.get(scope_kind):
                if name in role.rule_files or _needs_content(name, spec, usage):
                    read_paths += context.resolve_paths(location.candidates, spec.source_location)
                elif _needs_stat(name, spec, usage) or len(location.candidates) > 1:
                    stat_paths += context.resolve_paths(location.candidates, spec.source_location)
        except PathNotGatheredError:
            continue
        unresolved_count -= 1
    for command in usage.versioned_commands | set(role.commands if "" in usage.versioned_commands else ()):
        if command_path := snapshot.account.commands.get(command):
            stat_paths.append(command_path)
            if command_path in snapshot.paths:
                read_paths += list_package_metadata_paths(snapshot, command)
            else:
                unresolved_count += 1
    return PathQuery(read_paths, stat_paths, globs), unresolved_count == 0


def _needs_content(name: str, spec: FileSpec, usage: _Usage) -> bool:
    """A whole text file may be a secret, so it is read only if an expression needs it or a task claims it."""
    if name in usage.read_files:
        return True
    may_be_read = "" in (usage.measured_files if spec.is_private else usage.read_files)
    return not spec.is_directory and (spec.syntax != "text" or may_be_read)


def _needs_stat(name: str, spec: FileSpec, usage: _Usage) -> bool:
    return not spec.is_directory or not usage.referenced_files.isdisjoint((name, ""))


@cache
def _analyze_expressions(expressions: str) -> _Usage:
    references = re.findall(_FILE_REFERENCE, expressions)
    has_version_call = "package_version" in expressions
    return _Usage(
        referenced_files=frozenset(name for name, _ in references),
        read_files=frozenset(name for name, attribute in references if attribute not in _METADATA_ATTRIBUTES),
        measured_files=frozenset(name for name, attribute in references if attribute == "size"),
        versioned_commands=frozenset(
            re.findall(_PACKAGE_VERSION_CALL, expressions) if has_version_call else ()
        ),
    )
