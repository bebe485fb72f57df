"""JSON requests to the DeepSeek API, with a timeout, retries, a response size limit and actionable errors."""

import asyncio
import json
import random
import time
from collections.abc import Container, Mapping
from contextlib import aclosing
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple, Self

import httpx2

from dswr_server import __version__
from dswr_server.client.api_key import ApiKey
from dswr_server.client.transport import open_transport
from dswr_server.errors import ApiConnectionError, ApiError, ToolError
from dswr_server.secrets import MASK, mask_api_key_in_response, mask_secrets
from dswr_server.settings.resolver import Settings
from dswr_server.settings.retrieval import BASE_URL, MAX_RETRIES, RETRY_BASE_DELAY

MAX_RESPONSE_BYTES = 5 << 20
_MAX_DETAIL_LENGTH = 500
_DEFAULT_HEADERS = frozendict(
    {
        "User-Agent": f"dswr/{__version__}",
        "Content-Type": "application/json",
        "Accept": "application/json",
        "Accept-Encoding": "gzip",
    }
)
_DEFAULT_HINTS_BY_STATUS = frozendict(
    {
        400: "Correct the arguments and call again.",
        401: "Replace the API key in {source} with a valid one.",
        402: "Top up the DeepSeek account.",
        403: "Check that the account may use this API, and that no proxy blocks it.",
        404: "Check the baseUrl setting.",
        413: "Send a smaller request.",
        429: "Wait a few seconds, and make fewer calls at once.",
    }
)
_REDIRECT_HINT = "Redirects are not followed, as they would forward the key. Check baseUrl and the proxy."


class RetryPolicy(NamedTuple):
    """Which failures are retried, and after what delay. A timeout never is: it may have been billed."""

    max_retries: int
    base_delay_seconds: float  # it doubles after each attempt, and a Retry-After header overrides it
    statuses: Container[int] = frozenset({408, 425, 429, *range(500, 600)})
    should_retry_connection_errors: bool = False  # whether connection errors are retried too
    has_jitter: bool = False
    max_delay_seconds: float = 10

    def compute_delay(self, attempt_index: int, error: ApiError | ApiConnectionError) -> float | None:
        """Return the seconds to wait after the zero-based attempt that raised `error`, or None for no retry."""
        is_retryable = (
            error.status in self.statuses
            if isinstance(error, ApiError)
            else self.should_retry_connection_errors
        )
        if attempt_index >= self.max_retries or not is_retryable:
            return None
        if isinstance(error, ApiError) and error.retry_after_seconds is not None:
            return min(error.retry_after_seconds, self.max_delay_seconds)
        jitter_factor = random.uniform(0.5, 1) if self.has_jitter else 1
        return min(self.base_delay_seconds * 2.0**attempt_index * jitter_factor, self.max_delay_seconds)


