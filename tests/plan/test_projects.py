"""Shared and unshared projects, and the lock file as untrusted input."""

import json
import re
import shutil
import subprocess

import pytest

from dswr.model.codes import Code
from tests.support.account import Home, read_tree

FORCED = {"agents": ["claude-code", "codex"], "search": "forced", "fetch": "forced"}
LOCK = "project/.dswr.lock"
requires_git = pytest.mark.skipif(not shutil.which("git", path="/usr/bin:/bin"), reason="needs git")


def test_committed_files_hold_no_machine_specific_value(any_home):
    any_home.write(".claude.json", {"mcpServers": {"tavily": {"command": "npx", "args": ["tavily-mcp"]}}})
    variables = {
        **FORCED,
        "scopes": [any_home.create_project()],
        "server_command": ["dswr", "serve"],
        "trust_projects": True,
    }
    changes = any_home.converge("--check", "--json", **variables).changes
    committed = {change["file"][2:] for change in changes if change["committed"]}
    assert "project/.mcp.json" in committed
    with any_home.converged(**variables) as run:
        assert re.search("note: .*clone", run.out)
        text = "".join(map(any_home.read_text, [*committed, LOCK]))
        assert "tavily" not in text
        assert "/home" not in text
        assert (
            "mcp__tavily" in any_home.read_json("project/.claude/settings.local.json")["permissions"]["deny"]
        )
        assert "/.claude/settings.local.json" in any_home.read_text("project/.git/info/exclude")


def test_second_clone_changes_tier_and_uninstalls(any_home, tmp_path):
    first = Home(tmp_path / "first")
    first.create_project()
    first.write("project/.codex/config.toml", 'web_search = "live" # ours\n')
    first.write("project/AGENTS.md", "# Notes")
    original = read_tree(first / "project")
    first.converge(**FORCED, scopes=["~/project"])
    shutil.copytree(first / "project", any_home / "clone", ignore=shutil.ignore_patterns("*.local.json"))
    any_home.write("clone/.git/info/exclude", "# patterns\n")

    any_home.converge(agents=FORCED["agents"], scopes=["~/clone"])
    assert any_home.read_toml("clone/.codex/config.toml")["web_search"] == "live"
    assert "deepseek" in any_home.read_json("clone/.mcp.json")["mcpServers"]
    any_home.uninstall()
    assert read_tree(any_home / "clone") == original
    assert [path.name for path in any_home.path.iterdir()] == ["clone"]


def test_fresh_clone_with_crlf_has_no_drift(home, tmp_path):
    home.converge(agents=FORCED["agents"], scopes=[home.create_project()])
    other = Home(tmp_path / "other")
    for name, (_, data, _) in read_tree(home / "project").items():
        if data:
            other.write(f"project/{name}", data.replace(b"\n", b"\r\n"))
    before = read_tree(other / "project", times=True)
    other.converge("--exit-code", agents=FORCED["agents"], scopes=["~/project"])
    assert read_tree(other / "project", times=True) == before


@pytest.mark.parametrize(
    "name", ["../victim", "victim", ".git/config", ".claude/rules/../../victim", "/victim"]
)
def test_lock_file_may_name_only_shared_files(home, name):
    home.converge(agents=["claude-code"], scopes=[home.create_project()])
    lock = home.read_json(LOCK)
    rule = ".claude/rules/dswr-deepseek.md"
    home.write(f"project/{name}".replace("//", "/"), home.read_text(f"project/{rule}"))
    lock["files"][name] = lock["files"][rule]
    home.write(LOCK, lock)
    before = home.read_tree()
    assert name in home.uninstall("--json", exit_code=1).get_message(Code.LOCK_FILE_FOREIGN_PATH)
    assert home.read_tree() == before


def test_lock_file_cannot_remove_other_directories(home):
    home.converge(agents=["codex"], scopes=[home.create_project()])
    for name in ("empty", "project/empty"):
        (home / name).mkdir()
    home.write(LOCK, {**home.read_json(LOCK), "folders": ["../empty", "empty", ".codex"]})
    home.uninstall()
    assert set(home.read_tree()) >= {"empty", "project/empty"}
    assert "project/.codex" not in home.read_tree()


def test_corrupt_lock_file_refuses_only_its_project(any_home):
    project = any_home.create_project()
    any_home.write(LOCK, "<<<<<<< ours\n")
    run = any_home.converge("--json", agents=["codex"], scopes=["global", project], exit_code=1)
    assert LOCK in run.get_message(Code.STATE_CORRUPT)
    assert (any_home / ".codex/config.toml").exists()
    assert not (any_home / "project/.codex").exists()


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("AGENTS.md", "../outside/notes"),
        (".codex", "../outside"),
        ("AGENTS.md", ".git/info/exclude"),
        (".dswr.lock", "../outside/notes"),
    ],
)
def test_refuse_symlink_out_of_project(any_home, link, target):
    project = any_home.create_project()
    any_home.write("outside/notes", "mine\n")
    (any_home / f"project/{link}").symlink_to(target)
    run = any_home.converge_refused(agents=["codex"], scopes=[project])
    assert f"~/project/{link}" in run.get_message(Code.UNSAFE_SYMLINK)


