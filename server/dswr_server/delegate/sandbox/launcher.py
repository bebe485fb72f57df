"""Starts a command in the operating system's sandbox: bubblewrap on Linux, sandbox-exec on macOS."""

import json
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import anyio

from dswr_server.delegate.sandbox.process import ProcessResult, run_process
from dswr_server.delegate.sandbox.toolchains import find_system_program
from dswr_server.delegate.workspace.policy import is_within

# On macOS a command can read the whole workspace beside its copy. On Linux it reads only the mounted parts.
IS_WORKSPACE_READABLE = sys.platform == "darwin"
_SYSTEM_PATHS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_ETC_ENTRIES = """
    alternatives fonts group hosts ld.so.cache ld.so.conf ld.so.conf.d localtime mime.types nsswitch.conf
    os-release passwd protocols services ssl/certs ssl/openssl.cnf
"""
_EXCLUDED_SYSTEM_PATHS = ("/usr/src", "/usr/local/src", "/usr/local/etc", "/usr/local/var")
_CACHE_MOUNT_POINT = "/var/cache/sandbox"
_MACOS_SYSTEM_PATHS = (
    *_SYSTEM_PATHS,
    *("/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot", "/Library/Apple"),
    *("/Library/Developer", "/Library/Frameworks", "/Applications/Xcode.app", "/private/var/db/timezone"),
    *("/opt/homebrew/Cellar", "/opt/homebrew/opt", "/opt/homebrew/lib", "/opt/homebrew/bin"),
)


class MountLayout(NamedTuple):
    """The absolute paths that a command can access, in addition to the system directories."""

    root: str  # the workspace
    scratch_directory: str  # holds the command's caches and temporary files
    copy_directory: str = ""  # mounted writable at `root`; if empty, the workspace is mounted read-only
    readonly_mounts: Sequence[str] = ()  # parts of the workspace that are mounted over the copy
    readable_paths: Sequence[str] = ()
    masked_paths: Sequence[str] = ()


class Sandbox(NamedTuple):
    program: str
    supports_overlay: bool = False  # if set, read-only mounts accept writes and discard them

    async def run(
        self, argv: Sequence[str], layout: MountLayout, env: Mapping[str, str], timeout_seconds: float
    ) -> ProcessResult:
        scratch_directory = layout.scratch_directory
        for name in ("cache", "tmp"):
            os.makedirs(f"{scratch_directory}/{name}", exist_ok=True)
        if sys.platform == "darwin":
            env = {
                **env,
                **_build_cache_variables(f"{scratch_directory}/cache"),
                "TMPDIR": f"{scratch_directory}/tmp",
            }
            for path in layout.readonly_mounts:
                mount_point = layout.copy_directory + path.removeprefix(layout.root)
                (os.rmdir if os.path.isdir(mount_point) else os.unlink)(mount_point)
                os.symlink(path, mount_point)
            wrapped_argv = [self.program, "-p", _build_seatbelt_profile(layout), *argv]
            return await run_process(wrapped_argv, layout.copy_directory or layout.root, env, timeout_seconds)
        env = {**env, **_build_cache_variables(_CACHE_MOUNT_POINT)}
        with open(f"{scratch_directory}/sandbox.json", "w+") as info_file:
            options = self._build_bubblewrap_options(layout, env["HOME"])
            wrapped_argv = [self.program, "--info-fd", str(info_file.fileno()), *options, "--", *argv]
            try:
                return await run_process(
                    wrapped_argv, "/", env, timeout_seconds, pass_fds=[info_file.fileno()]
                )
            finally:
                info_file.seek(0)
                with suppress(ValueError), anyio.CancelScope(shield=True):
                    await _kill_namespace(json.load(info_file)["child-pid"])

    def _build_bubblewrap_options(self, layout: MountLayout, home: str) -> list[str]:
        """Build on an empty root file system, so that neither /run nor any socket of the host is visible."""
        options = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
        for path in (*_SYSTEM_PATHS, *(f"/etc/{name}" for name in _ETC_ENTRIES.split())):
            options += ["--ro-bind-try", path, path]
        for path in filter(os.path.isdir, _EXCLUDED_SYSTEM_PATHS):
            options += ["--tmpfs", path]
        # These contain mount points, so each command gets a new tmpfs and cannot leave a symlink for the next.
        options += ["--dev", "/dev", "--tmpfs", "/tmp", *(["--tmpfs", home] if home != "/" else [])]
        if layout.copy_directory:
            options += ["--proc", "/proc", "--bind", f"{layout.scratch_directory}/cache", _CACHE_MOUNT_POINT]
        for path in layout.readable_paths:
            if not _is_system_path(path):
                is_file_symlink = os.path.islink(path) and not os.path.isdir(path)
                options += (
                    ["--symlink", os.readlink(path), path] if is_file_symlink else ["--ro-bind", path, path]
                )
        if layout.copy_directory:
            options += ["--bind", layout.copy_directory, layout.root]
        else:
            options += ["--ro-bind", layout.root, layout.root]
        for path in layout.readonly_mounts:
            if self.supports_overlay and os.path.isdir(path):
                options += ["--overlay-src", path, "--tmp-overlay", path]
            else:
                options += ["--ro-bind", path, path]
        empty_file = f"{layout.scratch_directory}/empty"
        open(empty_file, "w").close()
        for path in layout.masked_paths:
            options += ["--tmpfs", path] if os.path.isdir(path) else ["--ro-bind", empty_file, path]
        return [*options, "--remount-ro", "/", "--chdir", layout.root]


