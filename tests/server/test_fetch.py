import asyncio
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dswr_server.errors import ToolError
from dswr_server.result_cap import ResultCap, get_result_cap
from dswr_server.retrieval.cache import ResponseCache
from dswr_server.retrieval.pages import Page, render_page_chunk, unescape_punctuation
from dswr_server.settings.resolver import Settings
from tests.server.hypothesis_settings import fast_settings
from tests.support.deepseek import Reply, escape_punctuation

URL = "https://example.org/"
CODE = 'Use it so.\n\n    re.sub(r"\\d+\\.\\\\", "\\n", path)  # C:\\Users\\_me - {"a": [1]}'
MARKER = re.compile(r"\n\n\[content truncated; read on with offset=(\d+), of \d+\]\Z")


@pytest.mark.parametrize("is_escaping_enabled", [True, False])
def test_source_code_is_returned_verbatim(api, start_session, is_escaping_enabled):
    api.is_escaping_enabled = is_escaping_enabled
    api.pages[URL] = ("Guide 2.0", f"# GUIDE 2.0\n\n{CODE}\n")
    assert start_session().fetch_page().text == f"# Guide 2.0\n\n{CODE}"


@fast_settings
@given(st.text("ab \n\\.-#_*`中"))
def test_unescape_reverses_escape(text):
    assert unescape_punctuation(escape_punctuation(text)) == text


@pytest.mark.parametrize(
    "text", [r"Match a dot with \. in grep.", r"\(\alpha\) and \[\beta\]", r"\\server\share", r"^\d+\.\d+$"]
)
def test_literal_backslashes_are_preserved(text):
    assert unescape_punctuation(text) == text


def test_pagination_and_repeated_fetches_share_one_request(api, start_session):
    page = "\n".join(f"Line {n}." for n in range(4000))
    api.pages[URL] = ("", page)
    fetch_page = start_session().fetch_page
    text = fetch_page().text
    next_offset = int(MARKER.search(text)[1])
    assert 15_900 < len(text) <= 16_000 and page[next_offset - 1] == "\n"
    assert MARKER.sub("", text) + fetch_page(URL + "#part", offset=next_offset, maxChars=10**9).text == page
    assert fetch_page(maxChars=6).text == "Line 0"
    with pytest.raises(ToolError, match=f"ends at offset {len(page)}"):
        fetch_page(offset=len(page))
    assert len(api.requests) == 1


@fast_settings
@given(
    st.text('a \n"中😀', min_size=1, max_size=40),
    st.integers(70, 900),
    st.sampled_from(["pi", "@cline/core"]),
)
def test_chunks_fit_limits_and_concatenate_to_page(pattern, max_chars, client_name):
    cap = get_result_cap(client_name, Settings({"HOME": "/nonexistent", "DEEPSEEK_RESULT_CAP": "300"}))
    page, received_text = Page("", pattern * 30), ""
    while True:
        text = render_page_chunk(URL, page, len(received_text), max_chars, cap).text
        assert len(text) <= max_chars and cap.measure_size(text) <= 300
        received_text += MARKER.sub("", text)
        if not (marker := MARKER.search(text)):
            break
        assert int(marker[1]) == len(received_text)
    assert received_text == page.text


def test_cap_counts_lines_and_structured_copy_and_can_be_disabled(api, monkeypatch):
    def render_text(client_name):
        return render_page_chunk(
            URL, Page("", "a\n" * 20_000), 0, 50_000, get_result_cap(client_name, Settings())
        ).text

    assert 1_700 < render_text("opencode").count("\n") < 2_000
    assert len(render_text("unknown")) == 40_000 > 20_000 >= len(render_text("pi")) > 19_000
    monkeypatch.setenv("DEEPSEEK_STRUCTURED_CONTENT", "1")
    assert len(render_text("pi")) < 10_000
    monkeypatch.setenv("DEEPSEEK_RESULT_CAP", "0")
    assert len(render_text("pi")) == 40_000


def test_errors_include_hint_and_are_not_cached(api, start_session):
    fetch_page = start_session().fetch_page
    with pytest.raises(ToolError, match=r"HTTP 404.*PDF.*Search for the page"):
        fetch_page(URL + "paper.pdf")
    api.queue_replies(Reply({"title": "T", "content": " \n"}), Reply({"title": "T"}), Reply(status=404))
    for message in "no readable text", "no page text", "Check the baseUrl":
        with pytest.raises(ToolError, match=message):
            fetch_page()
    assert f"Fetched {URL}" in fetch_page().text


@pytest.mark.parametrize(("url", "message"), [("http://nas.lan/", "local tool"), (5, "url must be text")])
def test_rejected_url_is_not_sent(api, start_session, url, message):
    with pytest.raises(ToolError, match=message):
        start_session().fetch_page(url)
    assert api.requests == []


def test_concurrent_fetches_share_request_after_first_caller_is_cancelled(api, start_session):
    api.delay_seconds = 0.05
    session = start_session(cacheTtlMs=0)

    async def fetch_concurrently():
        calls = [asyncio.create_task(session.service.fetch_page({"url": URL}, ResultCap())) for _ in range(5)]
        await asyncio.sleep(0)
        calls[0].cancel()
        return await asyncio.gather(*calls[1:])

    assert ["Fetched" in result.text for result in session.run(fetch_concurrently())] == [True] * 4
    assert len(api.requests) == 1
    session.fetch_page()
    assert len(api.requests) == 2


def test_cache_evicts_expired_and_least_recently_used_entries():
    now, loaded_keys = 0, []
    cache = ResponseCache(max_bytes=25_000, ttl_seconds=10, clock=lambda: now)

    async def load_keys(keys, size=10_000):
        for key in keys:
            await cache.get_or_load(
                key, lambda key=key: asyncio.sleep(0, loaded_keys.append(key) or "x" * size)
            )
            assert cache.size_bytes <= 25_000

    asyncio.run(load_keys("abacab"))
    assert "".join(loaded_keys) == "abcb"
    asyncio.run(load_keys("zz", size=30_000))
    asyncio.run(load_keys("ab"))
    now = 11
    asyncio.run(load_keys("a"))
    assert "".join(loaded_keys) == "abcbzza"
