"""The base class of the drivers, which runs an agent headless in a scratch home, and the result of a run."""

import contextlib
import fcntl
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.agents.dialects import extract_text
from tests.support.agents.model import FINAL_ANSWER, Turn
from tests.support.processes import find_processes, wait_until

TOOLS = Path(os.environ.get("DSWR_TOOLS", "/tmp/dswr-tools"))
NODE_BIN = TOOLS / "node/bin"
AGENT_BIN = TOOLS / "agents/node_modules/.bin"
RUN_TIMEOUT_SECONDS = 180

# From <linux/sockios.h> and <net/if.h>.
SIOCGIFFLAGS = 0x8913
IFF_UP = 1


class Tool(NamedTuple):
    """A tool of the MCP server `server` or, if that is None, a tool of the agent or a plugin."""

    name: str
    server: str | None = None


# The built-in web tools, which each driver maps to its agent's names. Their arguments are
# {"query": ...} and {"url": ...}.
SEARCH = Tool("<search>")
FETCH = Tool("<fetch>")


class Run(NamedTuple):
    """The result of one headless run."""

    agent: Agent
    status: int
    output: str
    turns: list[Turn]
    results: list[str]  # the result of each scripted call, as the model received it

    @property
    def is_finished(self):
        return self.status == 0 and FINAL_ANSWER in self.output

    @property
    def tools(self):
        """The tool names in the first request. Fails if the agent sent no request."""
        assert self.turns, f"{self.agent.name} sent no request to the model:\n{self.output}"
        return self.turns[0].tools

    @property
    def prompt(self):
        """All text in the first request, including the tool descriptions."""
        assert self.tools
        return extract_text(self.turns[0].body)

    def has_tool(self, tool):
        return not self.tools.isdisjoint(self.agent.get_tool_names(tool))


def require_isolation():
    """Skip the test unless the agents are installed and loopback is the only active interface."""
    if [name for _, name in socket.if_nameindex() if _is_interface_up(name)] != ["lo"]:
        pytest.skip("real agents require a network namespace with only loopback up; use `unshare -n`")
    if not (TOOLS / "agents/installed").exists():
        pytest.skip(f"no agents are installed in {TOOLS}; run .ci/install-agents")


def _is_interface_up(name):
    # /sys describes the network namespace that mounted it, so query the current one with an ioctl.
    with socket.socket() as probe:
        ifreq = fcntl.ioctl(probe, SIOCGIFFLAGS, name.encode().ljust(40, b"\0"))
    return bool(int.from_bytes(ifreq[16:18], sys.byteorder) & IFF_UP)


def format_json(value):
    return json.dumps(value, indent=2) + "\n"


class Agent:
    """A driver for one agent, with the scratch home `home` and the mock `model`."""

    name: str
    command: str
    mcp_name_format: str  # the name under which the agent offers an MCP tool
    preserves_hyphens = True  # in that name; otherwise they become underscores
    # The names of the built-in web tools; empty if the agent has none without a login.
    search_names: tuple[str, ...] = ()
    fetch_names: tuple[str, ...] = ()
    approval_flags: tuple[str, ...] = ()

    def __init__(self, home, model):
        require_isolation()
        self.home, self.model = Path(home), model

    def build_seed_files(self):
        """Return the files that point the agent at the mock model, as {path relative to `home`: text}."""
        return {}

    def build_environment(self):
        """Return the environment variables that point the agent at the mock model."""
        return {}

    def build_arguments(self):
        """Return the command-line arguments that send `QUESTION` headless."""
        raise NotImplementedError

    def build_trust_options(self, cwd):
        """Return the flags and the environment variables that mark `cwd` as trusted."""
        return [], {}

    def build_approval_flags(self, tool_names):
        """Return the flags that let `tool_names` run without a prompt."""
        return self.approval_flags

    def convert_builtin_arguments(self, tool, arguments):
        """Convert the `arguments` of `SEARCH` or `FETCH` to the schema of the agent's built-in tool."""
        return arguments

    def write_seed_files(self):
        """Write the seed files and return `self`. A run leaves these files unchanged."""
        for name, text in self.build_seed_files().items():
            path = self.home / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return self

    def get_tool_names(self, tool):
        """Return the names under which the agent may offer `tool`."""
        if tool.server:
            name = self.mcp_name_format.format(server=tool.server, tool=tool.name)
            return (name if self.preserves_hyphens else name.replace("-", "_"),)
        return {SEARCH: self.search_names, FETCH: self.fetch_names}.get(tool, (tool.name,))

    def run(self, cwd, calls=(), *, env=None, trust=False, approve=False, flags=()):
        """Send `QUESTION` headless, and have the model make `calls`, each `(tool, arguments)`, in order.

        The model makes a call even if its tool was not offered. `trust` marks `cwd` as trusted for this run,
        and `approve` lets the calls run without a prompt. Otherwise the config files decide both.
        """
        script = [self._convert_call(tool, arguments) for tool, arguments in calls]
        self.model.set_script(lambda turn: next(iter(script[len(turn.results) :]), None))
        trust_flags, trust_env = self.build_trust_options(cwd) if trust else ([], {})
        approval_flags = self.build_approval_flags([name for name, _ in script]) if approve else []
        earlier_pids = set(find_processes(HOME=self.home))
        status, output = self.send_question(
            [*trust_flags, *approval_flags, *flags], cwd, trust_env | (env or {})
        )
        # A server exits when it reads the end of its input, which can be just after its agent has exited.
        with contextlib.suppress(AssertionError):  # whether a process may remain is for the test to decide
            wait_until(lambda: earlier_pids.issuperset(find_processes(HOME=self.home)), timeout_seconds=2)
        turns = self.model.turns
        # Agents truncate older results, so take each from the first request that contains it.
        results = {len(turn.results): turn.results[-1] for turn in reversed(turns) if turn.results}
        return Run(self, status, output, turns, [results[count] for count in sorted(results)])

    def _convert_call(self, tool, arguments):
        if tool in (SEARCH, FETCH):
            arguments = self.convert_builtin_arguments(tool, arguments)
        return self.get_tool_names(tool)[0], arguments

    def send_question(self, flags, cwd, env):
        """Run the agent with `QUESTION`, and return its exit status and output."""
        return self.run_command(*self.build_arguments(), *flags, cwd=cwd, env=env)

    def run_command(self, *arguments, cwd=None, env=None):
        """Run the agent's command, and return its exit status and output."""
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            with (
                self.start_process(arguments, cwd, env, output) as process,
                contextlib.suppress(subprocess.TimeoutExpired),
            ):
                process.wait(RUN_TIMEOUT_SECONDS)
            output.seek(0)
            return process.returncode, output.read()

    @contextlib.contextmanager
    def start_process(self, arguments, cwd, env, output):
        """Start the agent's command in a clean environment, and kill its process group on exit."""
        cwd = cwd or self.home
        env = {"HOME": self.home, "PWD": cwd, "LANG": "C.UTF-8", **self.build_environment(), **(env or {})}
        env["PATH"] = f"{NODE_BIN}:{env.get('PATH', os.environ['PATH'])}"
        with subprocess.Popen(
            [AGENT_BIN / self.command, *arguments],
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process:
            try:
                yield process
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
