"""The commands that run without approval."""

import os
import re
import shlex

from dswr_server.errors import ToolError

_GIT_SUBCOMMANDS = ("status", "diff", "log", "show", "blame", "ls-files", "rev-parse", "branch")
# One regular expression for each leading argument, separated by spaces.
ALLOWED_COMMANDS = (
    "npm test|t|ls|outdated",
    "pnpm|yarn test",
    r"npm|pnpm|yarn run (test|build|lint|typecheck|type-check|check|compile)(:\S+)?",
    "npx tsc|vitest|jest|eslint",
    "npx prettier --check",
    "node|python|python3|py --version",
    "pytest|mypy",
    "ruff check",
    "python|python3|py -m pytest|mypy|unittest",
    "python|python3 -m ruff check",
    "cargo build|test|check|clippy",
    "go build|test|vet",
    "dotnet build|test",
    "git " + "|".join(_GIT_SUBCOMMANDS),
)
_QUOTED_STRING = re.compile(r"'[^'\n]*'" + r'|"[^"\n]*"')
_SHELL_SYNTAX = re.compile(r"[\n\r&|;<>`$]")
_WRITING_FLAG = re.compile(r"(--fix.*|--write|-w|--clean|-u|--update|--updateSnapshot|--unsafe-fixes)(=.*)?")
_UNSAFE_GIT_FLAG = re.compile(r"--(output(=.*)?|ext-diff|no-ind?e?x?|submodule.*|recurse-sub.*)")
_BRANCH_LISTING_FLAG = re.compile(r"-[arv]+|--(all|remotes|verbose|list|show-current|no-color|(no-)?merged)")
_DELETING_PROGRAMS = frozenset(
    ("rm", "rmdir", "rd", "del", "erase", "remove-item", "ri", "unlink", "shred", "rimraf", "trash")
)


def split_command(command: str) -> list[str]:
    """Return the arguments of `command` as a POSIX shell splits them, or raise ToolError."""
    if re.search("[\0\ud800-\udfff]", command) or not command.strip():
        raise ToolError("the command is empty, or contains a NUL character or a lone surrogate")
    try:
        return shlex.split(command)
    except ValueError as error:
        raise ToolError(f"the command cannot be split into arguments: {error}") from None


def get_approval_reason(command: str, user_allowlist: str = "") -> str:
    """Return why `command` needs the user's approval, or "" if it does not.

    `user_allowlist` holds additional command prefixes, separated by semicolons.
    """
    argv = split_command(command)
    if _SHELL_SYNTAX.search(_QUOTED_STRING.sub("", command)):
        return "it needs a shell"
    program = os.path.basename(argv[1] if argv[0] == "npx" and argv[1:] else argv[0]).lower()
    if (
        program in _DELETING_PROGRAMS
        or (program == "git" and argv[1:2] in (["clean"], ["rm"]))
        or (program == "find" and {"-delete", "-exec", "-execdir"} & set(argv))
    ):
        return "it deletes files"
    if any(map(_WRITING_FLAG.fullmatch, argv)) or (
        program == "eslint" and {"-o", "--output-file"} & set(argv)
    ):
        return "one of its flags rewrites files"
    if program == "git" and any(map(_UNSAFE_GIT_FLAG.fullmatch, argv)):
        return "one of its flags accesses files outside the repository"
    if argv[:2] == ["git", "branch"] and not all(map(_BRANCH_LISTING_FLAG.fullmatch, argv[2:])):
        return "it may change a branch"
    user_prefixes = (list(map(re.escape, entry.split())) for entry in user_allowlist.split(";"))
    for prefix in (*map(str.split, ALLOWED_COMMANDS), *filter(None, user_prefixes)):
        if len(argv) >= len(prefix) and all(map(re.fullmatch, prefix, argv, strict=False)):
            return ""
    return "it is not on the allowlist"


def is_read_only_git(command: str) -> bool:
    """Return whether `command` is a git command on the built-in allowlist."""
    return split_command(command)[0] == "git" and not get_approval_reason(command)


def render_allowed_commands() -> str:
    """Return the built-in allowlist as a Markdown list for the manual."""
    return "\n".join(f"- `{entry}`".replace(r"(:\S+)?", "[:suffix]") for entry in ALLOWED_COMMANDS)
