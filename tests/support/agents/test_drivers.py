"""Test the driver behavior that the role tests rely on, with static config files instead of dswr."""

import json

import pytest

from tests.support.agents import AGENTS, FETCH, QUESTION, SEARCH, Model, Tool
from tests.support.processes import find_processes
from tests.support.stub_server import COMMAND, HttpStub

pytestmark = pytest.mark.e2e

REPORT, ECHO = Tool("report", "my-stub"), Tool("echo", "my-stub")
STDIO_ENTRY = {"command": COMMAND[0], "args": [*COMMAND[1:], "marked"]}
OPENCODE_ENTRY = {"type": "local", "command": [*COMMAND, "marked"], "codemode": False}
CODEX_ENTRY = f"""
[mcp_servers.my-stub]
command = {json.dumps(STDIO_ENTRY["command"])}
args = {json.dumps(STDIO_ENTRY["args"])}
env_vars = ["STUB_VALUE"]
omit_tools_from = ["deferred"]
required = true
"""

# {agent: (path, text to append)}. The path is in the project if the agent has a project scope.
STUB_CONFIG = {
    "claude-code": (
        "project/.mcp.json",
        json.dumps({"mcpServers": {"my-stub": STDIO_ENTRY | {"alwaysLoad": True}}}),
    ),
    "codex": ("project/.codex/config.toml", CODEX_ENTRY),
    "gemini": ("project/.gemini/settings.json", json.dumps({"mcpServers": {"my-stub": STDIO_ENTRY}})),
    "copilot": ("project/.mcp.json", json.dumps({"mcpServers": {"my-stub": STDIO_ENTRY}})),
    "cline": (
        "home/.cline/data/settings/cline_mcp_settings.json",
        json.dumps({"mcpServers": {"my-stub": STDIO_ENTRY}}),
    ),
    "opencode": ("project/opencode.json", json.dumps({"mcp": {"my-stub": OPENCODE_ENTRY}})),
    "pi": (
        "project/.pi/mcp.json",
        json.dumps({"mcpServers": {"my-stub": STDIO_ENTRY | {"exposure": "direct"}}}),
    ),
    "continue": (
        "home/.continue/config.yaml",
        f"mcpServers: [{json.dumps(STDIO_ENTRY | {'name': 'my-stub'})}]\n",
    ),
}


@pytest.fixture(params=AGENTS)
def agent(request, tmp_path):
    for directory in "home", "project":
        (tmp_path / directory).mkdir()
    with Model() as model:
        yield AGENTS[request.param](tmp_path / "home", model).write_seed_files()


def append_text(path, text):
    path.parent.mkdir(exist_ok=True)
    with path.open("a") as file:
        file.write(text)


def test_default_run_offers_builtin_tools_and_preserves_seed_files(agent, tmp_path):
    (tmp_path / "project/AGENTS.md").write_text("Run the tests first.\n")
    (tmp_path / "project/GEMINI.md").write_text("Run the tests first.\n")
    run = agent.run(tmp_path / "project", trust=True, approve=True)
    assert run.is_finished, run.output
    assert run.has_tool(SEARCH) == (agent.name not in ("copilot", "pi", "continue"))
    assert run.has_tool(FETCH) == (agent.name != "pi")
    assert not run.has_tool(REPORT)
    assert QUESTION in run.prompt and "Run the tests first." in run.prompt
    seed_files = agent.build_seed_files()
    assert {name: (agent.home / name).read_text() for name in seed_files} == seed_files


def test_scripted_calls_reach_stub_server_and_all_processes_exit(agent, tmp_path):
    path, text = STUB_CONFIG[agent.name]
    append_text(tmp_path / path, text)
    calls = [(REPORT, {}), (ECHO, {"text": "hello"})]
    run = agent.run(tmp_path / "project", calls, env={"STUB_VALUE": "passed"}, trust=True, approve=True)
    assert run.is_finished, run.output
    assert run.has_tool(REPORT) and run.has_tool(ECHO), run.tools
    report, echo = run.results
    assert "arg=marked" in report and "STUB_VALUE=passed" in report
    assert "echo=hello" in echo
    assert find_processes(HOME=agent.home) == []


PI_EXTENSION = """
export default (pi) => pi.registerTool({
  name: "native", label: "Native", description: "A tool of an extension.",
  parameters: {type: "object", properties: {}},
  execute: async () => ({content: [{type: "text", text: "from the plugin"}], details: {}}),
})
"""
OPENCODE_PLUGIN = """
export default {id: "native", setup: (ctx) => ctx.tool.transform((tools) => tools.add({
  name: "native", description: "A tool of a plugin.", input: {type: "object", properties: {}},
  options: {codemode: false}, execute: async () => ({content: "from the plugin"}),
}))}
"""


@pytest.mark.parametrize(
    ("agent", "path", "text"),
    [
        ("pi", "home/.pi/agent/extensions/native.js", PI_EXTENSION),
        ("opencode", "home/.config/opencode/plugins/native.js", OPENCODE_PLUGIN),
    ],
    indirect=["agent"],
    ids=["pi", "opencode"],
)
def test_plugin_tool_is_offered_and_called(agent, tmp_path, path, text):
    append_text(tmp_path / path, text)
    run = agent.run(tmp_path / "project", [(Tool("native"), {})])
    assert run.has_tool(Tool("native"))
    assert run.results == ["from the plugin"]


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
@pytest.mark.parametrize("flags", [[], ["-m", "unknown"]], ids=["code-mode", "direct"])
def test_codex_tools_are_detected_in_code_mode_and_direct_mode(agent, tmp_path, flags):
    assert agent.run(tmp_path / "project", flags=flags).has_tool(SEARCH)
    append_text(tmp_path / "project/.codex/config.toml", 'web_search = "disabled"\n' + CODEX_ENTRY)
    run = agent.run(tmp_path / "project", [(ECHO, {"text": "hi"})], trust=True, approve=True, flags=flags)
    assert run.has_tool(ECHO) and not run.has_tool(SEARCH)
    assert "echo=hi" in run.results[0]


@pytest.mark.parametrize("agent", ["claude-code"], indirect=True)
@pytest.mark.parametrize("token", ["valid", "invalid"])
def test_http_stub_requires_bearer_token(agent, tmp_path, token):
    with HttpStub("valid") as stub:
        headers = {"Authorization": f"Bearer {token}"}
        entry = {"type": "http", "url": stub.url, "headers": headers, "alwaysLoad": True}
        append_text(tmp_path / "project/.mcp.json", json.dumps({"mcpServers": {"my-stub": entry}}))
        run = agent.run(tmp_path / "project", [(ECHO, {"text": "hi"})], approve=True)
    assert stub.headers[0]["authorization"] == f"Bearer {token}"
    assert run.has_tool(ECHO) == ("echo=hi" in run.results[0]) == (token == "valid")
