"""The model's tools that read, list, write and edit files."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Self

from dswr_server.delegate.text import MAX_FILE_BYTES, MAX_OUTPUT_CHARACTERS, limit_lines, truncate_middle
from dswr_server.delegate.workspace.journal import Journal
from dswr_server.delegate.workspace.policy import PathPolicy
from dswr_server.delegate.workspace.protected import DEPENDENCY_DIRECTORIES
from dswr_server.delegate.workspace.versions import FileVersion, compute_fingerprint, read_version
from dswr_server.errors import ToolError

_MAX_LISTED_ENTRIES = 500
# The umask can only be read by setting it.
_UMASK = os.umask(0o077)
os.umask(_UMASK)


def read_text_file(policy: PathPolicy, requested_path: str) -> tuple[str, FileVersion]:
    """Return the resolved path and the content of `requested_path`. Raise ToolError unless it is a text file."""
    path = policy.resolve_readable_path(requested_path)
    absolute_path = policy.to_absolute(path)
    if not os.path.isfile(absolute_path):
        problem = "is not a file" if os.path.exists(absolute_path) else "does not exist"
        raise ToolError(f"{requested_path} {problem}")
    if os.path.getsize(absolute_path) > MAX_FILE_BYTES:
        raise ToolError(f"{requested_path} is over {MAX_FILE_BYTES >> 20} MB")
    version = read_version(absolute_path)
    if version is None or b"\0" in version.data[:8192]:
        raise ToolError(f"{requested_path} is binary, or UTF-16")
    return path, version


class FileTools:
    """The file tools of one area of a task. The tool methods have the names and parameters that the model uses.

    All concurrent areas and tasks share `path_owners`, which maps each case-folded path to the instance that
    changed it first. An instance releases its paths when its `with` block ends.
    """

    def __init__(self, policy: PathPolicy, journal: Journal, path_owners: dict[str, FileTools]) -> None:
        self.policy = policy
        self.journal = journal
        self._path_owners = path_owners
        self._last_seen_fingerprints: dict[str, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for path in [path for path, owner in self._path_owners.items() if owner is self]:
            del self._path_owners[path]

    def read_file(self, path: str, offset: int = 1, limit: int = 200) -> str:
        path, version = read_text_file(self.policy, path)
        self._last_seen_fingerprints[path] = compute_fingerprint(version)
        text = version.data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
        lines = text.removesuffix("\n").split("\n") if text else []
        start = max(offset, 1)
        numbered_lines = (
            f"{line_number}\t{truncate_middle(line, 2000)}"
            for line_number, line in enumerate(lines[start - 1 : start - 1 + max(limit, 1)], start)
        )
        output_lines = limit_lines(numbered_lines, MAX_OUTPUT_CHARACTERS - 100)
        if (next_offset := start + len(output_lines)) <= len(lines):
            output_lines.append(f"[{len(lines)} lines in all; continue with offset={next_offset}]")
        return "\n".join(output_lines) or f"[the file has {len(lines)} lines]"

    def list_dir(self, path: str = ".", depth: int = 2) -> str:
        path = self.policy.resolve_readable_path(path)
        entries = self._iter_entries("" if path == "." else f"{path}/", min(depth, 20))
        output_lines = list(islice(entries, _MAX_LISTED_ENTRIES + 1))
        if len(output_lines) > _MAX_LISTED_ENTRIES:
            output_lines[-1] = "[more; list a subdirectory, or use glob]"
        return "\n".join(output_lines) or "[empty]"

    def write_file(self, path: str, content: str) -> str:
        path = self.policy.resolve_writable_path(path)
        old_version = read_version(self.policy.to_absolute(path))
        fingerprint = compute_fingerprint(old_version)
        if self._last_seen_fingerprints.get(path, fingerprint) != fingerprint:
            raise ToolError(f"{path} has changed since you read it: read it again")
        self.apply_change(path, _encode_content(content, old_version))
        return f"Wrote {path}."

    def edit_file(self, path: str, old_string: str, new_string: str, replace_all: bool = False) -> str:
        path, version = read_text_file(self.policy, self.policy.resolve_writable_path(path))
        old_bytes, new_bytes = old_string.encode(), new_string.encode()
        if b"\r\n" in version.data and (old_bytes not in version.data or _is_mostly_crlf(version.data)):
            old_bytes, new_bytes = _convert_to_crlf(old_bytes), _convert_to_crlf(new_bytes)
        match_count = version.data.count(old_bytes) if old_bytes else 0
        if not match_count:
            raise ToolError(f"old_string is not in {path}; copy it exactly, without line numbers")
        if match_count > 1 and not replace_all:
            raise ToolError(f"old_string is in {path} {match_count} times; add context, or set replace_all")
        self.apply_change(path, version.data.replace(old_bytes, new_bytes))
        return f"Edited {path}."

    def apply_change(self, path: str, data: bytes | None, is_executable: bool | None = None) -> None:
        """Write `data` to `path`, which the policy has already resolved. None deletes the file."""
        if self._path_owners.setdefault(path.casefold(), self) is not self:
            raise ToolError(
                f"{path} is being changed by another area or task; leave it, and say so in your report"
            )
        version = None
        if data is not None:
            if len(data) > MAX_FILE_BYTES:
                raise ToolError(f"{path} would be over {MAX_FILE_BYTES >> 20} MB")
            absolute_path = self.policy.to_absolute(path)
            mode = (
                os.stat(absolute_path).st_mode & 0o777 if os.path.exists(absolute_path) else 0o666 & ~_UMASK
            )
            if not mode & 0o200:
                raise ToolError(f"{path} is read-only")
            if is_executable is not None and is_executable != bool(mode & 0o100):
                mode = mode | (mode & 0o444) >> 2 if is_executable else mode & ~0o111
            version = FileVersion(data, mode)
        self.journal.apply_change(path, version)
        self._last_seen_fingerprints[path] = compute_fingerprint(version)

    def _iter_entries(self, prefix: str, depth: int) -> Iterator[str]:
        with os.scandir(self.policy.to_absolute(prefix)) as unsorted_entries:
            entries = sorted(unsorted_entries, key=lambda entry: entry.name)
        for entry in entries:
            is_directory = entry.is_dir(follow_symlinks=False)
            if not self.policy.is_visible_entry(prefix, entry.name, is_directory):
                continue
            yield prefix + entry.name + ("/" if is_directory else "")
            if (
                is_directory
                and depth > 1
                and entry.name not in DEPENDENCY_DIRECTORIES
                and os.access(entry, os.R_OK)
            ):
                yield from self._iter_entries(f"{prefix}{entry.name}/", depth - 1)


def remove_empty_directories(absolute_path: str) -> None:
    """Remove each directory at or under `absolute_path` that contains no file."""
    if os.path.islink(absolute_path):
        return
    for directory, _, _ in os.walk(absolute_path, topdown=False):
        with suppress(OSError):
            os.rmdir(directory)


def _encode_content(content: str, old_version: FileVersion | None) -> bytes:
    """Encode `content` with the BOM and line endings of `old_version`, neither of which the model sees."""
    data = content.encode()
    if old_version and _is_mostly_crlf(old_version.data):
        data = _convert_to_crlf(data)
    if old_version and old_version.data.startswith(BOM_UTF8):
        data = BOM_UTF8 + data.removeprefix(BOM_UTF8)
    return data


def _is_mostly_crlf(data: bytes) -> bool:
    return 2 * data.count(b"\r\n") > data.count(b"\n")


def _convert_to_crlf(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
