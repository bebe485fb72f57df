"""A fake DeepSeek API on a loopback port, with the limits, quirks and errors of the real API.

    with FakeDeepSeek() as api:
        run(server, env=api.env)
        assert api.requests[0].body["query"] == "widgets"

By default, a search for Q returns results titled "Result N for Q", and a fetch of URL returns a page that
contains "Fetched URL". To change that, set `results`, add to `pages`, `queue` a `Reply` for the next request,
or add a handler to `routes`.
"""

import contextlib
import ipaddress
import json
import select
import socket
import string
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, urlsplit

_ESCAPES = str.maketrans({mark: "\\" + mark for mark in string.punctuation})


@dataclass
class Request:
    method: str
    path: str
    headers: dict  # names in lower case
    body: object  # parsed JSON, or None
    abandoned: threading.Event = field(default_factory=threading.Event)  # set on disconnect from a stall


@dataclass
class Reply:
    body: object = b""  # bytes are sent unchanged, any other value as JSON
    status: int = 200
    headers: dict = field(default_factory=dict)
    stall: bool = False  # send the headers, then blank lines until the client disconnects
    close_connection: bool = False  # close the connection without a response


def build_error_reply(status, message, error_type="invalid_request_error", **headers):
    body = {"error": {"message": message, "type": error_type, "param": None, "code": "invalid_request_error"}}
    return Reply(body, status, {name.replace("_", "-"): value for name, value in headers.items()})


def escape_punctuation(text):
    """Insert a backslash before each punctuation mark, as the Fetch API does."""
    return text.translate(_ESCAPES)


def build_search_result(url, **fields):
    """Return a search result with all ten keys. Its default date is 13 August 2026 in Beijing."""
    return {
        "title": "Title",
        "site_name": "Example",
        "site_icon": None,
        "authority": 3,
        "rerank_score": 2.289104461669922,
        "date": "2026-08-12T16:00:00+00:00",
        "url": url,
        "summary": "Summary",
        "snippet": "Snippet",
        "content": "",
    } | fields


