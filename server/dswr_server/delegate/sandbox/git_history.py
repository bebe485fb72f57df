"""Read-only git for the model, run on a temporary proxy repository.

The proxy shares the real repository's objects but not its configuration, so no configured helper program runs.
Its replace refs substitute a notice for each blob of a hidden file, however the command refers to that blob.
"""

import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from glob import escape, glob
from pathlib import Path
from typing import NamedTuple

from dswr_server.delegate.sandbox.launcher import MountLayout
from dswr_server.delegate.sandbox.process import run_process
from dswr_server.delegate.workspace.policy import PathPolicy
from dswr_server.delegate.workspace.store import remove_scratch_path
from dswr_server.errors import ToolError

_SAFE_CONFIG_KEYS = (
    r"^(core\.(autocrlf|eol|filemode|ignorecase|symlinks)|branch\..*\.(remote|merge)|remote\..*\.fetch)$"
)
_OBJECT_ID = re.compile(r"(?:^|\.\.|\^|-g)([0-9a-fA-F]{4,64})(?=$|[\^~:@]|\.\.)")
_RAW_DIFF_ENTRY = re.compile(r":\d+ \d+ (\w+) (\w+) (?:[RC]\d*\0([^\0]*)|\w+)\0([^\0]*)\0")
_HIDDEN_NOTICE = b"[hidden: a secret, an agent's settings, or outside the workspace]\n"
_SUBMODULE_MODE = "160000"
_TIMEOUT_SECONDS = 120


class _Git(NamedTuple):
    """Runs the server's own git commands on one repository, outside the sandbox."""

    program: str
    cwd: str
    env: dict[str, str]

    async def run(self, *arguments: str, stdin: bytes = b"", check: bool = True) -> str:
        """Return the output. After a nonzero exit code, raise ToolError if `check` is set, else return ""."""
        result = await run_process(
            [self.program, *arguments],
            self.cwd,
            self.env,
            _TIMEOUT_SECONDS,
            stdin=stdin,
            retained_bytes=1 << 30,
        )
        if result.exit_code and not check:
            return ""
        if result.exit_code != 0:
            detail = result.output[-200:].strip() or f"it timed out after {_TIMEOUT_SECONDS} s"
            raise ToolError(f"git cannot be used here: {detail}")
        return result.output


