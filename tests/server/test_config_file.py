import json

import pytest

from dswr_server.settings.json_file import MAX_FILE_BYTES, MAX_JSON5_CHARACTERS, read_json5_object
from dswr_server.settings.problems import find_setting_problems
from dswr_server.settings.resolver import Settings
from dswr_server.settings.retrieval import BLOCKED_DOMAINS, COUNT, SEARCH_ENABLED

COMMENTED_CONFIG = '// comment\r\n{\r\n"count": 7, /* comment */\r\n"blockedDomains": ["a.com",],\r\n}\r\n'


@pytest.mark.parametrize(
    ("data", "expected_count", "expected_problem"),
    [
        (b'\xef\xbb\xbf{\r\n"count": 7\r\n}\r\n', 7, None),
        ('{"count": 7}'.encode("utf-16"), 7, None),
        (b"", 10, None),
        (b"\xef\xbb\xbf\r\n", 10, None),
        (b'{"count": 7, "maxSteps": 9, "language": null}', 7, None),
        (b'{"$schema": "schema.json", "count": 7}', 7, None),
        (b'{\n// comment\n"count": 7}', 7, None),
        (COMMENTED_CONFIG.encode("utf-8-sig"), 7, None),
        (COMMENTED_CONFIG.encode("utf-16"), 7, None),
        (b"{count: 7, language: 'en'}", 7, None),
        (b'// {"count": 7}', 10, None),
        (b'{\r\n// comment\r\n"count": hunter2}', 10, "line 3, column 10 is not valid JSON"),
        (b'{"count": 7, // comment', 10, "line 1, column 24 is not valid JSON"),
        (b'/* {"count": 7}', 10, "line 1, column 16 is not valid JSON"),
        (b"[]", 10, "one JSON object"),
        (b'{"count": "\xff"}', 10, "utf-8"),
        (b'{"count": 7, "cuont": 1}', 7, 'did you mean "count"'),
        (b'{"count": 7, "searchEnabled": false}', 7, "set DEEPSEEK_ENABLE_SEARCH"),
        (b'{"count": 7, "apiKey": "hunter2"}', 7, "the API key is not a setting"),
        (b'{"count": 7, "sk-hunter2": 1}', 7, '"***" is not a setting'),
        pytest.param(b"[" * 1_000_000, 10, "nested too deeply", id="deep JSON"),
        pytest.param(b"{a: " + b"[" * 10_000, 10, "nested too deeply", id="deep JSON5"),
        pytest.param(b"{}//" + b" " * MAX_JSON5_CHARACTERS, 10, "32,000 characters", id="large JSON5"),
        pytest.param(b"{}" + b" " * MAX_FILE_BYTES, 10, "larger than 8 MiB", id="large JSON"),
    ],
)
def test_read_config_file_variant(config_file, data, expected_count, expected_problem):
    config_file.write_bytes(data)
    settings = Settings()
    problems = list(find_setting_problems(settings, include_delegation=False))
    assert (settings[COUNT], settings[SEARCH_ENABLED]) == (expected_count, True)
    assert len(problems) == (1 if expected_problem else 0)
    for problem in problems:
        assert str(config_file) in problem and expected_problem in problem and "hunter2" not in problem


def test_json5_size_limit_does_not_apply_to_strict_json(config_file):
    domains = tuple(f"site-{index}.org" for index in range(MAX_JSON5_CHARACTERS // 10))
    config_file.write_text(json.dumps({"blockedDomains": domains}))
    assert Settings()[BLOCKED_DOMAINS] == domains


def test_missing_file_is_empty_and_unreadable_file_is_reported(config_file):
    assert read_json5_object(config_file) == {}
    config_file.mkdir()
    assert Settings().file_problem == f"{config_file} cannot be used: Is a directory"


def test_xdg_config_home_selects_directory(tmp_path):
    (tmp_path / "deepseek-web-retrieval").mkdir()
    (tmp_path / "deepseek-web-retrieval/config.json").write_text('{"count": 3}')
    assert Settings({"HOME": str(tmp_path / "home"), "XDG_CONFIG_HOME": str(tmp_path)})[COUNT] == 3
