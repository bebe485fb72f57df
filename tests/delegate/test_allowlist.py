"""Which commands run without approval."""

import pytest

from dswr_server.delegate import allowlist


@pytest.mark.parametrize(
    "command",
    [
        "pytest -k 'a or (b)' t.py",
        "npm run test:unit",
        "python -m ruff check .",
        "git branch -a",
        "make test -j2",
    ],
)
def test_command_needs_no_approval(command):
    assert not allowlist.get_approval_reason(command, "make test; rm")


@pytest.mark.parametrize(
    "command",
    [
        "pytest; id",
        "pytest > out",
        "pytest $(id)",
        "pytest\nid",
        "./pytest",
        "python x.py",
        "npm run testx",
        "ruff check --fix",
        "npx jest -u",
        "npx eslint -o x",
        "git -c a=b diff",
        "git diff --no-index a b",
        "git log --output=x",
        "git branch -D main",
        "git branch new",
        "rm a",
        "make",
        "git cat-file -p x",
    ],
)
def test_command_needs_approval(command):
    assert allowlist.get_approval_reason(command, "make test; rm")
