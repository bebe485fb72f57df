"""Each real agent, converged by the `dswr` command, against a mock model and a fake DeepSeek API."""

import re

import pytest

from dswr.model.codes import Code
from tests.e2e.agent_environment import FETCH_TOOL_NAME, SEARCH_TOOL_NAME, create_agent_environment
from tests.e2e.terminal import FORCED_TIERS
from tests.support.agents import AGENTS, FETCH, SEARCH, Tool
from tests.support.stub_server import COMMAND, TOOLS, HttpStub

pytestmark = pytest.mark.e2e

VARIANTS = [*AGENTS, "opencode/mcp", "pi/mcp"]
RULES_ONLY_AGENTS = ["cline", "continue"]  # their project scope supports only rules
STUB_SERVER = {"command": COMMAND[0], "args": COMMAND[1:]}
RULE = "Water the fern before you commit."


@pytest.fixture
def environment(request, tmp_path):
    with create_agent_environment(tmp_path, request.param) as environment:
        yield environment


def with_variants(variants):
    return pytest.mark.parametrize("environment", variants, indirect=True)


def get_offered_builtins(run):
    return {tool for tool in (SEARCH, FETCH) if run.has_tool(tool)}


def get_all_builtins(environment):
    return {tool for tool in (SEARCH, FETCH) if environment.agent.get_tool_names(tool)}


def get_offered_dswr_tools(environment, run):
    return {
        name for name in (SEARCH_TOOL_NAME, FETCH_TOOL_NAME) if run.has_tool(environment.get_dswr_tool(name))
    }


def get_recommended_tools(run):
    """Return the tools that a rule tells the model to use."""
    return set(re.findall(r"(?:search the web|read a web page), use (?:the )?`?(deepseek_\w+)", run.prompt))


def assert_tools_forced(environment, **options):
    """Assert that search and fetch use dswr's server and the environment's key, and that no built-in works."""
    calls = [
        (environment.get_dswr_tool(SEARCH_TOOL_NAME), {"query": "ferns"}),
        (environment.get_dswr_tool(FETCH_TOOL_NAME), {"url": environment.page_url}),
    ]
    # These two agents still list the name of the built-in fetch tool.
    is_fetch_listed = environment.name == "copilot" or (
        environment.name == "opencode" and environment.is_native
    )
    environment.api.requests.clear()
    run = environment.run_agent(
        *calls, *[(FETCH, {"url": environment.page_url})] * is_fetch_listed, **options
    )
    assert (
        get_offered_dswr_tools(environment, run)
        == get_recommended_tools(run)
        == {SEARCH_TOOL_NAME, FETCH_TOOL_NAME}
    )
    assert "Result 1 for ferns" in run.results[0]
    assert f"Fetched {environment.page_url}" in run.results[1]
    assert [request.headers["authorization"] for request in environment.api.requests] == [
        f"Bearer {environment.api.key}"
    ] * 2
    if environment.name == "copilot":
        assert "Denied by preToolUse hook" in run.results[2]
    elif is_fetch_listed:
        assert run.results[2] == run.results[1]
    else:
        assert get_offered_builtins(run) == set()
    return run


def assert_agent_unconfigured(environment, **options):
    """Assert that the built-in tools work, and that the agent has no tool, rule or hook of dswr."""
    calls = [(FETCH, {"url": environment.page_url})] * (environment.name == "copilot")
    run = environment.run_agent(*calls, approve=True, **options)
    assert get_offered_builtins(run) == get_all_builtins(environment)
    assert not any("deepseek" in name for name in run.tools) and not get_recommended_tools(run)
    assert not any("Denied by preToolUse hook" in result for result in run.results)
    return run


@with_variants(VARIANTS)
def test_forced_tier_disables_other_web_tools_until_uninstall(environment):
    competitor = Tool("echo", "tavily")
    environment.write_unmanaged_config(servers={"tavily": STUB_SERVER})
    baseline_run = assert_agent_unconfigured(environment, trust=True)
    assert baseline_run.has_tool(competitor)

    variables = FORCED_TIERS
    if environment.name == "continue":
        refused = environment.converge("--json", exit_code=1, **FORCED_TIERS)
        assert "tavily" in refused.get_message("competitor-switch-missing")
        variables = FORCED_TIERS | {"competitors": {"exempt": ["tavily"]}}
    with environment.install_temporarily(**variables):
        run = assert_tools_forced(environment, trust=True, approve=True)
        assert run.has_tool(competitor) == (environment.name == "continue")
        assert SEARCH_TOOL_NAME in environment.run_verify("--json").get_message(Code.SERVER_OK)
        assert environment.find_files_containing(environment.api.key) == []

    assert assert_agent_unconfigured(environment, trust=True).tools == baseline_run.tools


