"""The parameters of the search and fetch tools.

Each is a `Setting` without an environment variable, so "5" is read as 5 and a number out of range is clamped.
"""

from collections.abc import Mapping
from typing import Any

from dswr_server.errors import ToolError
from dswr_server.settings import retrieval as retrieval_settings
from dswr_server.settings.types import BooleanSetting, IntegerSetting, Setting, StringSetting

QUERY = StringSetting("query", "", "Up to 128 characters.")
ORIGINAL_QUESTION = StringSetting("original_question", "", "The user's own question, if it adds intent.")
COUNT = IntegerSetting(
    "count", "", "Number of results.", 0, retrieval_settings.COUNT.minimum, retrieval_settings.COUNT.maximum
)
NEED_CONTENT = BooleanSetting("need_content", "", "Page text instead of summaries.", False)

URL = StringSetting("url", "", "An http(s) URL.")
MAX_CHARS = IntegerSetting(
    "maxChars", "", "Characters to return.", -1, 0, retrieval_settings.FETCH_MAX_CHARS.maximum
)
OFFSET = IntegerSetting("offset", "", "Character offset, to continue a truncated page.", 0, 0, 100_000_000)


def build_input_schema(required: Setting[Any], *optional: Setting[Any]) -> dict[str, Any]:
    properties = {parameter.name: parameter.build_json_schema() for parameter in (required, *optional)}
    return {"type": "object", "properties": properties, "required": [required.name]}


def parse_argument[T](parameter: Setting[T], arguments: Mapping[str, Any]) -> T:
    """Return the value of `parameter` in `arguments`, or its default. Raise ToolError if it is invalid."""
    raw_value = arguments.get(parameter.name)
    if raw_value is None or raw_value == "":
        return parameter.default
    value = parameter.decode_value(raw_value) if isinstance(raw_value, str) else raw_value
    try:
        return parameter.validate_value(value)
    except ValueError as error:
        if (coerced_value := parameter.coerce_value(value)) is None:
            raise ToolError(f"The argument {error}. Correct it and call again.") from None
        return coerced_value
