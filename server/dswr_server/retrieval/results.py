"""Parsing, filtering, merging and rendering of search results."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta, timezone
from typing import Any, NamedTuple

from dswr_server.client.api import build_unexpected_reply_error, get_text_field
from dswr_server.hosts import is_in_domains, parse_host, strip_fragment
from dswr_server.result_cap import ResultCap
from dswr_server.settings.resolver import Settings
from dswr_server.settings.retrieval import (
    ALLOW_UNKNOWN_AUTHORITY,
    BLOCKED_DOMAINS,
    INCLUDE_DOMAINS,
    MIN_AUTHORITY,
    MIN_RERANK,
)

# The API encodes a date as the timestamp of its midnight in Beijing.
_BEIJING_TIMEZONE = timezone(timedelta(hours=8))
# Under a small cap, results are dropped before their excerpts become shorter than this.
_MIN_EXCERPT_LENGTH = 160
_MAX_TITLE_LENGTH = 200
_UNKNOWN_AUTHORITY = -1


class SearchResult(NamedTuple):
    url: str
    host: str
    title: str
    site_name: str
    summary: str  # a single line
    content: str
    date: str  # YYYY-MM-DD, or ""
    score: float | None
    authority: int


def parse_results(response: Mapping[str, Any]) -> tuple[SearchResult, ...]:
    """Return the results in `response` that have a valid URL, in the API's order."""
    items = response.get("results")
    if not isinstance(items, list):
        raise build_unexpected_reply_error("has no list of results")
    return tuple(filter(None, (_parse_result(item) for item in items if isinstance(item, dict))))


def _parse_result(item: Mapping[str, Any]) -> SearchResult | None:
    url = get_text_field(item, "url").strip()
    try:
        host = parse_host(url)
    except ValueError:
        return None
    title = _join_lines(get_text_field(item, "title"))
    summary = get_text_field(item, "summary").strip() or get_text_field(item, "snippet").strip()
    first_line, _, remainder = summary.partition("\n")
    if _join_lines(first_line.lstrip("#")).casefold() == title.casefold():
        summary = remainder
    score, authority = item.get("rerank_score"), item.get("authority")
    return SearchResult(
        url=url,
        host=host,
        title=_truncate_text(title, _MAX_TITLE_LENGTH),
        site_name=get_text_field(item, "site_name"),
        summary=_join_lines(summary),
        content=get_text_field(item, "content").strip(),
        date=_parse_date(get_text_field(item, "date")),
        score=score if isinstance(score, int | float) and abs(score) < 1e6 else None,
        authority=max(authority, _UNKNOWN_AUTHORITY) if isinstance(authority, int) else _UNKNOWN_AUTHORITY,
    )


def _join_lines(text: str) -> str:
    return " ".join(filter(None, map(str.strip, text.splitlines())))


def _parse_date(text: str) -> str:
    try:
        timestamp = datetime.fromisoformat(text)
        return (timestamp.astimezone(_BEIJING_TIMEZONE) if timestamp.tzinfo else timestamp).date().isoformat()
    except ValueError, OverflowError:
        return ""


def matches_filters(result: SearchResult, settings: Settings) -> bool:
    """Return whether `result` satisfies the domain, score and authority `settings`."""
    if is_in_domains(result.host, settings[BLOCKED_DOMAINS]):
        return False
    if (included_domains := settings[INCLUDE_DOMAINS]) and not is_in_domains(result.host, included_domains):
        return False
    if (min_score := settings[MIN_RERANK]) and (result.score or 0) < min_score:
        return False
    if result.authority == _UNKNOWN_AUTHORITY:
        return settings[ALLOW_UNKNOWN_AUTHORITY]
    return result.authority >= settings[MIN_AUTHORITY]


def merge_results(results: Iterable[SearchResult]) -> list[SearchResult]:
    """Merge the `results` whose URLs differ only by fragment into the first of them."""
    results_by_url: dict[str, SearchResult] = {}
    for result in results:
        url = strip_fragment(result.url)
        if first_result := results_by_url.get(url):
            additional_summary = "" if result.summary in first_result.summary else result.summary
            result = first_result._replace(
                url=url,
                summary=" … ".join(filter(None, (first_result.summary, additional_summary))),
                content=first_result.content or result.content,
                date=first_result.date or result.date,
            )
        results_by_url[url] = result
    return list(results_by_url.values())


def render_results(
    results: Sequence[SearchResult],
    header: str,
    max_summary_length: int,
    max_content_length: int,
    cap: ResultCap,
) -> tuple[str, list[dict[str, Any]]]:
    """Return `results` as text and as structured records.

    To fit `cap`, all excerpts are truncated to the same length; if that is not enough, the last results are
    dropped.
    """

    def get_excerpt(result: SearchResult, max_length: int) -> str:
        if result.content and max_content_length:
            return _truncate_text(result.content, min(max_length, max_content_length))
        return _truncate_text(result.summary, min(max_length, max_summary_length))

    def render_text(count: int, max_length: int) -> str:
        entries = (
            _render_entry(number, result, get_excerpt(result, max_length))
            for number, result in enumerate(results[:count], 1)
        )
        omitted_count = len(results) - count
        footer = (
            f"[{omitted_count} more did not fit; narrow the query to see others]" if omitted_count else ""
        )
        return "\n\n".join(filter(None, (header, *entries, footer)))

    result_count, excerpt_length = len(results), max(max_summary_length, max_content_length)
    if not cap.can_fit(text := render_text(result_count, excerpt_length)):
        result_count = cap.find_largest_fit(
            lambda count: render_text(count, _MIN_EXCERPT_LENGTH), result_count
        )
        excerpt_length = cap.find_largest_fit(
            lambda length: render_text(result_count, length), excerpt_length
        )
        text = render_text(result_count, excerpt_length)
    records = [
        _build_record(result, get_excerpt(result, excerpt_length)) for result in results[:result_count]
    ]
    return text, records


def _truncate_text(text: str, max_length: int) -> str:
    """Return `text` within `max_length`, ending in an ellipsis at a nearby space if it was truncated."""
    if len(text) <= max_length:
        return text
    space_index = text.rfind(" ", max(0, max_length - 20), max_length)
    return text[: space_index if space_index > 0 else max_length - 1] + "…" if max_length else ""


def _render_entry(number: int, result: SearchResult, excerpt: str) -> str:
    metadata = [
        result.date,
        f"score {result.score:.1f}" if result.score is not None else "",
        f"authority {result.authority}" if result.authority != _UNKNOWN_AUTHORITY else "",
    ]
    heading = f"{number}. {result.title or result.host}"
    if any(metadata):
        heading += f" ({', '.join(filter(None, metadata))})"
    # The excerpt is indented so that a line of the page cannot be mistaken for another result.
    return "\n".join([heading, result.url, *(line and f" {line}" for line in excerpt.splitlines())])


def _build_record(result: SearchResult, excerpt: str) -> dict[str, Any]:
    midnight = result.date and datetime.fromisoformat(result.date).replace(tzinfo=UTC)
    record = {
        "url": result.url,
        "title": result.title or result.host,
        "content": excerpt,
        "published": int(midnight.timestamp()) * 1000 if midnight else None,
        "rerankScore": result.score,
        "authority": result.authority,
        "siteName": result.site_name or None,
    }
    return {name: value for name, value in record.items() if value is not None}