@with_variants(VARIANTS)
def test_unforced_tiers_keep_builtin_tools(environment):
    for search, fetch in ("optional", "off"), ("off", "preferred"), ("preferred", "optional"):
        environment.converge(search=search, fetch=fetch)
        run = environment.run_agent(trust=True, approve=True)
        tiers = {SEARCH_TOOL_NAME: search, FETCH_TOOL_NAME: fetch}
        assert get_offered_dswr_tools(environment, run) == {
            name for name, tier in tiers.items() if tier != "off"
        }
        assert get_recommended_tools(run) == {name for name, tier in tiers.items() if tier == "preferred"}
        assert get_offered_builtins(run) == get_all_builtins(environment)


@with_variants([variant for variant in VARIANTS if variant not in RULES_ONLY_AGENTS])
def test_force_and_trust_shared_project_through_config_files(environment):
    variables = FORCED_TIERS | {"scopes": ["~/project"], "allow_tools": True}
    if environment.name != "opencode":  # OpenCode does not require project trust
        assert "dswr_trust_projects" in environment.converge("--json", **variables).get_message(
            "trust-pending"
        )
        assert "dswr_trust_projects" in environment.run_verify("--json", exit_code=1).get_message(
            "trust-pending"
        )
        environment.uninstall()
    with environment.install_temporarily(**variables, trust_projects=True):
        environment.run_verify()
        # Gemini CLI lists its built-in fetch only if it can run without a prompt.
        assert_tools_forced(environment, approve=environment.name == "gemini")
        if environment.name in ("claude-code", "codex", "opencode"):
            assert_tools_forced(environment, cwd="deep")
        (environment / "elsewhere").mkdir()
        assert_agent_unconfigured(environment, cwd=environment / "elsewhere", trust=True)


@with_variants(["claude-code", "opencode", "pi"])
def test_force_unshared_project_without_changing_git_status(environment):
    scopes = [{"path": "~/project", "shared": False}]
    with environment.install_temporarily(
        **FORCED_TIERS, scopes=scopes, allow_tools=True, trust_projects=True
    ):
        assert environment.run_git("status", "--porcelain") == ""
        assert_tools_forced(environment, cwd="" if environment.name == "pi" else "deep")


@with_variants(RULES_ONLY_AGENTS)
def test_rules_only_project_refuses_server_and_accepts_rules(environment):
    assert (
        "global-scope-only"
        in environment.converge("--json", exit_code=1, scopes=["~/project"]).diagnostic_codes
    )
    with environment.install_temporarily(
        search="off", fetch="off", scopes=["~/project"], rules={"fern": RULE}
    ):
        assert RULE in environment.run_agent().prompt


@with_variants(AGENTS)
def test_agent_loads_servers_and_rules_without_token_in_files(environment, monkeypatch):
    # Continue does not prefix tool names, so only the stdio server may have `report`.
    monkeypatch.delitem(TOOLS, "report")
    token = "fern-0123456789-abcdef"
    environment.env |= {"DOCS_TOKEN": token, "STUB_NAMED": "by name"}
    with HttpStub(token) as docs:
        servers = {
            "notes": STUB_SERVER | {"env": {"STUB_GIVEN": "as text"}, "env_vars": ["STUB_NAMED"]},
            "docs": {"url": docs.url, "bearer_token_env": "DOCS_TOKEN"},
        }
        if environment.name != "continue":  # Continue would disable the tool in every server
            servers["notes"]["disabled_tools"] = ["echo"]
        variables = {"search": "off", "fetch": "off", "servers": servers, "rules": {"fern": RULE}}
        calls = [(Tool("report", "notes"), {}), (Tool("echo", "docs"), {"text": "hello"})]
        if environment.name == "cline":
            refused = environment.converge("--check", "--json", exit_code=1, **variables)
            assert "bearer_token_env" in refused.get_message(Code.UNSUPPORTED_FIELD)
            del servers["docs"], calls[1]
        with environment.install_temporarily(**variables):
            run = environment.run_agent(*calls, trust=True, approve=True)
            assert RULE in run.prompt
            assert "STUB_GIVEN=as text" in run.results[0] and "STUB_NAMED=by name" in run.results[0]
            assert run.has_tool(Tool("echo", "notes")) == (environment.name == "continue")
            if "docs" in servers:
                assert "echo=hello" in run.results[1]
                assert docs.headers[0]["authorization"] == f"Bearer {token}"
            environment.run_verify()
            assert environment.find_files_containing(RULE) and environment.find_files_containing(token) == []
