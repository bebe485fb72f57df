"""The settings of search and fetch. Those of the npm `deepseek-web-retrieval` server keep name and range."""

from typing import Any
lazy from ipaddress import ip_address

from dswr_server.settings.types import (
    BooleanSetting,
    DomainListSetting,
    FloatSetting,
    IntegerSetting,
    OptOutSetting,
    Setting,
    StringFormat,
    StringSetting,
)
lazy from dswr_server.hosts import parse_host


def _normalize_ip_address(text: str) -> str:
    return str(ip_address(text))


def _normalize_language_codes(text: str) -> str:
    codes = text.replace(",", " ").split()
    if not codes or not all(code.isascii() and code.replace("-", "").isalnum() for code in codes):
        raise ValueError
    return ",".join(codes)


def _normalize_base_url(text: str) -> str:
    parse_host(text)
    if "?" in text or "#" in text:
        raise ValueError
    # Other DeepSeek clients read the same variable, and expect one of these suffixes.
    return text.rstrip("/").removesuffix("/v1").removesuffix("/beta")


_TIMEOUT_MS_RANGE = (1_000, 120_000)
_LENGTH_RANGE = (0, 1_000_000)

# fmt: off
SEARCH_ENABLED = OptOutSetting(
    "searchEnabled", "DEEPSEEK_ENABLE_SEARCH", "Enable the search tool.", True, is_allowed_in_file=False)
COUNT = IntegerSetting(
    "count", "DEEPSEEK_SEARCH_COUNT", "Results to request. Billing is per request.", 10, 1, 50)
MAX_RESULTS = IntegerSetting(
    "maxResults", "DEEPSEEK_SEARCH_MAX_RESULTS", "Results to keep after filtering.", -1, 0, 50,
    unset_label="follows count")
MIN_RERANK = FloatSetting(
    "minRerank", "DEEPSEEK_SEARCH_MIN_RERANK", "Drop results with a lower relevance score.", 0, 0, 3)
MIN_AUTHORITY = IntegerSetting(
    "minAuthority", "DEEPSEEK_SEARCH_MIN_AUTHORITY", "Drop results with a lower known authority.", 0, 0, 4)
ALLOW_UNKNOWN_AUTHORITY = OptOutSetting(
    "allowUnknownAuthority", "DEEPSEEK_SEARCH_ALLOW_UNKNOWN_AUTHORITY",
    "Keep results of unknown authority.", True)
BLOCKED_DOMAINS = DomainListSetting(
    "blockedDomains", "DEEPSEEK_SEARCH_BLOCKED_DOMAINS", "Exclude results from these domains.")
INCLUDE_DOMAINS = DomainListSetting(
    "includeDomains", "DEEPSEEK_SEARCH_INCLUDE_DOMAINS", "Include only results from these domains.")
LANGUAGE = StringSetting(
    "language", "DEEPSEEK_SEARCH_LANGUAGE", "Languages of the results.",
    string_format=StringFormat("language codes, such as zh,en", _normalize_language_codes))
LOCALIZATION = StringSetting(
    "searchLocalization", "DEEPSEEK_SEARCH_LOCALIZATION", "Prefer results near this IP address.",
    string_format=StringFormat("an IPv4 or IPv6 address", _normalize_ip_address))
MAX_SUMMARY_CHARS = IntegerSetting(
    "maxSummaryChars", "DEEPSEEK_SEARCH_MAX_SUMMARY_CHARS", "Characters per summary.", 1_200, *_LENGTH_RANGE)
CONTENT_MAX_CHARS = IntegerSetting(
    "searchContentMaxChars", "DEEPSEEK_SEARCH_CONTENT_MAX_CHARS",
    "Characters of page text per result under need_content; 0 keeps the summaries.", 1_500, *_LENGTH_RANGE)
SEARCH_TIMEOUT = IntegerSetting(
    "searchTimeoutMs", "DEEPSEEK_SEARCH_TIMEOUT_MS", "Timeout of one search attempt.",
    30_000, *_TIMEOUT_MS_RANGE)
CONTENT_TIMEOUT = IntegerSetting(
    "searchContentTimeoutMs", "DEEPSEEK_SEARCH_CONTENT_TIMEOUT_MS",
    "Timeout of one search attempt under need_content.", 60_000, *_TIMEOUT_MS_RANGE)

FETCH_ENABLED = OptOutSetting(
    "fetchEnabled", "DEEPSEEK_ENABLE_FETCH", "Enable the fetch tool.", True, is_allowed_in_file=False)
FETCH_MAX_CHARS = IntegerSetting(
    "fetchMaxChars", "DEEPSEEK_FETCH_MAX_CHARS", "Characters per fetch, title included.",
    16_000, *_LENGTH_RANGE)
FETCH_ALLOWED_DOMAINS = DomainListSetting(
    "fetchAllowedDomains", "DEEPSEEK_FETCH_ALLOWED_DOMAINS", "Fetch from these domains only.")
FETCH_BLOCKED_DOMAINS = DomainListSetting(
    "fetchBlockedDomains", "DEEPSEEK_FETCH_BLOCKED_DOMAINS", "Never fetch from these, even if allowed.")
FETCH_TIMEOUT = IntegerSetting(
    "fetchTimeoutMs", "DEEPSEEK_FETCH_TIMEOUT_MS", "Timeout of one fetch attempt.",
    30_000, *_TIMEOUT_MS_RANGE)
BLOCK_PRIVATE_HOSTS = OptOutSetting(
    "fetchBlockPrivateHosts", "DEEPSEEK_FETCH_BLOCK_PRIVATE_HOSTS",
    "Do not send the URLs of local and private hosts to DeepSeek.", True)

MAX_RETRIES = IntegerSetting(
    "maxRetries", "DEEPSEEK_MAX_RETRIES", "Retries after HTTP 408, 425, 429 and 5xx.", 2, 0, 5)
RETRY_BASE_DELAY = IntegerSetting(
    "retryBaseDelayMs", "DEEPSEEK_RETRY_BASE_DELAY_MS", "Delay before the first retry; it doubles.",
    250, 0, 10_000)
BASE_URL = StringSetting(
    "baseUrl", "DEEPSEEK_BASE_URL", "Base URL of the API, which receives the key.", "https://api.deepseek.com",
    string_format=StringFormat("an http(s) URL without a password or query", _normalize_base_url))
CACHE_TTL = IntegerSetting(
    "cacheTtlMs", "DEEPSEEK_CACHE_TTL_MS", "Lifetime of a cached response; 0 disables the cache.",
    300_000, 0, 86_400_000)
CACHE_MAX_BYTES = IntegerSetting(
    "cacheMaxBytes", "DEEPSEEK_CACHE_MAX_BYTES", "Size limit of the response cache.", 32 << 20, 0, 1 << 30)
RESULT_CAP = IntegerSetting(
    "resultCap", "DEEPSEEK_RESULT_CAP", "Maximum size of one result, in the calling agent's unit; 0 for no cap.",
    -1, 0, 10_000_000, unset_label="the agent's own")
STRUCTURED_CONTENT = BooleanSetting(
    "structuredContent", "DEEPSEEK_STRUCTURED_CONTENT", "Also send each result as structuredContent.", False)
DELEGATE = BooleanSetting(
    "delegate", "DEEPSEEK_DELEGATE", "Enable the delegation tools.", False, is_allowed_in_file=False)
# fmt: on

RETRIEVAL_SETTINGS: tuple[Setting[Any], ...] = tuple(
    value for value in globals().values() if isinstance(value, Setting)
)
