"""The handlers of the calling agent's tools. Their keyword arguments are the tools' validated arguments."""

import secrets
from contextlib import ExitStack

import anyio
from anyio.to_thread import run_sync

from dswr_server.client.api import ApiClient
from dswr_server.client.api_key import find_api_key
from dswr_server.delegate.agent.chat import ChatClient, Usage
from dswr_server.delegate.agent.context import WorkspaceContext
from dswr_server.delegate.agent.loop import AgentLoop, Limits, start_turn
from dswr_server.delegate.agent.prompts import build_system_prompt
from dswr_server.delegate.agent.report import get_max_report_length, render_report, render_section
from dswr_server.delegate.agent.routing import RoutingTables
from dswr_server.delegate.agent.task import Task, Thread, deserialize_task, serialize_task
from dswr_server.delegate.agent.toolbox import Toolbox
from dswr_server.delegate.sandbox.runner import CommandRunner
from dswr_server.delegate.session import CallSession
from dswr_server.delegate.text import truncate_middle
from dswr_server.delegate.workspace.discovery import build_path_policy
from dswr_server.delegate.workspace.files import FileTools, read_text_file
from dswr_server.delegate.workspace.journal import Journal
from dswr_server.errors import ToolError
from dswr_server.settings import delegation as delegation_settings

_MAX_PARALLEL_AREAS = 3
_MAX_PAGE_LENGTH = 16_000
_HEARTBEAT_INTERVAL_SECONDS = 15  # some agents cancel a call that reports no progress


