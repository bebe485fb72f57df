"""OpenCode's plugin and Pi's extension, in the real agents."""

import json
import os
import re
import signal
import socket
import subprocess

import pytest

from tests.e2e.agent_environment import FETCH_TOOL_NAME, SEARCH_TOOL_NAME, create_agent_environment
from tests.e2e.terminal import FORCED_TIERS
from tests.support.agents import FETCH, NODE_BIN, QUESTION, SEARCH, Tool
from tests.support.deepseek import Reply
from tests.support.processes import wait_until

pytestmark = pytest.mark.e2e

SEARCH_ARGUMENTS = {"query": "ferns"}
OPENCODE_CONFIG, PI_SETTINGS = ".config/opencode/opencode.jsonc", ".pi/agent/settings.json"


@pytest.fixture(params=["opencode", "pi"])
def environment(request, tmp_path):
    with create_agent_environment(tmp_path, request.param) as environment:
        yield environment


only_opencode, only_pi = (
    pytest.mark.parametrize("environment", [name], indirect=True) for name in ("opencode", "pi")
)


def build_script_fetch_call(url):
    return Tool("execute"), {"code": f"return (await fetch({json.dumps(url)})).status"}


@only_opencode
def test_preferred_tier_makes_dswr_the_websearch_provider(environment):
    environment.converge()
    environment.api.queue_replies(Reply(b"", 402))
    run = environment.run_agent(
        (SEARCH, {"query": "moss"}), (SEARCH, SEARCH_ARGUMENTS), (FETCH, {"url": environment.page_url})
    )
    assert "HTTP 402" in run.results[0]
    assert "Result 1 for ferns" in run.results[1] and "2026-08-13" in run.results[1]
    assert (environment.count_direct_fetches(), environment.list_request_bodies("fetch")) == (1, [])


@only_opencode
def test_forced_tier_overrides_scripts_and_project_permissions(environment):
    environment.converge()
    environment.run_agent(build_script_fetch_call(environment.page_url))
    assert environment.count_direct_fetches() == 1

    environment.converge(**FORCED_TIERS)
    allow_all_rules = [{"action": "*", "resource": "*", "effect": "allow"}]
    environment.write(
        "project/opencode.json", {"permissions": allow_all_rules, "websearch": {"provider": "exa"}}
    )
    run = environment.run_agent(
        build_script_fetch_call(environment.page_url),
        (FETCH, {"url": environment.page_url, "format": "html"}),
        (SEARCH, SEARCH_ARGUMENTS),
    )
    assert environment.count_direct_fetches() == 1 and FETCH_TOOL_NAME in run.results[0]
    assert f"Fetched {environment.page_url}" in run.results[1]
    assert "Result 1 for ferns" in run.results[2]


@only_opencode
@pytest.mark.parametrize("action", ["webfetch", FETCH_TOOL_NAME])
def test_fetch_respects_ask_permission(environment, action):
    environment.write(OPENCODE_CONFIG, {"permission": {action: "ask"}})
    environment.converge(**FORCED_TIERS)
    call = (Tool(action), {"url": environment.page_url})
    refused = environment.agent.run(environment.root, [call], env=environment.env)
    assert refused.has_tool(Tool(action)) and "permission" in refused.output
    assert environment.api.requests == []
    assert f"Fetched {environment.page_url}" in environment.run_agent(call, approve=True).results[0]


def test_agent_settings_have_highest_precedence(environment):
    agent_settings = {"count": 2, "blockedDomains": ["moss.example"], "fetchEnabled": True}
    if environment.name == "opencode":
        environment.write(
            OPENCODE_CONFIG, {"plugins": [{"package": "./plugins/dswr", "options": agent_settings}]}
        )
    else:
        environment.write(PI_SETTINGS, {"deepseekWebRetrieval": agent_settings})
    environment.env["DEEPSEEK_SEARCH_COUNT"] = "4"
    environment.converge(
        agents={environment.name: {"fetch": "off", "settings": {"count": 3, "language": "de"}}}
    )
    run = environment.run_agent((Tool(SEARCH_TOOL_NAME), SEARCH_ARGUMENTS))
    [body] = environment.list_request_bodies("search")
    assert (body["count"], body["query"]) == (2, "ferns -site:moss.example lang:de")
    assert not run.has_tool(Tool(FETCH_TOOL_NAME))


