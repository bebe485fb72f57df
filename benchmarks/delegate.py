"""Times delegation's grep and glob on 50,000 files against ripgrep, and the sandbox's overhead per command."""

import asyncio
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

from benchmarks.figures import Figure, render_table
from dswr_server.delegate.agent.context import WorkspaceContext
from dswr_server.delegate.agent.toolbox import run_search
from dswr_server.delegate.workspace.policy import PathPolicy
from dswr_server.settings.resolver import Settings

FILE_COUNT = 50_000
_IGNORED_FILE_COUNT = 5_000
_IGNORE_RULES = [
    "build/",
    "*.log",
    "/pkg*/**/generated",
    *(f"*.x{index}\ncache{index}/\n/tmp{index}/out" for index in range(30)),
]
_SOURCE = "".join(
    f"def handle_{index}(request):\n    return respond(request, {index})\n\n" for index in range(40)
)
_GREP_PATTERNS = {
    "a word": "needle",
    "any case": "(?i)NEEDLE",
    "a regex": r"\b\w+_needle\(|HACK",
    "a regex with one plain character": r"\w{11}\([^r]",
    "a regex with no plain character": "[d-n]{4}[_.][d-n]{6}",
}
_SEARCHES = (
    *((f"grep, {label}", "grep", pattern, [pattern]) for label, pattern in _GREP_PATTERNS.items()),
    ("glob", "glob", "**/m0.py", ["--files"]),
)


def _create_project(root: Path, file_count: int) -> None:
    """Create `file_count` files and 10% more that git ignores. The needle is in each 1,000th and each ignored file."""
    (root / ".git").mkdir(parents=True)
    (root / ".gitignore").write_text("\n".join(_IGNORE_RULES))
    needle = "def find_needle():\n    pass\n"
    for index in range(file_count + _IGNORED_FILE_COUNT * file_count // FILE_COUNT):
        directory = (
            root / f"pkg{index // 1000}" / ("" if index < file_count else "build") / f"part{index // 20 % 50}"
        )
        directory.mkdir(parents=True, exist_ok=True)
        (directory / f"m{index % 1000}.py").write_text(
            _SOURCE + needle * (index % 1000 == 0 or index >= file_count)
        )


def _measure_best_seconds(action: Callable[[], object]) -> float:
    timings = []
    for _ in range(3):
        start = time.perf_counter()
        action()
        timings.append(time.perf_counter() - start)
    return min(timings)


def _run_checked_search(root: Path, tool: str, arguments: dict[str, object]) -> None:
    lines = asyncio.run(run_search(PathPolicy(str(root)), tool, arguments)).splitlines()
    if len(lines) != FILE_COUNT // 1000 or any("build/" in line for line in lines):
        raise RuntimeError(f"{tool} {arguments} returned an unexpected result: {lines[:3]}")


async def _measure_sandbox(root: Path, home: Path) -> str:
    context = WorkspaceContext(str(root), Settings({"HOME": str(home), "PATH": os.environ["PATH"]}))
    timings = [time.perf_counter()]
    async with context.open_runner("bench") as runner:
        if not await runner.get_sandbox():
            return "no sandbox here"
        for _ in range(2):
            await runner.run_sandboxed("true", ["true"], None, str)
            timings.append(time.perf_counter())
    first_seconds, later_seconds, cleanup_seconds = (
        end - start for start, end in pairwise([*timings, time.perf_counter()])
    )
    return (
        f"{first_seconds:.2f} s first, then {later_seconds:.2f} s; {cleanup_seconds:.2f} s to remove the copy"
    )


def _measure_search(root: Path, label: str, tool: str, pattern: str, ripgrep_options: list[str]) -> Figure:
    arguments_by_variant: dict[str, dict[str, object]] = {"alone": {"pattern": pattern}}
    ripgrep_path = shutil.which("rg")
    if ripgrep_path and tool == "grep":
        arguments_by_variant["with ripgrep"] = {"pattern": pattern, "ripgrep_path": ripgrep_path}
    seconds_by_variant = {
        variant: _measure_best_seconds(partial(_run_checked_search, root, tool, arguments))
        for variant, arguments in arguments_by_variant.items()
    }
    description = ", ".join(f"{seconds:.2f} s {variant}" for variant, seconds in seconds_by_variant.items())
    target_seconds = 1.0
    if ripgrep_path:
        argv = [ripgrep_path, *ripgrep_options, "."]
        run_ripgrep = partial(subprocess.run, argv, cwd=root, capture_output=True, check=True)
        ripgrep_seconds = _measure_best_seconds(run_ripgrep)
        target_seconds = max(target_seconds, 2 * ripgrep_seconds)
        description += f"; ripgrep itself {ripgrep_seconds:.2f} s"
    is_target_met = max(seconds_by_variant.values()) <= target_seconds
    return Figure(f"Delegate {label}, {FILE_COUNT:,} files", description, "2x ripgrep, or 1 s", is_target_met)


def run() -> list[Figure]:
    with tempfile.TemporaryDirectory() as scratch_directory:
        home = Path(scratch_directory).resolve()
        large_project, small_project = home / "large", home / "small"
        _create_project(large_project, FILE_COUNT)
        _create_project(small_project, 1_000)
        figures = [_measure_search(large_project, *search) for search in _SEARCHES]
        for root, file_count in ((small_project, 1_000), (large_project, FILE_COUNT)):
            description = asyncio.run(_measure_sandbox(root, home))
            figures.append(Figure(f"Sandbox around a command, {file_count:,} files", description))
    return figures


if __name__ == "__main__":
    print(render_table(run()))
