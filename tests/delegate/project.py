"""A scratch project and home, a fake API, and an MCP client for the delegation tools."""

import asyncio
import os
import re
import subprocess
import sys
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters, types

from dswr_server.app import build_server
from dswr_server.client.api import ApiClient
from dswr_server.delegate.tools import build_delegation_tools
from dswr_server.settings.resolver import Settings
from tests.support.chat import build_tool_step

CANARY = "c4n4ry-7d1f0b"
PROTOCOL_MODES = ("legacy", "2026-07-28")
APPROVED = types.ElicitResult(action="accept", content={"approve": True})
DECLINED = types.ElicitResult(action="decline")
DISMISSED = types.ElicitResult(action="cancel")


class Project:
    """Each tool call starts a new server, so state that is shared between calls survives a restart."""

    def __init__(self, scratch_directory, api):
        self.home = scratch_directory.resolve() / "home"
        self.root = self.home / "project"
        self.root.mkdir(parents=True)
        self.api = api
        self.env = api.env | {"HOME": str(self.home), "PATH": "/nowhere", "DEEPSEEK_RETRY_BASE_DELAY_MS": "0"}
        self.protocol_mode = "legacy"
        self.client_name = "test"
        self.form_replies = None  # the user's replies in order, or None for a client without elicitation
        self.questions = []
        self.progress_messages = []
        self.uses_stdio = False

    def write_files(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read_text(self, name):
        return (self.root / name).read_bytes().decode()

    def read_files(self):
        """Return the content or symlink target of each file in the project, except `.deepseek-mcp/`."""
        return {
            str(path.relative_to(self.root)): os.readlink(path) if path.is_symlink() else path.read_bytes()
            for path in self.root.rglob("*")
            if (path.is_symlink() or path.is_file())
            and ".deepseek-mcp" not in path.relative_to(self.root).parts
        }

    def run_git(self, *arguments):
        identity = ("-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "init.defaultBranch=main")
        env = {"HOME": str(self.home), "PATH": os.environ["PATH"]}
        result = subprocess.run(
            ["git", *identity, *arguments], cwd=self.root, env=env, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def commit_files(self, files=()):
        self.write_files(dict(files))
        self.run_git("init")
        self.run_git("add", "-Af")
        self.run_git("commit", "-m", "work")

    @asynccontextmanager
    async def connect_client(self):
        async def on_elicitation(_, params):
            self.questions.append(params.message)
            return self.form_replies.pop(0)

        settings = Settings(self.env)
        async with ApiClient(settings) as api:
            if self.uses_stdio:
                arguments = ["-m", "dswr_server", "--delegate"]
                server = StdioServerParameters(
                    command=sys.executable, args=arguments, env=self.env, cwd=self.root
                )
            else:
                server = build_server(build_delegation_tools(settings, api), settings)
            async with Client(
                server,
                mode=self.protocol_mode,
                client_info=types.Implementation(name=self.client_name, version="1"),
                elicitation_callback=None if self.form_replies is None else on_elicitation,
            ) as client:
                yield client

    def call_tool(self, tool, **arguments):
        async def on_progress(_progress, _total, message):
            self.progress_messages.append(message)

        async def send_call():
            async with self.connect_client() as client:
                return await client.call_tool(tool, arguments, progress_callback=on_progress)

        (block,) = asyncio.run(send_call()).content
        assert "had an internal error" not in block.text
        return block.text

    def run_task(self, *steps, **arguments):
        """Run a task in which the model follows `steps`, and return its report."""
        self.api.script.extend(steps)
        report = self.call_tool(
            "deepseek_task", **{"task": "Do it.", "type": "code", "user_override": True} | arguments
        )
        if match := re.match(r"Task (\w+)", report):
            self.task_id = match[1]
        return report

    def run_tool_calls(self, *tool_calls, **arguments):
        """Run a task in which the model makes `tool_calls` in one step, and return their results."""
        self.report = self.run_task(build_tool_step(*tool_calls), "Done.", **arguments)
        assert ": done" in self.report
        return self.api.tool_results[-len(tool_calls) :]

    def run_commands(self, *commands, **arguments):
        return self.run_tool_calls(
            *(("run_command", {"command": command}) for command in commands), **arguments
        )

    def run_script(self, code, **arguments):
        """Run the Python source `code` through an allowlisted command, and return the result."""
        self.write_files({"script.py": code})
        self.env["DEEPSEEK_ALLOW_COMMANDS"] = "python script.py"
        return self.run_commands("python script.py", **arguments)[0]


def build_write_call(path, content="x"):
    return "write_file", {"path": path, "content": content}


def build_read_call(path, **options):
    return "read_file", {"path": path, **options}


def build_edit_call(path, old_string, new_string, **options):
    return "edit_file", {"path": path, "old_string": old_string, "new_string": new_string, **options}


def build_delete_call(*paths):
    return "request_delete", {"paths": list(paths), "reason": "unused"}


def build_command_call(command, **options):
    return "request_command", {"command": command, "reason": "needed", **options}
