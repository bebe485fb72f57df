import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dswr_server.errors import ToolError
from dswr_server.result_cap import get_result_cap
from dswr_server.retrieval.query import build_query
from dswr_server.settings.resolver import Settings
from tests.server.hypothesis_settings import fast_settings
from tests.support.deepseek import Reply, build_search_result


def get_urls(tool_result):
    return [record["url"] for record in tool_result.structured["results"]]


def test_result_text_and_record_layout(api, start_session):
    empty_fields = {"title": "", "date": None, "authority": -1, "rerank_score": None, "summary": " "}
    api.results = [
        build_search_result("https://example.org/w", title="Widget 2", summary="# Widget 2\n\nOne.\n\nTwo."),
        build_search_result("https://example.com/", **empty_fields),
    ]
    tool_result = start_session().search_web()
    assert tool_result.text == (
        "1. Widget 2 (2026-08-13, score 2.3, authority 3)\nhttps://example.org/w\n One. Two.\n\n"
        "2. example.com\nhttps://example.com/\n Snippet"
    )
    first, second = tool_result.structured["results"]
    assert first["published"] == 1786579200000  # 2026-08-13T00:00Z
    assert "published" not in second
    assert api.requests[0].body == {"query": "widgets", "count": 10}


def test_all_arguments_and_operators_are_sent(api, start_session):
    settings = {"blockedDomains": ["x.com"], "includeDomains": ["example.org", "b.org"], "language": "en"}
    search_web = start_session(searchLocalization="203.0.113.7", **settings).search_web
    tool_result = search_web(" a ", count="99", original_question=" " + "😀" * 200, need_content=True)
    expected_query = "a -site:x.com site:example.org OR site:b.org lang:en"
    assert api.requests[0].body == {
        "query": expected_query,
        "count": 50,
        "ori_question": "😀" * 128,
        "localization": "203.0.113.7",
        "need_content": True,
    }
    assert tool_result.text.startswith(f"Searched for: {expected_query}\n\n1. ")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"query": " "}, "blank"),
        ({"query": None}, "blank"),
        ({"query": ["a"]}, "query must be text"),
        ({"query": "😀" * 129}, "Shorten it to 128"),
        ({"count": "few"}, "count must be a whole number"),
        ({"need_content": 3}, "true or false"),
    ],
)
def test_invalid_arguments_send_no_request(api, start_session, arguments, message):
    with pytest.raises(ToolError, match=message):
        start_session().search_web(**arguments)
    assert api.requests == []


@pytest.mark.parametrize(
    ("settings", "count", "expected_count"),
    [({}, None, 10), ({"count": 15}, None, 15), ({"maxResults": 2}, None, 2), ({"maxResults": 2}, 12, 12)],
)
def test_max_results_defaults_to_count(api, start_session, settings, count, expected_count):
    api.results = [build_search_result(f"https://example.org/{n}") for n in range(20)]
    assert len(get_urls(start_session(**settings).search_web(count=count))) == expected_count


def test_empty_result_is_not_an_error(api, start_session):
    assert start_session(maxResults=0).search_web().text == "No results found."
    assert api.requests == []
    assert start_session().search_web("(a OR b)").text == "No results found."
    assert "settings ruled out all 3" in start_session(minRerank=3).search_web().text


@pytest.mark.parametrize(
    ("settings", "expected_names"),
    [
        ({}, "good weak unscored minor unknown"),
        ({"minRerank": 1.5}, "good minor unknown"),
        ({"minAuthority": 2}, "good weak unscored unknown"),
        ({"allowUnknownAuthority": False}, "good weak unscored minor"),
        ({"blockedDomains": ["weak.org", "nor.org"]}, "good unscored minor unknown"),
        ({"includeDomains": ["good.org"]}, "good"),
    ],
)
def test_settings_filter_results(api, start_session, settings, expected_names):
    api.results = [
        build_search_result("https://www.good.org"),
        build_search_result("https://www.weak.org", rerank_score=0.2),
        build_search_result("https://www.unscored.org", rerank_score=float("nan")),
        build_search_result("https://www.minor.org", authority=1),
        build_search_result("https://www.unknown.org", authority=-1),
        build_search_result("javascript:alert(1)"),
        build_search_result("https://me:secret@www.good.org"),
    ]
    assert get_urls(start_session(**settings).search_web()) == [
        f"https://www.{name}.org" for name in expected_names.split()
    ]


