"""The text that the controller exchanges with a shell: the scripts, quoted arguments and error output."""

import os
import re
from functools import cache

from dswr.errors import DswrError
lazy from dswr.connections.codes import ConnectionCode

# Shells reserve some control bytes and high bytes for internal use, so data is sent as printable ASCII.
PRINTF_ESCAPES = [chr(byte) if 32 <= byte < 127 or byte == 10 else f"\\{byte:03o}" for byte in range(256)]
PRINTF_ESCAPES[ord("%")], PRINTF_ESCAPES[ord("\\")], PRINTF_ESCAPES[ord("'")] = "%%", "\\\\", "\\047"


@cache
def load_script(name: str) -> str:
    """Return the script `name`.sh without comment lines, empty lines, indentation and spaces around operators.

    Quotes are not parsed, so no string in a script may depend on that whitespace.
    """
    with open(os.path.join(os.path.dirname(__file__), f"{name}.sh"), encoding="ascii") as file:
        script = re.sub(r"(?m)^\s*(#.*\n\s*)*", "", file.read())
    for operator in (" && ", " || ", " | ", " ;;", "; ", "() {"):
        script = script.replace(operator, operator.replace(" ", ""))
    return script


def quote_words(*words: str) -> str:
    if any("\0" in word for word in words):
        raise DswrError("a path or an argument contains a NUL character", ConnectionCode.NUL_CHARACTER)
    return " ".join("'" + word.replace("'", "'\\''") + "'" for word in words)


def build_printf_command(data: bytes) -> str:
    """Return a command that prints `data`. It is a builtin, so `data` appears in no process's arguments."""
    text = data.decode("latin-1").translate(PRINTF_ESCAPES)
    return "printf '" + ("\\055" + text[1:] if text.startswith("-") else text) + "'"


def parse_error_reason(output: bytes) -> str:
    """Return the operating system's error text at the end of a utility's `output`."""
    last_line = output.decode(errors="replace").strip().rpartition("\n")[2]
    return last_line.strip() if last_line.endswith("not found") else last_line.rpartition(": ")[2] or "failed"