class GitHistory:
    """The blobs and renames in one workspace's history. Each commit is indexed only once."""

    def __init__(self) -> None:
        self._indexed_tips: set[str] = set()
        self._blobs: set[tuple[str, str]] = set()  # path and blob id
        self._renames: set[tuple[str, str]] = set()  # pairs of paths, in both directions

    async def prepare_repository(
        self,
        program: str,
        arguments: list[str],
        policy: PathPolicy,
        scratch_directory: str,
        env: Mapping[str, str],
    ) -> tuple[MountLayout, dict[str, str]]:
        """Create the proxy repository for `git ARGUMENTS`. Return the command's mounts and extra variables."""
        _validate_path_arguments(arguments, policy)
        real_git = _Git(program, policy.root, dict(env))
        queries = (
            "--show-toplevel",
            "--show-prefix",
            "--git-dir",
            "--git-common-dir",
            "--show-object-format",
        )
        output_lines = (await real_git.run("rev-parse", *queries)).splitlines()
        work_tree, prefix, git_directory, common_directory, object_format = output_lines[-5:]
        proxy_directory = f"{scratch_directory}/git"
        tips = await _create_proxy_repository(
            real_git,
            Path(proxy_directory),
            os.path.realpath(policy.to_absolute(git_directory)),
            os.path.realpath(policy.to_absolute(common_directory)),
            object_format,
        )
        variables = await _build_config_variables(real_git)
        variables |= {"GIT_DIR": proxy_directory, "GIT_WORK_TREE": work_tree, "HOME": proxy_directory}
        proxy_git = _Git(program, work_tree, {**env, **variables})

        index_lines = (
            line.partition("\t") for line in (await proxy_git.run("ls-files", "-sz")).split("\0")[:-1]
        )
        index_entries = [(path, *details.split()) for details, _, path in index_lines]
        await self._index_commits(proxy_git, tips | await _resolve_commit_ids(proxy_git, arguments))
        self._blobs.update((path, blob) for path, mode, blob, _ in index_entries if mode != _SUBMODULE_MODE)

        paths = {path for path, _ in self._blobs}
        outside_paths = {path for path in paths if not path.startswith(prefix)}
        secret_paths = {path for path in paths if policy.is_hidden(path.removeprefix(prefix))}
        hidden_blobs = await self._find_hidden_blobs(proxy_git, policy, secret_paths, outside_paths)
        notice_blob = (await proxy_git.run("hash-object", "-w", "--stdin", stdin=_HIDDEN_NOTICE)).strip()
        with open(f"{proxy_directory}/packed-refs", "a") as file:
            file.writelines(f"{notice_blob} refs/replace/{blob}\n" for blob in hidden_blobs)

        skipped_paths = [
            path
            for path, mode, _, stage in index_entries
            if stage == "0" and (mode == _SUBMODULE_MODE or path in secret_paths or path in outside_paths)
        ]
        await proxy_git.run(
            "update-index", "--skip-worktree", "-z", "--stdin", stdin=_encode_lines(skipped_paths, "\0")
        )
        masked_paths = [f"{work_tree}/{path}" for path in secret_paths - outside_paths]
        masked_paths += [
            path for path in glob(f"{escape(policy.root)}/.git/*") if not path.endswith("/objects")
        ]
        alternates = re.findall("^alternate: (.*)", await proxy_git.run("count-objects", "-v"), re.MULTILINE)
        layout = MountLayout(
            policy.root,
            scratch_directory,
            readable_paths=[proxy_directory, *alternates],
            masked_paths=[
                path for path in masked_paths if os.path.exists(path) and os.path.realpath(path) == path
            ],
        )
        return layout, variables

    async def _index_commits(self, git: _Git, tips: set[str]) -> None:
        """Record the paths of every blob, and every rename, in the index and in the history of `tips`."""
        raw_options = ("--raw", "-z", "--no-abbrev")
        raw_diff = await git.run("diff", "--cached", "-M", *raw_options, check=False)
        if tips - self._indexed_tips:
            log_arguments = ("log", "--stdin", "--format=", "-m", "--root", *raw_options)
            revisions = _encode_lines([*tips, *(f"^{tip}" for tip in self._indexed_tips & tips)])
            raw_log = await git.run(*log_arguments, "-M", stdin=revisions, check=False)
            # A partial clone lacks the blobs that rename detection needs.
            raw_diff += raw_log or await git.run(*log_arguments, "--no-renames", stdin=revisions)
            self._indexed_tips |= tips
        for old_blob, new_blob, old_path, new_path in _RAW_DIFF_ENTRY.findall(raw_diff):
            for path, blob in ((old_path or new_path, old_blob), (new_path, new_blob)):
                if blob.strip("0"):
                    self._blobs.add((path, blob))
            if old_path:
                self._renames.update([(old_path, new_path), (new_path, old_path)])

    async def _find_hidden_blobs(
        self, git: _Git, policy: PathPolicy, secret_paths: set[str], outside_paths: set[str]
    ) -> set[str]:
        """Return the blobs that exist only outside the workspace, and every version of every secret file.

        A file that was or became a secret is also a secret under its other names.
        """
        hashes = await git.run("hash-object", "--no-filters", "--", os.devnull, *policy.secret_files)
        empty_blob, *current_blobs = hashes.split()
        secret_blobs = {*current_blobs, *(blob for path, blob in self._blobs if path in secret_paths)}
        secret_blobs.discard(empty_blob)
        related_paths = secret_paths | {path for path, blob in self._blobs if blob in secret_blobs}
        while renamed_paths := {new for old, new in self._renames if old in related_paths} - related_paths:
            related_paths |= renamed_paths
        removed_paths = {path for path in related_paths if not os.path.lexists(f"{git.cwd}/{path}")}
        secret_blobs.update(blob for path, blob in self._blobs if path in removed_paths)
        inside_blobs = {blob for path, blob in self._blobs if path not in outside_paths}
        outside_blobs = {blob for _, blob in self._blobs if blob not in inside_blobs}
        return (secret_blobs | outside_blobs) - {empty_blob}


