"""The model's grep and glob tools. They run in a subprocess, which can be killed if a regex does not terminate.

The subprocess reads its request as JSON from standard input.
"""

import json
import marshal
import os
import re
import signal
import sys
from collections.abc import Callable, Iterator
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any
lazy import subprocess

from dswr_server.delegate.text import MAX_FILE_BYTES, MAX_OUTPUT_CHARACTERS, limit_lines
from dswr_server.delegate.workspace.patterns import parse_glob
from dswr_server.delegate.workspace.policy import PathPolicy
from dswr_server.errors import ToolError

TIMEOUT_SECONDS = 20
# Excludes variables such as PYTHONPATH, which could make `python -m` import a `json.py` that the model wrote.
SUBPROCESS_ENVIRONMENT = {
    name: os.environ[name] for name in ("SYSTEMROOT", "LD_LIBRARY_PATH") if name in os.environ
}
_FILES_PER_PROCESS = 2_000
_FILES_PER_RIPGREP_CALL = 10_000
_FIRST_READ_BYTES = 1 << 16


def find_files(policy: PathPolicy, pattern: str) -> str:
    paths = _find_paths(policy, pattern)
    return _format_results(paths, len(paths), f"[{len(paths):,} files match; narrow the pattern]")


def grep_files(
    policy: PathPolicy,
    pattern: str,
    glob: str = "",
    ignore_case: bool = False,
    files_only: bool = False,
    max_results: int = 100,
    ripgrep_path: str | None = None,
) -> str:
    try:
        regex = re.compile(pattern, re.MULTILINE | (re.IGNORECASE if ignore_case else 0))
    except (re.error, OverflowError, RecursionError) as error:
        raise ToolError(f"not a Python regular expression: {error}") from None
    max_results = min(max(max_results, 1), 1000)
    literals = _extract_required_literals(_parser.parse(pattern))
    is_case_insensitive = regex.flags & re.IGNORECASE
    if is_case_insensitive:
        literals = [literal.lower() for literal in literals]
    prefilter = _compile_prefilter(regex)

    def scan_files(paths: list[str]) -> list[str]:
        results: list[str] = []
        for path in paths:
            data = _read_searchable_bytes(f"{policy.root}/{path}")
            # A substring test is many times faster than `re`, and excludes most files.
            if not any(map((data.lower() if is_case_insensitive else data).__contains__, literals)):
                continue
            text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
            if prefilter and not prefilter.search(text):
                continue
            for line_number, line in _iter_matching_lines(regex, text):
                results.append(path if files_only else f"{path}:{line_number}: {line}")
                if len(results) > max_results:
                    return results
                if files_only:
                    break
        return results

    paths = _find_paths(policy, glob)
    # ripgrep reads the files a second time, which is only faster for a pattern without a required literal.
    if ripgrep_path and len(paths) > _FILES_PER_PROCESS and not all(literals):
        paths = _filter_with_ripgrep(ripgrep_path, regex, policy.root, paths)
    results = _scan_in_parallel(scan_files, paths)
    return _format_results(results, max_results, "[more matches; narrow the pattern or the glob]")


def _find_paths(policy: PathPolicy, glob: str) -> list[str]:
    """Return the sorted paths of the searchable files that match `glob`, which may also name a directory."""
    glob = glob.removeprefix(policy.root)
    patterns_by_prefix = {"": parse_glob(f"{glob}/**" if os.path.isdir(f"{policy.root}/{glob}") else glob)}
    paths = []
    for listing in policy.walk_searchable_tree():
        prefix = listing.prefix
        patterns = patterns_by_prefix.pop(prefix)
        paths += [
            prefix + entry.name
            for entry in listing.files
            if patterns.matches_name(entry.name) and entry.is_file(follow_symlinks=False)
        ]
        for entry in listing.directories:
            patterns_by_prefix[f"{prefix}{entry.name}/"] = patterns.enter_directory(entry.name)
        listing.directories[:] = [
            entry for entry in listing.directories if patterns_by_prefix[f"{prefix}{entry.name}/"].rules
        ]
    return sorted(paths)


def _extract_required_literals(parsed_pattern: Any) -> list[bytes]:
    """Return ASCII strings of which every match contains at least one. An empty string matches every file."""
    candidates, literal = [[b""]], b""
    for opcode, operand in parsed_pattern:
        literal = literal + bytes([operand]) if opcode is _parser.LITERAL and 32 <= operand < 127 else b""
        candidates.append([literal])
        if opcode is _parser.BRANCH:
            candidates.append([*_extract_required_literals(branch) for branch in operand[1]])
        elif opcode is _parser.SUBPATTERN and not operand[1]:  # a group that adds no flags
            candidates.append(_extract_required_literals(operand[3]))
    return max(candidates, key=lambda literals: min(map(len, literals)))


