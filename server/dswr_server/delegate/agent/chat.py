"""The client of DeepSeek's chat API, with retries, usage accounting and the cost limit."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import anyio

from dswr_server.client.api import ApiClient, RetryPolicy, build_unexpected_reply_error, get_text_field
from dswr_server.client.api_key import ApiKey
from dswr_server.errors import ToolError
from dswr_server.secrets import mask_known_secret, mask_secrets
from dswr_server.settings import delegation as delegation_settings
from dswr_server.settings import retrieval as retrieval_settings
from dswr_server.settings.resolver import Settings

type Message = dict[str, Any]

_MODEL_IDS = frozendict(flash="deepseek-flash", pro="deepseek-v4-pro")
_RETRYABLE_STATUSES = frozenset({408, 409, 429, 500, 502, 503, 504})
_MAX_ATTEMPTS = 5
_MIN_OUTPUT_TOKENS = 1_000
_TOOL_CALL_MARKUP = re.compile(r"<\W{0,3}DSML.*", re.DOTALL)


class CostLimitError(ToolError):
    """The request was not sent, because it could have exceeded the task's cost limit."""


class _TransientError(Exception):
    """The API reported a retryable failure in an HTTP 200 response."""


@dataclass
class Usage:
    cached_input_tokens: int = 0
    uncached_input_tokens: int = 0
    output_tokens: int = 0
    cost_dollars: float = 0

    def __str__(self) -> str:
        input_tokens = self.cached_input_tokens + self.uncached_input_tokens
        return (
            f"Usage: {input_tokens:,} in ({self.cached_input_tokens:,} cached), {self.output_tokens:,} out; "
            f"${self.cost_dollars:.4f} at peak prices, half off-peak"
        )


class Completion(NamedTuple):
    message: Message
    is_truncated: bool
    prompt_tokens: int
    cached_tokens: int