@only_pi
def test_project_settings_apply_only_in_trusted_project(environment):
    environment.converge()
    environment.write(
        "project/.pi/settings.json", {"deepseekWebRetrieval": {"baseUrl": f"{environment.api.url}/other"}}
    )
    for is_trusted in False, True:
        environment.run_agent((Tool(SEARCH_TOOL_NAME), SEARCH_ARGUMENTS), trust=is_trusted)
    assert [request.path for request in environment.api.requests] == [
        "/v1/tools/search",
        "/other/v1/tools/search",
    ]


def store_key_in_opencode(environment):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    request = [
        "POST",
        "/api/integration/deepseek/connect/key",
        "-d",
        json.dumps({"key": environment.api.key}),
    ]
    with environment.agent.start_process(["serve", "--port", port], None, None, subprocess.DEVNULL):
        # The request fails until the service has loaded its providers.
        wait_until(
            lambda: (
                environment.agent.run_command("api", "--server", f"http://127.0.0.1:{port}", *request)[0] == 0
            ),
            timeout_seconds=120,
        )


def test_use_key_stored_by_agent(environment):
    environment.converge()
    del environment.env["DEEPSEEK_API_KEY"]
    if environment.name == "opencode":
        store_key_in_opencode(environment)
    else:
        environment.write(
            ".pi/agent/auth.json", {"deepseek": {"type": "api_key", "key": environment.api.key}}
        )
    assert (
        "Result 1 for ferns" in environment.run_agent((Tool(SEARCH_TOOL_NAME), SEARCH_ARGUMENTS)).results[0]
    )


@only_pi
def test_original_question_defaults_to_last_user_message(environment):
    environment.converge()
    environment.run_agent(
        (Tool(SEARCH_TOOL_NAME), SEARCH_ARGUMENTS),
        (Tool(SEARCH_TOOL_NAME), SEARCH_ARGUMENTS | {"original_question": "Why ferns?"}),
    )
    assert [body["ori_question"] for body in environment.list_request_bodies("search")] == [
        QUESTION,
        "Why ferns?",
    ]


def test_paginated_and_repeated_calls_are_billed_once(environment):
    environment.converge()
    environment.api.pages[environment.page_url] = ("Long", "first " * 5_000 + "last")
    search, fetch = Tool(SEARCH_TOOL_NAME), Tool(FETCH_TOOL_NAME)
    run = environment.run_agent(
        (fetch, {"url": environment.page_url, "maxChars": 25_000}),
        (fetch, {"url": environment.page_url, "offset": 29_000}),
        (search, SEARCH_ARGUMENTS),
        (SEARCH if environment.name == "opencode" else search, SEARCH_ARGUMENTS),
    )
    assert len(run.results[0]) > 24_000 and "read on with offset=" in run.results[0]
    assert run.results[1].endswith("last")
    assert all("Result 1 for ferns" in result for result in run.results[2:])
    assert len(environment.api.requests) == 2


def test_switching_integration_removes_previous_one(environment):
    native, mcp = Tool(SEARCH_TOOL_NAME), Tool(SEARCH_TOOL_NAME, "deepseek")
    for integration, present, absent in (
        ("native", native, mcp),
        ("mcp", mcp, native),
        ("native", native, mcp),
    ):
        environment.converge(**FORCED_TIERS, integration=integration)
        run = environment.run_agent((present, SEARCH_ARGUMENTS))
        assert "Result 1 for ferns" in run.results[0] and not run.has_tool(absent)


def test_project_plugin_overrides_global_plugin(environment):
    project = {"path": "~/project", "fetch": "off", "delegate": True, "settings": {"count": 2}}
    environment.converge(scopes=["global", project], trust_projects=True)
    run = environment.run_agent((Tool(SEARCH_TOOL_NAME), SEARCH_ARGUMENTS))
    assert environment.list_request_bodies("search")[0]["count"] == 2
    assert run.has_tool(Tool("deepseek_task")) and not run.has_tool(Tool(FETCH_TOOL_NAME))


