"""Tests of the result caps with the real agents: the model receives each result whole, for any kind of text."""

import json
import re

import pytest

from tests.support.agents import AGENTS, Model, Tool
from tests.support.deepseek import FakeDeepSeek
from tests.support.mcp_client import SERVER_COMMAND

pytestmark = pytest.mark.e2e

SAMPLE_LINES = {
    "prose": "Ordinary words in a long line of text, " * 4,
    "chinese": "深度求索的搜索结果" * 8,
    "code": '\t"\\"',
}


def build_registration(agent, env):
    """Return the path of the config file of `agent`, and the text to append to it to register the server."""
    command, *args = SERVER_COMMAND
    entry = {"command": command, "args": args, "env": env}
    toml = (
        f"\n[mcp_servers.deepseek]\ncommand = {json.dumps(command)}\nargs = {json.dumps(args)}\n"
        'omit_tools_from = ["deferred"]\nrequired = true\n[mcp_servers.deepseek.env]\n'
    ) + "".join(f'{name} = "{value}"\n' for name, value in env.items())
    opencode_entry = {"type": "local", "command": SERVER_COMMAND, "environment": env, "codemode": False}

    def render_servers(**extra_fields):
        return json.dumps({"mcpServers": {"deepseek": entry | extra_fields}})

    return {
        "claude-code": ("project/.mcp.json", render_servers(alwaysLoad=True)),
        "codex": ("project/.codex/config.toml", toml),
        "gemini": ("project/.gemini/settings.json", render_servers()),
        "copilot": ("project/.mcp.json", render_servers()),
        "cline": ("home/.cline/data/settings/cline_mcp_settings.json", render_servers()),
        "opencode": ("project/opencode.json", json.dumps({"mcp": {"deepseek": opencode_entry}})),
        "pi": ("project/.pi/mcp.json", render_servers(exposure="direct")),
        "continue": (
            "home/.continue/config.yaml",
            f"mcpServers: [{json.dumps(entry | {'name': 'deepseek'})}]\n",
        ),
    }[agent]


@pytest.mark.parametrize("name", AGENTS)
def test_agent_does_not_truncate_capped_result(name, tmp_path):
    for directory in "home", "project":
        (tmp_path / directory).mkdir()
    with Model() as model, FakeDeepSeek() as api:
        agent = AGENTS[name](tmp_path / "home", model).write_seed_files()
        path, text = build_registration(name, api.env)
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        with (tmp_path / path).open("a") as file:
            file.write(text)
        for kind, line in SAMPLE_LINES.items():
            lines = (f"L{n}. {line}" for n in range(100_000 // len(line)))
            api.pages[f"https://example.org/{kind}"] = ("", "\n".join(lines))
        calls = [(Tool("deepseek_fetch", "deepseek"), {"url": url, "maxChars": 60_000}) for url in api.pages]
        run = agent.run(tmp_path / "project", calls, trust=True, approve=True)
    assert run.is_finished, run.output
    for (_, page), received_text in zip(api.pages.values(), run.results, strict=True):
        marker = re.search(r"read on with offset=(\d+)", received_text)
        assert marker, (len(received_text), received_text[:300], received_text[-300:])
        assert re.findall(r"L\d+\.", received_text) == re.findall(r"L\d+\.", page[: int(marker[1])])
