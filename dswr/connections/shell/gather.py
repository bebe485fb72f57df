"""The controller's side of gather.sh."""

import os
from collections.abc import Collection, Iterator, Sequence
from itertools import batched

from dswr.connections.globs import matches_glob, split_at_wildcards
from dswr.connections.messages import FILE_TOO_LARGE
from dswr.connections.protocol import MAX_FILE_BYTES, GatherResult, PathInfo, PathKind
from dswr.connections.shell.scripts import parse_error_reason, quote_words
from dswr.connections.shell.session import ShellSession

BATCH_SIZE = 100  # paths per process, far below every limit on the size of argv
SMALL_FILE_BYTES = 1 << 20  # A larger file takes a second round trip, which checks its size first.
PERMISSION_DENIED = "Permission denied"
# A random path that resolves to /. It starts each header in the output of `head`, so no file can imitate one.
ROOT_ALIAS = "/." + "".join("/." if byte % 2 else "/" for byte in os.urandom(64))


def gather_paths(
    session: ShellSession, read_paths: Collection[str], stat_paths: Collection[str], globs: Collection[str]
) -> GatherResult:
    requests = (dict.fromkeys(stat_paths, False) | dict.fromkeys(read_paths, True)).items()
    batches = list(batched(requests, BATCH_SIZE, strict=False))
    lines = [f"root={ROOT_ALIAS} limit={SMALL_FILE_BYTES}"]
    for batch in batches:
        arguments = (("r" if should_read else "s") + path for path, should_read in batch)
        lines.append(f"gather_paths {quote_words(*arguments)}")
    lines += ["expand_glob " + "*".join(map(quote_words, split_at_wildcards(pattern))) for pattern in globs]
    fields = session.execute_script("\n".join(lines), ["gather"])

    paths: dict[str, PathInfo] = {}
    for batch in batches:
        paths.update(_parse_batch(fields, batch))
    matches = {}
    for pattern in globs:
        candidates: dict[str, PathInfo] = {}
        while path := os.fsdecode(next(fields)):
            candidates.update(_parse_batch(fields, [(path, False)]))
        matches[pattern] = sorted(path for path in candidates if matches_glob(path, pattern))
        paths.update({path: candidates[path] for path in matches[pattern] if path not in paths})

    if unread := {path: paths[path] for path in read_paths if _needs_data(paths[path])}:
        paths.update(_read_large_files(session, unread))
    return GatherResult(paths, matches)


def _needs_data(info: PathInfo) -> bool:
    return info.kind is PathKind.FILE and info.data is None and not info.error


def _read_large_files(session: ShellSession, files: dict[str, PathInfo]) -> Iterator[tuple[str, PathInfo]]:
    lines = [f"read_large {quote_words(info.real_path)} {MAX_FILE_BYTES}" for info in files.values()]
    fields = session.execute_script("\n".join(lines), ["gather"])
    for path, info in files.items():
        data, error_output = next(fields), next(fields)
        error = FILE_TOO_LARGE if error_output == b"large" else parse_error_reason(error_output)
        yield path, info._replace(error=error) if error_output else info._replace(data=data)


def _parse_batch(fields: Iterator[bytes], batch: Sequence[tuple[str, bool]]) -> dict[str, PathInfo]:
    """Parse the reply to one call of `gather_paths`. `batch` has each path and whether it was to be read."""
    paths = {path: _parse_path_info(fields, should_read) for path, should_read in batch}
    read_only_paths = os.fsdecode(next(fields)).split("\0")
    for path, info in paths.items():
        if info.real_path in read_only_paths:
            paths[path] = info._replace(is_writable=False)
    output, exit_status = next(fields), next(fields)
    files = [path for path, should_read in batch if should_read and _needs_data(paths[path])]
    if files and exit_status == b"0":
        contents = _split_head_output(output, [paths[path].real_path for path in files])
        for path, data in zip(files, contents, strict=False):
            if len(data) < SMALL_FILE_BYTES:
                paths[path] = paths[path]._replace(data=data)
    return paths


def _split_head_output(output: bytes, paths: Sequence[str]) -> list[bytes]:
    """Return the content of each of `paths`, or an empty list if `head` used another header format."""
    if len(paths) == 1:
        return [output]
    parts = (b"\n" + output).split(f"\n==> {ROOT_ALIAS}".encode())[1:]
    headers = [os.fsencode(f"{path} <==\n") for path in paths]
    if len(parts) != len(paths) or not all(map(bytes.startswith, parts, headers, strict=False)):
        return []
    return list(map(bytes.removeprefix, parts, headers, strict=False))


def _parse_path_info(fields: Iterator[bytes], should_read: bool) -> PathInfo:
    kind, existing_prefix, missing_suffix, target, permissions = (os.fsdecode(next(fields)) for _ in range(5))
    existing_prefix = "/" + existing_prefix.lstrip("/")
    real_path = os.path.normpath(existing_prefix.rstrip("/") + missing_suffix or "/")
    if kind == "denied":
        return PathInfo(real_path, PathKind.OTHER, symlink_target=target or None, error=PERMISSION_DENIED)
    info = PathInfo(real_path, PathKind(kind), symlink_target=target or None)
    if info.kind is PathKind.FILE:
        error = PERMISSION_DENIED if should_read and "r" not in permissions else None
        return info._replace(is_writable="w" in permissions, error=error)
    if info.kind is not PathKind.ABSENT:
        return info
    missing_directories: list[str] = []
    directory = real_path
    while len(directory := os.path.dirname(directory)) > len(existing_prefix):
        missing_directories.insert(0, directory)
    return info._replace(missing_directories=tuple(missing_directories))
