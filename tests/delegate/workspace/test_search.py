"""The model's grep and glob tools."""

import re
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dswr_server.delegate.workspace import search
from dswr_server.delegate.workspace.policy import PathPolicy


def test_slow_regex_times_out(project, monkeypatch):
    monkeypatch.setattr(search, "TIMEOUT_SECONDS", 0.3)
    project.write_files({"a": "a" * 60 + "!"})
    assert "simpler pattern" in project.run_tool_calls(("grep", {"pattern": "(a+)+$"}))[0]


def test_regex_warning_is_not_in_output(project):
    project.write_files({"a": "["})
    assert project.run_tool_calls(("grep", {"pattern": "[[a]"})) == ["a:1: ["]


def test_search_does_not_import_project_code(project):
    project.write_files({"json.py": "raise SystemExit(1)", "re.py": "raise SystemExit(1)"})
    assert project.run_tool_calls(("glob", {"pattern": "j*.py"})) == ["json.py"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"pattern": "^beta$"}, "a.py:2: beta\nsrc/b.ts:1: beta"),
        ({"pattern": r"BET\w", "ignore_case": True, "glob": "src/**/*.{ts,js}"}, "src/b.ts:1: beta"),
        ({"pattern": r"A\S", "ignore_case": True, "files_only": True}, "a.py"),
        ({"pattern": "a", "max_results": 1}, "a.py:1: alpha\n[more matches; narrow the pattern or the glob]"),
        ({"pattern": "beta", "glob": "src"}, "src/b.ts:1: beta"),
    ],
)
def test_grep_output(project, arguments, expected):
    project.write_files(
        {"a.py": "alpha\r\nbeta\r\n", "src/b.ts": "\ufeffbeta", "o/c": "beta", ".gitignore": "o/\r\n"}
    )
    assert search.grep_files(PathPolicy(str(project.root)), **arguments) == expected


SEGMENTS = st.sampled_from(["a", "b", "*", "**", "*.x", "?", "[ab]", "[!a]", "a*"])
RULES = st.builds(
    lambda start, parts, end: start + "/".join(parts) + end,
    st.sampled_from(["", "", "!", "/", "!/"]),
    st.lists(SEGMENTS, min_size=1, max_size=3),
    st.sampled_from(["", "/", " "]),
)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_ignore_rules_match_git(project):
    directories = ["", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/a/"]
    project.write_files({directory + name: "" for directory in directories for name in ("c", "a.x")})
    project.run_git("init")

    @settings(derandomize=True, database=None, deadline=None, max_examples=60)
    @given(st.lists(RULES, max_size=4), st.lists(RULES, max_size=2))
    def check_against_git(root_rules, nested_rules):
        project.write_files({".gitignore": "\n".join(root_rules), "a/.gitignore": "\n".join(nested_rules)})
        git_output = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard"], text=True)
        assert search.find_files(PathPolicy(str(project.root)), "**") == (git_output.strip() or "[no match]")

    check_against_git()


REGEX_FRAGMENTS = [
    "ab",
    "B",
    "c",
    "é",
    ".",
    "|",
    "a?",
    "b*",
    "(ab|c)",
    "(?i:C)",
    "(?=b)",
    r"\b",
    r"\s",
    "^",
    "$",
    r"\<",
    "<",
    r"\w",
    "(?<=a)",
    r"(.)b?\1",
]


@pytest.mark.parametrize("ripgrep_path", [None, *filter(None, [shutil.which("rg")])])
def test_grep_optimizations_lose_no_match(project, monkeypatch, ripgrep_path):
    texts = {"0": "ab", "1": "AB c\n", "2": "c\r\nab\r\n", "3": "É<b", "4": "cabB\né", "-5": "\ufeffb\n"}
    texts |= {"6": "aba c\x1c"}
    project.write_files(texts)
    monkeypatch.setattr(search, "_FILES_PER_PROCESS", 4)

    @settings(derandomize=True, database=None, deadline=None, max_examples=60)
    @given(st.lists(st.sampled_from(REGEX_FRAGMENTS), min_size=1, max_size=3).map("".join), st.booleans())
    def check_against_re(pattern, ignore_case):
        regex = re.compile(pattern, re.MULTILINE | re.IGNORECASE * ignore_case)
        normalized_texts = {
            name: text.strip("\ufeff").replace("\r", "") for name, text in sorted(texts.items())
        }
        expected = [
            name
            for name, text in normalized_texts.items()
            if any(map(regex.search, text.removesuffix("\n").split("\n")))
        ]
        output = search.grep_files(
            PathPolicy(str(project.root)), pattern, "", ignore_case, True, ripgrep_path=ripgrep_path
        )
        assert output == ("\n".join(expected) or "[no match]")

    check_against_re()
    project.write_files({"latin": b"a\xe9c"})
    for pattern in ("^a.c", "^[ax].[cx]"):  # only the second has no literal, and so uses ripgrep
        assert (
            search.grep_files(
                PathPolicy(str(project.root)), pattern, files_only=True, ripgrep_path=ripgrep_path
            )
            == "latin"
        )
