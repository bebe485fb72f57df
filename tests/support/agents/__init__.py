"""Run real coding agents headless against a mock model.

with Model() as model:
    agent = AGENTS["codex"](home, model).write_seed_files()
    run = agent.run(project, [(Tool("echo", server="stub"), {"text": "hi"})], approve=True)
assert run.has_tool(SEARCH) and "echo=hi" in run.results[0]
"""

from tests.support.agents.base import AGENT_BIN, FETCH, NODE_BIN, SEARCH, Run, Tool, require_isolation
from tests.support.agents.daemon_drivers import Cline, OpenCode
from tests.support.agents.drivers import ClaudeCode, Codex, Continue, Copilot, Gemini, Pi
from tests.support.agents.model import QUESTION, Model

AGENTS = frozendict(
    {agent.name: agent for agent in (ClaudeCode, Codex, Gemini, Copilot, Cline, OpenCode, Pi, Continue)}
)

__all__ = [
    "AGENTS",
    "AGENT_BIN",
    "FETCH",
    "NODE_BIN",
    "QUESTION",
    "SEARCH",
    "Model",
    "Run",
    "Tool",
    "require_isolation",
]
