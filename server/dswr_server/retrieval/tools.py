"""The MCP definitions of the search and fetch tools."""

from dswr_server.client.api import ApiClient
from dswr_server.retrieval import parameters
from dswr_server.retrieval.service import RetrievalService
from dswr_server.settings.resolver import Settings
from dswr_server.settings.retrieval import FETCH_ENABLED, SEARCH_ENABLED
from dswr_server.tool import Tool


def build_retrieval_tools(settings: Settings, api: ApiClient) -> list[Tool]:
    """Return the tools that `settings` enables. They share one cache."""
    service = RetrievalService(settings, api)
    search_tool = Tool(
        "deepseek_web_search",
        "Search the web. Gives titles, URLs, dates and summaries. "
        'Operators: site:host, -site:host, "phrase", -word, after:YYYY-MM-DD; no parentheses.',
        parameters.build_input_schema(
            parameters.QUERY, parameters.ORIGINAL_QUESTION, parameters.COUNT, parameters.NEED_CONTENT
        ),
        lambda call: service.search_web(call.arguments, call.cap, call.stored_key),
    )
    fetch_tool = Tool(
        "deepseek_fetch",
        "Read a public web page as text. No PDFs, images or local addresses.",
        parameters.build_input_schema(parameters.URL, parameters.MAX_CHARS, parameters.OFFSET),
        lambda call: service.fetch_page(call.arguments, call.cap, call.stored_key),
    )
    candidates = ((search_tool, settings[SEARCH_ENABLED]), (fetch_tool, settings[FETCH_ENABLED]))
    return [tool for tool, is_enabled in candidates if is_enabled]