def test_url_fragments_are_merged_except_routes(api, start_session):
    api.results = [
        build_search_result("https://a.org/p#one", summary="First.", date=None),
        build_search_result("https://b.org/p#only"),
        build_search_result("https://a.org/p#two", summary="Second."),
        build_search_result("https://a.org/p", summary="First."),
        build_search_result("https://a.org/p#/route"),
    ]
    tool_result = start_session(maxResults=3).search_web()
    assert get_urls(tool_result) == ["https://a.org/p", "https://b.org/p#only", "https://a.org/p#/route"]
    assert "(2026-08-13, score 2.3, authority 3)\nhttps://a.org/p\n First. … Second.\n" in tool_result.text


def test_content_replaces_summary_and_both_are_truncated(api, start_session):
    api.results = [
        build_search_result("https://a.org", content="def f():\n\n    pass # and more"),
        build_search_result("https://b.org"),
    ]
    tool_result = start_session(searchContentMaxChars=20, maxSummaryChars=4).search_web(need_content=True)
    assert "\n def f():\n\n     pass…\n" in tool_result.text
    assert tool_result.text.endswith("\n Sum…")
    assert "def f" not in start_session(searchContentMaxChars=0).search_web(need_content=True).text


def test_malformed_responses(api, start_session):
    malformed_result = {
        "url": "https://a.org",
        "title": "half \ud83d",
        "summary": 5,
        "date": "soon",
        "authority": "high",
    }
    api.queue_replies(Reply({"results": [None, {}, malformed_result]}), Reply({"data": []}))
    assert start_session().search_web().text == "1. half ?\nhttps://a.org"
    with pytest.raises(ToolError, match="no list of results"):
        start_session().search_web()


@pytest.mark.parametrize(("count", "expected_counts"), [(10, range(10, 11)), (50, range(20, 50))])
def test_excerpts_are_truncated_equally_to_fit_cap(api, start_session, count, expected_counts):
    api.results = [
        build_search_result(f"https://example.org/{n}", summary='say "hi" ' * 200) for n in range(count)
    ]
    tool_result = start_session().search_web(count=count, cap=get_result_cap("@cline/core", Settings()))
    assert 7_000 < len(json.dumps(tool_result.text, ensure_ascii=False)) < 8_000
    assert len(get_urls(tool_result)) in expected_counts
    assert (f"[{count - len(get_urls(tool_result))} more did not fit" in tool_result.text) == (count == 50)


LONG_QUERY = "word " * 24 + "end"
SITES = [f"site-number-{n}.org" for n in range(9)]


@pytest.mark.parametrize(
    ("text", "blocked", "included", "expected_query", "notes"),
    [
        ("😀" * 120, [], [], "😀" * 120 + " lang:en", ""),
        (LONG_QUERY, [], [], "word " * 24 + "lang:en", "query shortened"),
        (
            "x" * 100 + ' "keep this whole" site:a.b',
            [],
            [],
            "x" * 100 + " site:a.b lang:en",
            "query shortened",
        ),
        ("x" * 110 + " cats OR dogs", [], [], "x" * 110 + " lang:en", "query shortened"),
        ("x" * 125, [], [], "x" * 125, "language left out"),
        ("cats", ["a.org"], SITES, "cats -site:a.org", "language left out; includeDomains"),
        ("cats", SITES, [], "cats -site:" + " -site:".join(SITES[:5]), "language left out; some blocked"),
    ],
)
def test_long_query_is_reduced_in_priority_order(text, blocked, included, expected_query, notes):
    query = build_query(text, blocked, included, "en")
    assert query.text == expected_query
    assert "; ".join(query.notes).startswith(notes) and bool(query.notes) == bool(notes)


TERMS = [
    "cat",
    "internationalisation",
    "深度求索",
    '"a b c"',
    '-"x y"',
    "after:2026-01-01",
    "site:a.b OR site:c.d",
]


@fast_settings
@given(st.lists(st.sampled_from(TERMS), min_size=1, max_size=5), st.integers(0, 9), st.integers(0, 9))
def test_query_fits_limit_and_contains_only_whole_terms(terms, blocked_count, included_count):
    query = build_query(" ".join(terms), SITES[:blocked_count], SITES[:included_count], "en")
    added_operators = r"( (OR )?-?site:site-number-\d\.org| lang:en)*"
    term = "|".join(map(re.escape, terms))
    assert len(query.text) <= 128
    assert re.fullmatch(f"({term})( ({term}))*{added_operators}", query.text)
    assert query.notes or query.text.startswith(" ".join(terms))
