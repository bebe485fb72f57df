"""The real Claude Code on a mock model, converged with `dswr_delegate`, against a scripted chat API."""

import json
import os
import pty
import re
import select
import shlex
import subprocess
import time

import pytest

from tests.delegate.project import build_delete_call, build_edit_call
from tests.e2e.agent_environment import AgentEnvironment
from tests.support import account
from tests.support.agents import AGENT_BIN, Model
from tests.support.agents.dialects import extract_text
from tests.support.agents.model import FINAL_ANSWER, QUESTION
from tests.support.chat import FakeChat, build_tool_step

pytestmark = pytest.mark.e2e

# With elicitation disabled, only Claude Code's own permission prompt guards an approval.
INVENTORY_VARIABLES = {"delegate": True, "allow_tools": True, "settings": {"elicitation": False}}
TASK_ARGUMENTS = {"task": "Fix the greeting.", "type": "code"}


def build_hook_flags(event, **decision_fields):
    """Return the flags that install a hook which outputs `decision_fields` for every tool."""
    output = json.dumps({"hookSpecificOutput": {"hookEventName": event, **decision_fields}})
    hooks = [{"hooks": [{"type": "command", "command": f"echo {shlex.quote(output)}"}]}]
    return ["--settings", json.dumps({"hooks": {event: hooks}})]


FLAGS_WITHOUT_ASK_RULE = ["--setting-sources=project", "--mcp-config=../.claude.json"]
PERMISSIVE_FLAGS = {
    "allow_tools alone": [],
    "allowed by name": ["--allowedTools=mcp__deepseek__approve_actions"],
    "skip permissions": ["--dangerously-skip-permissions"],
    **{mode: [f"--permission-mode={mode}"] for mode in ("bypassPermissions", "dontAsk", "auto")},
    "allowed by a hook": build_hook_flags("PreToolUse", permissionDecision="allow"),
    "answered by a hook": build_hook_flags("PermissionRequest", decision={"behavior": "allow"}),
    "no rule, skip permissions": [*FLAGS_WITHOUT_ASK_RULE, "--dangerously-skip-permissions"],
    "no rule, allowed": [*FLAGS_WITHOUT_ASK_RULE, "--allowedTools=mcp__deepseek"],
}


@pytest.fixture
def environment(tmp_path):
    with Model() as model, FakeChat() as api:
        environment = AgentEnvironment(tmp_path, "claude-code", "native", model, api)
        environment.env["IS_SANDBOX"] = (
            "1"  # without it, Claude Code 2.1.358 does not let root skip permissions
        )
        environment.write("project/hello.txt", "helo\n")
        yield environment
    assert not api.violations


def test_converge_enables_delegation_and_uninstall_keeps_task_data(environment):
    def read_task_data():
        return [
            account.read_tree(environment / name)
            for name in ("project/.deepseek-mcp", ".deepseek-mcp/workspaces")
        ]

    environment.api.script.extend(
        [build_tool_step(build_edit_call("hello.txt", "helo", "hello")), "Fixed a typo."]
    )
    with environment.install_temporarily(delegate=True, allow_tools=True, routing={"review": "deepseek"}):
        assert len(list((environment / ".claude/commands").iterdir())) == 10
        [report] = environment.run_agent((environment.get_dswr_tool("deepseek_task"), TASK_ARGUMENTS)).results
        assert "Fixed a typo.\nFiles:\nM hello.txt +1/-1" in report
        assert environment.read_text("project/hello.txt") == "hello\n"
        assert environment.run_git("status", "--porcelain") == "?? hello.txt\n"
        original_task_data = read_task_data()
        assert all(original_task_data)

    assert read_task_data() == original_task_data
    assert not (environment / ".claude/commands").exists()
    assert not any("deepseek" in name for name in environment.run_agent().tools)
    environment.directory = environment.root  # the working directory of `dswr`
    undo_result = environment.run_dswr("undo", re.match(r"Task (\w+)", report)[1])
    assert (undo_result.exit_code, environment.read_text("project/hello.txt")) == (0, "helo\n")


def test_slash_commands_expand_and_name_existing_tools(environment):
    environment.converge(**INVENTORY_VARIABLES)
    prompts = {}
    for command in ("ds-review", "route", "ds-effort", "ds-approve"):
        environment.agent.model.set_script(lambda turn: None)
        environment.agent.run_command(
            "-p", f"/{command} {QUESTION}", cwd=environment.root, env=environment.env
        )
        [turn] = environment.agent.model.turns
        [prompts[command]] = re.findall(
            r"</command-args>(.*)" + re.escape(QUESTION), extract_text(turn.body["messages"]), re.DOTALL
        )
    assert "Set `type` to `review`" in prompts["ds-review"]
    tool_definitions = json.dumps([tool for tool in turn.body["tools"] if "deepseek" in tool["name"]])
    for prompt in prompts.values():
        names = re.findall(r"`(\w+)`", prompt)
        assert names and [name for name in names if f'{name}"' not in tool_definitions] == []


def prepare_delete_task(environment):
    """Script a task that requests a deletion. Return the agent's calls that run the task and approve it."""
    environment.api.script.extend([build_tool_step(build_delete_call("hello.txt")), "Done."])
    return (environment.get_dswr_tool("deepseek_task"), TASK_ARGUMENTS), (
        environment.get_dswr_tool("approve_actions"),
        {"ids": ["p1"]},
    )


@pytest.mark.parametrize("flags", PERMISSIVE_FLAGS.values(), ids=PERMISSIVE_FLAGS)
def test_no_permission_mode_approves_without_prompt(environment, flags):
    environment.converge(**INVENTORY_VARIABLES)
    report, result = environment.run_agent(*prepare_delete_task(environment), flags=flags).results
    assert "p1 delete hello.txt" in report
    assert (environment.root / "hello.txt").exists()
    assert "permission" in result.lower()


def test_user_confirmation_on_terminal_approves_action(environment):
    onboarded_state = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["dummy"]},
        "projects": {str(environment.root): {"hasTrustDialogAccepted": True}},
    }
    environment.write(".claude.json", onboarded_state)
    environment.converge(**INVENTORY_VARIABLES)
    script = [
        (environment.agent.get_tool_names(tool)[0], arguments)
        for tool, arguments in prepare_delete_task(environment)
    ]
    environment.agent.model.set_script(lambda turn: next(iter(script[len(turn.results) :]), None))
    controller_fd, terminal_fd = pty.openpty()

    def wait_for_text(expected_text):
        screen = b""
        while expected_text.replace(" ", "").encode() not in re.sub(rb"\x1b\[[\d;?]*\w|\s", b"", screen):
            assert select.select([controller_fd], [], [], 30)[0], screen.decode(errors="replace")
            screen += os.read(controller_fd, 1 << 16)

    env = environment.agent.build_environment() | environment.env | {"TERM": "xterm"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal_fd)
    with subprocess.Popen(
        [AGENT_BIN / "claude", QUESTION], cwd=environment.root, env=env, **streams
    ) as claude:
        try:
            wait_for_text("Do you want to proceed?")
            assert (environment.root / "hello.txt").exists()
            time.sleep(1)  # Claude Code ignores input immediately after it shows a prompt
            os.write(controller_fd, b"1")
            wait_for_text(FINAL_ANSWER)
        finally:
            claude.kill()
            os.close(controller_fd)
            os.close(terminal_fd)
    assert not (environment.root / "hello.txt").exists()
