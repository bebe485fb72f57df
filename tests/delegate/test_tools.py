"""The calling agent's tools: their annotations, argument validation and `deepseek_ask`."""

import asyncio
import json


def test_ask_sends_files_without_tools_or_api_key(project):
    project.write_files({"a.py": f"KEY = '{project.api.key}'"})
    project.api.script.append("A key.")
    assert project.call_tool("deepseek_ask", question="What?", files=["a.py"]).startswith("A key.\nUsage: ")
    assert "KEY = '***'" in project.api.request_text
    assert "tools" not in project.api.bodies[0]
    assert set(project.home.rglob("*")) == {project.root, project.root / "a.py"}


def test_long_answer_fits_result_cap_and_keeps_usage(project):
    project.client_name = "@cline/core"
    project.api.script.append('"quoted"\n' * 2_000)
    result = project.call_tool("deepseek_ask", question="What?")
    assert 7_000 < len(json.dumps(result)) < 8_000
    assert "\n[cut off at the output limit]\nUsage: " in result


def test_only_read_only_tools_are_annotated_read_only(project):
    async def list_tools():
        async with project.connect_client() as client:
            return (await client.list_tools()).tools

    tools = asyncio.run(list_tools())
    read_only_names = {tool.name for tool in tools if tool.annotations.read_only_hint}
    assert read_only_names == {"deepseek_get_report", "list_pending_approvals"}
    assert "do yourself: plan, review, general" in tools[0].description


def test_reject_invalid_arguments_and_home_as_workspace(project, monkeypatch):
    assert "'workspace' is not an argument" in project.run_task(workspace="/")
    assert "max_steps: 0 is less than" in project.run_task(max_steps=0)
    monkeypatch.chdir(project.home)
    assert "is not a project" in project.run_task()
