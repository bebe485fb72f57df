"""Operations on the paths of a machine, which are absolute and use forward slashes on every system."""

import re


def is_absolute(path: str) -> bool:
    return path.startswith("/") or path[1:3] in (":/", ":\\")


def is_within(path: str, directory: str) -> bool:
    """Return whether `path` is `directory` or lies below it."""
    return path == directory or path.startswith(directory.rstrip("/") + "/")


def list_ancestors(path: str) -> list[str]:
    """Return the directories above `path`, outermost first, without the root."""
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(2, len(parts))]


def escape_glob(path: str) -> str:
    return re.sub(r"([*?[\\])", r"\\\1", path)
