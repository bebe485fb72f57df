"""The baseline job for pyinfra: force search and fetch in three agents, with no facts and no uninstall."""

import json
from io import StringIO

from pyinfra import host
from pyinfra.facts.server import Command
from pyinfra.operations import files

HOME = host.data.home
SERVER = {"command": "/opt/dswr", "args": ["serve"]}
DENY_LISTS = {
    ".claude/settings.json": ("permissions", "deny", ["WebSearch", "WebFetch"]),
    ".gemini/settings.json": ("tools", "exclude", ["google_web_search", "web_fetch"]),
}

for name in (".claude.json", *DENY_LISTS):
    config = json.loads(host.get_fact(Command, f"cat {HOME}/{name}"))
    if name != ".claude/settings.json":
        config.setdefault("mcpServers", {})["deepseek"] = SERVER
    if name in DENY_LISTS:
        section, key, tools = DENY_LISTS[name]
        denied_tools = config.setdefault(section, {}).setdefault(key, [])
        denied_tools += [tool for tool in tools if tool not in denied_tools]
    files.put(src=StringIO(json.dumps(config, indent=2) + "\n"), dest=f"{HOME}/{name}")

CODEX_CONFIG = f"{HOME}/.codex/config.toml"
files.block(
    path=CODEX_CONFIG, content='web_search = "disabled"', marker="# {mark} switch", before=True, after=True
)
files.block(path=CODEX_CONFIG, content='[mcp_servers.deepseek]\ncommand = "/opt/dswr"\nargs = ["serve"]')

for name in (".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md"):
    files.block(path=f"{HOME}/{name}", content="Search with DeepSeek.", marker="<!-- {mark} rule -->")
