"""Keeping a project's machine-specific files out of git."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from dswr.connections.protocol import Connection, PathKind
from dswr.connections.snapshot import PathQuery, Snapshot, extend_snapshot
from dswr.model.claims import Claim, ManagedFile
from dswr.model.paths import escape_glob, is_absolute, is_within, list_ancestors
from dswr_modules.item import make_item_slot


class Repository(NamedTuple):
    work_tree: str
    exclude_path: str


def list_marker_paths(project: str) -> list[str]:
    """Return where the `.git` of the project's repository may be, nearest first."""
    return [f"{directory}/.git" for directory in (project, *reversed(list_ancestors(project)))]


def gather_repositories(
    connection: Connection, snapshot: Snapshot, projects: Collection[str]
) -> tuple[Snapshot, dict[str, Repository]]:
    """Return the repository of each project that is in one. `snapshot` must hold their marker paths.

    In a worktree or a submodule, `.git` is a file that points to the git directory. Only those need reads.
    """
    markers = {project: marker for project in projects if (marker := _find_marker(project, snapshot))}
    pointers = {marker for marker in markers.values() if snapshot.stat_path(marker).kind is PathKind.FILE}
    snapshot = extend_snapshot(connection, snapshot, PathQuery(pointers))
    directories = {pointer: _follow_pointer(pointer, snapshot) for pointer in pointers}
    snapshot = extend_snapshot(
        connection, snapshot, PathQuery([f"{path}/commondir" for path in directories.values()])
    )
    for pointer, directory in directories.items():
        if snapshot.try_read_file(f"{directory}/commondir"):
            directories[pointer] = _follow_pointer(f"{directory}/commondir", snapshot)
    snapshot = extend_snapshot(
        connection, snapshot, PathQuery(stat_paths=[f"{path}/HEAD" for path in directories.values()])
    )
    return snapshot, {
        project: Repository(posixpath.dirname(marker), f"{directories.get(marker, marker)}/info/exclude")
        for project, marker in markers.items()
        if marker not in pointers or snapshot.stat_path(f"{directories[marker]}/HEAD").kind is PathKind.FILE
    }


def get_local_project(file: ManagedFile) -> str | None:
    """Return the project of `file` if the file is meant for this machine only."""
    return None if file.is_committed else file.project


def build_exclude_claims(claims: Iterable[Claim], repositories: Mapping[str, Repository]) -> list[Claim]:
    """Return a claim on a line of `info/exclude` for each machine-specific file that `claims` write."""
    exclude_claims = []
    for claimant, file in (
        dict.fromkeys((claim.claimant, claim.file) for claim in claims) if repositories else ()
    ):
        if (project := get_local_project(file)) and (repository := repositories.get(project)):
            line = re.sub(r"[\r\n\ud800-\udfff]", "?", escape_glob(file.path[len(repository.work_tree) :]))
            boundary = project if is_within(repository.exclude_path, project) else None
            exclude_file = ManagedFile(repository.exclude_path, "lines", project=boundary)
            exclude_claims.append(Claim(claimant, exclude_file, make_item_slot((), line), line))
    return exclude_claims


def is_tracked_local_file(
    connection: Connection, file: ManagedFile, repositories: Mapping[str, Repository]
) -> bool:
    """Ask git whether it tracks `file` although that is meant for this machine only."""
    project = get_local_project(file)
    if project is None or project not in repositories or "/.git/" in file.path:
        return False
    argv = [
        "git",
        "-C",
        project,
        "-c",
        "core.fsmonitor=false",
        "ls-files",
        "--",
        file.path[len(project) + 1 :],
    ]
    return bool(connection.run(argv).stdout)


def _find_marker(project: str, snapshot: Snapshot) -> str | None:
    paths = list_marker_paths(project)
    return next(
        (path for path in paths if snapshot.stat_path(path).kind in (PathKind.FILE, PathKind.DIRECTORY)), None
    )


def _follow_pointer(path: str, snapshot: Snapshot) -> str:
    target = (
        (snapshot.try_read_file(path) or b"")
        .decode(errors="surrogateescape")
        .removeprefix("gitdir: ")
        .strip()
    )
    target = target.replace("\0", "")
    return posixpath.normpath(target if is_absolute(target) else f"{posixpath.dirname(path)}/{target}")
