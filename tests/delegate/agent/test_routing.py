"""The routing, model and effort tables, and their files."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dswr_server.delegate.agent.routing import RoutingTables
from dswr_server.delegate.workspace.store import Store
from dswr_server.settings.resolver import Settings
from dswr_server.settings.routing import ROUTES, ROUTING_KEYS

USER_ROUTING_PATH = "../.deepseek-mcp/routing.json"


def test_server_enforces_routing(project):
    project.write_files({USER_ROUTING_PATH: '\ufeff{"code": "ask"}\r\n'})
    assert "do it yourself" in project.run_task(type="review", user_override=False)
    assert "Ask the user" in project.run_task(user_override=False)
    assert project.api.requests == []
    assert ": done" in project.run_task("Done.")
    assert "Ask the user" in project.run_task(task_id=project.task_id, user_override=False)
    assert ": done" in project.run_task("Done.", type="docs", user_override=False)


def test_project_files_lower_but_never_raise_values(project):
    project.write_files(
        {
            ".deepseek-mcp/routing.json": '{"default": "deepseek", "code": "claude"}',
            ".deepseek-mcp/models.json": '{"default": "pro"}',
            ".deepseek-mcp/efforts.json": '{"docs": "max", "debug": "off"}',
        }
    )
    assert "do it yourself" in project.run_task(type="review", user_override=False)
    assert "do it yourself" in project.run_task(type="code", user_override=False)
    for task_type in ("docs", "debug"):
        project.run_task("Done.", type=task_type)
    assert {(body["model"], body["thinking"]["type"]) for body in project.api.bodies} == {
        ("deepseek-flash", "disabled")
    }
    assert "the project's pro is ignored" in project.call_tool("deepseek_routing")


@pytest.mark.parametrize("scope", ["user", "project"])
def test_routing_tool_updates_all_three_tables(project, scope):
    project.env["DEEPSEEK_REASONING_EFFORT_REVIEW"] = "max"
    tables = {"routing": {"review": "deepseek"}, "models": {"review": "pro"}, "efforts": {"all": "high"}}
    output = project.call_tool("deepseek_routing", scope=scope, **tables)
    assert f"review | deepseek ({scope}) | pro ({scope}) | high ({scope})" in output
    project.run_task("Done.", type="review", user_override=False)
    assert project.api.bodies[0].items() >= {"model": "deepseek-v4-pro", "reasoning_effort": "high"}.items()
    assert f"pro ({scope}) | max\n" in project.call_tool(
        "deepseek_routing", scope=scope, efforts={"all": "auto"}
    )
    assert "not one of" in project.call_tool("deepseek_routing", routing={"code": "gpt"})


@pytest.mark.parametrize("text", ['{"code": "claude",', '{"cdoe": "claude"}', '{"code": "me"}', "[]"])
def test_invalid_file_is_reported_and_blocks_task(project, text):
    project.write_files({USER_ROUTING_PATH: text})
    assert "routing.json" in project.run_task(user_override=False)
    assert (project.api.requests, project.read_text(USER_ROUTING_PATH)) == ([], text)


def test_update_changes_only_its_own_entry(project):
    routing = RoutingTables(Store(str(project.root), project.env), Settings(project.env))
    keys = st.sampled_from(ROUTING_KEYS)

    @settings(derandomize=True, database=None, deadline=None, max_examples=40)
    @given(st.dictionaries(keys, st.sampled_from(ROUTES), min_size=1), keys, st.sampled_from([None, 4, "\t"]))
    def check_round_trip(entries, key, indent):
        text = "\ufeff" + json.dumps(entries, indent=indent).replace("\n", "\r\n")
        project.write_files({USER_ROUTING_PATH: text})
        routing.update_table("routing", {key: "ask"}, is_project=False)
        assert json.loads(project.read_text(USER_ROUTING_PATH).encode()) == entries | {key: "ask"}
        routing.update_table("routing", {key: entries.get(key, "auto")}, is_project=False)
        assert project.read_text(USER_ROUTING_PATH) == text

    check_round_trip()
