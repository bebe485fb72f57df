"""The CPU time of the editors in isolation, on large files and on many files."""

import json
import time
from collections.abc import Callable

from benchmarks.figures import Figure, render_table
from dswr_modules.editors import open_document
from dswr_modules.values import KeyPath

ENTRY = {"command": "/opt/dswr/bin/dswr", "args": ["serve"], "env": {"LEVEL": "1"}}
SMALL_FILES = {
    "json": b'{\n  // mine\n  "servers": {\n    "mine": {"command": "m"}\n  }\n}\n',
    "toml": b'model = "m"\n\n# mine\n[servers.mine]\ncommand = "m"\n',
    "yaml": b"name: mine\nservers:\n  # mine\n  mine:\n    command: m\n",
}


def build_claude_json(megabytes: int) -> bytes:
    history = [
        {"display": f"fix the test in src/module_{n}.py, " * 3, "pastedContents": {}} for n in range(10)
    ]
    project = {"allowedTools": [], "history": history, "mcpServers": {}, "hasTrustDialogAccepted": True}
    projects = {f"/home/u/src/p{n}": project for n in range(megabytes * 520)}
    return json.dumps({"numStartups": 9, "projects": projects, "mcpServers": {}}, indent=2).encode()


def build_config_toml(table_count: int) -> bytes:
    return "".join(
        f'[servers.s{n}]\ncommand = "c"\nargs = ["a", "b"]\n\n' for n in range(table_count)
    ).encode()


def create_edit_job(
    syntax: str, data: bytes, paths: list[KeyPath], file_count: int = 1
) -> Callable[[], None]:
    def run_job() -> None:
        for _ in range(file_count):
            document = open_document(syntax, data)
            for path in paths:
                document.set_value(path, ENTRY)
            document.serialize_file()

    return run_job


def measure_job(label: str, job: Callable[[], None], target: float | None = None) -> Figure:
    """Return the minimum CPU time of three runs of `job`. `target` is a limit in seconds."""
    times = []
    for _ in range(3):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    seconds = min(times)
    measured = f"{seconds * 1000:,.0f} ms"
    return (
        Figure(label, measured, f"under {target} s", seconds < target) if target else Figure(label, measured)
    )


def run() -> list[Figure]:
    entry_paths: list[KeyPath] = [("mcpServers", "ours")]
    project_paths: list[KeyPath] = [
        ("projects", f"/home/u/src/p{n}", "mcpServers", "ours") for n in range(500)
    ]
    figures = []
    for megabytes, target in (5, 0.5), (50, None):
        data = build_claude_json(megabytes)
        label = f"Editor: {len(data) / 1e6:.0f} MB `.claude.json`"
        figures += [
            measure_job(f"{label}, read", create_edit_job("json", data, [])),
            measure_job(f"{label}, 1 entry", create_edit_job("json", data, entry_paths), target),
            measure_job(f"{label}, 500 entries", create_edit_job("json", data, project_paths), target),
        ]
    commented_json = build_claude_json(5).replace(b'"allowedTools": [],', b'"allowedTools": [1,], // mine')
    figures.append(
        measure_job(
            "Editor: 5 MB of JSON with comments, 1 entry",
            create_edit_job("json", commented_json, entry_paths),
        )
    )
    server_paths: list[KeyPath] = [("servers", f"ours{n}") for n in range(50)]
    for table_count in 2_000, 20_000:
        data, label = build_config_toml(table_count), f"Editor: `config.toml` with {table_count:,} tables"
        figures += [
            measure_job(f"{label}, read", create_edit_job("toml", data, [])),
            measure_job(f"{label}, 50 entries", create_edit_job("toml", data, server_paths)),
        ]
    for syntax, data in SMALL_FILES.items():
        figures.append(
            measure_job(
                f"Editor: 200 {syntax.upper()} files, 50 entries each",
                create_edit_job(syntax, data, server_paths, 200),
            )
        )
    return figures


if __name__ == "__main__":
    print(render_table(run()))
