import re
import shutil
import sys

import pytest

from dswr.model.codes import Code
from dswr.operations import mcp_probe
from tests.support.deepseek import FakeDeepSeek
from tests.support.stub_server import COMMAND, HttpStub

OWN_SERVER = {"server_command": [sys.executable, "-m", "dswr", "serve"]}
ONLY_SERVERS = {"agents": ["codex"], "search": "off", "fetch": "off"}
STUB = {"command": COMMAND[0], "args": list(COMMAND[1:])}


def run_verify(home, *flags, exit_code):
    run = home.run_dswr("verify", "--json", *flags)
    assert run.exit_code == exit_code, run.text
    return run


def test_verify_own_server_and_key_without_billed_request(home):
    home.converge(agents={"codex": {"fetch": "off"}}, **OWN_SERVER)
    timed_tree = home.read_tree(times=True)
    run = run_verify(home, exit_code=1)
    assert run.get_message(Code.SERVER_OK).endswith(" with deepseek_web_search")
    assert "deepseek" in run.get_message(Code.SERVER_KEY_UNUSABLE)
    with FakeDeepSeek() as api:
        home.env |= {"DEEPSEEK_API_KEY": api.key, "DEEPSEEK_BASE_URL": api.url}
        run = run_verify(home, "--online", exit_code=0)
        assert Code.SERVER_KEY_FOUND in run.diagnostic_codes
        assert api.key not in run.text
        assert [request.path for request in api.requests] == ["/user/balance"]
    assert home.read_tree(times=True) == timed_tree


def test_server_gets_agents_directory_and_filtered_environment(home):
    script = 'echo "$PWD ${KEPT-} ${DROPPED-unset} $SET" > "$HOME/seen"; exec "$@"'
    server = {
        "command": "sh",
        "args": ["-c", script, "sh", *COMMAND],
        "env_vars": ["KEPT"],
        "env": {"SET": "a b"},
    }
    home.env |= {"KEPT": "kept", "DROPPED": "x"}
    variables = {**ONLY_SERVERS, "servers": {"stub": server}, "scopes": [home.create_project()]}
    home.converge(**variables)
    assert "trust" in run_verify(home, exit_code=1).refusals
    home.converge(**variables, trust_projects=True)
    assert "report, echo" in run_verify(home, exit_code=0).get_message(Code.SERVER_OK)
    assert home.read_text("seen") == f"{home / 'project'} kept unset a b\n"


@pytest.mark.parametrize(
    ("server", "code", "detail"),
    [
        ({"command": "/nowhere/x"}, Code.SERVER_NOT_FOUND, "bad"),
        ({"command": "sh", "args": ["-c", "exit 9"]}, Code.SERVER_EXITED, "status 9"),
        (
            {"command": "sh", "args": ["-c", """read line; echo '{"id": 1}'; cat >/dev/null"""]},
            Code.SERVER_HANDSHAKE_FAILED,
            "bad",
        ),
    ],
)
def test_report_server_that_does_not_start(home, server, code, detail):
    home.converge(**ONLY_SERVERS, servers={"bad": server, "good": STUB})
    run = run_verify(home, exit_code=1)
    assert detail in run.get_message(code)
    assert "good" in run.get_message(Code.SERVER_OK)


def test_report_empty_machine_and_disabled_or_removed_server(home):
    assert run_verify(home, exit_code=1).diagnostic_codes == [Code.NOTHING_INSTALLED]
    home.converge(**ONLY_SERVERS, servers={"stub": STUB})
    home.write(".codex/config.toml", home.read_text(".codex/config.toml") + "enabled = false\n")
    assert "stub" in run_verify(home, exit_code=1).get_message(Code.SERVER_DISABLED)
    home.write(".codex/config.toml", "")
    assert "stub" in run_verify(home, exit_code=1).get_message(Code.SERVER_NOT_REGISTERED)


@pytest.mark.skipif(not shutil.which("curl", path="/usr/bin:/bin"), reason="needs curl")
@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_http_server_gets_its_token(home, agent):
    with HttpStub("CANARY") as stub:
        server = {"url": stub.url, "bearer_token_env": "DOCS_TOKEN"}
        home.converge(**{**ONLY_SERVERS, "agents": [agent]}, servers={"docs": server})
        assert re.search("401.*DOCS_TOKEN", run_verify(home, exit_code=1).get_message(Code.SERVER_HTTP_ERROR))
        home.env["DOCS_TOKEN"] = "CANARY"
        assert "report, echo" in run_verify(home, exit_code=0).get_message(Code.SERVER_OK)


def test_report_untested_agent_version_without_writing_to_home(home):
    home.write("bin/codex", '#!/bin/sh\ntouch "$HOME/probe-output"; echo codex-cli 9.1.0\n').chmod(0o755)
    home.env["PATH"] += f":{home / 'bin'}"
    assert "9.1.0" not in home.converge(**ONLY_SERVERS, servers={"stub": STUB}).out
    assert re.search("Codex.*9.1.0", run_verify(home, exit_code=0).get_message(Code.AGENT_VERSION))
    assert not (home / "probe-output").exists()


def test_report_server_that_does_not_respond(home, monkeypatch):
    monkeypatch.setattr(mcp_probe, "TIMEOUT_SECONDS", 0.1)
    home.converge(**ONLY_SERVERS, servers={"silent": {"command": "sh", "args": ["-c", "cat >/dev/null"]}})
    assert "silent" in run_verify(home, exit_code=1).get_message(Code.SERVER_UNREACHABLE)


def test_skip_http_server_without_curl(home):
    (home / "bin").mkdir()
    for name in ("sh", "cat"):
        (home / "bin" / name).symlink_to(shutil.which(name))
    with HttpStub("token") as stub:
        home.converge(**ONLY_SERVERS, servers={"docs": {"url": stub.url}})
        home.env["PATH"] = str(home / "bin")
        assert "docs" in run_verify(home, exit_code=0).get_message(Code.CURL_MISSING)


def test_skip_installation_whose_role_is_not_loaded(home):
    home.write("../roles/lint/meta.yml", "files: {config: {syntax: json, path: ~/.lint.json}}")
    home.write(
        "../roles/lint/tasks.yml", "- {name: Set the width, key: {file: config, path: [width], value: 1}}"
    )
    home.converge(roles=["lint"], agents=[])
    assert run_verify(home, exit_code=0).diagnostic_codes == [Code.ROLE_UNAVAILABLE]


def test_report_deleted_project(home):
    home.converge(**ONLY_SERVERS, servers={"stub": STUB}, scopes=[home.create_project()])
    shutil.rmtree(home / "project")
    assert "--prune" in run_verify(home, exit_code=1).get_message(Code.NOT_A_PROJECT)
