import json
import subprocess
import sys

import pytest

from dswr_server import cli
from tests.support.deepseek import Reply


def test_search_and_fetch_print_text_or_json(api, capsys):
    assert cli.run_search("cats", count=1) == 0
    assert capsys.readouterr().out.startswith("1. Result 1 for cats")
    assert cli.run_search("cats", count=2, as_json=True) == 0
    search_result = json.loads(capsys.readouterr().out)
    assert (search_result["format"], search_result["query"], len(search_result["results"])) == (1, "cats", 2)
    api.pages["https://example.org"] = ("", "one \x1b[2Jtwo")
    assert cli.run_fetch("https://example.org") == 0
    assert capsys.readouterr().out == "one [2Jtwo\n"
    assert cli.run_fetch("https://example.org", offset=1, max_chars=2, as_json=True) == 0
    page = json.loads(capsys.readouterr().out)
    assert (page["content"], page["truncated"], page["nextOffset"]) == ("ne", True, 3)


def test_errors_set_exit_codes(api, capsys):
    assert cli.run_search(" ") == cli.show_config(" ") == 2
    assert cli.run_fetch("https://example.org/a.pdf", as_json=True) == 1
    out, err = capsys.readouterr()
    assert "HTTP 404" in json.loads(out)["error"] and "HTTP 404" in err


@pytest.mark.parametrize(
    "content", ["{broken", '{"fetchAllowedDomains": ["not a domain"], "includeDomains": 7}']
)
def test_no_request_is_sent_when_restrictions_are_invalid(api, config_file, capsys, content):
    config_file.write_text(content)
    assert cli.run_search("cats") == cli.run_fetch("https://example.org") == 1
    assert capsys.readouterr().err.count("Nothing is sent") == 2
    assert not api.requests


def test_search_and_fetch_do_not_import_sdk_or_delegation(api):
    code = (
        "import sys; from dswr_server import cli; cli.run_search('cats'); cli.run_fetch('https://example.org');"
        "prefixes = 'mcp', 'dswr_server.delegate', 'dswr_server.settings.delegation';"
        "print([name for name in sys.modules if name.startswith(prefixes)])"
    )
    out = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "Result 1" in out and "Fetched" in out and out.endswith("\n[]\n")


def test_config_shows_values_and_sources(api, config_file, monkeypatch, capsys):
    assert cli.show_config(None) == 0
    assert f"{config_file} (missing)" in capsys.readouterr().out
    config_file.write_text('{"count": 2}')
    monkeypatch.setenv("DEEPSEEK_MAX_STEPS", "9")
    assert cli.show_config("cats") == 0
    out, err = capsys.readouterr()
    lines = {"count = 2 (file)", "maxResults = 2 (count)", "language = unset (default)", "maxSteps = 9 (env)"}
    assert lines <= set(out.splitlines())
    assert "Results: 2, in " in out and "Result 2 for cats" in out
    assert api.key not in out and err == ""


@pytest.mark.parametrize(
    ("variable", "warning"),
    [
        ("DEEPSEEK_SEARCH_CUONT", 'did you mean "DEEPSEEK_SEARCH_COUNT"'),
        ("DEEPSEEK_MAX_RETRIES", "from 0 to 5"),
    ],
)
def test_config_fails_on_unknown_or_invalid_variable(api, monkeypatch, capsys, variable, warning):
    monkeypatch.setenv(variable, "lots")
    assert cli.show_config(None) == 1
    assert warning in capsys.readouterr().err


def test_key_source_and_balance_checks(api, monkeypatch, capsys):
    assert cli.show_key_source() == cli.show_balance() == 0
    assert [(request.method, request.path) for request in api.requests] == [("GET", "/user/balance")]
    api.queue_replies(Reply({"is_available": False}))
    assert cli.show_balance() == 1
    monkeypatch.setenv("DEEPSEEK_API_KEY", "sk-wrong")
    assert cli.show_balance() == 1
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    assert cli.show_key_source() == cli.show_balance() == 1
    lines = capsys.readouterr().out.splitlines()
    expected = ["from DEEPSEEK_API_KEY", "has funds", "top up", "HTTP 401", "No DeepSeek", "No DeepSeek"]
    assert all(part in line and "sk-" not in line for part, line in zip(expected, lines, strict=True))
    assert cli.show_config("cats") == 1


def test_server_does_not_start_without_tools(api, monkeypatch, capsys):
    monkeypatch.setenv("DEEPSEEK_ENABLE_SEARCH", "false")
    monkeypatch.setenv("DEEPSEEK_ENABLE_FETCH", "0")
    assert cli.run_server(delegate=False) == 1
    assert "both off" in capsys.readouterr().err
