import pytest

from dswr_server.secrets import is_secret_variable, mask_api_key_in_response, mask_known_secret


def test_known_secret_is_masked_only_from_16_characters():
    assert mask_known_secret("a 0123456789abcdef b", "0123456789abcdef") == "a *** b"
    assert mask_known_secret("a 0123456789abcde b", "0123456789abcde") == "a 0123456789abcde b"


def test_api_key_is_masked_in_escaped_response():
    assert mask_api_key_in_response(rb"sk\-0123456789abcdef", "sk-0123456789abcdef") == rb"sk\-***"
    assert mask_api_key_in_response(b"a test page", "sk-test") == b"a test page"


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("GITHUB_TOKEN", "x", True),
        ("pgpassword", "x", True),
        ("DEEPSEEK_BASE_URL", "x", True),
        ("DATABASE_URL", "postgres://me:pw@db/app", True),
        ("DOCS_URL", "https://example.org/@me", False),
        ("LANG", "C", False),
    ],
)
def test_detect_secret_variable(name, value, expected):
    assert is_secret_variable(name, value) is expected
