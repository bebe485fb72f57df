"""The checks that a request must pass before it is sent to DeepSeek."""

from dswr_server.errors import ToolError
from dswr_server.hosts import is_in_domains, is_private_host, parse_host
from dswr_server.settings.resolver import Settings
from dswr_server.settings.retrieval import BLOCK_PRIVATE_HOSTS, FETCH_ALLOWED_DOMAINS, FETCH_BLOCKED_DOMAINS
from dswr_server.settings.types import DomainListSetting


def require_valid_restrictions(settings: Settings, allowlist: DomainListSetting) -> None:
    """Raise ToolError if the shared file is unreadable, or `allowlist` has only invalid entries.

    Either may have been meant to restrict requests, so the server fails closed.
    """
    domains, _, problems = settings.resolve_setting(allowlist)
    if problem := settings.file_problem or (problems[-1] if problems and not domains else ""):
        raise ToolError(f"{problem}. Nothing is sent until the user fixes that and restarts the agent.")


def validate_fetch_url(url: str, settings: Settings) -> None:
    """Raise ToolError unless `url` is well-formed and `settings` allow sending it to DeepSeek."""
    try:
        host = parse_host(url)
    except ValueError as error:
        raise ToolError(f"The URL cannot be fetched: {error}. Correct it and call again.") from None
    if settings[BLOCK_PRIVATE_HOSTS] and is_private_host(host):
        raise ToolError(f"{host} is a local or private host, which DeepSeek cannot reach. Use a local tool.")
    if is_in_domains(host, settings[FETCH_BLOCKED_DOMAINS]):
        raise ToolError(f"The fetchBlockedDomains setting blocks {host}. Use another source.")
    if (allowed_domains := settings[FETCH_ALLOWED_DOMAINS]) and not is_in_domains(host, allowed_domains):
        raise ToolError(
            f"The fetchAllowedDomains setting excludes {host}. Use one of: {', '.join(allowed_domains)}."
        )
