"""Validates and executes the model's tool calls."""

import json
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from dswr_server.delegate import allowlist
from dswr_server.delegate.agent.actions import ActionRequest, build_command_request, build_delete_request
from dswr_server.delegate.agent.context import WorkspaceContext
from dswr_server.delegate.agent.task import Task
from dswr_server.delegate.agent.tool_specs import COMMAND_TOOLS, READ_TOOLS, WRITE_TOOLS
from dswr_server.delegate.sandbox.process import run_process
from dswr_server.delegate.sandbox.runner import CommandResult, CommandRunner
from dswr_server.delegate.sandbox.toolchains import find_system_program
from dswr_server.delegate.schema import validate_arguments
from dswr_server.delegate.text import MAX_OUTPUT_CHARACTERS, replace_surrogates, truncate_middle
from dswr_server.delegate.workspace import search
from dswr_server.delegate.workspace.files import FileTools
from dswr_server.delegate.workspace.policy import SERVER_IMPORT_ROOT, PathPolicy
from dswr_server.errors import ToolError
from dswr_server.settings import delegation as delegation_settings

# Receives a question. Returns the user's decision, or None if the user was not reached or did not answer.
type ApprovalCallback = Callable[[str], Awaitable[bool | None]]


class Toolbox:
    """The tools of one area of `task`. `definitions` lists them in the chat API's format."""

    def __init__(
        self,
        context: WorkspaceContext,
        task: Task,
        runner: CommandRunner,
        file_tools: FileTools,
        request_approval: ApprovalCallback,
    ) -> None:
        self._settings = context.settings
        self._queue = context.queue
        self._task = task
        self._runner = runner
        self._file_tools = file_tools
        self._request_approval = request_approval
        self._specs = {**READ_TOOLS, **COMMAND_TOOLS, **({} if task.is_read_only else WRITE_TOOLS)}
        self.definitions = [
            {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}
            for name, (description, schema) in self._specs.items()
        ]

    async def call_tool(self, name: str, arguments_json: str) -> str:
        """Return the tool's output. An error is returned as output too, so that the model can correct its call."""
        try:
            if name not in self._specs:
                raise ToolError(f"there is no such tool; use {', '.join(self._specs)}")
            arguments = validate_arguments(_parse_arguments(arguments_json), self._specs[name].schema)
            output = await self._dispatch_call(name, arguments)
        except ToolError as error:
            output = f"Error: {error}"
        except (OSError, UnicodeError) as error:
            output = f"Error: {getattr(error, 'strerror', None) or error}"
        output = replace_surrogates(truncate_middle(output, MAX_OUTPUT_CHARACTERS))
        self._file_tools.journal.log_event(
            "call",
            tool=name,
            arguments=truncate_middle(arguments_json, 300),
            error=output[:300] if output.startswith("Error: ") else "",
        )
        return output

    async def _dispatch_call(self, name: str, arguments: dict[str, Any]) -> str:
        policy = self._file_tools.policy
        match name:
            case "read_file":
                return self._file_tools.read_file(**arguments)
            case "list_dir":
                return self._file_tools.list_dir(**arguments)
            case "write_file":
                return self._file_tools.write_file(**arguments)
            case "edit_file":
                return self._file_tools.edit_file(**arguments)
            case "glob":
                return await run_search(policy, name, arguments)
            case "grep":
                ripgrep_path = find_system_program("rg", self._settings.environ, policy.root)
                return await run_search(policy, name, arguments | {"ripgrep_path": ripgrep_path})
            case "run_command":
                return await self._run_command(**arguments)
            case "request_command":
                return await self._request_command(**arguments)
            case "request_delete":
                return await self._submit_request(build_delete_request(policy, **arguments))
        raise AssertionError(f"the tool {name} has a specification but no handler")

    async def _run_command(self, command: str) -> str:
        reason = allowlist.get_approval_reason(command, self._settings[delegation_settings.ALLOW_COMMANDS])
        if not reason and await self._runner.get_sandbox():
            if allowlist.is_read_only_git(command):
                return self._record_outcome(await self._runner.run_git(command))
            file_tools = None if self._task.is_read_only else self._file_tools
            queue_deletions = partial(self._queue.queue_deletions, self._task.id)
            argv = allowlist.split_command(command)
            return self._record_outcome(
                await self._runner.run_sandboxed(command, argv, file_tools, queue_deletions)
            )
        reason = reason or "this machine has no sandbox"
        if self._task.is_read_only and not allowlist.is_read_only_git(command):
            raise ToolError(f"a read-only task cannot run this: {reason}")
        return await self._request_command(command, reason)

    async def _request_command(self, command: str, reason: str, unsandboxed: bool = False) -> str:
        is_unsandboxed = unsandboxed or not await self._runner.get_sandbox()
        return await self._submit_request(build_command_request(command, reason, is_unsandboxed))

    async def _submit_request(self, request: ActionRequest) -> str:
        """Queue `request`, ask the user if possible, and return the outcome for the model."""
        action = self._queue.add_request(self._task.id, request)
        is_approved = await self._request_approval(action.format_question())
        if is_approved is None:
            return f"Not done: it waits for the user as {action.id} ({request.reason}). Continue without it."
        if is_approved:
            outcome = await self._queue.execute_action(action, self._runner, self._file_tools)
        else:
            outcome = self._queue.refuse_action(action)
        self._queue.mark_reported(action)
        return self._record_outcome(outcome)

    def _record_outcome(self, outcome: CommandResult | str) -> str:
        """Return `outcome` as text, and add it to the task if it is a command's result."""
        if isinstance(outcome, CommandResult):
            self._task.command_results.append(outcome)
        return str(outcome)


async def run_search(policy: PathPolicy, tool_name: str, arguments: dict[str, Any]) -> str:
    """Run the tool `grep` or `glob` in a subprocess, and return its output."""
    request = json.dumps([policy.root, sorted(policy.hidden_paths), tool_name, arguments]).encode()
    argv = [sys.executable, "-S", "-Xutf8", "-Wignore", "-m", search.__name__]
    result = await run_process(
        argv, SERVER_IMPORT_ROOT, search.SUBPROCESS_ENVIRONMENT, search.TIMEOUT_SECONDS, stdin=request
    )
    if result.exit_code != 0:
        raise ToolError(f"the search did not finish within {search.TIMEOUT_SECONDS} s; use a simpler pattern")
    return result.output


def _parse_arguments(arguments_json: str) -> object:
    try:
        return json.loads(arguments_json or "{}")
    except (ValueError, RecursionError) as error:
        raise ToolError(f"the arguments are not valid JSON ({error}); send the call again") from None
