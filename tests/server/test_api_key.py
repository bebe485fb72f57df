import pytest

from dswr_server.client.api_key import find_api_key
from dswr_server.errors import ToolError
from dswr_server.settings.resolver import Settings


@pytest.mark.parametrize("unset_value", ["", " ", "${DEEPSEEK_API_KEY}", "${env:DEEPSEEK_API_KEY}"])
def test_key_source_precedence(config_file, tmp_path, monkeypatch, api, unset_value):
    key_path, fallback_path = config_file.with_name("api-key"), tmp_path / ".deepseek-mcp/api-key"
    fallback_path.parent.mkdir()
    fallback_path.write_text("fallback\n")
    key_path.write_bytes(b"\xef\xbb\xbfprimary\r\n")
    key = find_api_key(Settings(), "stored")
    assert key.value == api.key and api.key not in repr(key)
    monkeypatch.setenv("DEEPSEEK_API_KEY", unset_value)
    settings = Settings()
    assert find_api_key(settings, "stored").value == "stored"
    assert find_api_key(settings).value == "primary"
    key_path.write_text("\n")
    assert find_api_key(settings).value == "fallback"
    fallback_path.unlink()
    with pytest.raises(ToolError, match=r"Save the key in .*api-key.*DEEPSEEK_API_KEY"):
        find_api_key(settings)


@pytest.mark.parametrize("data", [b"# comment\nsk-secret\n", "sk-secret".encode("utf-16")])
def test_malformed_key_file_error_names_path_but_not_content(config_file, monkeypatch, data):
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    config_file.with_name("api-key").write_bytes(data)
    with pytest.raises(ToolError, match="api-key contains") as error_info:
        find_api_key(Settings())
    assert "secret" not in str(error_info.value)
