"""Size limits and sanitizing for text that is sent to the model, the calling agent or the user."""

from collections.abc import Iterable

MAX_OUTPUT_CHARACTERS = 8_000  # of one result of the model's tools
MAX_FILE_BYTES = 20 << 20  # of a file that is read, searched, copied or written


def truncate_middle(text: str, max_length: int) -> str:
    """Return at most `max_length` characters of `text`, plus a marker where the middle was removed.

    The start and the end are kept because errors and totals are usually there.
    """
    if len(text) <= max_length:
        return text
    half_length = max_length // 2
    omitted_count = len(text) - 2 * half_length
    return f"{text[:half_length]}\n[... {omitted_count:,} characters left out ...]\n{text[-half_length:]}"


def limit_lines(lines: Iterable[str], max_length: int) -> list[str]:
    """Return the leading `lines` that fit in `max_length` characters, counting a newline after each."""
    selected_lines = []
    for line in lines:
        max_length -= len(line) + 1
        if max_length < 0:
            break
        selected_lines.append(line)
    return selected_lines


def escape_unprintable(text: str) -> str:
    """Return `text` as one line without terminal control codes or bidirectional overrides."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def replace_surrogates(text: str) -> str:
    """Replace lone surrogates, which come from undecodable file names or bad JSON and are invalid in UTF-8."""
    return text.encode(errors="replace").decode()