def _validate_path_arguments(arguments: list[str], policy: PathPolicy) -> None:
    """Raise ToolError if an argument names a path that the model cannot read.

    git reads the files in options such as `blame --contents`, and diffs any two paths outside the repository.
    """
    for argument in arguments:
        if os.path.isabs(argument) or ".." in argument.replace(os.sep, "/").split("/"):
            raise ToolError("git accepts only paths relative to the workspace's root, without `..`")
        if os.path.lexists(policy.to_absolute(argument)):
            policy.resolve_readable_path(argument)
        if argument.startswith("-"):
            for option_value in (argument[start:] for start in range(2, len(argument))):
                if os.path.isfile(policy.to_absolute(option_value)):
                    policy.resolve_readable_path(option_value)


async def _create_proxy_repository(
    real_git: _Git, proxy_directory: Path, git_directory: str, common_directory: str, object_format: str
) -> set[str]:
    """Create the repository at `proxy_directory` and return its tips. Refs to trees or blobs are omitted."""
    remove_scratch_path(str(proxy_directory))
    for name in ("refs", "info", "objects/info"):
        (proxy_directory / name).mkdir(parents=True)
    (proxy_directory / "objects/info/alternates").write_bytes(_encode_lines([f"{common_directory}/objects"]))
    (proxy_directory / "config").write_text(
        f"[core]\nrepositoryformatversion=1\n[extensions]\nobjectformat={object_format}\n"
    )
    shared_indexes = glob(f"{escape(git_directory)}/sharedindex.*")
    for source in (f"{git_directory}/index", f"{common_directory}/shallow", *shared_indexes):
        with suppress(FileNotFoundError):
            shutil.copy2(source, proxy_directory)
    with suppress(FileNotFoundError):
        shutil.copy(f"{common_directory}/info/exclude", proxy_directory / "info")
    ref_lines = await real_git.run(
        "for-each-ref", "--format=%(objecttype)%(*objecttype) %(objectname) %(refname)"
    )
    refs = re.findall(r"^(?:tag)?commit (\w+) (?!refs/replace/)(.*)", ref_lines, re.MULTILINE)
    (proxy_directory / "packed-refs").write_bytes(_encode_lines([" ".join(ref) for ref in refs]))
    branch = await real_git.run("symbolic-ref", "-q", "HEAD", check=False)
    head = await real_git.run("rev-parse", "-q", "--verify", "HEAD", check=False)
    (proxy_directory / "HEAD").write_bytes(os.fsencode(f"ref: {branch}" if branch else head))
    return {*(tip for tip, _ in refs), *head.split()}


async def _build_config_variables(real_git: _Git) -> dict[str, str]:
    """Return the variables that pass the safe part of the real repository's configuration to git."""
    output = await real_git.run("config", "-z", "--get-regexp", _SAFE_CONFIG_KEYS, check=False)
    entries = output.split("\0")[:-1]
    variables = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_OPTIONAL_LOCKS": "0", "GIT_CONFIG_COUNT": str(len(entries))}
    for index, entry in enumerate(entries):
        key, _, value = entry.partition("\n")
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value or "true"}
    return variables


async def _resolve_commit_ids(git: _Git, arguments: list[str]) -> set[str]:
    """Return the commits that `arguments` name by id, which may be unreachable from any ref.

    Raises ToolError for the id of a blob or tree, because it has no path to check against the policy.
    """
    object_ids = [*_OBJECT_ID.findall(argument) for argument in arguments]
    if not object_ids:
        return set()
    lines = (await git.run("cat-file", "--batch-check", stdin=_encode_lines(object_ids))).splitlines()
    if not all(re.fullmatch(r"\w+ (commit \d+|missing)", line) for line in lines):
        raise ToolError("an object id must name one commit; for a file, write COMMIT:PATH")
    return {line.split()[0] for line in lines if " commit " in line}


def _encode_lines(lines: list[str], terminator: str = "\n") -> bytes:
    return os.fsencode("".join(line + terminator for line in lines))
