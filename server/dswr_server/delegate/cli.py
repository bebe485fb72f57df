"""The commands `dswr approve` and `dswr undo`, for the workspace that contains the current directory."""

import asyncio
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from dswr_server.delegate.agent.context import WorkspaceContext
from dswr_server.delegate.text import escape_unprintable
from dswr_server.delegate.workspace.journal import Journal
from dswr_server.delegate.workspace.store import get_store_directory
from dswr_server.errors import ToolError
from dswr_server.settings.resolver import Settings

_TERMINAL_INPUT, _TERMINAL_OUTPUT = ("CONIN$", "CONOUT$") if os.name == "nt" else ("/dev/tty", "/dev/tty")
_DECISIONS = frozendict(y=True, yes=True, n=False, no=False)


def approve_actions(action_ids: list[str]) -> int:
    """Prompt for each of `action_ids`, or for every pending action if there is none. Return the exit code."""
    return _run_in_workspace(partial(_approve_actions, action_ids))


def undo_task(task_id: str) -> int:
    """Restore the files that `task_id` changed, and refuse its pending actions. Return the exit code."""
    return _run_in_workspace(partial(_undo_task, task_id))


def _approve_actions(action_ids: list[str], context: WorkspaceContext) -> int:
    queue = context.queue
    actions = queue.get_pending_actions(action_ids) if action_ids else queue.list_pending_actions()
    if not actions:
        _print_escaped("Nothing is waiting.")
    for action in filter(queue.is_pending, actions):
        is_approved = _prompt_user(f"{action.id}: {action.format_question()}")
        if is_approved is not None:
            _print_escaped(asyncio.run(context.apply_decision(action, is_approved)))
    return 0


def _prompt_user(question: str) -> bool | None:
    """Return the user's decision, or None if it is postponed.

    The answer is read from the controlling terminal, because an agent that runs this command controls stdin.
    """
    prompt = f"\n{question}\nApprove? [y]es, [n]o (permanent), Enter for later: "
    try:
        with (
            open(_TERMINAL_INPUT, errors="replace") as terminal_input,
            open(_TERMINAL_OUTPUT, "w", errors="replace") as terminal_output,
        ):
            print(prompt, end="", file=terminal_output, flush=True)
            return _DECISIONS.get(terminal_input.readline().strip().lower())
    except OSError:
        raise ToolError("dswr approve requires a controlling terminal; run it in your own terminal") from None


def _undo_task(task_id: str, context: WorkspaceContext) -> int:
    context.store.load_task(task_id)  # raises ToolError for an unknown id
    with context.store.lock_run(task_id):
        messages, is_complete = Journal(context.store, task_id).undo_changes()
        for action in filter(context.queue.is_pending, context.queue.list_task_actions(task_id)):
            context.queue.refuse_action(action)
            messages.append(f"withdrew {action}")
    _print_escaped("\n".join(messages) or "Nothing to undo.")
    return 0 if is_complete else 1


def _run_in_workspace(command: Callable[[WorkspaceContext], int]) -> int:
    """Run `command` for the nearest of the current directory and its parents that has stored state."""
    settings, current_directory = Settings(), Path.cwd()
    candidates = map(str, (current_directory, *current_directory.parents))
    roots = (path for path in candidates if os.path.isdir(get_store_directory(path, settings.environ)))
    try:
        return command(WorkspaceContext(next(roots, str(current_directory)), settings))
    except (ToolError, OSError) as error:
        print(f"dswr: {escape_unprintable(str(error))}", file=sys.stderr)
        return 1


def _print_escaped(text: str) -> None:
    print("\n".join(map(escape_unprintable, text.expandtabs().split("\n"))))
