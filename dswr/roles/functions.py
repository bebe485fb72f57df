"""The pure functions that a role's expressions can call. Those that read a machine are in `dswr.plan`."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

lazy from dswr_server.settings import ALL_SETTINGS, encode_as_environment, get_forwarded_variables


def merge_mappings(*mappings: Mapping[str, Any] | None) -> dict[str, Any]:
    return {**mapping for mapping in mappings if mapping}


def format_names(names: Iterable[str], pattern: str) -> list[str]:
    """Return `pattern` once for each of `names`, which replaces NAME in it."""
    return [pattern.replace("NAME", name) for name in names]


def build_references(names: Sequence[str], pattern: str) -> dict[str, str]:
    return {name: pattern.replace("NAME", name) for name in names}


def build_bearer_header(name: str | None, pattern: str) -> dict[str, str]:
    return {"Authorization": "Bearer " + pattern.replace("NAME", name)} if name else {}


def collect_values(mappings: Iterable[Any], key: str) -> list[Any]:
    return [mapping[key] for mapping in mappings if isinstance(mapping, (dict, Mapping)) and key in mapping]


def expand_members(mappings: Iterable[Mapping[str, Any]], key: str) -> list[dict[str, Any]]:
    """Return a copy of each mapping for each member of its list `key`, with that member as `value`."""
    return [{**mapping, "value": value} for mapping in mappings for value in mapping[key]]


def has_only_strings(values: Any) -> bool:
    """Return whether a list, or a mapping's values, are all strings. None counts as an empty list."""
    values = list(values.values()) if isinstance(values, Mapping) else [] if values is None else values
    return isinstance(values, list) and all(isinstance(value, str) for value in values)


def find_nearest_ancestor(directories: Any, path: str) -> Any:
    """Return the deepest of `directories` that is or contains `path`. For a mapping, return its value."""
    names = (
        [name for name in directories if isinstance(name, str)]
        if isinstance(directories, list | Mapping)
        else []
    )
    ancestors = (name for name in names if f"{path}/".startswith(name.replace("\\", "/").rstrip("/") + "/"))
    nearest = max(ancestors, key=len, default=None)
    return directories.get(nearest) if isinstance(directories, Mapping) else nearest


def escape_imports(text: str) -> str:
    """Return the Markdown `text` with a backslash before each "@path" outside code, which would import a file."""
    if "@" not in text:
        return text
    return re.sub(
        r"(?s)(`+).*?\1|(?<!\S)@(?=[A-Za-z./~])", lambda match: match[0] if match[1] else r"\@", text
    )


def find_matching_servers(
    servers: Iterable[Mapping[str, Any]], names: Sequence[str], words: Sequence[str], exempt: Sequence[str]
) -> list[Mapping[str, Any]]:
    """Return the servers that have one of `names`, or one of `words` in their name, program, package or URL."""

    def is_match(server: Mapping[str, Any]) -> bool:
        if server["name"] in names or server["name"].lower() in names:
            return True
        identifiers = [server["name"], *_iter_identifiers(server["argv"], server["url"] or "")]
        text = " ".join(map(_normalize_words, identifiers))
        return any(word in text and f"-{word}-" in text for word in words)

    return [server for server in servers if server["name"] not in exempt and is_match(server)]


def _normalize_words(text: str) -> str:
    return "-" + "-".join(re.findall(r"[a-z0-9]+", text.lower())) + "-"


def _iter_identifiers(argv: Sequence[str], url: str) -> Iterator[str]:
    """Yield the parts of `argv` and `url` that can name a package, but no option, directory or query string."""
    arguments = [*argument.split() for argument in argv[1:]]
    for index, word in enumerate([url, *argv[:1], *arguments]):
        if "://" in word:
            host, _, path = word.split("://", 1)[1].split("?")[0].partition("/")
            yield from (host.rpartition("@")[2], path)
        elif index == 1:
            yield re.split(r"[/\\]", word)[-1]
        elif re.search(r"\.([cm]?js|ts|py)$", word):
            yield from re.split(r"[/\\]", word)[-3:]
        elif not re.match(r"[-/~.$]|\w:[/\\]|\w+=", word):
            yield word


# The lambdas around the server's functions defer their import until a role calls them.
FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    "all_text": has_only_strings,
    "bearer": build_bearer_header,
    "each": format_names,
    "forwarded": lambda is_delegating: get_forwarded_variables(is_delegating),
    "join": lambda words, separator: separator.join(words),
    "length": lambda value: len(value.encode() if isinstance(value, str) else value),
    "matching": find_matching_servers,
    "merge": merge_mappings,
    "milliseconds": lambda seconds: seconds and seconds * 1000,
    "nearest": find_nearest_ancestor,
    "overlap": lambda left, right: [member for member in left if member in right],
    "paragraphs": "\n\n".join,
    "pluck": collect_values,
    "references": build_references,
    "setting_variables": lambda: {setting.name: setting.environment_variable for setting in ALL_SETTINGS},
    "settings_as_env": lambda settings: encode_as_environment(settings) if settings else {},
    "spread": expand_members,
    "starts_with": lambda text, prefix: isinstance(text, str) and text.startswith(prefix),
    "to_json": lambda value: json.dumps(value, default=dict),
    "where": lambda mappings, key: [mapping for mapping in mappings if mapping[key]],
    "without_imports": escape_imports,
}
