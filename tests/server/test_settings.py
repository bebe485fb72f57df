import json
import subprocess
import sys

import jsonschema
import pytest

from dswr_server.settings import (
    ALL_SETTINGS,
    encode_as_environment,
    get_forwarded_variables,
    get_setting,
    render_settings_table,
    validate_setting,
)
from dswr_server.settings.resolver import Settings
from dswr_server.settings.retrieval import BLOCK_PRIVATE_HOSTS, COUNT, RETRIEVAL_SETTINGS
from dswr_server.settings.types import OptOutSetting


def test_environment_overrides_file_and_file_overrides_default(config_file, monkeypatch):
    assert Settings().resolve_setting(COUNT) == (10, "default", ())
    config_file.write_text('{"count": 20}')
    assert Settings().resolve_setting(COUNT) == (20, "file", ())
    monkeypatch.setenv("DEEPSEEK_SEARCH_COUNT", " 30 ")
    assert Settings().resolve_setting(COUNT) == (30, "env", ())


@pytest.mark.parametrize(
    ("name", "text", "expected_value", "is_reported"),
    [
        ("count", "7", 7, False),
        ("count", "99", 50, True),
        ("count", "-1", 1, True),
        ("count", "2.5", 10, True),
        ("count", "nan", 10, True),
        ("count", "many", 10, True),
        ("count", "", 10, False),
        ("count", "${DEEPSEEK_SEARCH_COUNT}", 10, False),
        ("count", "$DEEPSEEK_SEARCH_COUNT", 10, False),
        ("minRerank", "1.5", 1.5, False),
        ("minRerank", "3.5", 3, True),
        ("minRerank", "nan", 0, True),
        ("searchEnabled", "Off", False, False),
        ("searchEnabled", "true", True, False),
        ("searchEnabled", "maybe", True, True),
        ("structuredContent", "maybe", False, True),
        ("reasoningEffort", "High", "high", False),
        ("reasoningEffort", "extreme", "low", True),
        ("blockedDomains", "HTTPS://A.com:8/x, *.b.org.,", ("a.com", "b.org"), False),
        ("blockedDomains", "a.com,not a domain", ("a.com",), True),
        ("language", "zh, en", "zh,en", False),
        ("language", "zh; en", "", True),
        ("searchLocalization", "zh-CN", "", True),
        ("baseUrl", "https://gateway.example/v1/", "https://gateway.example", False),
        ("baseUrl", "https://gateway.example/API/beta", "https://gateway.example/API", False),
        ("baseUrl", "https://gateway.example/?a=b", "https://api.deepseek.com", True),
        ("baseUrl", "ftp://gateway.example", "https://api.deepseek.com", True),
    ],
)
def test_resolve_environment_variable(name, text, expected_value, is_reported, tmp_path):
    setting = get_setting(name)
    resolved = Settings({"HOME": str(tmp_path), setting.environment_variable: text}).resolve_setting(setting)
    assert (resolved.value, bool(resolved.problems)) == (expected_value, is_reported)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, True) for text in ("true", "1", "yes", "on", "TRUE")),
        *((text, False) for text in ("false", "0", "no", "off", "Off")),
    ],
)
def test_boolean_variable_overrides_opposite_value_in_file(config_file, monkeypatch, text, expected):
    setting = get_setting("structuredContent")
    config_file.write_text(json.dumps({setting.name: not expected}))
    monkeypatch.setenv(setting.environment_variable, text)
    assert setting.decode_value(text) is expected
    assert Settings().resolve_setting(setting) == (expected, "env", ())


def test_environment_cannot_reenable_opt_out_setting(config_file, monkeypatch):
    config_file.write_text('{"fetchBlockPrivateHosts": false}')
    monkeypatch.setenv("DEEPSEEK_FETCH_BLOCK_PRIVATE_HOSTS", "true")
    assert Settings().resolve_setting(BLOCK_PRIVATE_HOSTS) == (False, "file", ())


@pytest.mark.parametrize(
    ("name", "value", "layer", "message"),
    [
        ("maxResult", 1, "file", 'did you mean "maxResults"'),
        ("DEEPSEEK_SEARCH_COUNT", 1, "env", 'did you mean "count"'),
        ("count", 51, "file", "from 1 to 50"),
        ("count", True, "env", "whole number"),
        ("minRerank", 3.5, "file", "a number from 0 to 3"),
        ("structuredContent", 1, "file", "true or false"),
        ("reasoningEffort", "extreme", "file", "one of low, medium"),
        ("language", 5, "file", "language codes"),
        ("fetchEnabled", False, "file", "cannot go in the shared file"),
        ("allowUnknownAuthority", True, "env", "only be switched off"),
        ("blockedDomains", ["a.com", 5], "file", "list of domains"),
        ("baseUrl", "https://me:secret@example.org", "file", "without a password"),
    ],
)
def test_validate_setting_rejects_value(name, value, layer, message):
    with pytest.raises(ValueError, match=message):
        validate_setting(name, value, layer)


