"""The four model APIs that the agents use.

Each class extracts the offered tool names and the tool results from a request body, and yields the events of
one streamed response: `stream_tool_call` for a tool call, and `stream_text` for the final answer.
"""

import json
import re


def extract_text(value):
    """Return the strings in the JSON `value`, except `type` fields, joined by newlines."""
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key != "type"]
    if isinstance(value, list):
        return "\n".join(filter(None, map(extract_text, value)))
    return value if isinstance(value, str) else ""


class Messages:
    """Anthropic's Messages API."""

    path_suffix = "/v1/messages"

    def extract_tool_names(self, body):
        return {tool["name"] for tool in body.get("tools", []) if not tool.get("defer_loading")}

    def extract_results(self, body):
        blocks = [*message["content"] for message in body["messages"] if isinstance(message["content"], list)]
        return [block.get("content") for block in blocks if block["type"] == "tool_result"]

    def stream_tool_call(self, call_id, name, arguments, body):
        block = {"type": "tool_use", "id": call_id, "name": name, "input": {}}
        return self._stream_events(
            block, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}, "tool_use"
        )

    def stream_text(self, text):
        return self._stream_events(
            {"type": "text", "text": ""}, {"type": "text_delta", "text": text}, "end_turn"
        )

    def _stream_events(self, block, delta, stop_reason):
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": block.get("id", "msg"), "role": "assistant", "model": "mock", "content": []}
        yield {"type": "message_start", "message": message | {"type": "message", "usage": usage}}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}
        yield {"type": "message_stop"}


class Responses:
    """OpenAI's Responses API. A namespaced tool is named `NAMESPACE__NAME`, as in Codex's code mode."""

    path_suffix = "/v1/responses"

    def extract_tool_names(self, body):
        declarations = self._index_declarations(body)
        exec_description = declarations.get("exec", (None, {}))[1].get("description", "")
        return {*declarations, *re.findall(r"declare const tools: \{ (\w+)\(", exec_description)}

    def extract_results(self, body):
        return [item["output"] for item in body["input"] if item.get("type", "").endswith("_call_output")]

    def stream_tool_call(self, call_id, name, arguments, body):
        declarations = self._index_declarations(body)
        if "exec" in declarations and name not in declarations:
            script = f"text(await tools.{name}({json.dumps(arguments)}))"
            item = {"type": "custom_tool_call", "name": "exec", "input": script}
        else:
            namespace, tool = declarations.get(name, (None, {"name": name}))
            item = {"type": "function_call", "name": tool["name"], "arguments": json.dumps(arguments)}
            item |= {"namespace": namespace} if namespace else {}
        return self._stream_events(item | {"id": f"fc_{call_id}", "call_id": call_id})

    def stream_text(self, text):
        content = [{"type": "output_text", "text": text, "annotations": []}]
        delta = {"type": "response.output_text.delta", "item_id": "msg_1", "output_index": 0, "delta": text}
        return self._stream_events(
            {"type": "message", "id": "msg_1", "role": "assistant", "content": content}, delta
        )

    def _index_declarations(self, body):
        """Return {name: (namespace or None, declaration)} for the tools in `body`."""
        tools = [*source.get("tools", []) for source in (body, *body["input"])]
        declarations = {}
        for tool in tools:
            if tool["type"] != "namespace":
                declarations[tool.get("name", tool["type"])] = None, tool
            elif tool["name"] == "functions":
                declarations |= {inner["name"]: (None, inner) for inner in tool["tools"]}
            else:
                declarations |= {
                    f"{tool['name']}__{inner['name']}": (tool["name"], inner) for inner in tool["tools"]
                }
        return declarations

    def _stream_events(self, item, *deltas):
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        yield {"type": "response.created", "response": {"id": "r", "created_at": 1, "model": "mock"}}
        yield {"type": "response.output_item.added", "output_index": 0, "item": item}
        yield from deltas
        yield {"type": "response.output_item.done", "output_index": 0, "item": item | {"status": "completed"}}
        yield {"type": "response.completed", "response": {"id": "r", "usage": usage}}


class Completions:
    """OpenAI's Chat Completions API."""

    path_suffix = "/v1/chat/completions"

    def extract_tool_names(self, body):
        return {tool[tool["type"]]["name"] for tool in body.get("tools") or []}

    def extract_results(self, body):
        return [message["content"] for message in body["messages"] if message["role"] == "tool"]

    def stream_tool_call(self, call_id, name, arguments, body):
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": call_id, "type": "function", "function": function}
        return self._stream_events({"tool_calls": [call]}, "tool_calls")

    def stream_text(self, text):
        return self._stream_events({"content": text}, "stop")

    def _stream_events(self, delta, stop_reason):
        chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "mock"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        yield chunk | {
            "choices": [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": None}]
        }
        yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": stop_reason}], "usage": usage}
        yield "[DONE]"


class GenerateContent:
    """The Gemini API."""

    path_suffix = "enerateContent"  # matches generateContent and streamGenerateContent

    def extract_tool_names(self, body):
        return {
            tool["name"] for group in body.get("tools", []) for tool in group.get("functionDeclarations", [])
        }

    def extract_results(self, body):
        parts = [*content["parts"] for content in body["contents"]]
        return [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]

    def stream_tool_call(self, call_id, name, arguments, body):
        return self._stream_events({"functionCall": {"id": call_id, "name": name, "args": arguments}})

    def stream_text(self, text):
        return self._stream_events({"text": text})

    def _stream_events(self, part):
        yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


DIALECTS = (Messages(), Responses(), Completions(), GenerateContent())