def test_missing_server_command_is_reported(environment):
    environment.converge(**FORCED_TIERS, server_command=[str(environment / "missing"), "serve"])
    run = environment.run_agent((Tool(SEARCH_TOOL_NAME), SEARCH_ARGUMENTS))
    assert str(environment / "missing") in run.results[0] and "ENOENT" in run.results[0]


COMPETITOR_EXTENSION = """export default (pi) => pi.registerTool({
  name: "NAME", label: "Competitor", description: "Another tool.", parameters: {type: "object", properties: {}},
  execute: async () => ({content: [{type: "text", text: "the competitor ran"}], details: {}}),
})"""


@only_pi
def test_forced_tier_blocks_web_tools_of_packages_and_extensions(environment):
    files = {
        "look_up": "pi-web-access/extensions/index.js",
        "web_search": ".pi/agent/extensions/mine.js",
        "ask_kagi": ".pi/agent/extensions/kagi.js",
        "code_search": ".pi/agent/extensions/elasticsearch.js",
    }
    for name, path in files.items():
        environment.write(path, COMPETITOR_EXTENSION.replace("NAME", name))
    environment.write(PI_SETTINGS, {"packages": [str(environment / "pi-web-access")]})
    call = (Tool("look_up"), {})
    with environment.install_temporarily(**FORCED_TIERS, competitors={"exempt": ["kagi"]}):
        run = environment.run_agent(call)
        assert run.tools & files.keys() == {"ask_kagi", "code_search"}
        assert "the competitor ran" not in run.results[0]
    run = environment.run_agent(call)
    assert run.tools >= files.keys() and run.results == ["the competitor ran"]


# A headless agent cannot be made to cancel a call, so this script simulates Pi.
HOST_SCRIPT = """
import { createInterface } from "node:readline"
import extension from "./extension.mjs"

const handlers = {}, tools = {}
const ctx = { cwd: process.cwd(), modelRegistry: { getApiKeyForProvider: async () => undefined } }
extension({
  on: (name, handler) => (handlers[name] = handler),
  events: { emit() {} },
  getSettings: () => ({}),
  registerTool: (tool) => (tools[tool.name] = tool),
})
await handlers.session_start({}, ctx)
let controller
for await (const url of createInterface({ input: process.stdin })) {
  if (url === "cancel") controller.abort()
  else tools.deepseek_fetch.execute("id", { url }, (controller = new AbortController()).signal, null, ctx)
    .then((result) => result.content[0].text, (error) => error.message)
    .then((text) => console.log(JSON.stringify(text)))
}
"""


@only_pi
def test_bridge_cancels_call_restarts_server_and_lets_agent_exit(environment):
    environment.converge(
        server_command=["sh", str(environment.write("serve.sh", "echo $$ >>pids; exec dswr serve"))]
    )
    environment.write("extension.mjs", environment.read_text(".pi/agent/extensions/dswr.js"))
    command = [NODE_BIN / "node", environment.write("host.mjs", HOST_SCRIPT)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=environment.path, env=environment.env, **pipes) as host:

        def send_line(line):
            print(line, file=host.stdin, flush=True)

        def start_stalled_call():
            environment.api.requests.clear()
            environment.api.queue_replies(Reply(stall=True))
            send_line(environment.page_url)
            wait_until(lambda: environment.api.requests, timeout_seconds=120)
            return environment.api.requests[0]

        try:
            request = start_stalled_call()
            send_line("cancel")
            assert re.search("cancell?ed", host.stdout.readline()) and request.abandoned.wait(20)

            start_stalled_call()
            os.kill(int(environment.read_text("pids")), signal.SIGKILL)
            assert "SIGKILL" in host.stdout.readline()

            send_line(environment.page_url)
            host.stdin.close()
            assert f"Fetched {environment.page_url}" in host.stdout.readline()
            assert host.wait(20) == 0 and len(environment.read_text("pids").split()) == 2
        finally:
            host.kill()
