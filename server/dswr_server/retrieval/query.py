"""Construction of the search query: the caller's text, followed by the operators that the settings require."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from dswr_server.errors import ToolError

MAX_QUERY_LENGTH = 128
_MIN_SHORTENED_LENGTH = 8
_WORD = r'(?:"[^"]*"|“[^”]*”|\S)+'
# A term is never split: it is a word, a quoted phrase, an operator, or several of these joined by OR.
_TERM = re.compile(rf"{_WORD}(?:\s+OR\s+{_WORD})*")
_OPERATOR = re.compile(r"-\S|(?:site|lang|after|before):")


class Query(NamedTuple):
    text: str
    notes: tuple[str, ...] = ()  # what was omitted to fit MAX_QUERY_LENGTH


def build_query(
    text: str, blocked_domains: Sequence[str], included_domains: Sequence[str], language: str
) -> Query:
    """Return `text` with operators for the domains and `language`, within `MAX_QUERY_LENGTH`.

    If that is too long, shorten `text`; failing that, omit `language`, then `included_domains`, then some of
    `blocked_domains`.
    """
    if not text:
        raise ToolError("The query is blank. Give some words to search for.")
    if len(text) > MAX_QUERY_LENGTH:
        raise ToolError(f"The query has {len(text)} characters. Shorten it to {MAX_QUERY_LENGTH} or fewer.")
    exclusions = [f"-site:{domain}" for domain in blocked_domains]
    notes_by_operator = {}  # the optional operators; the last is omitted first
    if included_domains:
        inclusion = " OR ".join(f"site:{domain}" for domain in included_domains)
        notes_by_operator[inclusion] = "includeDomains applied to the results only"
    if language:
        notes_by_operator[f"lang:{language}"] = "language left out"
    notes: tuple[str, ...] = ()
    while True:
        suffix = "".join(f" {operator}" for operator in (*exclusions, *notes_by_operator))
        max_length = MAX_QUERY_LENGTH - len(suffix)
        if len(text) <= max_length:
            return Query(text + suffix, notes)
        if max_length >= _MIN_SHORTENED_LENGTH and (shortened_text := _shorten_text(text, max_length)):
            return Query(shortened_text + suffix, (*notes, "query shortened"))
        if not notes_by_operator:
            break
        notes += (notes_by_operator.popitem()[1],)
    for exclusion in exclusions:
        if len(text) + 1 + len(exclusion) <= MAX_QUERY_LENGTH:
            text += f" {exclusion}"
    return Query(text, (*notes, "some blockedDomains applied to the results only"))


def _shorten_text(text: str, max_length: int) -> str:
    """Drop terms other than operators from the end of `text`. Return "" if only operators would remain."""
    terms = _TERM.findall(text)
    removable_indexes = [index for index, term in enumerate(terms) if not _OPERATOR.match(term)]
    while removable_indexes and len(" ".join(terms)) > max_length:
        del terms[removable_indexes.pop()]
    return " ".join(terms) if removable_indexes else ""
