"""The search and fetch operations, shared by the MCP tools and the command line."""

from collections.abc import Mapping
from typing import Any

from dswr_server.client.api import ApiClient
from dswr_server.client.api_key import find_api_key
from dswr_server.hosts import strip_fragment
from dswr_server.result_cap import ResultCap
from dswr_server.retrieval import parameters
from dswr_server.retrieval.cache import ResponseCache
from dswr_server.retrieval.pages import Page, parse_page, render_page_chunk
from dswr_server.retrieval.parameters import parse_argument
from dswr_server.retrieval.policy import require_valid_restrictions, validate_fetch_url
from dswr_server.retrieval.query import MAX_QUERY_LENGTH, Query, build_query
from dswr_server.retrieval.results import (
    SearchResult,
    matches_filters,
    merge_results,
    parse_results,
    render_results,
)
from dswr_server.settings.resolver import Settings
from dswr_server.settings.retrieval import (
    BLOCKED_DOMAINS,
    CACHE_MAX_BYTES,
    CACHE_TTL,
    CONTENT_MAX_CHARS,
    CONTENT_TIMEOUT,
    COUNT,
    FETCH_ALLOWED_DOMAINS,
    FETCH_MAX_CHARS,
    FETCH_TIMEOUT,
    INCLUDE_DOMAINS,
    LANGUAGE,
    LOCALIZATION,
    MAX_RESULTS,
    MAX_SUMMARY_CHARS,
    SEARCH_TIMEOUT,
)
from dswr_server.tool import ToolResult

_FETCH_HINTS_BY_STATUS = frozendict(
    {
        403: "DeepSeek's policy forbids this URL. Use another source.",
        404: (
            "DeepSeek returns this for any page that it cannot read: missing, behind a login or bot check, "
            "a PDF or image, or unreachable from China (Wikipedia, Reddit, raw.githubusercontent.com). "
            "Retrying will not help. Search for the page with need_content, or use another source."
        ),
        500: "The host may not exist. Check the URL, or try again in a moment.",
    }
)


class RetrievalService:
    """Each method takes a tool call's `arguments` and the agent's `stored_key`, and may raise ToolError."""

    def __init__(self, settings: Settings, api: ApiClient) -> None:
        self._settings = settings
        self._api = api
        self._cache = ResponseCache(settings[CACHE_MAX_BYTES], settings[CACHE_TTL] / 1000)

    async def search_web(
        self, arguments: Mapping[str, Any], cap: ResultCap, stored_key: str = ""
    ) -> ToolResult:
        settings = self._settings
        require_valid_restrictions(settings, INCLUDE_DOMAINS)
        query_text = parse_argument(parameters.QUERY, arguments)
        count = parse_argument(parameters.COUNT, arguments)
        need_content = parse_argument(parameters.NEED_CONTENT, arguments)
        query = build_query(
            query_text, settings[BLOCKED_DOMAINS], settings[INCLUDE_DOMAINS], settings[LANGUAGE]
        )
        fields = {
            "query": query.text,
            "count": count or settings[COUNT],
            "ori_question": parse_argument(parameters.ORIGINAL_QUESTION, arguments)[:MAX_QUERY_LENGTH],
            "localization": settings[LOCALIZATION],
            "need_content": need_content,
        }
        body = {name: value for name, value in fields.items() if value}
        max_results = count or settings[MAX_RESULTS]
        if max_results < 0:
            max_results = settings[COUNT]
        key = find_api_key(settings, stored_key)
        timeout_seconds = settings[CONTENT_TIMEOUT if need_content else SEARCH_TIMEOUT] / 1000

        async def request_results() -> tuple[SearchResult, ...]:
            response = await self._api.send_request(
                "/v1/tools/search", body, key=key, timeout=timeout_seconds
            )
            return parse_results(response)

        cache_key = (key.value, *body.items())
        all_results = await self._cache.get_or_load(cache_key, request_results) if max_results else ()
        filtered_results = (result for result in all_results if matches_filters(result, settings))
        results = merge_results(filtered_results)[:max_results]
        header = _render_search_header(query_text, query, len(results), len(all_results))
        max_content_length = settings[CONTENT_MAX_CHARS] if need_content else 0
        text, records = render_results(results, header, settings[MAX_SUMMARY_CHARS], max_content_length, cap)
        return ToolResult(text, {"query": query.text, "notes": list(query.notes), "results": records})

    async def fetch_page(
        self, arguments: Mapping[str, Any], cap: ResultCap, stored_key: str = ""
    ) -> ToolResult:
        settings = self._settings
        url = parse_argument(parameters.URL, arguments)
        max_chars = parse_argument(parameters.MAX_CHARS, arguments)
        offset = parse_argument(parameters.OFFSET, arguments)
        if max_chars < 0:
            max_chars = settings[FETCH_MAX_CHARS]
        require_valid_restrictions(settings, FETCH_ALLOWED_DOMAINS)
        validate_fetch_url(url, settings)
        body = {"url": strip_fragment(url)}
        key = find_api_key(settings, stored_key)
        timeout_seconds = settings[FETCH_TIMEOUT] / 1000

        async def request_page() -> Page:
            response = await self._api.send_request(
                "/v1/tools/fetch",
                body,
                key=key,
                timeout=timeout_seconds,
                hints_by_status=_FETCH_HINTS_BY_STATUS,
            )
            return parse_page(response)

        page = await self._cache.get_or_load((key.value, *body.items()), request_page)
        return render_page_chunk(url, page, offset, max_chars, cap)


def _render_search_header(original_text: str, query: Query, result_count: int, unfiltered_count: int) -> str:
    """Return the paragraphs that report a `query` that differs from `original_text`, and an empty result."""
    paragraphs = []
    if query.text != original_text or query.notes:
        notes = f" — {'; '.join(query.notes)}" if query.notes else ""
        paragraphs.append(f"Searched for: {query.text}{notes}")
    if not result_count:
        reason = f" The domain, score or authority settings ruled out all {unfiltered_count}."
        paragraphs.append(f"No results found.{reason if unfiltered_count else ''}")
    return "\n\n".join(paragraphs)
