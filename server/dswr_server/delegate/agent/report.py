"""Renders a task's short report, and its detailed sections, for the calling agent."""

import difflib
import re
from collections.abc import Iterator

from dswr_server.delegate.agent.actions import Action, ActionState
from dswr_server.delegate.agent.summary import shorten_summary
from dswr_server.delegate.agent.task import Task, Thread
from dswr_server.delegate.sandbox.runner import CommandResult
from dswr_server.delegate.text import escape_unprintable, limit_lines, truncate_middle
from dswr_server.delegate.workspace.journal import Change, Journal
from dswr_server.errors import ToolError

SECTION_NAMES = ("summary", "files", "diff", "commands", "trace")
_ERROR_LINE = re.compile(r"error|fail|assert|panic|not found|no such", re.IGNORECASE)
_MAX_DIFF_BYTES = 1 << 20


def get_max_report_length(task: Task) -> int:
    """Return the limit in characters: about 800 tokens, or twice that if the findings are the whole result."""
    return 6_400 if task.type in ("review", "research", "debug", "plan") else 3_200


def render_report(task: Task, journal: Journal, actions: list[Action]) -> str:
    max_length = get_max_report_length(task)
    latest_results = list({result.command: result for result in task.command_results}.values())[-8:]
    command_lines = [_format_command(result) for result in latest_results]
    if len("\n".join(command_lines)) > max_length // 5:
        command_lines = [line.partition("\n")[0] for line in command_lines]
    pending_lines = [str(action)[:200] for action in actions if action.state is ActionState.PENDING]
    header = _format_header(task)
    footer = [
        *_format_list("Files", list(_iter_file_lines(journal)), max_length // 6),
        *_format_list("Commands", command_lines, max_length // 5),
        *_format_list("Waiting for the user (list_pending_approvals)", pending_lines, max_length // 8),
        f"More: deepseek_get_report(task_id, section: {'|'.join(SECTION_NAMES)})",
        str(task.usage),
    ]
    summaries = _format_summaries(task.threads, max_length - len("\n".join([*header, *footer])) - 1)
    return "\n".join(filter(None, [*header, *summaries, *footer]))


def render_section(name: str, task: Task, journal: Journal, path: str = "") -> str:
    """Return the section `name` in full. A `path` limits the diff section to that file."""
    match name:
        case "summary":
            lines = [
                f"[{thread.area}]\n{thread.summary}" if thread.area else thread.summary
                for thread in task.threads
            ]
        case "files":
            lines = list(_iter_file_lines(journal))
        case "diff":
            changed_files = journal.get_changed_files().items()
            lines = [
                *_build_diff(journal, changes)
                for file_path, changes in changed_files
                if path in ("", file_path)
            ]
        case "commands":
            lines = [f"$ {result.command}\n{result}" for result in task.command_results]
        case _:
            lines = [*_iter_trace_lines(thread) for thread in task.threads]
    return "\n".join(lines) or "Nothing."


def _format_header(task: Task) -> list[str]:
    title = f"Task {task.id} ({task.type}, {task.model}{', read-only' if task.is_read_only else ''})"
    if len(task.threads) == 1:
        lines = [f"{title}: {_format_status(task.threads[0])}"]
    else:
        lines = [title, *(f"{_format_area(thread)} {_format_status(thread)}" for thread in task.threads)]
    return [*lines, *dict.fromkeys(f"Error: {thread.error[:400]}" for thread in task.threads if thread.error)]


def _format_area(thread: Thread) -> str:
    return f"[{truncate_middle(thread.area, 40)}]"


def _format_status(thread: Thread) -> str:
    status = f"{thread.status}, {thread.step_count} step{'' if thread.step_count == 1 else 's'}"
    return f"{status}, compacted {thread.compaction_count}x" if thread.compaction_count else status


def _format_summaries(threads: list[Thread], max_length: int) -> list[str]:
    """Return the summary of each of `threads`, shortened to `max_length` characters in total."""
    summaries = [""] * len(threads)
    # The shortest go first, so that the length they do not use is available to the longer ones.
    indexes = sorted(range(len(threads)), key=lambda index: len(threads[index].summary))
    for position, index in enumerate(indexes):
        thread = threads[index]
        label = f"{_format_area(thread)}\n" if thread.area and thread.summary else ""
        allowed_length = max_length // (len(threads) - position) - len(label) - 1
        summaries[index] = label + shorten_summary(thread.summary, allowed_length)
        max_length -= len(summaries[index]) + 1
    return summaries


def _format_list(title: str, lines: list[str], max_length: int) -> list[str]:
    output_lines = limit_lines(lines, max_length)
    if omitted_count := len(lines) - len(output_lines):
        output_lines.append(f"[{omitted_count} more]")
    return [f"{title}:", *output_lines] if lines else []


def _format_command(result: CommandResult) -> str:
    """Return a status line, followed by the last error line and the notes about discarded changes."""
    error_lines = list(filter(_ERROR_LINE.search, result.output.splitlines())) if result.exit_code else []
    details = [
        *error_lines[-1:],
        *(note for note in result.notes.splitlines() if note.startswith("Not kept")),
    ]
    status_line = f"{result.status} {escape_unprintable(result.command[:80])}"
    return "\n  ".join([status_line, *(detail.strip()[:140] for detail in details)])


def _iter_file_lines(journal: Journal) -> Iterator[str]:
    for path, changes in journal.get_changed_files().items():
        status = "A" if not changes[0].old_fingerprint else "M" if changes[-1].new_fingerprint else "D"
        line_prefixes = [line[0] for line in _build_diff(journal, changes)[2:]]
        yield f"{status} {path} +{line_prefixes.count('+')}/-{line_prefixes.count('-')}"


def _build_diff(journal: Journal, changes: list[Change]) -> list[str]:
    """Return the unified diff from the version before `changes` to the file's current content."""
    path = changes[0].path
    try:
        old_version = journal.read_old_version(changes[0])
        new_version = journal.read_current_version(path) if changes[-1].new_fingerprint else None
    except ToolError as error:
        return [f"{path}: {error}"]
    contents = [version.data if version else b"" for version in (old_version, new_version)]
    if any(b"\0" in data or len(data) > _MAX_DIFF_BYTES for data in contents):
        return [f"{path}: binary, or too large to compare"]
    old_lines, new_lines = (data.decode(errors="replace").splitlines() for data in contents)
    return list(difflib.unified_diff(old_lines, new_lines, f"a/{path}", f"b/{path}", lineterm=""))


def _iter_trace_lines(thread: Thread) -> Iterator[str]:
    """Yield each tool call of `thread` with the first line of its result."""
    label = f"[{thread.area}] " if thread.area else ""
    functions_by_call_id: dict[str, dict[str, str]] = {}
    for message in thread.messages:
        functions_by_call_id |= {call["id"]: call["function"] for call in message.get("tool_calls", [])}
        if message["role"] == "tool":
            function = functions_by_call_id[message["tool_call_id"]]
            first_line = message["content"].partition("\n")[0]
            yield f"{label}{function['name']} {function['arguments'][:200]} -> {first_line[:120]}"
