import pytest

from dswr.secrets import (
    is_connection_secret,
    is_displayable,
    is_likely_secret,
    is_possible_secret,
    quote_value,
)

TOKEN_SUFFIX = "a1B2" * 9


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("GITHUB_TOKEN", "abcdef"),
        ("apiKey", "abcdef"),
        ("X-API-Key", "abcdef"),
        ("--password", "hunter2"),
        ("AWS_SECRET_ACCESS_KEY", "/abc+def/ghi"),
        ("TOKEN", "123456789012345"),
        ("TOKEN", "${PREFIX}abcdef"),
        ("TOKEN", "${TOKEN:-abcdef}"),
        ("Authorization", "Bearer abcdef"),
        ("", "Bearer " + TOKEN_SUFFIX),
        ("", "Basic dXNlcjpwYXNz"),
        ("", "sk-" + TOKEN_SUFFIX),
        ("", "ghp_" + TOKEN_SUFFIX),
        ("LOG", "AKIA" + "A1" * 8),
        ("", "postgres://me:pw@db/app"),
        ("", "https://example.com/mcp?x=1&api_key=abcdef"),
        ("", "--token=abcdef"),
        ("", "run --api-key abcdef"),
        ("", "X-Api-Key: abcdef"),
        ("", "Authorization:abcdef"),
        ("", '{"token":"abcdef"}'),
    ],
)
def test_detect_likely_secret(name, value):
    assert is_likely_secret(name, value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("MAX_TOKENS", "4096"),
        ("TOKEN_FILE", "/x"),
        ("TOKEN_FILE", "token.txt"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "~/key.json"),
        ("TOKEN", "${TOKEN}"),
        ("TOKEN", "${TOKEN:-}"),
        ("TOKEN", "$TOKEN"),
        ("TOKEN", "{env:TOKEN}"),
        ("TOKEN", ""),
        ("USE_AUTH", "false"),
        ("AUTH_MODE", "oauth"),
        ("--auth", "oauth"),
        ("--no-auth", "stdio"),
        ("--key", "certs/server.pem"),
        ("AUTHOR", "somebody"),
        ("TOKENIZER", "sentencepiece"),
        ("PROJECT_KEY", "DOCS"),
        ("bearer_token_env_var", "DOCS_TOKEN"),
        ("Authorization", "Bearer ${env:TOKEN}"),
        ("", "postgres://me:${PASSWORD}@db/app"),
        ("", "ssh://git@example.com:22/a"),
        ("", "https://example.com/mcp?tools=search"),
        ("", "--token-file=/run/token"),
        ("", "task-management-server-for-teams-2"),
        ("", "Prefer basic functions and bearer tokens."),
    ],
)
def test_accept_non_secret(name, value):
    assert not is_likely_secret(name, value)


def test_quote_only_printable_non_secret_value():
    assert [quote_value(text) for text in ("force", "sk-" + TOKEN_SUFFIX, "\x1b[2J")] == [
        '"force"',
        *["this value"] * 2,
    ]


@pytest.mark.parametrize(
    ("name", "value"),
    [("SESSION", "abc"), ("WEBHOOK", "https://example.com/a"), ("", "x9y8z7w6v5"), ("", "mysql -phunter")],
)
def test_detect_possible_secret_that_is_not_likely(name, value):
    assert (is_possible_secret(name, value), is_likely_secret(name, value)) == (True, False)


def test_possible_secret_includes_likely_secret_but_not_ordinary_value():
    assert is_possible_secret("", "postgres://me:pw@db/app")
    assert not is_possible_secret("LOG_LEVEL", "debug")


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("mode", "live", True),
        ("mode", None, True),
        ("mode", False, True),
        ("count", 999_999, True),
        ("count", -1_000_000, False),
        ("mode", "a" * 25, False),
        ("mode", "hunter2", False),
        ("password", "hunter", False),
        ("mode", ["live"], False),
    ],
)
def test_display_only_short_words_and_small_scalars(name, value, expected):
    assert is_displayable(name, value) is expected


def test_detect_connection_secret_by_name():
    assert all(
        map(is_connection_secret, ["ansible_password", "ansible_become_pass", "ansible_ssh_private_key"])
    )
    assert not any(map(is_connection_secret, ["ansible_ssh_private_key_file", "ansible_user", "password"]))
