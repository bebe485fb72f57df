"""Translation of the protocol's glob syntax for Python's `glob` module and for sh."""

import re
from fnmatch import fnmatchcase

TOKEN_PATTERN = re.compile(r"(?P<wildcard>[*?]|\[!?+\]?+[^\]/]*\])|\\?(?P<literal>.)", re.DOTALL)


def to_python_glob(pattern: str) -> str:
    """Return `pattern` in the syntax of `glob` and `fnmatch`, which have no backslash escapes."""

    def translate_token(token: re.Match[str]) -> str:
        if token["wildcard"]:
            return re.sub(r"\\(.)", r"\1", token["wildcard"])
        return f"[{token['literal']}]" if token["literal"] in "*?[" else token["literal"]

    return TOKEN_PATTERN.sub(translate_token, pattern)


def split_at_wildcards(pattern: str) -> list[str]:
    """Return the literal text between the wildcards of `pattern`.

    Shells disagree on `?` and `[...]`, so they get `*` for every wildcard, and `matches_glob` filters the result.
    """
    return TOKEN_PATTERN.sub(lambda token: token["literal"] or "\0", pattern).split("\0")


def matches_glob(path: str, pattern: str) -> bool:
    """Return whether each component of `path` matches the corresponding component of `pattern`."""
    names, name_patterns = (filter(None, text.split("/")) for text in (path, to_python_glob(pattern)))
    return all(
        name == name_pattern or (name not in (".", "..") and fnmatchcase(name, name_pattern))
        for name, name_pattern in zip(names, name_patterns, strict=False)
    )