def test_agent_override_round_trips_through_environment(config_file, tmp_path):
    config_file.write_text(json.dumps({"count": 9, "blockedDomains": ["a.com"]}))
    overrides = {
        "count": (5, "5"),
        "minRerank": (1.5, "1.5"),
        "maxCost": (3.0, "3"),
        "blockedDomains": ((), ","),
        "includeDomains": (("a.org", "b.org"), "a.org,b.org"),
        "fetchEnabled": (False, "false"),
        "structuredContent": (True, "true"),
        "language": ("zh,en", "zh,en"),
        "reasoningEffort": ("high", "high"),
        "maxSteps": (7, "7"),
    }
    expected = {name: value for name, (value, _) in overrides.items()}
    for name, value in expected.items():
        validate_setting(name, value, "env")
    variables = encode_as_environment(expected)
    assert variables == {
        get_setting(name).environment_variable: text for name, (_, text) in overrides.items()
    }
    settings = Settings({"HOME": str(tmp_path), **variables})
    assert {name: settings[get_setting(name)] for name in expected} == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("count", {"type": "integer", "default": 10, "minimum": 1, "maximum": 50}),
        ("maxResults", {"type": "integer", "minimum": 0, "maximum": 50}),
        ("minRerank", {"type": "number", "default": 0, "minimum": 0, "maximum": 3}),
        ("structuredContent", {"type": "boolean", "default": False}),
        ("thinking", {"enum": ["enabled", "disabled"]}),
        ("language", {"type": "string"}),
        ("blockedDomains", {"type": ["array", "string"], "items": {"type": "string"}}),
    ],
)
def test_json_schema_of_each_type(name, expected):
    setting = get_setting(name)
    assert setting.build_json_schema() == {"description": setting.description, **expected}


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("maxResults", -1, "follows count"),
        ("maxResults", 0, "0"),
        ("minRerank", 3.0, "3"),
        ("structuredContent", False, "false"),
        ("language", "", "unset"),
        ("blockedDomains", (), "unset"),
        ("blockedDomains", ("a.org", "b.org"), "a.org,b.org"),
    ],
)
def test_format_value_for_display(name, value, expected):
    assert get_setting(name).format_value(value) == expected


def test_registry_is_consistent():
    assert len({setting.name for setting in ALL_SETTINGS}) == len(ALL_SETTINGS)
    assert len({setting.environment_variable for setting in ALL_SETTINGS}) == len(ALL_SETTINGS)
    retrieval_variables = get_forwarded_variables(False)
    for setting in ALL_SETTINGS:
        schema = setting.build_json_schema()
        if "default" in schema:
            jsonschema.validate(schema["default"], schema)
            decoded_default = setting.decode_value(setting.encode_value(setting.default))
            if isinstance(setting, OptOutSetting):
                assert (setting.default, decoded_default) == (True, None)
            else:
                assert setting.validate_value(decoded_default) == setting.default
        assert setting.environment_variable in get_forwarded_variables(True)
        assert (
            (setting.environment_variable in retrieval_variables)
            == (f"`{setting.environment_variable}`" in render_settings_table())
            == (setting in RETRIEVAL_SETTINGS)
        )
    assert {"DEEPSEEK_API_KEY", "https_proxy", "HTTPS_PROXY", "SSL_CERT_FILE"} <= set(retrieval_variables)


def list_imported_modules(statement):
    code = f"import sys; initial = set(sys.modules); {statement}; print(*set(sys.modules) - initial)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_registry_imports_no_heavy_modules():
    modules = list_imported_modules("from dswr_server.settings import ALL_SETTINGS")
    assert "dswr_server.settings.retrieval" in modules
    assert modules.isdisjoint(
        {"asyncio", "dataclasses", "difflib", "httpx2", "ipaddress", "json5", "mcp", "ssl"}
    )


def test_routing_constants_do_not_import_registry():
    modules = list_imported_modules("from dswr_server.settings import ROUTES, ROUTING_KEYS")
    assert modules == {"dswr_server", "dswr_server.settings", "dswr_server.settings.routing"}
