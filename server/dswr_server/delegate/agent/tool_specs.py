"""The descriptions and argument schemas of the model's tools."""

from typing import NamedTuple

from dswr_server.delegate.schema import BOOLEAN, INTEGER, STRING, STRING_ARRAY, Schema, build_object_schema


class ToolSpec(NamedTuple):
    description: str
    schema: Schema


READ_TOOLS = frozendict(
    read_file=ToolSpec(
        "Numbered lines of a text file, from line `offset`; 200 unless `limit` says otherwise.",
        build_object_schema("path", path=STRING, offset=INTEGER, limit=INTEGER),
    ),
    list_dir=ToolSpec(
        "A directory's entries, `depth` levels down (default 2).",
        build_object_schema(path=STRING, depth=INTEGER),
    ),
    glob=ToolSpec(
        "Files by name, such as src/**/*.{ts,tsx}. Skips ignored ones.",
        build_object_schema("pattern", pattern=STRING),
    ),
    grep=ToolSpec(
        "Lines that match a Python regular expression. Skips ignored files.",
        build_object_schema(
            "pattern",
            pattern=STRING,
            glob=STRING,
            ignore_case=BOOLEAN,
            files_only=BOOLEAN,
            max_results=INTEGER,
        ),
    ),
)
COMMAND_TOOLS = frozendict(
    run_command=ToolSpec(
        "Run a test, build or lint command, or read-only git, at the workspace's root. "
        "No shell (no pipes, cd or redirection) and no network. Other commands wait for the user.",
        build_object_schema("command", command=STRING),
    ),
)
WRITE_TOOLS = frozendict(
    write_file=ToolSpec(
        "Create a file, or replace it whole.",
        build_object_schema("path", "content", path=STRING, content=STRING),
    ),
    edit_file=ToolSpec(
        "Replace `old_string`, which must occur exactly once unless `replace_all` is set.",
        build_object_schema(
            "path",
            "old_string",
            "new_string",
            path=STRING,
            old_string=STRING,
            new_string=STRING,
            replace_all=BOOLEAN,
        ),
    ),
    request_delete=ToolSpec(
        "Ask the user to delete files or directories.",
        build_object_schema("paths", "reason", paths=STRING_ARRAY, reason=STRING),
    ),
    request_command=ToolSpec(
        "Ask the user to run a shell command. Set `unsandboxed` only if it needs the network or .git.",
        build_object_schema("command", "reason", command=STRING, reason=STRING, unsandboxed=BOOLEAN),
    ),
)