class FakeDeepSeek:
    key = "sk-fake0123456789abcdef0123456789ab"

    def __init__(self, delay_seconds=0.0, ssl_context=None):
        """Wait `delay_seconds` before each reply. With a server-side `ssl_context`, serve HTTPS."""
        self.delay_seconds = delay_seconds
        self.is_escaping_enabled = True
        self.results = None  # a list of values from `build_search_result`
        self.pages = {}  # URL -> (title, text), or None for an unreadable page
        self.requests = []
        self.routes = {
            ("POST", "/v1/tools/search"): self._handle_search,
            ("POST", "/v1/tools/fetch"): self._handle_fetch,
            ("GET", "/user/balance"): self._handle_balance,
        }
        self._queued_replies = deque()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        if ssl_context:
            self._server.socket = ssl_context.wrap_socket(
                self._server.socket, server_side=True, do_handshake_on_connect=False
            )
        self.url = f"{'https' if ssl_context else 'http'}://127.0.0.1:{self._server.server_port}"
        self.env = {"DEEPSEEK_BASE_URL": self.url, "DEEPSEEK_API_KEY": self.key}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def queue_replies(self, *replies):
        """Send `replies` in response to the next requests, regardless of their content."""
        self._queued_replies.extend(replies)

    def handle_request(self, request):
        self.requests.append(request)
        time.sleep(self.delay_seconds)
        with contextlib.suppress(IndexError):
            return self._queued_replies.popleft()
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if not token:
            return Reply(b"Authentication Fails (governor)", 401)
        if token != self.key:
            message = f"Authentication Fails, Your api key: ****{token[-4:]} is invalid"
            return build_error_reply(401, message, "authentication_error")
        # A client that uses this server as its proxy sends an absolute URL.
        route = self.routes.get((request.method, urlsplit(request.path).path))
        if route is None:
            return Reply(status=404)
        if request.method == "POST" and not isinstance(request.body, dict):
            return build_error_reply(400, "Invalid JSON request: expected an object")
        return route(request.body)

    def _handle_search(self, body):
        if error_message := _validate_search_request(body):
            return build_error_reply(400, error_message)
        query = body["query"]
        results = self.results
        if results is None:
            results = [
                build_search_result(
                    f"https://example.org/{quote(query, safe='')}/{n}",
                    title=f"Result {n} for {query}",
                    summary=f"# Result {n} for {query}\n\nSummary {n} about {query}.",
                    content=f"Page {n} about {query}.\n\nSecond paragraph.",
                )
                for n in (1, 2, 3)
            ]
        results = [] if "(" in query else results[: body.get("count", 10)]
        return Reply(
            {
                "results": results
                if body.get("need_content")
                else [result | {"content": ""} for result in results]
            }
        )

    def _handle_fetch(self, body):
        url = body.get("url")
        parts = urlsplit(url if isinstance(url, str) else "")
        if (
            parts.scheme not in ("http", "https")
            or not parts.hostname
            or "@" in parts.netloc
            or len(url) > 8192
        ):
            return build_error_reply(400, "'url' is invalid")
        page = self.pages.get(url, ("Fake page", f"# Fake page\n\nFetched {url}\n\nReleased 2026-08-13."))
        if page is None or parts.path.endswith(".pdf") or parts.hostname == "localhost":
            return build_error_reply(404, "failed to fetch URL", "not_found_error")
        title, text = page
        return Reply(
            {"content": escape_punctuation(text) if self.is_escaping_enabled else text, "title": title}
        )

    def _handle_balance(self, _):
        amounts = {"total_balance": "4.20", "granted_balance": "0.00", "topped_up_balance": "4.20"}
        return Reply({"is_available": True, "balance_infos": [{"currency": "USD", **amounts}]})


def _validate_search_request(body):
    """Return the API's error message for an invalid request `body`, or None."""
    query, count, question = body.get("query"), body.get("count", 10), body.get("ori_question")
    if (
        not isinstance(query, str)
        or type(count) is not int
        or type(body.get("need_content", False)) is not bool
    ):
        return "Invalid JSON request: invalid type"
    if not query.strip():
        return "'query' must not be empty"
    if len(query) > 128:
        return "'query' must be at most 128 characters"
    if not 1 <= count <= 50:
        return "'count' must be between 1 and 50"
    if question is not None and not 1 <= len(question) <= 128:
        return "'ori_question' must be between 1 and 128 characters"
    try:
        if body.get("localization"):
            ipaddress.ip_address(body["localization"])
    except ValueError:
        return "'localization' must be a valid IP address"
    return None


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def server_bind(self):
        # HTTPServer.server_bind resolves the host name, which can block without a network.
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with contextlib.suppress(OSError):  # some tests disconnect deliberately
            super().handle()

    def log_message(self, *_):
        pass

    def do_GET(self):
        try:
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        except ValueError:
            body = None
        request = Request(
            self.command, self.path, {name.lower(): value for name, value in self.headers.items()}, body
        )
        reply = self.server.fake.handle_request(request)
        self.close_connection = reply.close_connection or reply.stall
        if reply.close_connection:
            return
        is_raw = isinstance(reply.body, bytes)
        data = reply.body if is_raw else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        length_header = {} if reply.stall else {"Content-Length": len(data)}
        type_header = {"Content-Type": "text/plain" if is_raw else "application/json"}
        for name, value in (length_header | type_header | reply.headers).items():
            self.send_header(name, str(value))
        with contextlib.suppress(OSError):  # the client may have disconnected already
            self.end_headers()
            self.wfile.write(data)
            while reply.stall and not select.select([self.connection], [], [], 0.05)[0]:
                self.wfile.write(b"\n")
        if reply.stall:
            request.abandoned.set()

    do_POST = do_GET
