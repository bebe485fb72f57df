"""The reader of the small JSON files that users edit by hand: `config.json` and the routing files."""

import json
import os

lazy import json5

MAX_FILE_BYTES = 8 << 20
# json5 is pure Python and parses only 15 to 75 KB per second.
MAX_JSON5_CHARACTERS = 32_000


def read_json5_object(path: str | os.PathLike[str]) -> dict[str, object]:
    """Return the JSON5 object in the file at `path`, or {} if the file is missing, empty or only comments.

    Raises OSError or ValueError. The message of a ValueError continues "`path` cannot be used: " and never
    quotes the file's content.
    """
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        return {}
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"it is larger than {MAX_FILE_BYTES >> 20} MiB")
    try:
        text = data.decode(json.detect_encoding(data))
        value = _parse_document(text) if text.strip() else {}
    except UnicodeDecodeError as error:
        raise ValueError(f"it is not valid {error.encoding} text at byte offset {error.start}") from None
    except RecursionError:
        raise ValueError("its arrays or objects are nested too deeply") from None
    if not isinstance(value, dict):
        raise ValueError("it must contain one JSON object")
    return value


def _parse_document(text: str) -> object:
    """Parse `text` as strict JSON, which is fast and needs no import of json5, and otherwise as JSON5."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if len(text) > MAX_JSON5_CHARACTERS:
            raise ValueError(
                f"line {error.lineno} is not strict JSON; comments and trailing commas are supported only in "
                f"files of up to {MAX_JSON5_CHARACTERS:,} characters"
            ) from None
    value, error_message, error_offset = json5.parse(text)
    if error_message is None:
        return value
    # Appending a value makes the document valid only if it has nothing but comments.
    if error_offset == len(text) and json5.parse(text + "\n{}")[1] is None:
        return {}
    # json5's own message is not used, because it quotes the content.
    line_number = text.count("\n", 0, error_offset) + 1
    column_number = error_offset - text.rfind("\n", 0, error_offset)
    raise ValueError(f"line {line_number}, column {column_number} is not valid JSON or JSON5")
