"""The MCP server over stdio. The SDK implements the protocol; this module dispatches calls to the tools."""

import sys
import traceback
from collections.abc import Sequence
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from dswr_server import __version__
from dswr_server.client.api import ApiClient
from dswr_server.errors import ToolError
from dswr_server.result_cap import get_result_cap
from dswr_server.retrieval.tools import build_retrieval_tools
from dswr_server.secrets import mask_secrets
from dswr_server.settings.resolver import Settings
from dswr_server.settings.retrieval import STRUCTURED_CONTENT
from dswr_server.tool import Tool, ToolCall, ToolResult
lazy from dswr_server.delegate.tools import build_delegation_tools


async def serve_stdio(settings: Settings, is_delegation_enabled: bool) -> None:
    """Serve the enabled tools until stdin is closed."""
    async with ApiClient(settings) as api:
        tools = build_retrieval_tools(settings, api)
        if is_delegation_enabled:
            tools += build_delegation_tools(settings, api)
        server = build_server(tools, settings)
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())


def build_server(tools: Sequence[Tool], settings: Settings) -> Server[Any]:
    tools_by_name = {tool.name: tool for tool in tools}
    tool_names = ", ".join(tools_by_name)

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_build_tool_definition(tool) for tool in tools])

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if params.name not in tools_by_name:
            raise MCPError(types.INVALID_PARAMS, f"There is no such tool. Use one of: {tool_names}.")
        return await _run_tool(tools_by_name[params.name], settings, context, params)

    return Server(
        "dswr",
        version=__version__,
        # Codex shows only this text until the model requests the tools, so the text lists their names.
        instructions=f"DeepSeek tools: {tool_names}.",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def _run_tool(
    tool: Tool, settings: Settings, context: ServerRequestContext[Any], params: types.CallToolRequestParams
) -> types.CallToolResult | types.InputRequiredResult:
    """Run the handler of `tool`, and convert its result or exception to an MCP result."""
    meta: dict[str, Any] = dict(params.meta or {})
    stored_key = meta.get("dswr/apiKey")
    client_params = context.session.client_params
    client_name = client_params.client_info.name if client_params else ""
    call = ToolCall(
        params.arguments or {},
        stored_key if isinstance(stored_key, str) else "",
        client_name,
        get_result_cap(client_name, settings),
        context,
        params,
    )
    try:
        result = await tool.run(call)
    except ToolError as error:
        return _build_error_result(str(error))
    except Exception as error:
        print(mask_secrets(traceback.format_exc()), file=sys.stderr)
        return _build_error_result(
            f"dswr had an internal error ({type(error).__name__}). Report it with the server's log."
        )
    if not isinstance(result, ToolResult):
        return result
    mcp_result = _build_text_result(result.text)
    if result.structured and (meta.get("dswr/structured") is True or settings[STRUCTURED_CONTENT]):
        mcp_result.structured_content = result.structured
    return mcp_result


def _build_tool_definition(tool: Tool) -> types.Tool:
    meta = {"anthropic/alwaysLoad": True} if tool.is_always_loaded else {}
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.schema,
        annotations=types.ToolAnnotations(read_only_hint=tool.is_read_only),
        _meta={**meta, **tool.meta} or None,
    )


def _build_text_result(text: str, is_error: bool = False) -> types.CallToolResult:
    # A lone surrogate, as in a file name that is not valid UTF-8, would crash the SDK's writer task.
    text = text.encode(errors="replace").decode()
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)


def _build_error_result(message: str) -> types.CallToolResult:
    # Continue ignores isError, so the text has a prefix too.
    return _build_text_result(f"Error: {message}", is_error=True)