class ApiClient:
    """The process's one client. It creates its connection pool at the first request, to keep startup fast."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._base_url = settings[BASE_URL]
        self._default_retry_policy = RetryPolicy(settings[MAX_RETRIES], settings[RETRY_BASE_DELAY] / 1000)
        self._transport: httpx2.AsyncHTTPTransport | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._transport:
            await self._transport.aclose()

    async def send_request(
        self,
        path: str,
        body: Mapping[str, Any] | None,
        *,
        key: ApiKey,
        timeout: float,
        retry: RetryPolicy | None = None,
        hints_by_status: Mapping[int, str] = frozendict(),
    ) -> dict[str, Any]:
        """POST `body` to `path`, or GET if `body` is None, and return the response's JSON object.

        `timeout` is in seconds and applies to each attempt, including the response body. `retry` defaults to
        the policy in the settings. `hints_by_status` overrides the advice in the error for an HTTP status.
        Raises ToolError.
        """
        content = None if body is None else json.dumps(body, separators=(",", ":")).encode()
        retry_policy = retry or self._default_retry_policy
        attempt_index = 0
        while True:
            try:
                response, response_body = await self._send_once(path, content, key, timeout)
                if not response.is_success:
                    raise _build_status_error(response, response_body, key, hints_by_status)
                return _parse_json_object(response_body)
            except (ApiError, ApiConnectionError) as error:
                if (delay_seconds := retry_policy.compute_delay(attempt_index, error)) is None:
                    raise
            await asyncio.sleep(delay_seconds)
            attempt_index += 1

    async def _send_once(
        self, path: str, content: bytes | None, key: ApiKey, timeout_seconds: float
    ) -> tuple[httpx2.Response, bytes]:
        """Return the response and its body, with `key` masked. Reading stops past `MAX_RESPONSE_BYTES`."""
        self._transport = self._transport or open_transport(self._base_url, self._settings.environ)
        method = "GET" if content is None else "POST"
        headers = {**_DEFAULT_HEADERS, "Authorization": f"Bearer {key.value}"}
        response_body = bytearray()
        try:
            request = httpx2.Request(method, self._base_url + path, content=content, headers=headers)
            async with (
                asyncio.timeout(timeout_seconds),
                aclosing(await self._transport.handle_async_request(request)) as response,
            ):
                async for chunk in response.aiter_bytes():
                    response_body += chunk
                    if len(response_body) > MAX_RESPONSE_BYTES:
                        break
        except TimeoutError:
            raise ToolError(
                f"DeepSeek did not answer within {timeout_seconds:g} s. Try again, or raise the timeout setting."
            ) from None
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
            cause = mask_secrets(str(error)) or type(error).__name__
            hint = (
                "If a proxy inspects traffic, name its CA certificate in SSL_CERT_FILE."
                if "certificate" in cause.lower()
                else "Check the network, HTTPS_PROXY and the baseUrl setting, then try again."
            )
            raise ApiConnectionError(f"The connection to {self._base_url} failed: {cause}. {hint}") from None
        return response, mask_api_key_in_response(bytes(response_body), key.value)


def get_text_field(item: Mapping[str, Any], field: str) -> str:
    """Return `item[field]` if it is a string, and otherwise an empty string.

    Lone surrogates, which JSON allows and UTF-8 cannot encode, are replaced.
    """
    value = item.get(field)
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def build_unexpected_reply_error(problem: str) -> ToolError:
    """Return the error for a malformed response. `problem` is a predicate, such as "has no page text"."""
    return ToolError(f"DeepSeek's reply {problem}. Try again; if that fails, check baseUrl and the proxy.")


def _parse_json_object(body: bytes) -> dict[str, Any]:
    if len(body) > MAX_RESPONSE_BYTES:
        raise ToolError(
            f"DeepSeek's reply is larger than {MAX_RESPONSE_BYTES >> 20} MiB. Ask for something smaller."
        )
    try:
        value = json.loads(body)
    except ValueError, RecursionError:
        value = None
    if not isinstance(value, dict):
        raise build_unexpected_reply_error("is not a JSON object")
    return value


def _build_status_error(
    response: httpx2.Response, body: bytes, key: ApiKey, hints_by_status: Mapping[int, str]
) -> ApiError:
    status = response.status_code
    detail = _extract_error_detail(body, key)
    default_hint = (
        _REDIRECT_HINT if status < 400 else _DEFAULT_HINTS_BY_STATUS.get(status, "Try again in a moment.")
    )
    # A wrong base URL gives a 404 without a body, to which the caller's hint does not apply.
    hint = (detail and hints_by_status.get(status)) or default_hint.format(source=key.source)
    message = f"DeepSeek answered HTTP {status}{f' ({detail})' if detail else ''}. {hint}"
    return ApiError(message, status, detail, _parse_retry_after(response.headers.get("Retry-After", "")))


def _extract_error_detail(body: bytes, key: ApiKey) -> str:
    """Return the message in an error response's `body` as one truncated line, with secrets masked."""
    try:
        detail = str(json.loads(body)["error"]["message"])
    except ValueError, LookupError, TypeError, RecursionError:
        detail = body.decode(errors="replace")
    words = detail.replace(key.value, MASK)[: 4 * _MAX_DETAIL_LENGTH].split()
    return mask_secrets(" ".join(words))[:_MAX_DETAIL_LENGTH]


def _parse_retry_after(header: str) -> float | None:
    """Return the delay in seconds for a Retry-After `header`, a number or a date, or None if it is invalid."""
    if header.replace(".", "", 1).isdecimal():
        return float(header)
    try:
        return max(0, parsedate_to_datetime(header).timestamp() - time.time())
    except ValueError:
        return None
