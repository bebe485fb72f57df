"""A scripted fake of DeepSeek's chat API, which rejects the same requests as the real one.

    with FakeChat(build_tool_step(read_file={"path": "a.py"}), "Done.") as api:
        run(server, env=api.env)
        assert api.tool_results == ["1\tprint()"]

Each request consumes one step of the script. A step is the text of a final answer, `build_tool_step(...)`, a
`Reply` to send unchanged, or a function that maps the request body to one of these.
"""

import json
import re
import threading
from collections import deque
from itertools import count, takewhile

from tests.support.deepseek import FakeDeepSeek, Reply, build_error_reply

MODELS = ("deepseek-flash", "deepseek-v4-pro")
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
QUEUE_TIMEOUT_REPLY = Reply(
    b'\n\n\n{"error":{"message":"We were unable to start processing your request within the 900-second '
    b'timeout limit. Please try again later."}}'
)


def build_tool_step(*tool_calls, finish_reason="tool_calls", **arguments_by_name):
    """Return a step of parallel calls, each (name, arguments) or name=arguments. A string is sent as raw JSON."""
    return {"calls": [*tool_calls, *arguments_by_name.items()], "finish_reason": finish_reason}


def build_text_step(content, finish_reason="stop", output_tokens=None):
    return {"content": content, "finish_reason": finish_reason, "output_tokens": output_tokens}


class FakeChat(FakeDeepSeek):
    def __init__(self, *steps):
        super().__init__()
        self.script = deque(steps)
        self.violations = []  # the error message of each rejected request
        self._cached_prompts = []
        self._ids = count()
        self._lock = threading.Lock()
        for path in ("/chat/completions", "/v1/chat/completions"):
            self.routes["POST", path] = self._handle_completion

    @property
    def bodies(self):
        return [request.body for request in self.requests if request.path.endswith("/completions")]

    @property
    def tool_results(self):
        """The content of each tool message in the last request."""
        return [message["content"] for message in self.bodies[-1]["messages"] if message["role"] == "tool"]

    @property
    def request_text(self):
        """The bodies of all requests as one JSON string."""
        return json.dumps([request.body for request in self.requests], ensure_ascii=False)

    def _handle_completion(self, body):
        with self._lock:
            if violation := _find_violation(body) or (
                "the script has no step left" if not self.script else ""
            ):
                self.violations.append(violation)
                return build_error_reply(400, violation)
            step = self.script.popleft()
        step = step(body) if callable(step) else step
        if isinstance(step, Reply):
            return step
        step = build_text_step(step) if isinstance(step, str) else step
        message = {"role": "assistant", "content": step.get("content")}
        # The real API sometimes omits this field, but still requires it in later requests.
        if _is_thinking_enabled(body) and next(self._ids) % 2:
            message["reasoning_content"] = "Let me think."
        if "calls" in step:
            message["tool_calls"] = [
                {
                    "index": index,
                    "id": f"call_{next(self._ids)}",
                    "type": "function",
                    "function": {
                        "name": name,
                        "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
                    },
                }
                for index, (name, arguments) in enumerate(step["calls"])
            ]
        output_tokens = min(
            step.get("output_tokens") or _estimate_tokens(message), body.get("max_tokens", 8192)
        )
        choice = {"index": 0, "message": message, "finish_reason": step["finish_reason"]}
        return Reply(
            {"model": body["model"], "choices": [choice], "usage": self._compute_usage(body, output_tokens)}
        )

    def _compute_usage(self, body, output_tokens):
        """Return the token counts. Only a prefix that an earlier request shares is a cache hit."""
        parts = [body.get("tools"), *body["messages"]]
        common_prefixes = (
            takewhile(lambda pair: pair[0] == pair[1], zip(cached_prompt, parts, strict=False))
            for cached_prompt in self._cached_prompts
        )
        cached_tokens = max(
            (sum(_estimate_tokens(part) for part, _ in pairs) for pairs in common_prefixes), default=0
        )
        self._cached_prompts.append(parts)
        prompt_tokens = sum(map(_estimate_tokens, parts))
        return {
            "prompt_tokens": prompt_tokens,
            "completion_tokens": output_tokens,
            "total_tokens": prompt_tokens + output_tokens,
            "prompt_cache_hit_tokens": cached_tokens,
            "prompt_cache_miss_tokens": prompt_tokens - cached_tokens,
        }


def _estimate_tokens(value):
    return len(json.dumps(value)) // 4


def _is_thinking_enabled(body):
    if "thinking" in body:
        return body["thinking"]["type"] == "enabled"
    return body.get("reasoning_effort") != "none"


def _find_violation(body):
    tool_names = [tool["function"]["name"] for tool in body.get("tools", [])]
    if body.get("model") not in MODELS:
        return f"The supported API model names are {', '.join(MODELS)}, but you passed {body.get('model')}."
    if type(max_tokens := body.get("max_tokens", 1)) is not int or not 1 <= max_tokens <= 393216:
        return "Invalid max_tokens value, the valid range of max_tokens is [1, 393216]"
    if body.get("reasoning_effort", "high") not in EFFORTS:
        return "Invalid reasoning_effort"
    if len(set(tool_names)) < len(tool_names) or not all(
        re.fullmatch(r"[\w-]{1,128}", name) for name in tool_names
    ):
        return "Tool names must be unique and plain."
    if _is_thinking_enabled(body) and body.get("tool_choice", "auto") not in ("auto", "none"):
        return "Thinking mode does not support this tool_choice"
    if re.search("[\ud800-\udfff]", json.dumps(body, ensure_ascii=False)):
        return "Failed to parse the request body as JSON: lone surrogate"
    unanswered_ids = set()
    for message in [*body["messages"], {"role": "end"}]:
        if message["role"] == "tool":
            if message["tool_call_id"] not in unanswered_ids:
                return "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'"
            unanswered_ids.remove(message["tool_call_id"])
        elif unanswered_ids:
            return "An assistant message with 'tool_calls' must be followed by a tool message for each call."
        elif message["role"] == "assistant":
            if (
                tool_names
                and _is_thinking_enabled(body)
                and not isinstance(message.get("reasoning_content"), str)
            ):
                return "The `reasoning_content` in the thinking mode must be passed back to the API."
            unanswered_ids = {call["id"] for call in message.get("tool_calls", [])}
    return None
