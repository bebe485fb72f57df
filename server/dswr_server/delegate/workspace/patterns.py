"""Globs and .gitignore rules, matched one path segment at a time so that no pattern takes exponential time."""

import re
from collections.abc import Iterable
from fnmatch import translate
from functools import cached_property
from typing import NamedTuple

from dswr_server.errors import ToolError

_MAX_ALTERNATIVES = 256


class Rule(NamedTuple):
    segments: tuple[str, ...]  # the path segments that remain to be matched
    is_negated: bool = False
    is_directory_only: bool = False


class PatternSet:
    """The rules that apply in one directory. The last rule that matches a name takes precedence."""

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        expanded_rules = []
        for rule in rules:
            expanded_rules.append(rule)
            while rule.segments[0] == "**" and len(rule.segments) > 1:
                rule = rule._replace(segments=rule.segments[1:])
                expanded_rules.append(rule)
        self.rules = tuple(reversed(dict.fromkeys(reversed(expanded_rules))))
        self._subdirectory_cache: dict[tuple[Rule, ...], PatternSet] = {}

    def matches_name(self, name: str, is_directory: bool = False) -> bool:
        rules, regex = self._directory_matcher if is_directory else self._file_matcher
        match = regex.match(name)
        return bool(match and match.lastindex and not rules[match.lastindex - 1].is_negated)

    def enter_directory(self, name: str) -> PatternSet:
        """Return the rules that apply in the subdirectory `name`."""
        rules = tuple(
            rule if rule.segments[0] == "**" else rule._replace(segments=rule.segments[1:])
            for rule in self.rules
            if rule.segments[0] == "**"
            or (len(rule.segments) > 1 and re.match(_translate_segment(rule.segments[0]), name))
        )
        if rules not in self._subdirectory_cache:
            patterns = PatternSet(rules)
            self._subdirectory_cache[rules] = self if patterns.rules == self.rules else patterns
        return self._subdirectory_cache[rules]

    @cached_property
    def _directory_matcher(self) -> tuple[list[Rule], re.Pattern[str]]:
        return _compile_rules(self.rules)

    @cached_property
    def _file_matcher(self) -> tuple[list[Rule], re.Pattern[str]]:
        return _compile_rules([rule for rule in self.rules if not rule.is_directory_only])


def _compile_rules(rules: Iterable[Rule]) -> tuple[list[Rule], re.Pattern[str]]:
    """Return the single-segment `rules` in order of precedence, and a regex with one group for each."""
    leaf_rules = [rule for rule in rules if len(rule.segments) == 1][::-1]
    # The empty group comes last, so that a rule which fails at its first character costs almost nothing.
    return leaf_rules, re.compile(
        "|".join(f"{_translate_segment(rule.segments[0])}()" for rule in leaf_rules)
    )


def _translate_segment(segment: str) -> str:
    """Return the regex for `segment`, adding what fnmatch lacks: backslash escapes and `[^...]`."""

    def unescape_character(match: re.Match[str]) -> str:
        return f"[{match[1]}]" if match[1] in "*?[" else match[1]

    return translate(re.sub(r"\\(.)", unescape_character, segment.replace("[^", "[!")))


def _split_pattern(pattern: str) -> tuple[str, ...]:
    """Return the segments of `pattern`. A pattern without a slash matches at any depth."""
    segments = tuple(segment for segment in pattern.split("/") if segment not in ("", "."))
    if segments[-1:] == ("**",):
        segments = (*segments, "*")
    return segments if "/" in pattern else ("**", *segments)


def parse_ignore_rules(text: str) -> list[Rule]:
    rules = []
    for line in text.splitlines():
        line = line if line.endswith("\\ ") else line.rstrip(" ")
        pattern = line.removeprefix("!").rstrip("/")
        if pattern.strip("/.") and not line.startswith("#"):
            rules.append(Rule(_split_pattern(pattern), line.startswith("!"), line.endswith("/")))
    return rules


def parse_glob(pattern: str) -> PatternSet:
    """Return the rules for `pattern`, which may use `*`, `**`, `?`, `[a-z]` and `{a,b}`."""
    expanded, pending = [], [pattern]
    while pending:
        pattern = pending.pop()
        if match := re.search(r"\{([^{}]*)\}", pattern):
            prefix, suffix = pattern[: match.start()], pattern[match.end() :]
            pending += [prefix + alternative + suffix for alternative in match[1].split(",")]
        else:
            expanded.append(pattern)
        if len(expanded) + len(pending) > _MAX_ALTERNATIVES:
            raise ToolError(f"the glob has more than {_MAX_ALTERNATIVES} alternatives")
    return PatternSet(Rule(segments) for segments in map(_split_pattern, expanded) if segments)
