"""The controller's secret detector. Its rules are heuristics, and do not replace passing secrets by name."""

import re

MASK = "********"

# `re` compiles these patterns on first use, which most runs never reach.
_NAME_WORD = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+"
_VARIABLE_REFERENCE = (
    r"\$\{(?:\w+:)?\w[\w.-]*(?::-)?\}|\$[A-Z_][A-Z0-9_]*\b|\{(?:env|file):[^{}]*\}|%[A-Z_]\w*%"
    r"|\$?\{\{[^{}]*\}\}"
)
_TOKEN_FORMAT = (
    r"(?<![A-Za-z0-9])(?:(?:sk|xai|pplx|tvly|fc|glpat|xox[a-z]|xapp)-(?=[\w-]{0,64}\d)[\w-]{20}"
    r"|(?:gh[pousr]|github_pat|[sr]k_live|[sr]k_test|hf|npm|gsk|ntn|sbp|lin_api)_(?=\w{0,64}[A-Z\d])\w{20}"
    r"|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30}|eyJ[\w-]{8,512}\.eyJ)"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY"
    r"|\b(?i:bearer|basic) +(?=[\w.~+/-][\w.~+/-]{0,64}[A-Z\d_=])[\w.~+/=-]{6}"
    r"|://[^/\s:@]*:[^/\s@]+@|https?://[^/\s:@]{16,}@"
)
_ASSIGNMENT = (  # name=value, name: value, Header:value or --flag value
    r"""(?<![\w-])(?=([\w-]+(?:=|["']?: +|["']:)|[A-Z][\w-]*:|--[\w-]+ +(?!-))["']?([^\s&;"']{0,200}))"""
)
_NON_SECRET_VALUE = (
    r"(?i)(?:bearer|basic|token)? *(?:.{0,3}|true|false|none|null|auto|enabled|disabled|required|optional"
    r"|oauth2?|op://.*|[\w./-]+\.(?:crt|env|json|key|pem|toml|txt|ya?ml)"
    r"|-?\d{1,10}(?:\.\d+)?|(?:~|\.{0,2}|[a-z]:)[/\\][^+=]*|https?://.*)"
)
_SECRET_WORDS = frozenset(
    {"apikey", "auth", "authorization", "bearer", "cookie", "credential", "credentials", "key", "pass"}
    | {"passphrase", "passwd", "password", "pat", "pgpassword", "pw", "pwd", "secret", "sig", "signature"}
    | {"token"}
)
# A name such as TOKEN_FILE or AUTH_MODE describes a secret, but its value is not one.
_METADATA_SUFFIXES = frozenset(
    {"dir", "endpoint", "env", "file", "header", "host", "id", "limit", "method", "mode", "name", "path"}
    | {"provider", "scheme", "type", "uri", "url", "user", "username", "var", "vars"}
)
_NON_SECRET_KEY_QUALIFIERS = frozenset({"cache", "partition", "primary", "project", "public", "sort"})
_RANDOM_TEXT = (
    r"(?=(?:[A-Za-z]*\d){2})(?=\d*[A-Za-z])[A-Za-z0-9]{10}|[A-Za-z0-9]{32}"
    r"|[0-9a-f]{8}-[0-9a-f]{4}-|(?:^| )-p[^ -]"
)
_SENSITIVE_NAME = r"(?i)key|token|secret|pass|pw|auth|cred|dsn|hook|cookie|session|sig|private"
_CONNECTION_SECRET_NAME = r"ansible_(\w+_)?(pass|password|passphrase|private_key|token|api_key)"
_SHORT_WORD = r"[A-Za-z_-]{0,24}"


def is_likely_secret(name: str, value: str) -> bool:
    """Return whether `value` looks like a credential. `name` is its key, flag or header, or "" if it has none."""
    if len(value) < 4:
        return False
    literal = (
        re.sub(_VARIABLE_REFERENCE, "", value) if "$" in value or "{" in value or "%" in value else value
    )
    if _is_assigned_secret(name, literal) or re.search(_TOKEN_FORMAT, literal):
        return True
    return any(_is_assigned_secret(key, text) for key, text in re.findall(_ASSIGNMENT, literal))


def is_possible_secret(name: str, value: str) -> bool:
    """Return whether `value` could be a credential.

    The rule is wider than `is_likely_secret`. It is for text that will be printed and committed,
    where a false positive costs less than a leak.
    """
    return is_likely_secret(name, value) or bool(
        re.search(_SENSITIVE_NAME, name) or re.search(_RANDOM_TEXT, value)
    )


def is_connection_secret(name: str) -> bool:
    """Return whether the Ansible variable `name` holds a credential by definition, whatever its value."""
    return name.startswith("ansible_") and re.fullmatch(_CONNECTION_SECRET_NAME, name) is not None


def is_displayable(name: str, value: object) -> bool:
    """Return whether `value`, read from a user's file under the key `name`, may be shown and stored.

    No rule recognizes every secret, so this is an allowlist: short words, small numbers, booleans and None.
    """
    if isinstance(value, str):
        return bool(re.fullmatch(_SHORT_WORD, value)) and not is_likely_secret(name, value)
    return value is None or isinstance(value, bool) or (isinstance(value, int | float) and abs(value) < 1e6)


def quote_value(value: object) -> str:
    """Return `value` in quotes for an error message, or a placeholder if it is not safe to print."""
    text = str(value)
    if len(text) > 80 or not text.isprintable() or is_likely_secret("", text):
        return "this value"
    return f'"{text}"'


def _is_assigned_secret(name: str, literal: str) -> bool:
    words = [word.lower() for word in re.findall(_NAME_WORD, name)]
    words = ["secret" if word.endswith(("token", "secret", "password")) else word for word in words]
    if _SECRET_WORDS.isdisjoint(words) or words[-1] in _METADATA_SUFFIXES or words[0] == "no":
        return False
    if words[-1] == "key" and not _NON_SECRET_KEY_QUALIFIERS.isdisjoint(words[-2:]):
        return False
    return re.fullmatch(_NON_SECRET_VALUE, literal.strip()) is None
