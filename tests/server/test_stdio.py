"""Tests of the real server as a child process."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import mcp
import pytest

from dswr_server.app import build_server
from dswr_server.settings.resolver import Settings
from dswr_server.tool import Tool
from tests.support.deepseek import Reply
from tests.support.mcp_client import REVISIONS, SERVER_COMMAND, StdioClient, get_result_text
from tests.support.processes import wait_until

SEARCH, FETCH = "deepseek_web_search", "deepseek_fetch"
URL = "https://example.org/"


def list_tools(client):
    return {tool["name"]: tool for tool in client.call_method("tools/list", {})["result"]["tools"]}


@pytest.mark.parametrize("revision", REVISIONS)
def test_server_supports_protocol_revision(api, revision):
    api.pages[URL] = ("Long", "深度 " * 9_000)
    with StdioClient(os.environ, revision, name="pi") as client:
        assert revision in (
            client.handshake_result.get("protocolVersion"),
            *client.handshake_result.get("supportedVersions", ()),
        )
        assert list(client.handshake_result["capabilities"]) == ["tools"]
        tools = list_tools(client)
        search_result, fetch_result = client.call_tool(SEARCH, query="cats"), client.call_tool(FETCH, url=URL)
    assert list(tools) == [SEARCH, FETCH]
    for tool in tools.values():
        assert tool["annotations"]["readOnlyHint"] and tool["_meta"]["anthropic/alwaysLoad"]
        assert "outputSchema" not in tool
    assert "Result 1 for cats" in get_result_text(search_result) and "structuredContent" not in search_result
    assert (
        get_result_text(fetch_result).startswith("# Long")
        and 19_000 < len(get_result_text(fetch_result).encode()) < 20_480
    )
    assert (client.process.returncode, client.log) == (0, "")


def test_official_python_client(api):
    async def call_tools():
        server_parameters = mcp.StdioServerParameters(
            command=SERVER_COMMAND[0], args=list(SERVER_COMMAND[1:]), env=dict(os.environ)
        )
        async with mcp.Client(mcp.stdio_client(server_parameters, errlog=subprocess.DEVNULL)) as client:
            return await client.call_tool(SEARCH, {"query": "cats"}), await client.call_tool(
                FETCH, {"url": URL}
            )

    search_result, fetch_result = asyncio.run(call_tools())
    assert (
        "Result 1 for cats" in search_result.content[0].text
        and f"Fetched {URL}" in fetch_result.content[0].text
    )


TYPESCRIPT_CLIENT = """
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
const [mode, command, ...args] = process.argv.slice(1);
const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
await client.listTools();
const found = await client.callTool({ name: "deepseek_web_search", arguments: { query: "cats" } });
const page = await client.callTool({ name: "deepseek_fetch", arguments: { url: "https://example.org/" } });
console.log(JSON.stringify([client.getNegotiatedProtocolVersion(), found, page]));
await client.close();
"""


@pytest.mark.e2e
@pytest.mark.parametrize(("mode", "revision"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_official_typescript_client(api, mode, revision):
    tools_directory = Path(os.environ.get("DSWR_TOOLS", "/tmp/dswr-tools"))
    if not (tools_directory / "agents/node_modules/@modelcontextprotocol/client").exists():
        pytest.skip(f"no TypeScript client in {tools_directory}")
    command = [
        tools_directory / "node/bin/node",
        "--input-type=module",
        "-e",
        TYPESCRIPT_CLIENT,
        mode,
        *SERVER_COMMAND,
    ]
    negotiated_revision, search_result, fetch_result = json.loads(
        subprocess.check_output(command, cwd=tools_directory / "agents", timeout=60)
    )
    assert negotiated_revision == revision
    assert "Result 1 for cats" in get_result_text(search_result) and f"Fetched {URL}" in get_result_text(
        fetch_result
    )


def test_plugin_supplies_key_when_environment_has_none(api, config_file, monkeypatch):
    config_file.write_text('{"count": "many"}')
    for name in "DEEPSEEK_API_KEY", "SSL_CERT_FILE":
        monkeypatch.setenv(name, f"${{{name}}}")
    monkeypatch.setenv("DEEPSEEK_ENABLE_FETCH", "false")
    with StdioClient(os.environ, command=(sys.executable, "-v", *SERVER_COMMAND[1:])) as client:
        assert list(list_tools(client)) == [SEARCH]
        assert "no such tool" in client.call_method("tools/call", {"name": FETCH})["error"]["message"]
        error_result = client.call_tool(SEARCH, query="cats")
        search_result = client.call_tool(
            SEARCH, {"dswr/apiKey": api.key, "dswr/structured": True}, query="cats"
        )
    assert error_result["isError"] and get_result_text(error_result).startswith("Error: No DeepSeek API key")
    assert {"url", "title", "content", "published"} <= search_result["structuredContent"]["results"][0].keys()
    assert "config.json: count" in client.log and api.key not in client.log
    assert "dswr_server.retrieval" in client.log and "dswr_server.delegate" not in client.log
    assert "dswr_server.settings.delegation" not in client.log and "import 'json5'" not in client.log


def test_cancelling_call_or_closing_stdin_aborts_request(api):
    def start_stalled_call():
        api.queue_replies(Reply(stall=True))
        request_count = len(api.requests)
        client.send_request("tools/call", {"name": FETCH, "arguments": {"url": URL}})
        wait_until(lambda: len(api.requests) > request_count, 20)
        return api.requests[request_count]

    with StdioClient(os.environ) as client:
        cancelled_request = start_stalled_call()
        client.send_notification("notifications/cancelled", {"requestId": client.last_id})
        assert cancelled_request.abandoned.wait(10)
        assert "Result 1" in get_result_text(client.call_tool(SEARCH, query="cats"))
        pending_request = start_stalled_call()
    assert pending_request.abandoned.wait(10)
    assert client.process.returncode == 0


def test_server_starts_with_only_delegation_tools(api, tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    variables = {"DEEPSEEK_ENABLE_SEARCH": "off", "DEEPSEEK_ENABLE_FETCH": "off", "DEEPSEEK_DELEGATE": "1"}
    with StdioClient(os.environ | variables) as client:
        tools = list_tools(client)
    assert "deepseek_task" in tools and SEARCH not in tools


def test_unexpected_exception_becomes_error_result_without_secrets(api, capsys):
    async def raise_error(call):
        raise KeyError(api.key)

    async def call_tools():
        async with mcp.Client(
            build_server([Tool("crash", "", {"type": "object"}, raise_error)], Settings())
        ) as client:
            return await client.call_tool("crash", {})

    result, log = asyncio.run(call_tools()), capsys.readouterr().err
    assert result.is_error and "KeyError" in result.content[0].text and "KeyError" in log
    assert api.key not in result.content[0].text + log