class DelegationHandlers:
    def __init__(self, context: WorkspaceContext, api: ApiClient) -> None:
        self._context = context
        self._api = api
        self._settings = context.settings
        self._store = context.store
        self._queue = context.queue
        self.routing = RoutingTables(context.store, context.settings)

    async def run_task(
        self,
        session: CallSession,
        task: str,
        type: str = "",
        task_id: str = "",
        areas: list[str] | None = None,
        model: str = "",
        max_steps: int = 0,
        max_tokens: int = 0,
        user_override: bool = False,
    ) -> str:
        """Run the instruction `task` as a new task, or as a follow-up to `task_id`, and return the report."""
        is_follow_up = bool(task_id)
        task_type = self._load_task(task_id).type if is_follow_up else type or "general"
        if is_follow_up and (areas or type not in ("", task_type)):
            raise ToolError(f"A follow-up keeps its task's type ({task_type}) and areas. Start a new task.")
        self._enforce_route(task_type, user_override)
        limits = Limits(
            max_steps or self._get_max_steps(task_type),
            max_tokens or self._settings[delegation_settings.MAX_TOKENS],
            self._settings[delegation_settings.COMPACTION_THRESHOLD],
        )
        task_id = task_id or f"t{secrets.token_hex(4)}"
        async with self._context.open_runner(task_id) as runner:
            if is_follow_up:
                task_state = self._load_task(task_id)  # again, now that no other call can change it
            else:
                default_model = self.routing.resolve_value("models", task_type)
                task_state = Task(task_id, task_type, default_model, [Thread(area) for area in areas or [""]])
            task_state.model = model or task_state.model
            chat = self._create_chat_client(session, task_type, task_state.model, task_state.usage)
            journal = Journal(self._store, task_id)
            journal.log_event("started", type=task_type, model=task_state.model)
            self._add_instruction(task_state, task)
            try:
                await self._run_threads(session, task_state, chat, runner, limits)
            finally:
                self._save_task(task_state)
        return await run_sync(render_report, task_state, journal, self._queue.list_task_actions(task_id))

    async def send_question(
        self,
        session: CallSession,
        question: str,
        files: list[str] | None = None,
        model: str = "",
        user_override: bool = False,
    ) -> str:
        self._enforce_route("question", user_override)
        attachments = []
        if files:
            policy = await run_sync(build_path_policy, self._store.root)
            for path, version in (read_text_file(policy, requested_path) for requested_path in files):
                text = truncate_middle(
                    version.data.decode("utf-8-sig", "replace"), min(8_000, 40_000 // len(files))
                )
                attachments.append(f"File {path}:\n{text}")
        usage = Usage()
        model = model or self.routing.resolve_value("models", "question")
        chat = self._create_chat_client(session, "question", model, usage)
        messages = [{"role": "user", "content": "\n\n".join([*attachments, question, "Answer briefly."])}]
        completion = await chat.request_completion(messages, 4_000 if chat.effort == "off" else 16_000)
        answer = completion.message["content"]

        def render_answer(length: int) -> str:
            is_truncated = completion.is_truncated or length < len(answer)
            notice = "\n[cut off at the output limit]" if is_truncated else ""
            return f"{answer[:length]}{notice}\n{usage}"

        return render_answer(session.call.cap.find_largest_fit(render_answer, len(answer)))

    async def get_report(
        self, session: CallSession, task_id: str, section: str = "summary", path: str = "", offset: int = 0
    ) -> str:
        task = self._load_task(task_id)
        text = await run_sync(render_section, section, task, Journal(self._store, task.id), path)

        def render_page(length: int) -> str:
            end = offset + length
            return text[offset:end] + (f"\n[continue with offset={end}]" if end < len(text) else "")

        return render_page(session.call.cap.find_largest_fit(render_page, _MAX_PAGE_LENGTH))

    async def update_routing(self, _: CallSession, scope: str = "user", **tables: dict[str, str]) -> str:
        for table_name, entries in tables.items():
            if entries:
                self.routing.update_table(table_name, entries, is_project=scope == "project")
        return self.routing.render_tables()

    async def list_pending_approvals(self, _: CallSession) -> str:
        questions = [
            f"{action.id}: {action.format_question()}" for action in self._queue.list_pending_actions()
        ]
        return "\n\n".join(questions) or "Nothing is waiting."

    async def approve_actions(self, session: CallSession, ids: list[str]) -> str:
        # Other agents import Claude Code's server entries with their variables, but not its permission rules.
        has_agent_prompted = (
            self._settings[delegation_settings.APPROVAL_PROMPT] == "agent"
            and session.call.client_name == "claude-code"
        )
        # Read once: dismissing one form clears `can_elicit`, which must not approve the remaining actions.
        uses_form = session.can_elicit
        outcomes, unanswered_ids = [], []
        for action in self._queue.get_pending_actions(ids):
            if uses_form:
                is_approved = await session.request_approval(action.format_question())
            else:
                is_approved = True if has_agent_prompted else None
            if is_approved is None:
                unanswered_ids.append(action.id)
                continue
            try:
                outcomes.append(await self._context.apply_decision(action, is_approved))
            except ToolError as error:
                outcomes.append(str(error))
        if unanswered_ids:
            outcomes.append(
                "Not approved: only the user can approve, and they could not be asked here. Tell them to run "
                f"`dswr approve {' '.join(unanswered_ids)}` in a terminal of their own, in {self._store.root}."
            )
        return "\n\n".join(outcomes)

    async def reject_actions(self, _: CallSession, ids: list[str]) -> str:
        actions = self._queue.get_pending_actions(ids)
        for action in actions:
            if self._queue.is_pending(action):
                self._queue.refuse_action(action)
        return f"Refused: {', '.join(action.id for action in actions)}."

    def _add_instruction(self, task: Task, instruction: str) -> None:
        """Start a turn in each thread, with the outcomes of the actions that were resolved since the last call."""
        actions = self._queue.consume_unreported_actions(task.id)
        outcomes = "".join(f"{action}\n{action.outcome}\n\n" for action in actions)
        system_prompt = build_system_prompt(task, get_max_report_length(task) // 10 // len(task.threads))
        for thread in task.threads:
            start_turn(thread, system_prompt, outcomes + instruction)

    async def _run_threads(
        self, session: CallSession, task: Task, chat: ChatClient, runner: CommandRunner, limits: Limits
    ) -> None:
        semaphore = anyio.Semaphore(_MAX_PARALLEL_AREAS)

        async def run_thread(thread: Thread, file_tools: FileTools) -> None:
            async def on_step(tool_names: str) -> None:
                self._save_task(task)
                message = f"{task.id} {thread.area} step {thread.step_count}: {tool_names}"
                await session.report_progress(" ".join(message.split()))

            async with semaphore:
                toolbox = Toolbox(self._context, task, runner, file_tools, session.request_approval)
                await AgentLoop(thread, chat, toolbox, limits, on_step).run()

        async def send_heartbeats() -> None:
            while True:
                await session.report_progress(f"{task.id} is working")
                await anyio.sleep(_HEARTBEAT_INTERVAL_SECONDS)

        self._save_task(task)
        # An area owns the files that it changed until all areas have finished.
        with ExitStack() as exit_stack:
            async with anyio.create_task_group() as heartbeat_group:
                heartbeat_group.start_soon(send_heartbeats)
                async with anyio.create_task_group() as thread_group:
                    for thread in task.threads:
                        file_tools = self._context.create_file_tools(runner.policy, task.id)
                        thread_group.start_soon(run_thread, thread, exit_stack.enter_context(file_tools))
                heartbeat_group.cancel_scope.cancel()

    def _load_task(self, task_id: str) -> Task:
        return deserialize_task(self._store.load_task(task_id))

    def _save_task(self, task: Task) -> None:
        self._store.save_task(task.id, serialize_task(task))

    def _enforce_route(self, task_type: str, user_override: bool) -> None:
        route = "deepseek" if user_override else self.routing.resolve_value("routing", task_type)
        if route == "claude":
            raise ToolError(
                f"The user routes {task_type} tasks to you: do it yourself. "
                "Set user_override only if they asked for DeepSeek."
            )
        if route == "ask":
            raise ToolError(
                f"Ask the user who does this {task_type} task. If DeepSeek, call again with user_override."
            )

    def _get_max_steps(self, task_type: str) -> int:
        """Return the step limit of `task_type`. Its own limit is below `maxSteps` only if the user set it."""
        general_limit = self._settings[delegation_settings.MAX_STEPS]
        if task_type not in delegation_settings.MAX_STEPS_BY_TYPE:
            return general_limit
        type_limit = self._settings.resolve_setting(delegation_settings.MAX_STEPS_BY_TYPE[task_type])
        return max(type_limit.value, general_limit) if type_limit.source == "default" else type_limit.value

    def _create_chat_client(
        self, session: CallSession, task_type: str, model: str, usage: Usage
    ) -> ChatClient:
        api_key = find_api_key(self._settings, session.call.stored_key)
        effort = self.routing.resolve_value("efforts", task_type)
        return ChatClient(self._api, api_key, self._settings, model, effort, usage)