class ChatClient:
    """Adds the cost of each request to `usage`. Parallel areas share one client, and so one cost limit."""

    def __init__(
        self, api: ApiClient, api_key: ApiKey, settings: Settings, model: str, effort: str, usage: Usage
    ) -> None:
        self.effort = effort
        self._api = api
        self._api_key = api_key
        self._settings = settings
        self._model = model
        self._usage = usage
        # In dollars per token.
        self._cached_input_price, self._uncached_input_price, self._output_price = (
            settings[setting] / 1e6 for setting in delegation_settings.PRICES_BY_MODEL[model]
        )
        self._reserved_dollars = 0.0
        base_delay_seconds = settings[retrieval_settings.RETRY_BASE_DELAY] / 250
        self._retry_policy = RetryPolicy(
            _MAX_ATTEMPTS - 1,
            base_delay_seconds,
            _RETRYABLE_STATUSES,
            should_retry_connection_errors=True,
            has_jitter=True,
            max_delay_seconds=30,
        )

    async def request_completion(
        self,
        messages: list[Message],
        max_output_tokens: int,
        tools: list[Any] | None = None,
        is_final: bool = False,
    ) -> Completion:
        """Return the model's next message.

        If `is_final` is set, the model cannot call `tools`. Any other request with `tools` leaves enough budget
        for a final one.
        """
        body: dict[str, Any] = {
            "model": _MODEL_IDS[self._model],
            "messages": [self._mask_api_key(message) for message in messages],
            "thinking": {"type": "disabled" if self.effort == "off" else "enabled"},
        }
        if self.effort != "off":
            body["reasoning_effort"] = self.effort
        if tools:
            body |= {"tools": tools, "tool_choice": "none" if is_final else "auto"}
        timeout_seconds = self._settings[delegation_settings.CHAT_TIMEOUT] / 1000
        request_count = 2 if tools and not is_final else 1
        for attempt in range(_MAX_ATTEMPTS):
            await anyio.sleep(attempt and self._retry_policy.base_delay_seconds * 2 ** (attempt - 1))
            with self._reserve_budget(body, max_output_tokens, request_count) as body["max_tokens"]:
                response = await self._api.send_request(
                    "/chat/completions",
                    body,
                    key=self._api_key,
                    timeout=timeout_seconds,
                    retry=self._retry_policy,
                )
            try:
                return self._parse_response(response)
            except _TransientError as error:
                last_error = error
            except LookupError, TypeError, AttributeError, ValueError:
                raise build_unexpected_reply_error("is not a chat completion") from None
        raise ToolError(
            f"DeepSeek could not serve the request ({mask_secrets(str(last_error))[:300]}). Try again later."
        )

    @contextmanager
    def _reserve_budget(
        self, body: dict[str, Any], max_output_tokens: int, request_count: int
    ) -> Iterator[int]:
        """Reserve the worst-case cost of `body`, and yield the output token limit that the budget allows.

        The request may use 1/`request_count` of the remaining budget. The worst case has no cache hit, one token
        per two bytes, and output up to the limit.
        """
        input_cost = len(json.dumps(body, ensure_ascii=False).encode()) / 2 * self._uncached_input_price
        max_cost = self._settings[delegation_settings.MAX_COST]
        output_budget = (
            max_cost - self._usage.cost_dollars - self._reserved_dollars
        ) / request_count - input_cost
        if output_budget < _MIN_OUTPUT_TOKENS * self._output_price:
            raise CostLimitError(
                f"The next request could exceed the cost limit of ${max_cost:g} "
                f"({delegation_settings.MAX_COST.environment_variable})."
            )
        if max_output_tokens * self._output_price > output_budget:
            max_output_tokens = int(output_budget / self._output_price)
        worst_case_cost = input_cost + max_output_tokens * self._output_price
        self._reserved_dollars += worst_case_cost
        try:
            yield max_output_tokens
        finally:
            self._reserved_dollars -= worst_case_cost

    def _parse_response(self, response: dict[str, Any]) -> Completion:
        """Return the completion in `response`, and record its usage."""
        if (error := response.get("error")) and not response.get("choices"):
            raise _TransientError(get_text_field(error, "message") if isinstance(error, dict) else error)
        prompt_tokens = int(response["usage"]["prompt_tokens"])
        cached_tokens = int(response["usage"].get("prompt_cache_hit_tokens") or 0)
        self._record_usage(
            cached_tokens, prompt_tokens - cached_tokens, int(response["usage"]["completion_tokens"])
        )
        choice = response["choices"][0]
        raw_message, finish_reason = choice["message"], choice["finish_reason"]
        if finish_reason in ("insufficient_system_resource", "aborted"):
            raise _TransientError(finish_reason)
        if finish_reason == "content_filter":
            raise ToolError("DeepSeek's content filter stopped the answer.")
        return Completion(
            _normalize_message(raw_message), finish_reason == "length", prompt_tokens, cached_tokens
        )

    def _record_usage(self, cached_input_tokens: int, uncached_input_tokens: int, output_tokens: int) -> None:
        self._usage.cached_input_tokens += cached_input_tokens
        self._usage.uncached_input_tokens += uncached_input_tokens
        self._usage.output_tokens += output_tokens
        self._usage.cost_dollars += (
            cached_input_tokens * self._cached_input_price
            + uncached_input_tokens * self._uncached_input_price
            + output_tokens * self._output_price
        )

    def _mask_api_key(self, message: Message) -> Message:
        """Return `message` without the API key, which can occur in a file or in a command's output."""
        return message | {"content": mask_known_secret(message["content"], self._api_key.value)}


def _normalize_message(raw_message: Message) -> Message:
    """Return the fields of an assistant message that later requests send back to the API."""
    message: Message = {
        "role": "assistant",
        "content": _TOOL_CALL_MARKUP.sub("", get_text_field(raw_message, "content")),
        # The API requires this field in later requests, even if it is empty.
        "reasoning_content": get_text_field(raw_message, "reasoning_content"),
    }
    if tool_calls := raw_message.get("tool_calls"):
        message["tool_calls"] = [
            {
                "id": get_text_field(tool_call, "id"),
                "type": "function",
                "function": {
                    key: get_text_field(tool_call["function"], key) for key in ("name", "arguments")
                },
            }
            for tool_call in tool_calls
        ]
    return message
