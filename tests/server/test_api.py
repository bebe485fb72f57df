import contextlib
import datetime
import gzip
import ipaddress
import os
import select
import socket
import socketserver
import ssl
import threading
import time
from email.utils import formatdate

import httpx2
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from dswr_server.client.api import RetryPolicy
from dswr_server.client.api_key import ApiKey
from dswr_server.errors import ApiError, ToolError
from dswr_server.settings.environment import CA_FILE_VARIABLES, remove_unset_variables
from tests.support.deepseek import FakeDeepSeek, Reply, build_error_reply


def request_balance(session, api, timeout=5, **options):
    return session.run(
        session.api_client.send_request(
            "/user/balance", None, key=ApiKey(api.key, "test"), timeout=timeout, **options
        )
    )


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("search", {"query": "a" * 129}),
        ("search", {"query": " "}),
        ("search", {"query": "a", "count": 51}),
        ("search", {"query": "a", "count": 5.0}),
        ("search", {"query": "a", "ori_question": ""}),
        ("search", {"query": "a", "localization": "zh-CN"}),
        ("fetch", {"url": "ftp://example.org"}),
        ("fetch", {"url": "https://me:pw@example.org"}),
    ],
)
def test_fake_api_enforces_documented_limits(api, path, body):
    reply = httpx2.post(
        f"{api.url}/v1/tools/{path}", json=body, headers={"Authorization": f"Bearer {api.key}"}
    )
    assert (reply.status_code, reply.json()["error"]["type"]) == (400, "invalid_request_error")


@pytest.mark.parametrize(
    ("reply", "attempt_count", "message"),
    [
        (
            build_error_reply(400, "'count' must be between 1 and 50"),
            1,
            r"400 \('count' must.*Correct the arguments",
        ),
        (
            Reply(b"Authentication Fails (governor)", 401),
            1,
            r"governor.*Replace the API key in DEEPSEEK_API_KEY",
        ),
        (build_error_reply(402, "Insufficient Balance"), 1, "Top up"),
        (build_error_reply(408, "slow"), 3, "Try again"),
        (build_error_reply(429, "Too many requests."), 3, "Wait a few seconds"),
        (Reply("é".encode() * 5000, 503), 3, r"\(é{500}\)"),
        (Reply(b"<html>Log in</html>"), 1, "not a JSON object.*proxy"),
        (Reply(close_connection=True), 1, "connection to .* failed.*Check the network"),
        (Reply(b" " * (6 << 20)), 1, "larger than 5 MiB"),
        (
            Reply(gzip.compress(b" " * (6 << 20)), headers={"Content-Encoding": "gzip"}),
            1,
            "larger than 5 MiB",
        ),
        (Reply(b"not gzip", headers={"Content-Encoding": "gzip"}), 1, "failed"),
    ],
)
def test_failed_request_error_and_attempt_count(api, start_session, reply, attempt_count, message):
    api.queue_replies(*[reply] * 4)
    with pytest.raises(ToolError, match=message):
        start_session().search_web()
    assert len(api.requests) == attempt_count


def test_retry_succeeds_after_transient_errors(api, start_session):
    api.queue_replies(
        build_error_reply(429, "Too many requests."), build_error_reply(500, "Internal Server Error")
    )
    assert "Result 1" in start_session().search_web().text


def test_caller_overrides_retry_policy(api, start_session):
    api.queue_replies(Reply(close_connection=True), build_error_reply(409, "busy"))
    assert request_balance(
        start_session(),
        api,
        retry=RetryPolicy(2, 0, {409}, should_retry_connection_errors=True, has_jitter=True),
    )["is_available"]


@pytest.mark.parametrize(
    ("header", "expected_delay"), [("3", 3), ("600", 10), ("soon", 1), ("", 1), (-60, 0), (60, 10)]
)
def test_retry_after_overrides_exponential_backoff(api, start_session, header, expected_delay):
    value = header if isinstance(header, str) else formatdate(time.time() + header, usegmt=True)
    api.queue_replies(build_error_reply(429, "Too many requests.", Retry_After=value))
    with pytest.raises(ApiError) as error_info:
        start_session(maxRetries=0).search_web()
    assert RetryPolicy(5, 0.25).compute_delay(2, error_info.value) == expected_delay


