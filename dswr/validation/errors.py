"""The error that a check raises, and the error that the validator's caller receives."""

from collections.abc import Sequence
from typing import Any

from dswr.errors import UsageError
lazy from dswr.secrets import quote_value
lazy from dswr.validation.codes import ValidationCode
lazy from dswr.yaml_source import get_location

UNSET = sentinel("UNSET")

type KeyPath = Sequence[str | int]


class ValidationError(UsageError):
    """A value is invalid. `path` holds the keys and indexes that lead to it; `location` is "file:line"."""

    def __init__(self, problem: str, code: str, path: KeyPath = (), location: str = "") -> None:
        super().__init__(": ".join(filter(None, (location, _format_path(path), problem))), code)
        self.problem, self.path, self.location = problem, tuple(path), location


class InvalidValueError(Exception):
    """A check rejected its value. Each enclosing container adds its key while the error propagates."""

    def __init__(
        self, problem: str, code: str | None = None, *, key: Any = UNSET, subject: Any = UNSET
    ) -> None:
        """`problem` is a predicate, such as "must be a list".

        The message starts with `subject`, quoted unless it looks like a credential. `key` blames one key of
        the checked mapping: it is the subject, and its line is the location.
        """
        super().__init__(problem)
        self.problem, self.code = problem, code or ValidationCode.INVALID_VALUE
        self.key, self.subject = key, subject if key is UNSET else key
        self._parents: list[tuple[Any, Any]] = []  # containers and keys, innermost first

    def add_parent(self, container: Any, key: Any) -> None:
        """Record that the rejected value is, or is inside, `container[key]`."""
        self._parents.append((container, key))

    def build_error(self, root: Any, name: str, file: str) -> ValidationError:
        """Return the complete error for the document `root`, whose path starts with `name`."""
        parents = self._parents
        value = parents[0][0][parents[0][1]] if parents else root
        blamed_key = [] if self.key is UNSET else [(value, self.key)]
        locations = (get_location(*member) for member in [*blamed_key, *parents, (root, None)])
        path = ([name] if name else []) + [key for _, key in reversed(parents)]
        problem = self.problem if self.subject is UNSET else f"{quote_value(self.subject)} {self.problem}"
        return ValidationError(problem, self.code, path, next(filter(None, locations), file))


def _format_path(path: KeyPath) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).removeprefix(".")
