"""Detection and masking of secrets, for everything that the server logs, returns or passes on."""

import re

MASK = "***"
# A shorter secret could match ordinary words in a page or a source file.
_MIN_SECRET_LENGTH = 16
_SECRET_VALUE = re.compile(
    r"\bsk-[\w-]{4,}"  # an API key
    r"|(?<=\bbearer )[\w.~+/=-]+"  # a bearer token
    r"|(?<=://)[^/\s]+(?=@)",  # the user name and password of a URL
    re.IGNORECASE,
)
_SECRET_VARIABLE_NAME = re.compile(
    r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|COOKIE|DSN|^DEEPSEEK_", re.IGNORECASE
)
_URL_WITH_CREDENTIALS = re.compile(r"://[^/]*@")


def mask_secrets(text: str) -> str:
    """Return `text` with everything masked that looks like an API key, a bearer token or URL credentials."""
    return _SECRET_VALUE.sub(MASK, text)


def mask_known_secret(text: str, secret: str) -> str:
    """Return `text` with each occurrence of `secret` masked, unless `secret` is too short to be unique."""
    return text.replace(secret, MASK) if len(secret) >= _MIN_SECRET_LENGTH else text


def mask_api_key_in_response(body: bytes, api_key: str) -> bytes:
    """Return `body` with the random suffix of `api_key` masked, unless that is too short to be unique."""
    # The prefix is not matched, because the Fetch API escapes the hyphen after it.
    suffix = api_key.rpartition("-")[2]
    return body.replace(suffix.encode(), MASK.encode()) if len(suffix) >= _MIN_SECRET_LENGTH else body


def is_secret_variable(name: str, value: str) -> bool:
    """Return whether an environment variable has a secret's `name`, or a URL with credentials as `value`."""
    return bool(_SECRET_VARIABLE_NAME.search(name) or _URL_WITH_CREDENTIALS.search(value))


def is_api_key_name(name: str) -> bool:
    """Return whether `name` ends in "apikey", ignoring case, underscores and hyphens."""
    return name.lower().replace("_", "").replace("-", "").endswith("apikey")
