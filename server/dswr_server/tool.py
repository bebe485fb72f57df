"""The interface between the server and its tools. Importing this module does not import the MCP SDK.

A handler returns a `ToolResult`, or raises `ToolError`, whose message is sent to the model as an error result.
It may also return the SDK's `InputRequiredResult`, which is forwarded unchanged. The server does not validate
arguments. When the client cancels the call or closes stdin, the handler's task is cancelled.
"""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple

lazy from mcp.server.context import ServerRequestContext
lazy from mcp.types import CallToolRequestParams, InputRequiredResult

from dswr_server.result_cap import ResultCap

# NamedTuple evaluates its annotations, which would import the SDK. A type alias is evaluated only on demand.
type _RequestContext = ServerRequestContext[Any]
type _RequestParams = CallToolRequestParams
type _Handler = Callable[[ToolCall], Awaitable[ToolResult | InputRequiredResult]]


class ToolResult(NamedTuple):
    text: str
    structured: dict[str, Any] | None = None  # sent only if the settings or the call request it


class ToolCall(NamedTuple):
    arguments: Mapping[str, Any]
    stored_key: str  # the API key that the agent sent, or ""; an argument of `find_api_key`
    client_name: str  # clientInfo.name, or ""
    cap: ResultCap
    context: _RequestContext  # its session sends progress notifications and elicitation requests
    params: _RequestParams  # has input_responses and request_state


class Tool(NamedTuple):
    name: str
    description: str
    schema: dict[str, Any]  # the JSON Schema of the arguments
    run: _Handler
    is_read_only: bool = True
    is_always_loaded: bool = True  # otherwise Claude Code defers the tool until the model searches for it
    meta: Mapping[str, Any] = frozendict()  # additional entries of the tool's _meta
