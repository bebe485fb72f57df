"""A scratch home with one real agent, the `dswr` command and a fake DeepSeek API."""

import contextlib
import re
import shutil
import subprocess

from tests.e2e.terminal import SCRIPTS_DIRECTORY, run_command
from tests.support import account
from tests.support.agents import AGENT_BIN, AGENTS, NODE_BIN, Model, Tool
from tests.support.deepseek import FakeDeepSeek

SEARCH_TOOL_NAME, FETCH_TOOL_NAME = "deepseek_web_search", "deepseek_fetch"
# Agents rewrite these files on each run, so uninstall cannot restore their bytes. Each pattern matches the
# managed content, which uninstall must remove.
STATE_FILE_PATTERNS = {
    ".claude.json": rb'"serve"|"docs":|"hasTrustDialogAccepted": true',
    ".copilot/config.json": rb"trustedFolders",
}


class AgentEnvironment(account.Home):
    def __init__(self, directory, name, integration, model, api):
        super().__init__(directory)
        self.name, self.integration, self.api = name, integration, api
        self.agent = AGENTS[name](self.path, model).write_seed_files()
        self.is_native = integration == "native" and name in ("opencode", "pi")
        self.root = self / "project"
        (self.root / "deep").mkdir(parents=True)
        # The fake API serves this page, so its request log distinguishes direct fetches from API fetches.
        self.page_url = f"{api.url}/page"
        self.write(".config/deepseek-web-retrieval/config.json", {"fetchBlockPrivateHosts": False})
        self.env |= api.env | {"PATH": f"{SCRIPTS_DIRECTORY}:{AGENT_BIN}:{NODE_BIN}:/usr/bin:/bin"}
        self.run_git("init", "-q")

    def run_git(self, *arguments):
        return subprocess.check_output(["git", *arguments], env=self.env, cwd=self.root, text=True)

    def write_inventory(self, name="inventory.yml", **variables):
        # The committed files of a shared project must not contain a path of this machine.
        command = "dswr" if "scopes" in variables else str(SCRIPTS_DIRECTORY / "dswr")
        defaults = {
            "agents": [self.name],
            "integration": self.integration,
            "server_command": [command, "serve"],
        }
        return super().write_inventory(name, **defaults | variables)

    def run_dswr(self, *arguments):
        return run_command(SCRIPTS_DIRECTORY / "dswr", *arguments, env=self.env, cwd=self.directory)

    def run_verify(self, *flags, exit_code=0):
        result = self.run_dswr("verify", *flags)
        assert result.exit_code == exit_code, result.text
        return result

    def write_unmanaged_config(self, **variables):
        """Write `variables` in the agent's format as unmanaged config, by converging and deleting the state."""
        self.converge(search="off", fetch="off", **variables)
        shutil.rmtree(self / ".local/state/dswr")

    def get_dswr_tool(self, name):
        """Return dswr's tool `name` as this integration provides it."""
        return Tool(name) if self.is_native else Tool(name, "deepseek")

    def run_agent(self, *calls, cwd="", **options):
        """Run the agent with the scripted `calls`, and assert that it finishes with a result for each."""
        run = self.agent.run(self.root / cwd, calls, env=self.env, **options)
        assert run.is_finished, run.output
        assert len(run.results) == len(calls), run.output
        return run

    def list_request_bodies(self, operation):
        """Return the bodies of the billed API requests for `operation`, "search" or "fetch"."""
        return [request.body for request in self.api.requests if request.path == f"/v1/tools/{operation}"]

    def count_direct_fetches(self):
        return sum(request.path == "/page" for request in self.api.requests)

    def find_files_containing(self, text):
        argv = ["grep", "-rlsF", "--devices=skip", "-e", text, self.path]
        return subprocess.run(argv, capture_output=True, text=True).stdout.splitlines()

    def read_existing_files(self, names):
        return {name: (self / name).read_bytes() for name in names if (self / name).exists()}

    @contextlib.contextmanager
    def install_temporarily(self, **variables):
        """Converge, run the body, uninstall, and assert that each file that converge wrote is restored."""
        changes = self.converge("--check", "--json", **variables).changes
        names = {change["file"].removeprefix("~/") for change in changes}
        before = self.read_existing_files(names)
        self.converge(**variables)
        written = self.read_existing_files(names)
        assert written and written.keys() == names
        yield
        self.converge("--check", "--exit-code", **variables)
        self.uninstall()
        after = self.read_existing_files(names)
        for name in names:
            if pattern := STATE_FILE_PATTERNS.get(name):
                assert re.search(pattern, written[name]) and not re.search(pattern, after.get(name, b"")), (
                    name
                )
            else:
                assert after.get(name) == before.get(name), name


@contextlib.contextmanager
def create_agent_environment(directory, variant):
    """Yield an `AgentEnvironment`. `variant` is an agent's name, followed by "/mcp" for the MCP integration."""
    name, _, integration = variant.partition("/")
    with Model() as model, FakeDeepSeek() as api:
        yield AgentEnvironment(directory, name, integration or "native", model, api)
