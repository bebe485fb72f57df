"""dswr, installed with pip outside the checkout, converges and uninstalls real agents."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.e2e.agent_environment import SEARCH_TOOL_NAME
from tests.e2e.terminal import (
    FORCED,
    INSTALLED_COMMAND,
    MANAGED_RUNTIME,
    REPOSITORY,
    WHEELHOUSE,
    Terminal,
    require_wheelhouse,
    run_checked,
)
from tests.support.agents import AGENTS, SEARCH, Model, Tool
from tests.support.deepseek import FakeDeepSeek
from tests.support.machines import SYSTEM_PATH, create_mount_namespace, mount_python, require_programs

pytestmark = pytest.mark.e2e


@pytest.fixture
def build_environ(tmp_path):
    """The environment of git and pip. Builds also install setuptools from the wheelhouse."""
    require_programs("git")
    require_wheelhouse()
    return {
        "HOME": str(tmp_path),
        "PATH": SYSTEM_PATH,
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(WHEELHOUSE),
    }


@pytest.fixture
def source(tmp_path, build_environ):
    """A repository with a copy of the working tree, because a build leaves files in its source directory."""
    source, git = tmp_path / "source", ["git", "-c", "user.name=dswr", "-c", "user.email=dswr@example.com"]
    run_checked(*git, "init", source, env=build_environ)
    repository_options = [f"--git-dir={source}/.git", f"--work-tree={REPOSITORY}"]
    run_checked(*git, *repository_options, "add", ".", env=build_environ, cwd=REPOSITORY)
    run_checked(*git, "commit", "-m", "All", env=build_environ, cwd=source)
    run_checked(*git, "restore", ".", env=build_environ, cwd=source)
    return source


def install_in_venv(requirement, venv, build_environ):
    run_checked(sys.executable, "-m", "venv", venv, env=build_environ)
    run_checked(venv / "bin/pip", "install", requirement, env=build_environ)
    return venv / "bin/dswr"


def assert_search_round_trip(home, server, after_converge=None):
    with Model() as model, FakeDeepSeek() as api:
        agents = [AGENTS[name](home.path, model).write_seed_files() for name in FORCED["agents"]]
        config, project = home.read_text(".codex/config.toml"), home / "project"
        project.mkdir()
        home.converge(allow_tools=True, **FORCED | MANAGED_RUNTIME)
        assert home.read_toml(".codex/config.toml")["mcp_servers"]["deepseek"]["command"] == str(server)
        if after_converge:
            after_converge()
        search, env = Tool(SEARCH_TOOL_NAME, "deepseek"), api.env | {"PATH": "/usr/bin:/bin"}
        for agent in agents:
            session = agent.run(project, [(search, {"query": agent.name})], env=env)
            assert session.is_finished and not session.has_tool(SEARCH), session.output
            assert f"Result 1 for {agent.name}" in session.results[0]
        home.uninstall()
        assert home.read_text(".codex/config.toml") == config
        assert not [name for name in home.read_tree() if "dswr" in name and ".claude/projects" not in name]
        for agent in agents:
            session = agent.run(project, env=env)
            assert session.has_tool(SEARCH) and not session.has_tool(search)


def test_install_from_wheel_in_persistent_environment(tmp_path, build_environ, source):
    run_checked(
        sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, source, env=build_environ
    )
    shutil.rmtree(source)
    (wheel,) = tmp_path.glob("dswr_toolkit-*.whl")
    with create_mount_namespace() as mount:
        mount("-t", "tmpfs", "none", "/media")  # dswr treats an environment under /tmp as temporary.
        home = Terminal(tmp_path)
        home.command = [install_in_venv(wheel, Path("/media/venv"), build_environ)]
        assert_search_round_trip(home, *home.command)


def test_install_from_git_url_in_temporary_environment(tmp_path, build_environ, source):
    home = Terminal(tmp_path).add_uv()
    home.env["TMPDIR"] = str(tmp_path)
    home.command = [install_in_venv(f"git+{source.as_uri()}", tmp_path / "venv", build_environ)]
    shutil.rmtree(source)

    def remove_environment():
        shutil.rmtree(tmp_path / "venv")
        home.command = [home / INSTALLED_COMMAND]

    with mount_python():
        assert_search_round_trip(home, home / INSTALLED_COMMAND, remove_environment)