def _compile_prefilter(regex: re.Pattern[str]) -> re.Pattern[str] | None:
    """Return the part of `regex` from its first literal on, or None if that is no faster or not equivalent.

    `re` skips ahead to a leading literal, but tries any other pattern at every position.
    """
    parsed_pattern = _parser.parse(regex.pattern, regex.flags)
    start = next((index for index, (opcode, _) in enumerate(parsed_pattern) if opcode is _parser.LITERAL), 0)
    has_backreference = re.search(r"\\[1-9]|\(\?(P=|\()", regex.pattern)
    return _compiler.compile(parsed_pattern[start:], regex.flags) if start and not has_backreference else None


def _filter_with_ripgrep(ripgrep_path: str, regex: re.Pattern[str], root: str, paths: list[str]) -> list[str]:
    """Return the `paths` in which ripgrep finds `regex`, or all of them if it fails or its syntax differs."""
    if re.search(r"\\[<>nxu0-9]|\[:|\[\[|&&|--|~~|\{,|[*+?}]\+|\n", regex.pattern):
        return paths
    options = ["--no-config", "-l0a", "--crlf", "-Eutf-8", "-i" if regex.flags & re.IGNORECASE else "-s"]
    matching_paths: set[str] = set()
    for start in range(0, len(paths), _FILES_PER_RIPGREP_CALL):
        batch = paths[start : start + _FILES_PER_RIPGREP_CALL]
        argv = [ripgrep_path, *options, "-e", regex.pattern, "--", *batch]
        try:
            result = subprocess.run(argv, cwd=root, capture_output=True, stdin=subprocess.DEVNULL)
        except OSError, ValueError:
            return paths
        if result.returncode not in (0, 1):
            return paths
        matching_paths.update(map(os.fsdecode, result.stdout.split(b"\0")))
    return [path for path in paths if path in matching_paths]


def _read_searchable_bytes(absolute_path: str) -> bytes:
    """Return the file's content, or b"" if it is binary, too large or unreadable.

    Uses `os.read` so that a small file takes only three system calls.
    """
    try:
        descriptor = os.open(absolute_path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    except OSError:
        return b""
    try:
        data = os.read(descriptor, _FIRST_READ_BYTES)
        if b"\0" in data:
            return b""
        if len(data) == _FIRST_READ_BYTES:
            size = os.fstat(descriptor).st_size
            data = data + os.read(descriptor, size) if size <= MAX_FILE_BYTES else b""
    finally:
        os.close(descriptor)
    return data


def _iter_matching_lines(regex: re.Pattern[str], text: str) -> Iterator[tuple[int, str]]:
    """Yield the number of each line that matches `regex`, and up to 300 characters around the match."""
    line_number, position = 1, 0
    while position < len(text) and (match := regex.search(text, position)):
        line_start = text.rfind("\n", 0, match.start()) + 1
        line_end = text.find("\n", match.start()) % (len(text) + 1)
        line_number += text.count("\n", position, line_start)
        if line_start < len(text) and (match := regex.search(text, line_start, line_end)):
            excerpt_start = max(line_start, match.start() - 150)
            yield line_number, text[excerpt_start : min(line_end, excerpt_start + 300)]
        line_number, position = line_number + 1, line_end + 1


def _scan_in_parallel(scan_files: Callable[[list[str]], list[str]], paths: list[str]) -> list[str]:
    """Split `paths` between forked processes. A multiprocessing pool would add a fifth to the run time."""
    process_count = (
        min(os.cpu_count() or 1, 8, len(paths) // _FILES_PER_PROCESS) if hasattr(os, "fork") else 1
    )
    batch_size = len(paths) // max(process_count, 1) + 1
    read_descriptors = []
    for start in range(batch_size, len(paths), batch_size):
        read_descriptor, write_descriptor = os.pipe()
        if os.fork() == 0:
            _set_exit_alarm()
            with open(write_descriptor, "wb") as pipe:
                marshal.dump(scan_files(paths[start : start + batch_size]), pipe)
            os._exit(0)
        os.close(write_descriptor)
        read_descriptors.append(read_descriptor)
    results = scan_files(paths[:batch_size])
    for read_descriptor in read_descriptors:
        with open(read_descriptor, "rb") as pipe:
            results += marshal.loads(pipe.read())
    return results


def _format_results(results: list[str], max_results: int, truncation_notice: str) -> str:
    output_lines = limit_lines(results[:max_results], MAX_OUTPUT_CHARACTERS - 100)
    if len(output_lines) < len(results):
        output_lines.append(truncation_notice)
    return "\n".join(output_lines) or "[no match]"


def _set_exit_alarm() -> None:
    """Make this process exit soon after the timeout, even if the server is killed first."""
    if hasattr(signal, "alarm"):
        signal.alarm(TIMEOUT_SECONDS + 5)


def _handle_request(root: str, hidden_paths: list[str], tool_name: str, arguments: dict[str, Any]) -> None:
    _set_exit_alarm()
    policy = PathPolicy(root, frozenset(hidden_paths))
    try:
        output = grep_files(policy, **arguments) if tool_name == "grep" else find_files(policy, **arguments)
    except ToolError as error:
        output = f"Error: {error}"
    sys.stdout.buffer.write(output.encode(errors="replace"))


if __name__ == "__main__":
    _handle_request(*json.load(sys.stdin))
