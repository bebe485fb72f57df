"""The HTTP connection pool, with the proxy and CA certificates that the environment specifies."""

import ssl
import sys
from collections.abc import Mapping
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2
lazy import truststore

from dswr_server.errors import ToolError
from dswr_server.settings.environment import CA_FILE_VARIABLES


def open_transport(base_url: str, environ: Mapping[str, str]) -> httpx2.AsyncHTTPTransport:
    """Return a connection pool. Unlike a client, it has no redirects, cookies, timeouts or .netrc lookup."""
    try:
        return httpx2.AsyncHTTPTransport(
            verify=_create_ssl_context(environ),
            proxy=_find_proxy_url(base_url),
            limits=httpx2.Limits(max_connections=100, keepalive_expiry=30),
        )
    except ValueError, ImportError, httpx2.InvalidURL:
        raise ToolError(
            "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY cannot be used. "
            "Set it to a URL like http://host:port and restart the agent."
        ) from None


def _find_proxy_url(target_url: str) -> str | None:
    target, proxies = urlsplit(target_url), getproxies()
    proxy = proxies.get(target.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(target.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _create_ssl_context(environ: Mapping[str, str]) -> ssl.SSLContext:
    """Return a context that trusts the system's certificates and the files in `CA_FILE_VARIABLES`."""
    context: ssl.SSLContext
    # On Linux, truststore only adds a search for the system's CA bundle, and reparses it for each connection.
    if sys.platform == "linux" and ssl.get_default_verify_paths().cafile:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    else:
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_default_verify_paths()
    variables_by_path = {environ[name]: name for name in CA_FILE_VARIABLES if name in environ}
    for path, variable in variables_by_path.items():
        try:
            context.load_verify_locations(path)
        except OSError:
            raise ToolError(
                f"{variable} names {path}, which is not a readable PEM file. Fix or unset it."
            ) from None
    return context
