"""Drivers for the agents that run as one process tree: their mock setup, command line and tool names."""

import json

from tests.support.agents.base import FETCH, SEARCH, Agent, format_json
from tests.support.agents.model import QUESTION


class ClaudeCode(Agent):
    """`trust` has no effect: there is no such flag, and a headless run loads project servers without trust."""

    name, command, mcp_name_format = "claude-code", "claude", "mcp__{server}__{tool}"
    search_names, fetch_names = ("WebSearch",), ("WebFetch",)

    def build_environment(self):
        return {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "ENABLE_TOOL_SEARCH": "false",  # otherwise the built-in tools are deferred, and not listed
        }

    def build_arguments(self):
        return ["-p", QUESTION]

    def build_approval_flags(self, tool_names):
        return [f"--allowedTools={name}" for name in tool_names]

    def convert_builtin_arguments(self, tool, arguments):
        return arguments | {"prompt": "Read it."} if tool == FETCH else arguments


class Codex(Agent):
    name, command, mcp_name_format = "codex", "codex", "mcp__{server}__{tool}"
    preserves_hyphens = False
    # One tool searches and fetches: `web__run` for code-mode models, the hosted `web_search` for others.
    search_names = fetch_names = ("web__run", "web_search")
    approval_flags = ("--dangerously-bypass-approvals-and-sandbox",)

    def build_seed_files(self):
        return {
            ".codex/config.toml": f"""\
model_provider = "mock"
features.plugins = false
analytics.enabled = false

[model_providers.mock]
name = "mock"
base_url = "{self.model.url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
supports_standalone_web_search = true  # otherwise the built-in tool is never offered
"""
        }

    def build_environment(self):
        return {"MOCK_KEY": "dummy"}

    def build_arguments(self):
        return ["exec", "--skip-git-repo-check", QUESTION]

    def build_trust_options(self, cwd):
        # --trust would rewrite config.toml.
        return ["-c", f'projects={{{json.dumps(str(cwd))}={{trust_level="trusted"}}}}'], {}

    def convert_builtin_arguments(self, tool, arguments):
        if tool == SEARCH:
            return {"search_query": [{"q": arguments["query"]}]}
        return {"open": [{"ref_id": arguments["url"]}]}


class Gemini(Agent):
    """A headless run omits the built-in fetch and untrusted servers, unless `approve` is set.

    It exits with status 55 in an untrusted directory.
    """

    name, command, mcp_name_format = "gemini", "gemini", "mcp_{server}_{tool}"
    search_names, fetch_names = ("google_web_search",), ("web_fetch",)
    approval_flags = ("--approval-mode", "yolo")

    def build_seed_files(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        return {".gemini/settings.json": format_json(settings)}

    def build_environment(self):
        return {
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_NO_RELAUNCH": "1",
        }

    def build_arguments(self):
        return ["-m", "gemini-2.5-flash", "-p", QUESTION]

    def build_trust_options(self, cwd):
        return [], {"GEMINI_CLI_TRUST_WORKSPACE": "true"}  # --skip-trust drops the project's settings

    def convert_builtin_arguments(self, tool, arguments):
        return {"prompt": f"Read {arguments['url']}"} if tool == FETCH else arguments


class Copilot(Agent):
    """Search requires a GitHub login. Fetch stays listed when a hook denies it, so a test must call it."""

    name, command, mcp_name_format = "copilot", "copilot", "{server}-{tool}"
    fetch_names = ("web_fetch",)
    approval_flags = ("--allow-all",)

    def build_environment(self):
        # COPILOT_OFFLINE would remove the built-in fetch.
        url = f"{self.model.url}/v1"
        return {"COPILOT_PROVIDER_BASE_URL": url, "COPILOT_MODEL": "mock", "COPILOT_AUTO_UPDATE": "false"}

    def build_arguments(self):
        return ["-p", QUESTION]

    def build_trust_options(self, cwd):
        return ["--trust-folder"], {}


class Pi(Agent):
    name, command, mcp_name_format = "pi", "pi", "mcp__{server}__{tool}"
    preserves_hyphens = False

    def build_seed_files(self):
        url = f"{self.model.url}/v1"
        provider = {"baseUrl": url, "api": "openai-completions", "apiKey": "dummy", "models": [{"id": "m"}]}
        return {".pi/agent/models.json": format_json({"providers": {"mock": provider}})}

    def build_environment(self):
        return {"PI_OFFLINE": "1"}

    def build_arguments(self):
        return ["--provider", "mock", "--model", "m", "--no-session", "-p", QUESTION]

    def build_trust_options(self, cwd):
        return ["--approve"], {}


class Continue(Agent):
    """`approve` has no effect: MCP tools run without a prompt, and `--auto` would restore excluded tools.

    A call to a tool that was not offered ends the run without a result.
    """

    name, command, mcp_name_format = "continue", "cn", "{tool}"
    fetch_names = ("Fetch",)

    def build_seed_files(self):
        return {
            ".continue/config.yaml": f"""\
name: test
version: 1.0.0
schema: v1
models:
  - {{name: m, provider: openai, model: m, apiBase: "{self.model.url}/v1", apiKey: dummy}}
"""
        }

    def build_environment(self):
        return {"CONTINUE_METRICS_ENABLED": "0", "CONTINUE_CLI_ENABLE_TELEMETRY": "0"}

    def build_arguments(self):
        return ["-p", QUESTION]