def test_glob_scope_writes_only_untracked_and_user_files(any_home):
    names = ["a", "it's a [b]\n"]
    for name in names:
        any_home.create_project(f"src/{name}")
    any_home.write("src/a-file", "")
    with any_home.converged(**{**FORCED, "agents": ["claude-code"]}, scopes=["~/src/*"]):
        assert len(any_home.read_json(".claude.json")["projects"]) == 2
        for name in names:
            files = {f"/{path}" for path, (_, data, _) in read_tree(any_home / "src" / name).items() if data}
            ignored = set(any_home.read_text(f"src/{name}/.git/info/exclude").splitlines())
            assert files - ignored == {"/.git/info/exclude"}
    run = any_home.converge_refused(agents=["codex"], scopes=["~/src/*"])
    assert "shared: true" in run.get_message(Code.NO_FILE_IN_SCOPE)


@requires_git
def test_unshared_scope_refuses_tracked_file(home):
    home.write("src/a/.claude/settings.local.json", "{}")
    for command in (["init", "-q"], ["add", "-f", "."]):
        subprocess.run(["git", "-C", home / "src/a", *command], check=True, env=home.env)
    run = home.converge_refused(**{**FORCED, "agents": ["claude-code"]}, scopes=["~/src/*"])
    assert "~/src/a/.claude/settings.local.json" in run.get_message(Code.FILE_TRACKED)


def test_refuse_project_tier_below_global_forced_tier(any_home):
    project = any_home.create_project()
    lower = {"path": project, "search": "preferred", "fetch": "preferred"}
    assert "global" in any_home.converge("--json", **FORCED, scopes=["global", lower], exit_code=1).refusals
    assert "global" in any_home.converge_refused(name="team.yml", agents=["codex"], scopes=[project]).refusals
    assert [path.name for path in (any_home / "project").iterdir()] == [".git"]


@pytest.mark.parametrize(("path", "detail"), [("~", "home directory"), ("~/missing", "~/missing")])
def test_refuse_scope_that_is_not_a_project(any_home, path, detail):
    assert detail in any_home.converge_refused(agents=["codex"], scopes=[path]).get_message(
        Code.NOT_A_PROJECT
    )
    assert any_home.read_tree() == {}


def test_uninstall_after_project_is_deleted(any_home):
    any_home.converge(**FORCED, scopes=[any_home.create_project()], trust_projects=True)
    assert "project" in json.dumps(any_home.read_toml(".codex/config.toml"))
    shutil.rmtree(any_home / "project")
    any_home.uninstall()
    assert any_home.read_tree() == {}


def test_relative_scope_resolves_against_inventory(home):
    (home.directory / "repo").mkdir()
    home.converge(agents=["codex"], scopes=["repo"])
    assert (home.directory / "repo/.codex/config.toml").exists()


@pytest.mark.parametrize("scopes", [["~/src/a", "~/src/b"], ["~/src/*", "~/src/*"]])
def test_relocate_facts_after_project_is_moved(any_home, scopes):
    claude = {**FORCED, "agents": ["claude-code"]}
    any_home.create_project("src/a")
    original = read_tree(any_home / "src/a")
    any_home.converge(**claude, scopes=scopes[:1])
    (any_home / "src/a").rename(any_home / "src/b")
    any_home.converge("--prune", **claude, scopes=scopes[1:])
    assert "WebSearch" in any_home.read_text("src/b/.claude/settings.local.json")
    any_home.uninstall()
    assert read_tree(any_home / "src/b") == original
    assert [path.name for path in any_home.path.iterdir()] == ["src"]


@requires_git
def test_worktrees_and_subdirectories_stay_clean_in_git(home):
    def run_git(directory, *arguments):
        command = [
            "git",
            "-C",
            home / directory,
            "-c",
            "user.name=a",
            "-c",
            "user.email=a@example.com",
            *arguments,
        ]
        return subprocess.run(command, check=True, env=home.env, capture_output=True).stdout

    (home / "main/packages/a [1]").mkdir(parents=True)
    for arguments in ("init", "commit --allow-empty -m first", "worktree add ../trees/w"):
        run_git("main", *arguments.split())
    with home.converged(**{**FORCED, "agents": ["claude-code"]}, scopes=["~/trees/*", "~/main/packages/*"]):
        assert len(list(home.path.rglob("settings.local.json"))) == 2
        for directory in ("main", "trees/w"):
            assert run_git(directory, "--no-optional-locks", "status", "--short") == b""


def test_clone_reads_other_owners_tiers_from_lock_file(home, tmp_path):
    home.converge(name="company.yml", **FORCED, scopes=[home.create_project()])
    other = Home(tmp_path / "other")
    shutil.copytree(home / "project", other / "project")
    run = other.converge_refused(agents=["codex"], search="optional", fetch="optional", scopes=["~/project"])
    assert re.search("company.yml.*search forced", run.get_message(Code.OWNER_CONFLICT))


def test_report_missing_lock_file(home):
    home.converge(**FORCED, scopes=[home.create_project()])
    (home / LOCK).unlink()
    assert ".dswr.lock" in home.uninstall("--json").get_message(Code.LOCK_FILE_MISSING)


def test_follow_symlinked_directory_within_project(any_home):
    project = any_home.create_project()
    (any_home / "project/.agents").mkdir()
    (any_home / "project/.claude").symlink_to(".agents")
    with any_home.converged(agents=["claude-code"], scopes=[project]):
        assert (any_home / "project/.agents/rules/dswr-deepseek.md").exists()
