"""The exception tree. Each error has a stable diagnostic code and an exit code."""

from collections.abc import Iterable
lazy from difflib import get_close_matches


class DswrError(Exception):
    """An operation failed. The message names paths, keys and limits, but no value from a user's file."""

    exit_code = 1
    code = "failed"

    def __init__(self, message: str, code: str | None = None) -> None:
        """`code` replaces the default diagnostic code of the class."""
        super().__init__(message)
        if code is not None:
            self.code = code


class RefusalError(DswrError):
    """The request cannot be carried out safely, so it was not started."""

    code = "refused"


class UsageError(DswrError):
    """The command line, an inventory or a role is invalid."""

    exit_code = 2
    code = "invalid-usage"


class UnreachableError(DswrError):
    """A machine did not respond, or stopped responding."""

    exit_code = 4
    code = "unreachable"


def format_suggestion(word: object, valid_words: Iterable[str]) -> str:
    """Return the suffix of an error message: the valid word closest to `word`, or else all valid words."""
    choices = list(valid_words)
    closest = get_close_matches(str(word), choices, n=1)
    return f'; did you mean "{closest[0]}"?' if closest else f"; choose from {', '.join(choices)}"
