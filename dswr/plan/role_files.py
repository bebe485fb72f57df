"""Read-only access to a machine's files for the expressions of a role."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, override

from dswr.connections.snapshot import Snapshot
from dswr.errors import RefusalError
from dswr.model.claims import PRIVATE_FILE_MODE, ManagedFile
from dswr.model.scope import ResolvedScope
from dswr.roles.model import Role, is_project_path
from dswr.state.records import FileState
from dswr_modules.editors import TOLERANCES
from dswr_modules.item import make_item_slot
from dswr_modules.key import make_key_slot
from dswr_modules.slots import format_key_path
from dswr_modules.values import MISSING

MAX_MENTIONS = 3
PACKAGE_METADATA_DEPTH = 3
_MANAGED_BLOCK = r"(?ms)^<!-- dswr:\S+ begin -->.*?^<!-- dswr:\S+ end -->"


class FileView:
    """`files.NAME` in an expression. A template can use every public attribute."""

    def __init__(self, file: ManagedFile | None, snapshot: Snapshot) -> None:
        self._file, self._snapshot = file, snapshot

    @property
    def path(self) -> str:
        return self._snapshot.format_path(self._file.path) if self._file else ""

    @property
    def exists(self) -> bool:
        return self._file is not None and self._snapshot.has_path(self._file.path)

    @property
    def size(self) -> int:
        """The byte count outside the managed blocks, which is the same before and after a converge."""
        return len(re.sub(_MANAGED_BLOCK, "", _read_text(self._file, self._snapshot)).strip().encode())


class _FileViews(Mapping[str, FileView]):
    def __init__(self, files: RoleFiles, names: Mapping[str, object], snapshot: Snapshot) -> None:
        self._files, self._names, self._snapshot = files, names, snapshot

    @override
    def __getitem__(self, name: str) -> FileView:
        return FileView(self._files.get_file(name), self._snapshot)

    @override
    def __contains__(self, name: object) -> bool:
        return name in self._names

    @override
    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    @override
    def __len__(self) -> int:
        return len(self._names)


class RoleFiles:
    """The files of one role in one scope."""

    def __init__(
        self,
        role: Role,
        scope: ResolvedScope,
        snapshot: Snapshot,
        file_states: Mapping[str, FileState],
        resolve_path: Callable[[str], str],
    ) -> None:
        self._role, self._scope, self._snapshot = role, scope, snapshot
        self._file_states, self._resolve_path = file_states, resolve_path
        self._files: dict[str, ManagedFile | None] = {}
        self.views = _FileViews(self, role.files, snapshot)
        self.read_sources: list[str] = []  # the files and keys that were read, to explain a failed expression

    def get_file(self, name: str) -> ManagedFile | None:
        """Return the file that the role calls `name`, or None if it has no location in this scope."""
        if name not in self._files:
            self._files[name] = self._locate_file(name)
        return self._files[name]

    def _locate_file(self, name: str) -> ManagedFile | None:
        spec = self._role.files[name]
        location = spec.locations.get(self._scope.kind)
        if location is None:
            return None
        *preferred, template = location.candidates
        existing = (other for other in preferred if self._snapshot.has_path(self._resolve_path(other)))
        template = next(existing, template)
        path, is_in_project = self._resolve_path(template), is_project_path(template)
        return ManagedFile(
            path,
            spec.syntax,
            spec.tolerances,
            self._scope.project if is_in_project else None,
            is_in_project and not location.is_local,
            spec.agent_lock_suffix and path + spec.agent_lock_suffix,
            PRIVATE_FILE_MODE if spec.is_private else None,
            spec.seed,
        )

    def get_file_state(self, file: ManagedFile) -> FileState | None:
        return self._file_states.get(self._snapshot.get_real_path(file.path))

    def read_value(self, file: ManagedFile | None, path: tuple[str, ...]) -> Any:
        """Return the value at `path` in `file`, or None."""
        snapshot = self._snapshot
        if file is None or not snapshot.has_path(file.path):
            return None
        file_state = self.get_file_state(file)
        value = snapshot.parse_document(file, file_state.undo_metadata if file_state else None).get(path)
        if value is MISSING:
            return None
        name = snapshot.format_path(file.path)
        self.read_sources.append(f"{name} at {format_key_path(path)}" if path else name)
        return value

    def get_value(self, source: Any, *path: str) -> Any:
        """The role function `get`: return the value at `path` in a file or a mapping, or None."""
        if isinstance(source, FileView):
            return self.read_value(source._file, path)
        for key in path:
            source = source.get(key) if isinstance(source, Mapping) else None
        return source

    def get_unmanaged_value(self, view: FileView, *path: str) -> Any:
        """The role function `theirs`: like `get`, but without what dswr wrote."""
        value = self.read_value(view._file, path)
        file_state = view._file and self.get_file_state(view._file)
        if value is None or not file_state:
            return value
        record = file_state.records.get(slot := make_key_slot(path))
        if record and record.matches_value(slot, value):
            return None
        if isinstance(value, list):
            return [member for member in value if make_item_slot(path, member) not in file_state.records]
        return value

    def find_mentions(self, words: Sequence[str], excluded_word: str) -> list[str]:
        """Return "file:line" for the first lines of the rule files with one of `words` and no `excluded_word`."""
        locations = []
        for file in filter(None, map(self.get_file, self._role.rule_files)):
            text = _read_text(file, self._snapshot)
            text = re.sub(_MANAGED_BLOCK, lambda block: "\n" * block[0].count("\n"), text).lower()
            if any(word in text for word in words):
                pattern = rf"\b(?:{'|'.join(map(re.escape, words))})\b"
                locations += [
                    f"{self._snapshot.format_path(file.path)}:{line_number}"
                    for line_number, line in enumerate(text.split("\n"), 1)
                    if excluded_word not in line and re.search(pattern, line)
                ]
        return locations[:MAX_MENTIONS]

    def get_package_version(self, command: str, package_prefixes: Sequence[str]) -> str:
        """Return the version in the npm metadata around `command`, or "". Running the command would be slow."""
        for path in list_package_metadata_paths(self._snapshot, command):
            try:
                metadata = self._snapshot.parse_document(ManagedFile(path, "json", TOLERANCES)).get(())
            except RefusalError:
                continue
            if str(metadata.get("name")).startswith(tuple(package_prefixes)):
                return str(metadata.get("version", ""))
        return ""

    def load_policies(self, pattern: str, syntax: str) -> list[dict[str, Any]]:
        """Return each readable policy file that `pattern` matches."""
        policies = []
        for path in self._snapshot.get_matches(pattern) if "*" in pattern else [pattern]:
            if self._snapshot.try_read_file(path) is not None:
                data = self._snapshot.parse_document(ManagedFile(path, syntax, TOLERANCES)).get(())
                self.read_sources.append(path)
                policies.append({"path": path, "name": posixpath.basename(path), "data": data})
        return policies


def list_package_metadata_paths(snapshot: Snapshot, command: str) -> list[str]:
    """Return where the `package.json` of `command` may be, nearest first."""
    if command not in snapshot.account.commands:
        return []
    directories = snapshot.get_real_path(snapshot.account.commands[command]).split("/")[:-1]
    return [
        "/".join([*directories[: len(directories) - level], "package.json"])
        for level in range(PACKAGE_METADATA_DEPTH)
    ]


def _read_text(file: ManagedFile | None, snapshot: Snapshot) -> str:
    data = snapshot.try_read_file(file.path) if file else None
    return (data or b"").decode("utf-8-sig", errors="replace")
