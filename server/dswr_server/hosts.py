"""Parsing and classification of the host of a URL. This module makes no DNS queries."""

import re
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import unquote, urlsplit

MAX_URL_LENGTH = 8192

_PRIVATE_DOMAINS = ("localhost", "local", "internal", "lan", "home.arpa")
_PRIVATE_NETWORKS = (
    "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16 "
    "198.18.0.0/15 224.0.0.0/3 fc00::/7 fe80::/10 fec0::/10 ff00::/8"
)
# The upper 96 bits of IPv4-compatible, IPv4-mapped and NAT64 addresses; the lower 32 are an IPv4 address.
_EMBEDDED_IPV4_PREFIXES = (0, 0xFFFF, 0x64FF9B << 64)
_HOST_NAME = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*")
_NUMERIC_LABEL = re.compile(r"[0-9]+|0x[0-9a-f]*")


def parse_host(url: str) -> str:
    """Return the host of the http(s) `url`, normalized as by a browser.

    Raises ValueError, whose message gives the reason and does not quote `url`.
    """
    if len(url) > MAX_URL_LENGTH:
        raise ValueError(f"it is longer than {MAX_URL_LENGTH:,} characters")
    if not url.isprintable():
        raise ValueError("it contains a control character")
    try:
        parts = urlsplit(url)
        _ = parts.port  # the property validates the port
    except ValueError:
        raise ValueError("its host or port is malformed") from None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("it must start with http:// or https:// and a host")
    if "@" in parts.netloc:
        raise ValueError("it contains a user name or password")
    try:
        return _normalize_host(parts.hostname)
    except ValueError:
        raise ValueError("its host is malformed") from None


def strip_fragment(url: str) -> str:
    """Return `url` without its fragment, unless that is a client-side route (`#/guide`, `#!guide`)."""
    page_url, _, fragment = url.partition("#")
    return url if fragment.startswith(("/", "!")) else page_url


def parse_domain(entry: str) -> str:
    """Return the domain of a domain list's `entry`, without scheme, port or path, or "" if it is invalid."""
    try:
        return parse_host("http://" + entry.strip().split("://", 1)[-1].removeprefix("*.").lstrip("."))
    except ValueError:
        return ""


def is_in_domains(host: str, domains: Iterable[str]) -> bool:
    """Return whether `host` is one of `domains` or a subdomain of one."""
    return any(host == domain or host.endswith("." + domain) for domain in domains)


def is_private_host(host: str) -> bool:
    """Return whether `host`, a result of `parse_host`, can only be on the user's machine or local network."""
    try:
        address = ip_address(host)
    except ValueError:
        return "." not in host or is_in_domains(host, _PRIVATE_DOMAINS)
    if isinstance(address, IPv6Address) and int(address) >> 32 in _EMBEDDED_IPV4_PREFIXES:
        address = IPv4Address(int(address) & 0xFFFFFFFF)
    return any(address in ip_network(network) for network in _PRIVATE_NETWORKS.split())


def _normalize_host(host: str) -> str:
    if ":" in host:
        address = IPv6Address(host.partition("%")[0])
        return str(address.ipv4_mapped or address)
    host = unquote(host)
    if not host.isascii():
        host = host.encode("idna").decode()
    host = host.lower().rstrip(".")
    if not _HOST_NAME.fullmatch(host):
        raise ValueError
    labels = host.split(".")
    return _normalize_ipv4_address(labels) if _NUMERIC_LABEL.fullmatch(labels[-1]) else host


def _normalize_ipv4_address(labels: list[str]) -> str:
    """Return the dotted quad for one to four decimal, octal or hex `labels`; the last fills the other bytes."""
    *leading_bytes, last_number = (
        int(label[2:] or "0", 16) if label.startswith("0x") else int(label, 8 if label[0] == "0" else 10)
        for label in labels
    )
    remaining_byte_count = 4 - len(leading_bytes)
    if remaining_byte_count < 1 or last_number >= 256**remaining_byte_count:
        raise ValueError
    return str(IPv4Address(bytes(leading_bytes) + last_number.to_bytes(remaining_byte_count)))
