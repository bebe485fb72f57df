"""The stored queue of actions that wait for the user's approval, and their execution."""

import json

from dswr_server.delegate.agent.actions import Action, ActionRequest, ActionState
from dswr_server.delegate.allowlist import is_read_only_git
from dswr_server.delegate.sandbox.runner import CommandResult, CommandRunner, build_shell_argv
from dswr_server.delegate.workspace.files import FileTools, remove_empty_directories
from dswr_server.delegate.workspace.journal import Journal
from dswr_server.delegate.workspace.store import Store
from dswr_server.errors import ToolError


class ApprovalQueue:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add_request(self, task_id: str, request: ActionRequest) -> Action:
        """Return a new pending action, or an equal one of the task. Raise ToolError if the user has refused it."""
        for action in self.list_task_actions(task_id):
            if action.state is ActionState.REFUSED and action.request.has_overlap(request):
                raise ToolError(f"the user refused this ({action.id}), and that is final")
            if (
                action.state is ActionState.PENDING
                and action.request._replace(reason=request.reason) == request
            ):
                return action
        query = "INSERT INTO actions (task, request, state, outcome) VALUES (?, ?, 'pending', '')"
        (number,) = self._store.execute_query(query, task_id, json.dumps(request))
        action = Action(number, task_id, request, ActionState.PENDING, "")
        Journal(self._store, task_id).log_event("requested", action=action.id, what=request.format_summary())
        return action

    def queue_deletions(self, task_id: str, paths: list[str]) -> str:
        """Request approval for the `paths` that an allowlisted command deleted. Return a note for the model."""
        request = ActionRequest("a command deleted them", paths=tuple(paths), files=tuple(paths))
        try:
            action = self.add_request(task_id, request)
        except ToolError as error:
            return f"Its deletions are not kept: {error}"
        return f"Its deletions wait for the user, as {action.id}."

    def list_pending_actions(self) -> list[Action]:
        return self._select_actions("state = 'pending'")

    def list_task_actions(self, task_id: str) -> list[Action]:
        return self._select_actions("task = ?", task_id)

    def is_pending(self, action: Action) -> bool:
        """Return whether `action` is still pending. Another process or an overlapping refusal can resolve it."""
        return action in self.list_pending_actions()

    def get_pending_actions(self, action_ids: list[str]) -> list[Action]:
        """Return the actions with `action_ids`, or raise ToolError unless all of them are pending."""
        actions = {action.id: action for action in self._select_actions("1")}
        for action_id in action_ids:
            if action_id not in actions:
                raise ToolError(f"there is no action {action_id!r} in {self._store.root}")
            if actions[action_id].state is not ActionState.PENDING:
                raise ToolError(f"{action_id} is already {actions[action_id].state}, and that is final")
        return [actions[action_id] for action_id in dict.fromkeys(action_ids)]

    def consume_unreported_actions(self, task_id: str) -> list[Action]:
        """Return the resolved actions whose outcome the model has not received, and mark them as reported."""
        actions = self._select_actions("task = ? AND state != 'pending' AND NOT told", task_id)
        for action in actions:
            self.mark_reported(action)
        return actions

    def mark_reported(self, action: Action) -> None:
        self._store.execute_query("UPDATE actions SET told = 1 WHERE number = ?", action.number)

    def refuse_action(self, action: Action) -> str:
        """Refuse `action` and its task's pending actions that overlap with it. Return the outcome."""
        outcome = "The user refused. That is final: do not try to achieve it another way."
        self._resolve_action(action, ActionState.REFUSED, outcome)
        for other in self.list_task_actions(action.task_id):
            if other.state is ActionState.PENDING and other.request.has_overlap(action.request):
                self._resolve_action(other, ActionState.REFUSED, outcome)
        return outcome

    async def execute_action(
        self, action: Action, runner: CommandRunner, file_tools: FileTools
    ) -> CommandResult | str:
        """Execute `action`, which the user has approved, and store and return its outcome."""
        self._resolve_action(
            action, ActionState.APPROVED, "Approved, but interrupted: it may have run in part."
        )
        try:
            outcome = await self._execute_request(action, runner, file_tools)
        except (ToolError, OSError) as error:
            outcome = f"Approved, but it failed: {error}"
        self._store.execute_query(
            "UPDATE actions SET outcome = ? WHERE number = ?", str(outcome), action.number
        )
        return outcome

    async def _execute_request(
        self, action: Action, runner: CommandRunner, file_tools: FileTools
    ) -> CommandResult | str:
        def delete_files(paths: list[str]) -> str:
            task_actions = self.list_task_actions(action.task_id)
            refused_paths = {
                *other.request.files for other in task_actions if other.state is ActionState.REFUSED
            }
            paths = [
                runner.policy.resolve_removable_path(path) for path in paths if path not in refused_paths
            ]
            for path in paths:
                file_tools.apply_change(path, None)
            return f"Moved {len(paths)} file{'' if len(paths) == 1 else 's'} to the trash."

        command = action.request.command
        if not command:
            outcome = delete_files(list(action.request.files))
            for path in action.request.paths:
                remove_empty_directories(runner.policy.to_absolute(path))
            return outcome
        if is_read_only_git(command):
            return await runner.run_git(command)
        if action.request.is_unsandboxed:
            return await runner.run_unsandboxed(command, file_tools.journal)
        return await runner.run_sandboxed(command, build_shell_argv(command), file_tools, delete_files)

    def _resolve_action(self, action: Action, state: ActionState, outcome: str) -> None:
        query = "UPDATE actions SET state = ?, outcome = ? WHERE number = ? AND state = 'pending'"
        if not self._store.execute_query(query, state.value, outcome, action.number):
            raise ToolError(f"{action.id} was already answered by another call or process")
        Journal(self._store, action.task_id).log_event(state.value, action=action.id)

    def _select_actions(self, condition: str, *parameters: object) -> list[Action]:
        query = f"SELECT number, task, request, state, outcome FROM actions WHERE {condition} ORDER BY number"
        return [
            Action(number, task_id, _deserialize_request(request_json), ActionState(state), outcome)
            for number, task_id, request_json, state, outcome in self._store.execute_query(query, *parameters)
        ]


def _deserialize_request(request_json: str) -> ActionRequest:
    reason, command, is_unsandboxed, paths, files = json.loads(request_json)
    return ActionRequest(reason, command, is_unsandboxed, tuple(paths), tuple(files))
