"""Sends progress notifications and approval forms (MCP elicitation) to the client during one tool call.

A client that uses the initialize handshake accepts an elicitation request during a call. A client of protocol
2026-07-28 instead receives the question as the call's result, and repeats the call with the answer. The handler
therefore runs as a separate asyncio task, which is suspended between those rounds.
"""

import asyncio
import secrets
from collections.abc import Callable, Coroutine
from typing import Any, NamedTuple

import anyio
from mcp import MCPError, types

from dswr_server.errors import ToolError
from dswr_server.tool import ToolCall, ToolResult

_ANSWER_TIMEOUT_SECONDS = 600
_MAX_ROUNDS = 8  # clients abort a call after 10 rounds
_APPROVAL_FORM_SCHEMA = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Approve", "default": False}},
    "required": ["approve"],
}


class CallSession:
    """The connection to the client for one tool call, across all its rounds."""

    def __init__(self, call: ToolCall, is_elicitation_enabled: bool) -> None:
        self.call = call
        capability = getattr(call.context.session.client_capabilities, "elicitation", None)
        supports_forms = capability is not None and (capability.form is not None or capability.url is None)
        self.can_elicit = is_elicitation_enabled and supports_forms
        self.pending_question: asyncio.Future[str] = asyncio.Future()
        self._pending_answer: asyncio.Future[object] = asyncio.Future()
        self._lock = anyio.Lock()
        self._round_count = 0
        self._notification_count = 0

    async def report_progress(self, message: str) -> None:
        self._notification_count += 1
        if not self.pending_question.done():
            await self.call.context.session.report_progress(self._notification_count, None, message)

    async def request_approval(self, question: str) -> bool | None:
        """Return the user's decision, or None if the form was not shown or was dismissed."""
        async with self._lock:
            if not self.can_elicit or self._round_count >= _MAX_ROUNDS:
                return None
            result = await self._elicit_answer(question)
        if not isinstance(result, types.ElicitResult) or result.action == "cancel":
            self.can_elicit = False  # the user is probably absent, so later actions go to the queue
            return None
        decision = result.action == "accept" and (result.content or {}).get("approve")
        return decision if isinstance(decision, bool) else None

    def resume_call(self, call: ToolCall) -> None:
        """Continue with `call`, the round that contains the answer to `pending_question`."""
        self.call, self.pending_question = call, asyncio.Future()
        self._pending_answer.set_result((call.params.input_responses or {}).get("approval"))

    async def _elicit_answer(self, question: str) -> object:
        mcp_session = self.call.context.session
        if not mcp_session.can_send_request:
            self._round_count += 1
            self._pending_answer = asyncio.Future()
            self.pending_question.set_result(question)
            return await self._pending_answer
        try:
            with anyio.fail_after(_ANSWER_TIMEOUT_SECONDS):
                return await mcp_session.elicit_form(
                    question, _APPROVAL_FORM_SCHEMA, self.call.context.request_id
                )
        except MCPError, TimeoutError, ValueError:
            return None


class _SuspendedCall(NamedTuple):
    session: CallSession
    handler_task: asyncio.Task[str]
    expiry_timer: asyncio.TimerHandle


class SessionManager:
    def __init__(self, is_elicitation_enabled: bool) -> None:
        self._is_elicitation_enabled = is_elicitation_enabled
        self._suspended_calls: dict[str, _SuspendedCall] = {}

    async def handle_call(
        self, call: ToolCall, handler: Callable[[CallSession], Coroutine[Any, Any, str]]
    ) -> ToolResult | types.InputRequiredResult:
        """Start `handler` or resume a suspended one, and wait until it returns or asks a question."""
        if call.params.request_state is None:
            session = CallSession(call, self._is_elicitation_enabled)
            handler_task = asyncio.create_task(handler(session))
        elif call.params.request_state in self._suspended_calls:
            session, handler_task, expiry_timer = self._suspended_calls.pop(call.params.request_state)
            expiry_timer.cancel()
            session.resume_call(call)
        else:
            raise ToolError(
                "That question has expired. The action is still pending: see list_pending_approvals."
            )
        try:
            await asyncio.wait([handler_task, session.pending_question], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            handler_task.cancel()
            with anyio.CancelScope(shield=True):
                await asyncio.wait([handler_task])
            raise
        if handler_task.done():
            return ToolResult(handler_task.result())
        request_state = secrets.token_urlsafe()
        expiry_timer = asyncio.get_running_loop().call_later(
            _ANSWER_TIMEOUT_SECONDS, lambda: self._suspended_calls.pop(request_state).handler_task.cancel()
        )
        self._suspended_calls[request_state] = _SuspendedCall(session, handler_task, expiry_timer)
        form = types.ElicitRequestFormParams(
            message=session.pending_question.result(), requested_schema=_APPROVAL_FORM_SCHEMA
        )
        return types.InputRequiredResult(
            input_requests={"approval": types.ElicitRequest(params=form)}, request_state=request_state
        )
