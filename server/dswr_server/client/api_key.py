"""Lookup of the API key. It runs for each call, so a new key file takes effect without a restart."""

import os
from dataclasses import dataclass, field

from dswr_server.errors import ToolError
from dswr_server.settings.environment import (
    API_KEY_VARIABLE,
    get_config_directory,
    get_home_directory,
    is_variable_set,
)
from dswr_server.settings.resolver import Settings
from dswr_server.settings.routing import STATE_DIRECTORY_NAME

_MAX_KEY_FILE_CHARACTERS = 4096


@dataclass(frozen=True)
class ApiKey:
    value: str = field(repr=False)
    source: str  # a variable name, a path or a description, for messages


def find_api_key(settings: Settings, stored_key: str = "") -> ApiKey:
    """Return the first key in the environment, the agent's `stored_key` or a key file, or raise ToolError."""
    environ = settings.environ
    key_path = os.path.join(get_config_directory(environ), "api-key")
    key = (
        _parse_key(environ.get(API_KEY_VARIABLE, ""), API_KEY_VARIABLE)
        or _parse_key(stored_key, "the agent's stored credential")
        or _read_key_file(key_path)
        or _read_key_file(os.path.join(get_home_directory(environ), STATE_DIRECTORY_NAME, "api-key"))
    )
    if key is None:
        raise ToolError(
            f"No DeepSeek API key is set. Save the key in {key_path}, which takes effect at once, "
            f"or set {API_KEY_VARIABLE} and restart the agent."
        )
    return key


def _read_key_file(path: str) -> ApiKey | None:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return _parse_key(file.read(_MAX_KEY_FILE_CHARACTERS), path)
    except FileNotFoundError, NotADirectoryError:
        return None
    except OSError as error:
        raise ToolError(f"The key file {path} cannot be read: {error.strerror}. Fix or remove it.") from None


def _parse_key(text: str, source: str) -> ApiKey | None:
    """Return the key in `text`, or None if it is blank or unexpanded. Raise ToolError if it is malformed."""
    if not is_variable_set(API_KEY_VARIABLE, text):
        return None
    value = text.strip()
    if not (value.isascii() and value.isprintable()) or " " in value:
        raise ToolError(
            f"The DeepSeek API key from {source} contains spaces, line breaks or characters that are not "
            "printable ASCII. Put only the key there, as plain UTF-8 text."
        )
    return ApiKey(value, source)
