"""The environment variables that the server reads besides its settings, and the directories that they select."""

import os
from collections.abc import Mapping

API_KEY_VARIABLE = "DEEPSEEK_API_KEY"
CA_FILE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
_PROXY_VARIABLES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY")
SYSTEM_VARIABLES = (
    "XDG_CONFIG_HOME",
    "APPDATA",
    *_PROXY_VARIABLES,
    *(name.lower() for name in _PROXY_VARIABLES),
    *CA_FILE_VARIABLES,
    "SSL_CERT_DIR",
)


def is_variable_set(name: str, value: str) -> bool:
    """Return whether `value` is a real value of the variable `name`.

    An agent that forwards an unset variable omits it, or passes "" or the unexpanded reference.
    """
    value = value.strip()
    return value not in ("", f"${name}") and not value.startswith("${")


def remove_unset_variables() -> None:
    """Remove empty and unexpanded `SYSTEM_VARIABLES` from `os.environ`; they break the HTTP and TLS libraries."""
    for name in SYSTEM_VARIABLES:
        if not is_variable_set(name, os.environ.get(name, "")):
            os.environ.pop(name, None)


def get_home_directory(environ: Mapping[str, str]) -> str:
    return environ.get("USERPROFILE" if os.name == "nt" else "HOME") or os.path.expanduser("~")


def get_config_directory(environ: Mapping[str, str]) -> str:
    """Return the config directory. It is that of the npm `deepseek-web-retrieval` server, for compatibility."""
    base_directory = environ.get("XDG_CONFIG_HOME") or (os.name == "nt" and environ.get("APPDATA"))
    return os.path.join(
        base_directory or os.path.join(get_home_directory(environ), ".config"), "deepseek-web-retrieval"
    )
