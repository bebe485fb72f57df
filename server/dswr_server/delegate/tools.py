"""The MCP definitions of the delegation tools that the calling agent uses."""

import os
from collections.abc import Callable, Coroutine
from functools import cache, partial
from typing import Any

from mcp.types import InputRequiredResult

from dswr_server.client.api import ApiClient
from dswr_server.delegate.agent.context import WorkspaceContext
from dswr_server.delegate.agent.report import SECTION_NAMES
from dswr_server.delegate.agent.routing import VALUES_BY_TABLE, RoutingTables
from dswr_server.delegate.handlers import DelegationHandlers
from dswr_server.delegate.schema import (
    BOOLEAN,
    INTEGER,
    STRING,
    STRING_ARRAY,
    Schema,
    add_description,
    build_enum_schema,
    build_object_schema,
    validate_arguments,
)
from dswr_server.delegate.session import SessionManager
from dswr_server.errors import ToolError
from dswr_server.settings import delegation as delegation_settings
from dswr_server.settings.resolver import Settings
from dswr_server.settings.routing import MODELS, ROUTES, ROUTING_KEYS, TASK_TYPES
from dswr_server.tool import Tool, ToolCall, ToolResult

_USER_OVERRIDE_SCHEMA = add_description(
    BOOLEAN, "Only when the user asked for DeepSeek: ignores the routing."
)
_TASK_SCHEMA = build_object_schema(
    "task",
    task=add_description(
        STRING, "Goal, relevant files, and how to check it. DeepSeek sees nothing else.", minLength=1
    ),
    type=add_description(
        build_enum_schema(*TASK_TYPES), "plan, review, research and question are read-only."
    ),
    task_id=add_description(STRING, "Continue this task, cheaply."),
    areas=add_description(
        STRING_ARRAY, "Parts to work on in parallel.", minItems=2, maxItems=8, uniqueItems=True
    ),
    model=add_description(build_enum_schema(*MODELS), "pro for hard tasks."),
    max_steps={**INTEGER, "minimum": 1, "maximum": 200},
    max_tokens=add_description(
        INTEGER,
        "Input budget.",
        minimum=delegation_settings.MAX_TOKENS.minimum,
        maximum=delegation_settings.MAX_TOKENS.maximum,
    ),
    user_override=_USER_OVERRIDE_SCHEMA,
)
_QUESTION_SCHEMA = build_object_schema(
    "question",
    question={**STRING, "minLength": 1},
    files={**STRING_ARRAY, "minItems": 0, "maxItems": 20},
    model=build_enum_schema(*MODELS),
    user_override=_USER_OVERRIDE_SCHEMA,
)
_REPORT_SCHEMA = build_object_schema(
    "task_id",
    task_id=STRING,
    section=build_enum_schema(*SECTION_NAMES),
    path=add_description(STRING, "One file's diff."),
    offset={**INTEGER, "minimum": 0},
)
_ROUTING_SCHEMA = build_object_schema(
    scope=build_enum_schema("user", "project"),
    **{
        table_name: {
            "type": "object",
            "propertyNames": {"enum": [*ROUTING_KEYS, "all"]},
            "additionalProperties": build_enum_schema(*values, "auto"),
        }
        for table_name, values in VALUES_BY_TABLE.items()
    },
)
_ACTION_IDS_SCHEMA = build_object_schema("ids", ids=STRING_ARRAY)


def build_delegation_tools(settings: Settings, api: ApiClient) -> list[Tool]:
    """Return the delegation tools. Their workspace is the server's working directory."""
    session_manager = SessionManager(settings[delegation_settings.ELICITATION])

    @cache
    def get_handlers() -> DelegationHandlers:
        return DelegationHandlers(WorkspaceContext(os.getcwd(), settings), api)

    def build_tool(
        name: str,
        description: str,
        schema: Schema,
        method: Callable[..., Coroutine[Any, Any, str]],
        *,
        is_read_only: bool = False,
        is_always_loaded: bool = False,
        meta: Schema | None = None,
    ) -> Tool:
        async def handle_call(call: ToolCall) -> ToolResult | InputRequiredResult:
            try:
                handler = partial(method, get_handlers(), **validate_arguments(call.arguments, schema))
                return await session_manager.handle_call(call, handler)
            except OSError as error:
                raise ToolError(str(error)) from None

        return Tool(name, description, schema, handle_call, is_read_only, is_always_loaded, meta or {})

    try:
        routing_description = _describe_routes(get_handlers().routing)
    except ToolError, OSError:
        # Search and fetch must still start. A call to a delegation tool reports the error.
        routing_description = "see deepseek_routing"
    return [
        build_tool(
            "deepseek_task",
            "Hand a task to DeepSeek, a cheap subagent that reads, edits and tests in this project and "
            f"returns a short report. The code goes to DeepSeek's API. The user's routing: {routing_description}.",
            _TASK_SCHEMA,
            DelegationHandlers.run_task,
            is_always_loaded=True,
        ),
        build_tool(
            "deepseek_ask",
            "Ask DeepSeek one question, with optional project files. It has no tools.",
            _QUESTION_SCHEMA,
            DelegationHandlers.send_question,
        ),
        build_tool(
            "deepseek_get_report",
            "Details of a DeepSeek task, when its report is not enough.",
            _REPORT_SCHEMA,
            DelegationHandlers.get_report,
            is_read_only=True,
        ),
        build_tool(
            "deepseek_routing",
            "Show who does each task type, with DeepSeek's model and effort. If the user asks for a change, "
            'pass maps such as routing: {"review": "deepseek"}; "auto" removes an entry.',
            _ROUTING_SCHEMA,
            DelegationHandlers.update_routing,
        ),
        build_tool(
            "list_pending_approvals",
            "The deletions and commands that wait for the user's approval.",
            build_object_schema(),
            DelegationHandlers.list_pending_approvals,
            is_read_only=True,
        ),
        build_tool(
            "approve_actions",
            "Ask the user to approve pending actions, such as p1. Show them first.",
            _ACTION_IDS_SCHEMA,
            DelegationHandlers.approve_actions,
            # Claude Code 2.1.358 then prompts in every mode, even if converge's rule is removed or not loaded.
            meta={"anthropic/requiresUserInteraction": True},
        ),
        build_tool(
            "reject_actions",
            "Refuse pending actions permanently.",
            _ACTION_IDS_SCHEMA,
            DelegationHandlers.reject_actions,
        ),
    ]


def _describe_routes(routing: RoutingTables) -> str:
    """Return the task types of each route, such as "deepseek: code, tests; do yourself: plan"."""
    table = routing.resolve_table("routing")
    return "; ".join(
        f"{route.replace('claude', 'do yourself')}: {', '.join(task_types)}"
        for route in reversed(ROUTES)
        if (task_types := [task_type for task_type, entry in table.items() if entry.value == route])
    )