def test_timeout_applies_to_slow_response_body(api, start_session):
    api.queue_replies(Reply(stall=True))
    with pytest.raises(ToolError, match=r"within 0\.4 s"):
        request_balance(start_session(), api, timeout=0.4)
    (request,) = api.requests
    assert request.abandoned.wait(5)


def test_secrets_in_responses_are_masked(api, start_session):
    api.queue_replies(
        build_error_reply(400, f"{api.key}, Bearer other-token, sk-another1234, http://me:hunter2@proxy")
    )
    with pytest.raises(ToolError) as error_info:
        start_session().search_web()
    assert "(sk-***, Bearer ***, ***, http://***@proxy)" in str(error_info.value)
    api.pages["https://example.org/"] = ("", f"Your key is {api.key}.")
    assert start_session().fetch_page().text == "Your key is sk-***."


def test_redirect_is_not_followed(api, start_session):
    with FakeDeepSeek() as redirect_target:
        api.queue_replies(Reply(status=307, headers={"Location": f"{redirect_target.url}/v1/tools/search"}))
        with pytest.raises(ToolError, match="Redirects are not followed"):
            start_session().search_web()
    assert (len(api.requests), redirect_target.requests) == (1, [])


@pytest.fixture
def private_ca_path(api, tmp_path, monkeypatch):
    """Serve the fake API with a self-signed certificate, and return the path of that certificate."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    pem, certificate_path, key_path = serialization.Encoding.PEM, tmp_path / "ca.pem", tmp_path / "key.pem"
    certificate_path.write_bytes(certificate.public_bytes(pem))
    key_path.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate_path, key_path)
    with FakeDeepSeek(ssl_context=context) as tls_api:
        monkeypatch.setenv("DEEPSEEK_BASE_URL", tls_api.url)
        yield str(certificate_path)


@pytest.mark.parametrize("variable", CA_FILE_VARIABLES)
def test_private_ca_is_trusted_when_variable_is_set(private_ca_path, start_session, monkeypatch, variable):
    with pytest.raises(ToolError, match=r"certificate.*SSL_CERT_FILE"):
        start_session().search_web()
    monkeypatch.setenv(variable, private_ca_path + ".missing")
    with pytest.raises(ToolError, match=f"{variable} names"):
        start_session().search_web()
    monkeypatch.setenv(variable, private_ca_path)
    assert "Result 1" in start_session().search_web().text


@pytest.fixture
def proxy():
    """Start a CONNECT proxy to loopback ports. Its `request_headers` has the plaintext of each request."""

    class TunnelHandler(socketserver.BaseRequestHandler):
        def handle(self):
            server.request_headers.append(headers := self.request.recv(4096).decode())
            port = int(headers.split()[1].rpartition(":")[2])
            with socket.create_connection(("127.0.0.1", port)) as target, contextlib.suppress(OSError):
                self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                peers = {target: self.request, self.request: target}
                while data := (ready := select.select(list(peers), [], [])[0][0]).recv(65536):
                    peers[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), TunnelHandler) as server:
        server.daemon_threads, server.request_headers = True, []
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("variable", ["HTTPS_PROXY", "https_proxy", "ALL_PROXY"])
def test_request_uses_proxy_unless_bypassed(
    private_ca_path, proxy, api, start_session, monkeypatch, variable
):
    monkeypatch.setenv("SSL_CERT_FILE", private_ca_path)
    monkeypatch.setenv(variable, f"me:pw@127.0.0.1:{proxy.server_address[1]}")
    assert "Result 1" in start_session().search_web().text
    (headers,) = proxy.request_headers
    assert "Basic bWU6cHc=" in headers and api.key not in headers
    monkeypatch.setenv("NO_PROXY", "fd00::/8,127.0.0.1")
    assert "Result 1" in start_session().search_web().text
    assert len(proxy.request_headers) == 1


def test_invalid_proxy_is_reported_and_unexpanded_proxy_is_ignored(api, start_session, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", api.url.replace("http://", "gopher://me:hunter2@"))
    with pytest.raises(ToolError, match="HTTP_PROXY") as error_info:
        start_session().search_web()
    assert "hunter2" not in str(error_info.value)
    monkeypatch.setenv("HTTP_PROXY", "${HTTP_PROXY}")
    remove_unset_variables()
    assert "HTTP_PROXY" not in os.environ
    assert "Result 1" in start_session().search_web().text
