"""An immutable view of a machine's files. Planning reads a snapshot, and never the machine."""

from collections.abc import Collection, Container, Mapping, Sequence
from typing import NamedTuple

from dswr.connections.protocol import Account, Connection, PathInfo, PathKind
from dswr.errors import DswrError, RefusalError
from dswr.model.claims import ManagedFile
from dswr.model.paths import is_within
from dswr_modules.editors import open_document
from dswr_modules.editors.base import Document, EditError, UndoMetadata
lazy from dswr.model.codes import Code

MAX_READ_RETRIES = 2

type _DocumentCache = dict[tuple[str, str, frozenset[str]], tuple[bytes | None, UndoMetadata, Document]]


class PathQuery(NamedTuple):
    """The paths that a stage of planning requires."""

    read_paths: Collection[str] = ()
    stat_paths: Collection[str] = ()
    globs: Collection[str] = ()


class PathNotGatheredError(DswrError):
    """A snapshot was asked for a path that no query had named."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{path} was used before it was gathered", Code.INTERNAL_ERROR)


class Snapshot(NamedTuple):
    account: Account
    paths: Mapping[str, PathInfo]
    files: Mapping[str, PathInfo]  # those that were read, by real path, so that two names never disagree
    glob_matches: Mapping[str, Sequence[str]]
    document_cache: _DocumentCache  # memoizes `parse_document`, and affects no result

    @classmethod
    def from_account(cls, account: Account) -> Snapshot:
        return cls(account, frozendict(), frozendict(), frozendict(), {})

    def stat_path(self, path: str) -> PathInfo:
        try:
            return self.paths[path]
        except KeyError:
            raise PathNotGatheredError(path) from None

    def get_real_path(self, path: str) -> str:
        return self.stat_path(path).real_path

    def has_path(self, path: str) -> bool:
        """Return whether anything exists at `path`."""
        return self.stat_path(path).kind is not PathKind.ABSENT

    def get_matches(self, glob: str) -> Sequence[str]:
        try:
            return self.glob_matches[glob]
        except KeyError:
            raise PathNotGatheredError(glob) from None

    def get_read_result(self, path: str) -> PathInfo:
        try:
            return self.files[self.paths[path].real_path]
        except KeyError:
            raise PathNotGatheredError(path) from None

    def try_read_file(self, path: str) -> bytes | None:
        """Return the content of `path`, or None if it cannot be read for any reason."""
        return self.get_read_result(path).data

    def read_file(self, path: str) -> bytes | None:
        """Return the content of `path`, or None if nothing exists there. Raises RefusalError otherwise."""
        result, info = self.get_read_result(path), self.paths[path]
        if error := info.error or result.error:
            raise RefusalError(f"{self.format_path(path)} cannot be read: {error}", Code.FILE_UNREADABLE)
        if info.kind is PathKind.BROKEN_SYMLINK:
            raise RefusalError(
                f"{self.format_path(path)} is a broken symlink to {self.format_path(info.real_path)}; "
                "fix or remove it",
                Code.BROKEN_SYMLINK,
            )
        if info.kind not in (PathKind.FILE, PathKind.ABSENT):
            raise RefusalError(f"{self.format_path(path)} is not a regular file", Code.FILE_UNREADABLE)
        return result.data

    def with_content(self, path: str, data: bytes) -> Snapshot:
        """Return a snapshot in which the file at `path` holds `data`."""
        result = self.get_read_result(path)
        return self._replace(files=frozendict(self.files) | {result.real_path: result._replace(data=data)})

    def parse_document(
        self, file: ManagedFile, undo_metadata: UndoMetadata | None = None, *, for_editing: bool = False
    ) -> Document:
        """Return the parsed `file`. Only a document `for_editing` may be modified; it is not shared."""
        data, undo_metadata = self.read_file(file.path), undo_metadata or {}
        if data is None and file.seed:
            data = file.seed.encode()
        key = (self.paths[file.path].real_path, file.syntax, file.tolerances)
        cached = self.document_cache.get(key)
        if cached is None or cached[0] != data or (for_editing and cached[1] != undo_metadata):
            try:
                document = open_document(file.syntax, data, undo_metadata, file.tolerances)
            except EditError as error:
                raise RefusalError(f"{self.format_path(file.path)}: {error}", error.code) from None
            self.document_cache[key] = (data, undo_metadata, document)
        return (self.document_cache.pop(key) if for_editing else self.document_cache[key])[2]

    def resolve_writable_path(self, path: str, project: str | None = None) -> str:
        """Return the real path of `path`. Raises RefusalError if a symlink leads where dswr must not write."""
        real_path, home = self.get_real_path(path), self.account.home
        if project and not is_within(real_path, project):
            destination = "out of the project"
        elif project and "/.git/" in real_path[len(project) :] and "/.git/" not in path[len(project) :]:
            destination = "into .git"
        elif (
            self.account.is_other_user
            and is_within(path, home)
            and not is_within(real_path, self.get_real_path(home))
        ):
            destination = "out of this user's home directory"
        else:
            return real_path
        raise RefusalError(
            f"{self.format_path(path)} is a symlink that leads {destination}", Code.UNSAFE_SYMLINK
        )

    def format_path(self, path: str) -> str:
        """Return `path` with the home directory abbreviated to `~`."""
        home = self.account.home.rstrip("/")
        return "~" + path[len(home) :] if home and is_within(path, home) else path

    def __repr__(self) -> str:
        """Omit the contents of files, which may hold secrets."""
        return f"Snapshot({len(self.paths)} paths)"


def extend_snapshot(connection: Connection, snapshot: Snapshot, *queries: PathQuery) -> Snapshot:
    """Return `snapshot` with the paths of `queries` that it lacks, gathered in one round trip."""
    known_paths, known_files = snapshot.paths, snapshot.files
    read_paths = {
        path: None
        for query in queries
        for path in query.read_paths
        if path not in known_paths or known_paths[path].real_path not in known_files
    }
    stat_paths = {
        path: None
        for query in queries
        for path in query.stat_paths
        if path not in known_paths and path not in read_paths
    }
    globs = {glob: None for query in queries for glob in query.globs if glob not in snapshot.glob_matches}
    if not (read_paths or stat_paths or globs):
        return snapshot
    result = connection.gather_paths(list(read_paths), list(stat_paths), list(globs))
    paths = _retry_inconsistent_reads(connection, result.paths, read_paths)
    new_files = {paths[path].real_path: paths[path] for path in reversed(read_paths)}
    return snapshot._replace(
        paths=frozendict(known_paths) | paths,
        files=frozendict(new_files | dict(known_files)),
        glob_matches=frozendict(snapshot.glob_matches) | dict(result.glob_matches),
    )


def _retry_inconsistent_reads(
    connection: Connection, gathered: Mapping[str, PathInfo], read_paths: Container[str]
) -> dict[str, PathInfo]:
    """Reads take no lock, so a file that is created or removed during one appears to be broken."""
    paths = dict(gathered)
    for _ in range(MAX_READ_RETRIES):
        suspect_paths = [
            path
            for path, info in paths.items()
            if info.error or info.kind in (PathKind.OTHER, PathKind.BROKEN_SYMLINK)
        ]
        if not suspect_paths:
            break
        to_read = [path for path in suspect_paths if path in read_paths]
        to_stat = [path for path in suspect_paths if path not in read_paths]
        paths.update(connection.gather_paths(to_read, to_stat, []).paths)
    return paths
