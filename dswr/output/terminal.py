"""Writing to standard output."""

import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

lazy from dswr.output.json_format import serialize_document
lazy from dswr.output.text_format import Line, join_lines


def print_json(document: Mapping[str, Any]) -> None:
    print(serialize_document(document))


def print_lines(lines: Iterable[Line]) -> None:
    """A path can hold any character, and the terminal may accept only ASCII."""
    color = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    encoding = sys.stdout.encoding or "utf-8"
    print(join_lines(lines, color).encode(encoding, "backslashreplace").decode(encoding))
