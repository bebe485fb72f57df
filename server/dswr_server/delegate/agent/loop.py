"""The loop of model requests and tool calls, with its step and token limits and history compaction."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

import anyio

from dswr_server.delegate.agent.chat import ChatClient, Completion, CostLimitError, Message
from dswr_server.delegate.agent.task import Thread
from dswr_server.delegate.agent.tool_specs import READ_TOOLS
from dswr_server.delegate.agent.toolbox import Toolbox
from dswr_server.errors import ToolError

_OUTPUT_TOKENS_BY_EFFORT = frozendict(medium=16_000, high=16_000, max=32_000)
_DEFAULT_OUTPUT_TOKENS = 8_000
_MAX_PARALLEL_READS = 4
_UNCOMPACTED_RESULT_COUNT = 8  # the newest tool results are never compacted
_MIN_COMPACTED_LENGTH = 400
_COMPACTION_MARKER = (
    "[shortened; call again for all of it]"  # also identifies compacted results in stored tasks
)


class Limits(NamedTuple):
    max_steps: int
    max_input_tokens: int
    compaction_threshold_tokens: int


def start_turn(thread: Thread, system_prompt: str, instruction: str) -> None:
    """Append `instruction` to `thread` and reset its status.

    Earlier messages are not changed, so that a follow-up hits the prompt cache.
    """
    messages = thread.messages
    if not messages:
        messages.append({"role": "system", "content": system_prompt})
    # A canceled or killed call can leave tool calls without results, which the API rejects.
    last_index = max(
        (index for index, message in enumerate(messages) if message["role"] != "tool"), default=0
    )
    result_count = len(messages) - last_index - 1
    for tool_call in messages[last_index].get("tool_calls", [])[result_count:]:
        messages.append(_build_tool_message(tool_call, "Interrupted: this may or may not have been done."))
    if thread.area:
        instruction += f"\n\nYour area is: {thread.area}. Others do the rest at the same time; keep to yours."
    messages.append({"role": "user", "content": instruction})
    thread.status, thread.error, thread.summary, thread.step_count = "interrupted", "", "", 0


class AgentLoop:
    """Runs one thread until the model reports or a limit is reached. `on_step` receives each step's tool names."""

    def __init__(
        self,
        thread: Thread,
        chat: ChatClient,
        toolbox: Toolbox,
        limits: Limits,
        on_step: Callable[[str], Awaitable[None]],
    ) -> None:
        self._thread = thread
        self._chat = chat
        self._toolbox = toolbox
        self._limits = limits
        self._on_step = on_step
        self._max_output_tokens = _OUTPUT_TOKENS_BY_EFFORT.get(chat.effort, _DEFAULT_OUTPUT_TOKENS)
        self._weighted_input_tokens = 0.0  # a cached token counts as 0.1

    async def run(self) -> None:
        thread = self._thread
        try:
            if limit_name := await self._run_steps():
                thread.status = f"stopped at the {limit_name} limit"
                await self._request_final_report()
            else:
                thread.status = "done"
        except CostLimitError as error:
            thread.status, thread.error = "stopped at the cost limit", str(error)
        except ToolError as error:
            thread.status, thread.error = "failed", str(error)

    async def _run_steps(self) -> str:
        """Return the name of the limit that stopped the loop, or "" if the model finished."""
        thread, limits, has_warned = self._thread, self._limits, False
        while thread.step_count < limits.max_steps:
            try:
                completion = await self._request_message()
            except CostLimitError:
                return "cost"
            thread.step_count += 1
            tool_calls = completion.message.get("tool_calls", [])
            if not tool_calls:
                thread.summary = completion.message["content"].strip()
                if completion.is_truncated:
                    return "output"
                if not thread.summary:
                    await self._request_final_report()
                return ""
            await self._on_step(", ".join(tool_call["function"]["name"][:30] for tool_call in tool_calls))
            await self._run_tool_calls(tool_calls)
            if self._weighted_input_tokens >= limits.max_input_tokens:
                return "token"
            self._compact_history(completion.prompt_tokens)
            remaining_steps = limits.max_steps - thread.step_count
            is_near_limit = (
                remaining_steps <= limits.max_steps / 5
                or self._weighted_input_tokens >= limits.max_input_tokens * 0.8
            )
            if is_near_limit and remaining_steps and not has_warned:
                has_warned = True
                self._append_user_message(
                    f"Your budget is nearly used ({remaining_steps} steps at most). Finish, and write your report."
                )
        return "step"

    async def _request_message(self, is_final: bool = False) -> Completion:
        """Append the model's next message to the thread.

        Reasoning can use up the output limit, so a truncated request is repeated once with twice the limit.
        """
        for multiplier in (2,) if is_final else (1, 2):
            completion = await self._chat.request_completion(
                self._thread.messages,
                self._max_output_tokens * multiplier,
                self._toolbox.definitions,
                is_final,
            )
            self._weighted_input_tokens += completion.prompt_tokens - 0.9 * completion.cached_tokens
            if not completion.is_truncated:
                break
        if is_final:
            completion.message.pop("tool_calls", None)
        self._thread.messages.append(completion.message)
        return completion

    async def _request_final_report(self) -> None:
        self._append_user_message(
            'Stop here and write your report, briefly. Put what is left under "Not done:".'
        )
        self._thread.summary = (await self._request_message(is_final=True)).message["content"].strip()

    async def _run_tool_calls(self, tool_calls: list[Message]) -> None:
        """Append the result of each call to the thread. The calls run in parallel only if all of them read."""
        if not all(tool_call["function"]["name"] in READ_TOOLS for tool_call in tool_calls):
            for tool_call in tool_calls:
                self._thread.messages.append(await self._run_tool_call(tool_call))
            return
        results: dict[int, Message] = {}
        semaphore = anyio.Semaphore(_MAX_PARALLEL_READS)

        async def store_result(index: int) -> None:
            async with semaphore:
                results[index] = await self._run_tool_call(tool_calls[index])

        async with anyio.create_task_group() as task_group:
            for index in range(len(tool_calls)):
                task_group.start_soon(store_result, index)
        self._thread.messages += [results[index] for index in range(len(tool_calls))]

    async def _run_tool_call(self, tool_call: Message) -> Message:
        function = tool_call["function"]
        return _build_tool_message(
            tool_call, await self._toolbox.call_tool(function["name"], function["arguments"])
        )

    def _compact_history(self, prompt_tokens: int) -> None:
        """Shorten old tool results if `prompt_tokens` has reached the compaction threshold.

        Compaction invalidates the prompt cache, so it is repeated only after growth of half the threshold.
        """
        thread, threshold = self._thread, self._limits.compaction_threshold_tokens
        if thread.tokens_after_compaction < 0:
            thread.tokens_after_compaction = prompt_tokens
        if prompt_tokens < max(threshold, thread.tokens_after_compaction + threshold // 2):
            return
        roles = [message["role"] for message in thread.messages]
        # The results after the last assistant message are kept, because the model has not received them yet.
        last_assistant_index = max(index for index, role in enumerate(roles) if role == "assistant")
        result_indexes = [index for index, role in enumerate(roles) if role == "tool"]
        old_results = [
            thread.messages[index]
            for index in result_indexes[:-_UNCOMPACTED_RESULT_COUNT]
            if index < last_assistant_index
        ]
        long_results = [
            message
            for message in old_results
            if len(message["content"]) >= _MIN_COMPACTED_LENGTH
            and not message["content"].endswith(_COMPACTION_MARKER)
        ]
        for message in long_results:
            excerpt = "\n".join(message["content"].split("\n")[:3])[:240]
            message["content"] = f"{excerpt}\n{len(message['content']):,} characters {_COMPACTION_MARKER}"
        if long_results:
            thread.compaction_count += 1
            thread.tokens_after_compaction = -1

    def _append_user_message(self, text: str) -> None:
        self._thread.messages.append({"role": "user", "content": text})


def _build_tool_message(tool_call: Message, content: str) -> Message:
    return {"role": "tool", "tool_call_id": tool_call["id"], "content": content}
