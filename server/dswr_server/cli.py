"""The server's commands. Each returns an exit code; lazy imports keep it from loading what it does not use."""

import gc
import json
import os
import re
import signal
import sys
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any
lazy import asyncio

from dswr_server.client.api_key import find_api_key
from dswr_server.errors import ToolError
from dswr_server.settings.environment import remove_unset_variables
from dswr_server.settings.problems import find_setting_problems, find_unknown_variables
from dswr_server.settings.resolver import Settings, SettingSource
from dswr_server.settings.retrieval import (
    COUNT,
    DELEGATE,
    FETCH_ENABLED,
    MAX_RESULTS,
    SEARCH_ENABLED,
    SEARCH_TIMEOUT,
)
lazy from dswr_server.app import serve_stdio
lazy from dswr_server.client.api import ApiClient
lazy from dswr_server.result_cap import ResultCap
lazy from dswr_server.retrieval.service import RetrievalService
lazy from dswr_server.settings.registry import ALL_SETTINGS
lazy from dswr_server.tool import ToolResult

type _RetrievalMethod = Callable[[RetrievalService, Mapping[str, Any], ResultCap], Awaitable[ToolResult]]

_BLANK_QUERY_MESSAGE = "The query is blank."
_USAGE_EXIT_CODE = 2


def run_server(delegate: bool) -> int:
    settings = Settings()
    is_delegation_enabled = delegate or settings[DELEGATE]
    if not (is_delegation_enabled or settings[SEARCH_ENABLED] or settings[FETCH_ENABLED]):
        return _report_error(
            f"{SEARCH_ENABLED.environment_variable} and {FETCH_ENABLED.environment_variable} "
            "are both off, which leaves no tool to serve. "
            "Unset one of them."
        )
    _print_warnings(find_setting_problems(settings, include_delegation=is_delegation_enabled))
    remove_unset_variables()
    # The first use of `serve_stdio` imports the SDK, which allocates many objects and no garbage. Collecting
    # during the import, or scanning those objects later, only costs time.
    gc.disable()
    server_coroutine = serve_stdio(settings, is_delegation_enabled)
    gc.freeze()
    gc.enable()
    # A KeyboardInterrupt would block on the thread that reads stdin.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    asyncio.run(server_coroutine)
    return 0


def run_search(
    query: str,
    *,
    count: int | None = None,
    original_question: str | None = None,
    need_content: bool = False,
    as_json: bool = False,
) -> int:
    if not query.strip():
        return _report_error(_BLANK_QUERY_MESSAGE, _USAGE_EXIT_CODE)
    arguments = {"count": count, "original_question": original_question, "need_content": need_content}
    return _print_retrieval_result(RetrievalService.search_web, {"query": query, **arguments}, as_json)


def run_fetch(
    url: str, *, max_chars: int | None = None, offset: int | None = 0, as_json: bool = False
) -> int:
    arguments = {"url": url, "maxChars": max_chars, "offset": offset}
    return _print_retrieval_result(RetrievalService.fetch_page, arguments, as_json)


def show_config(query: str | None = None) -> int:
    """Print each setting with its value and source. With `query`, also run one billed search."""
    if query is not None and not query.strip():
        return _report_error(_BLANK_QUERY_MESSAGE, _USAGE_EXIT_CODE)
    settings = Settings()
    print(f"File: {settings.file_path} ({'exists' if os.path.exists(settings.file_path) else 'missing'})")
    show_key_source()
    print()
    for setting in ALL_SETTINGS:
        value, source, _ = settings.resolve_setting(setting)
        if setting is MAX_RESULTS and source is SettingSource.DEFAULT:
            print(f"{setting.name} = {settings[COUNT]} ({COUNT.name})")
        else:
            print(f"{setting.name} = {setting.format_value(value)} ({source})")
    problems = [*find_setting_problems(settings, include_delegation=True), *find_unknown_variables(settings)]
    _print_warnings(problems)
    if query is not None:
        start_time = time.monotonic()
        try:
            result = _run_retrieval(settings, RetrievalService.search_web, {"query": query})
        except ToolError as error:
            return _report_error(str(error))
        result_count = len((result.structured or {})["results"])
        print(f"\nResults: {result_count}, in {(time.monotonic() - start_time) * 1000:.0f} ms\n")
        print(_strip_control_characters(result.text))
    return 1 if problems else 0


def show_key_source() -> int:
    try:
        print(f"Key: from {find_api_key(Settings()).source}")
    except ToolError as error:
        print(error)
        return 1
    return 0


def show_balance() -> int:
    """Test the API key and the network with the balance request, which is the only one that is not billed."""
    settings = Settings()
    timeout_seconds = settings[SEARCH_TIMEOUT] / 1000
    try:
        key = find_api_key(settings)
        balance = _run_with_api_client(
            settings, lambda api: api.send_request("/user/balance", None, key=key, timeout=timeout_seconds)
        )
    except ToolError as error:
        print(error)
        return 1
    has_funds = balance.get("is_available") is True
    print(
        f"DeepSeek accepts the key, {'and the account has funds' if has_funds else 'but top up the account'}."
    )
    return 0 if has_funds else 1


def _print_retrieval_result(method: _RetrievalMethod, arguments: Mapping[str, Any], as_json: bool) -> int:
    settings = Settings()
    _print_warnings(find_setting_problems(settings, include_delegation=False))
    try:
        result = _run_retrieval(settings, method, arguments)
    except ToolError as error:
        if as_json:
            print(json.dumps({"format": 1, "error": str(error)}))
        return _report_error(str(error))
    if as_json:
        print(json.dumps({"format": 1, **(result.structured or {})}))
    else:
        print(_strip_control_characters(result.text))
    return 0


def _run_retrieval(settings: Settings, method: _RetrievalMethod, arguments: Mapping[str, Any]) -> ToolResult:
    return _run_with_api_client(
        settings, lambda api: method(RetrievalService(settings, api), arguments, ResultCap())
    )


def _run_with_api_client[T](settings: Settings, operation: Callable[[ApiClient], Awaitable[T]]) -> T:
    async def run_operation() -> T:
        async with ApiClient(settings) as api:
            return await operation(api)

    remove_unset_variables()
    return asyncio.run(run_operation())


def _strip_control_characters(text: str) -> str:
    """Return `text` without the characters with which a web page could send commands to the terminal."""
    return re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def _print_warnings(messages: Iterable[str]) -> None:
    for message in messages:
        print(f"warning: {message}", file=sys.stderr)


def _report_error(message: str, exit_code: int = 1) -> int:
    """Print `message` to stderr and return `exit_code`."""
    print(f"error: {message}", file=sys.stderr)
    return exit_code
