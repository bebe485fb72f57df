"""Tests of the URL checks as pure functions. No test opens a connection."""

import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dswr_server.errors import ToolError
from dswr_server.hosts import is_private_host, parse_host
from dswr_server.retrieval.policy import validate_fetch_url
from dswr_server.settings.resolver import Settings
from tests.server.hypothesis_settings import fast_settings

PRIVATE_HOSTS = """
    localhost LOCALHOST. a.localhost printer.local db.internal nas.lan x.home.arpa wiki 0.0.0.0 0 10.1.2.3
    100.64.0.1 169.254.1.1 172.31.0.1 192.168.0.1 198.19.0.1 224.0.0.1 255.255.255.255
    2130706433 0x7f.1 0X7F000001 0177.0.0.1 127.1 127.0.0.1. %31%32%37.0.0.1
    １２７。０。０。１ ｌｏｃａｌｈｏｓｔ ⑩.0.0.1
    [::] [::1] [fd00::1] [fe80::1%25eth0] [::ffff:127.0.0.1] [::ffff:7f00:1] [::10.0.0.1] [64:ff9b::a00:1]
"""
PUBLIC_HOSTS = """
    example.org notlocal.com local.example.org 172.32.0.1 100.128.0.1 bücher.de
    [2001:db8::1] [::ffff:203.0.113.7]
"""


def test_private_hosts_are_detected_in_any_notation():
    assert [
        host for host in PRIVATE_HOSTS.split() if not is_private_host(parse_host(f"http://{host}:80/"))
    ] == []
    assert [host for host in PUBLIC_HOSTS.split() if is_private_host(parse_host(f"http://{host}/"))] == []


@pytest.mark.parametrize(
    "url",
    [
        *("", "example.org", "file:///etc/hosts", "http://", "http://me:secret@example.org", "http://[::1"),
        *("http://example.org:x", "http://a b/", "http://a\\.example.org", "http://exam\nple.org"),
        *("http://1.2.3.4.5", "http://256.0.0.1", "http://4294967296", "http://09.0.0.1"),
        pytest.param("http://example.org/" + "a" * 8192, id="long"),
    ],
)
def test_malformed_url_is_rejected(url, tmp_path):
    with pytest.raises(ToolError, match="cannot be fetched") as error_info:
        validate_fetch_url(url, Settings({"HOME": str(tmp_path)}))
    assert "secret" not in str(error_info.value)


def test_domain_lists_match_subdomains_and_blocklist_takes_precedence(tmp_path):
    variables = {
        "DEEPSEEK_FETCH_ALLOWED_DOMAINS": "example.org,bücher.de,nas.lan",
        "DEEPSEEK_FETCH_BLOCKED_DOMAINS": "ads.example.org",
    }
    settings = Settings({"HOME": str(tmp_path), **variables})
    for host in "example.org", "docs.EXAMPLE.org.", "xn--bcher-kva.de":
        validate_fetch_url(f"https://{host}/", settings)
    reasons_by_host = {"x.ads.example.org": "Blocked", "notexample.org": "Allowed", "nas.lan": "private"}
    for host, reason in reasons_by_host.items():
        with pytest.raises(ToolError, match=reason):
            validate_fetch_url(f"https://{host}/", settings)
    validate_fetch_url(
        "http://nas.lan", Settings(settings.environ | {"DEEPSEEK_FETCH_BLOCK_PRIVATE_HOSTS": "no"})
    )


@fast_settings
@given(st.binary(min_size=4, max_size=4), st.integers(0, 3), st.sampled_from(["{}", "0x{:x}", "0{:o}"]))
def test_numeric_hosts_match_inet_aton(address, split_index, number_format):
    host = ".".join(
        number_format.format(n) for n in (*address[:split_index], int.from_bytes(address[split_index:]))
    )
    assert parse_host(f"http://{host}/") == socket.inet_ntoa(socket.inet_aton(host))