def _build_cache_variables(cache_directory: str) -> dict[str, str]:
    """Return the variables that keep build caches in `cache_directory` between the commands of one call."""
    return {name: f"{cache_directory}/{name}" for name in ("XDG_CACHE_HOME", "GOCACHE", "CARGO_TARGET_DIR")}


def _is_system_path(path: str) -> bool:
    is_excluded = any(is_within(path, directory) for directory in _EXCLUDED_SYSTEM_PATHS)
    return not is_excluded and any(is_within(path, directory) for directory in _SYSTEM_PATHS)


async def _kill_namespace(init_pid: int) -> None:
    """Kill the first process of a PID namespace and wait for it, which also waits for all the others.

    bubblewrap exits before its processes do.
    """
    with suppress(OSError):
        stat_descriptor = os.open(f"/proc/{init_pid}/stat", os.O_RDONLY)
        try:
            while os.pread(stat_descriptor, 4096, 0).rpartition(b") ")[2][:1] not in b"ZX":
                os.kill(init_pid, signal.SIGKILL)
                await anyio.sleep(0.002)
        finally:
            os.close(stat_descriptor)


def _build_seatbelt_profile(layout: MountLayout) -> str:
    """Return the sandbox-exec profile for `layout`, in which later rules take precedence.

    macOS has no bind mounts, so the command runs at the copy's own path.
    """

    def format_rule(action: str, paths: Sequence[str]) -> str:
        filters = (f"(subpath {json.dumps(os.path.realpath(path), ensure_ascii=False)})" for path in paths)
        return f"({action} {' '.join(filters)})" if paths else ""

    writable_paths = [f"{layout.scratch_directory}/cache", f"{layout.scratch_directory}/tmp"]
    if layout.copy_directory:
        writable_paths.append(layout.copy_directory)
    return "\n".join(
        [
            "(version 1) (deny default)",
            "(allow process-exec process-fork sysctl-read file-read-metadata)",
            "(allow signal process-info* (target same-sandbox))",
            '(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))',
            '(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))',
            '(allow file-read* file-write* (literal "/dev/null") (subpath "/dev/fd"))',
            format_rule("allow file-read*", _MACOS_SYSTEM_PATHS),
            format_rule("deny file-read*", _EXCLUDED_SYSTEM_PATHS),
            format_rule("allow file-read*", [layout.root, *layout.readable_paths]),
            format_rule("allow file-read* file-write*", writable_paths),
            format_rule("deny file-read-data", layout.masked_paths),
        ]
    )


async def find_sandbox(environ: Mapping[str, str], root: str, scratch_directory: str) -> Sandbox | None:
    """Return a sandbox that runs a test command successfully, or None.

    Many containers have bubblewrap installed but forbid the namespaces that it needs.
    """
    program = find_system_program("sandbox-exec" if sys.platform == "darwin" else "bwrap", environ, root)
    if not program:
        return None
    probe_directory = f"{scratch_directory}/probe"
    probe_root, probe_copy = f"{probe_directory}/root", f"{probe_directory}/copy"
    for directory in (probe_root, probe_copy):
        os.makedirs(f"{directory}/mount", exist_ok=True)
    layout = MountLayout(probe_root, probe_directory, probe_copy, [f"{probe_root}/mount"])
    for sandbox in (Sandbox(program, supports_overlay=True), Sandbox(program)):
        result = await sandbox.run(["/bin/sh", "-c", ":"], layout, {"HOME": "/tmp/home"}, timeout_seconds=10)
        if result.exit_code == 0:
            return sandbox
    return None
