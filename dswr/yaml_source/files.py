"""Reads and parses files within size limits, and reports errors by file and line."""

import re
from typing import Any

lazy import yaml

from dswr.errors import UsageError
lazy from dswr.yaml_source.builder import build_document
lazy from dswr.yaml_source.codes import YamlCode

MAX_BYTES = 64 * 2**20
MAX_ITEMS = 4_000_000  # lines, commas and opening brackets, which can be counted without parsing

_SURROGATE_PAIR = rb"(?i)\\\\|\\u(d[89ab][\da-f]{2})\\u(d[c-f][\da-f]{2})"  # or an escaped backslash


def load_file(path: str) -> Any:
    """Return the single document in the file at `path`, or None if the file is empty."""
    return parse_document(read_bytes(path), path)


def read_bytes(path: str) -> bytes:
    """Return the content of the file at `path`, which must not exceed `MAX_BYTES`."""
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise UsageError(f"{path}: cannot be read: {reason}", YamlCode.UNREADABLE_SOURCE) from None
    if len(data) > MAX_BYTES:
        raise UsageError(f"{path}: is larger than {MAX_BYTES >> 20} MiB", YamlCode.SOURCE_TOO_LARGE)
    return data


def read_text(path: str) -> str:
    """Return the UTF-8 text of the file at `path`, without a BOM and with LF line endings."""
    try:
        text = read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise UsageError(f"{path}: is not UTF-8 text; save it as UTF-8", YamlCode.SOURCE_ENCODING)
    return re.sub(r"\r\n?", "\n", text)


def parse_document(data: bytes, file: str) -> Any:
    """Return the single document in `data`, or None if it is empty. `file` is its name in locations."""
    if data.startswith(b"$ANSIBLE_VAULT;"):
        raise UsageError(
            f"{file}: is encrypted with Ansible Vault, which dswr cannot read; "
            "give dswr the output of `ansible-inventory --list`, or encrypt single values with !vault",
            YamlCode.VAULT_FILE,
        )
    if len(data) > MAX_ITEMS and sum(map(data.count, b"\n,[{")) > MAX_ITEMS:
        raise UsageError(f"{file}: has over {MAX_ITEMS:,} lines and list items", YamlCode.SOURCE_TOO_LARGE)
    if file.endswith(".json"):
        data = re.sub(_SURROGATE_PAIR, _decode_surrogate_pair, data)
    try:
        return build_document(yaml.CSafeLoader(data), file)
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        message = f"{file}:{line}: is not plain text ({error.reason}); save it as UTF-8"
        raise UsageError(message, YamlCode.SOURCE_ENCODING) from None
    except yaml.MarkedYAMLError as error:
        raise _build_syntax_error(error, data, file) from None
    except UnicodeDecodeError:  # libyaml does not validate the %-escapes in a tag
        raise UsageError(f"{file}: invalid YAML: a tag is not UTF-8", YamlCode.SYNTAX) from None


def _build_syntax_error(error: yaml.MarkedYAMLError, data: bytes, file: str) -> UsageError:
    """Return the error to report. libyaml's messages are constants, so they contain nothing from the file."""
    line_index = error.problem_mark.line if error.problem_mark else 0
    problem, code = error.problem, YamlCode.SYNTAX
    lines = data.splitlines()[max(line_index - 1, 0) : line_index + 1]  # libyaml may report one line late
    if "nesting depth" in str(problem):  # libyaml's scanner can reach its own limit before ours applies
        code = YamlCode.SOURCE_TOO_LARGE
    elif lines and re.match(rb"[ -]*\t", lines[-1]):
        problem, code = "indent with spaces, not tabs", YamlCode.TAB_INDENTATION
    elif any(re.search(rb"(^ *|:)\xc2\xa0", line) for line in lines):
        problem = "this line or the previous one has a no-break space; replace it with a space"
        code = YamlCode.NO_BREAK_SPACE
    elif error.context_mark and error.context_mark.line != line_index:
        problem = f"{problem}, {error.context} from line {error.context_mark.line + 1}"
    return UsageError(f"{file}:{line_index + 1}: invalid YAML: {problem}", code)


def _decode_surrogate_pair(match: re.Match[bytes]) -> bytes:
    """Return a character above U+FFFF as UTF-8. JSON escapes it as a surrogate pair, which YAML rejects."""
    if not match[1]:
        return match[0]
    return bytes.fromhex((match[1] + match[2]).decode()).decode("utf-16-be").encode()
