"""The installer that runs on the machine, with only the standard library. It reads a JSON request from stdin.

It creates a new virtual environment, and points the symlink `current` at it only after its server responds.
"""

import base64
import fcntl
import json
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

RESPONSE_TIMEOUT_SECONDS = 60
INITIALIZE_MESSAGE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "dswr", "version": "1"},
    },
}


def install_build(request: dict[str, Any]) -> None:
    root = Path(request["root"])
    with lock_directory(root) as lock:
        try:
            remove_unused(root)
            work, environment = root / "work", root / f"env-{os.urandom(4).hex()}"
            work.mkdir()
            create_environment(environment, work, request, lock)
            verify_server(environment)
            record = {
                **request["build"],
                "root": request["root"],
                "python": (environment / "bin/python").resolve().name,
            }
            (environment / "build.json").write_text(json.dumps(record))
            os.sync()  # The environment must be durable before the symlink is.
            if (root / "current").is_symlink():  # Running servers still import from it.
                (work / "previous").symlink_to((root / "current").readlink())
                (work / "previous").replace(root / "previous")
            (work / "current").symlink_to(environment.name)
            (work / "current").replace(root / "current")
        finally:
            remove_unused(root)


@contextmanager
def lock_directory(root: Path) -> Iterator[int]:
    """Lock `root`. On exit, remove the lock file, and `root` if it is empty."""
    path = root / "lock"
    while True:
        root.mkdir(exist_ok=True)
        with suppress(FileNotFoundError):  # The previous holder removed it.
            lock = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
            fcntl.flock(lock, fcntl.LOCK_EX)
            if os.path.samestat(os.fstat(lock), path.stat()):
                break
    try:
        yield lock
    finally:
        path.unlink()
        with suppress(OSError):
            root.rmdir()


def remove_unused(root: Path) -> None:
    """Remove unused environments, then `work`, which marks an incomplete install."""
    for path in (*root.glob("env-*"), root / "work"):
        if path.resolve() not in ((root / "current").resolve(), (root / "previous").resolve()):
            shutil.rmtree(path, ignore_errors=True)


def create_environment(environment: Path, work: Path, request: dict[str, Any], lock: int) -> None:
    (work / request["wheel_name"]).write_bytes(base64.b64decode(request["wheel"]))
    (work / "pins.txt").write_text("\n".join(request["pins"]))
    arguments = ["--constraint", "pins.txt", f"./{request['wheel_name']}"]
    if request["wheelhouse"]:
        wheelhouse = Path(request["wheelhouse"]).expanduser().absolute()
        if not wheelhouse.is_dir():
            sys.exit(f"the wheelhouse {wheelhouse} is not a directory")
        arguments += ["--no-index", "--find-links", wheelhouse.as_uri()]
    base_python, python = vars(sys)["_base_executable"], environment / "bin/python"
    if uv := request["uv"]:
        commands = [
            [uv, "venv", "--quiet", "--no-cache", "--python", base_python, environment],
            [uv, "pip", "install", "--no-cache", "--compile-bytecode", "--python", python, *arguments],
        ]
    else:
        options = [
            "--no-cache-dir",
            "--no-input",
            "--no-user",
            "--disable-pip-version-check",
            "--compile",
        ]
        commands = [
            [base_python, "-I", "-m", "venv", environment],
            [python, "-I", "-m", "pip", "install", "--quiet", *options, *arguments],
        ]
    environ = {**os.environ, "TMPDIR": str(work)}
    for argv in commands:
        # The child inherits the lock, in case it outlives this process.
        if subprocess.run(argv, cwd=work, env=environ, stdout=sys.stderr, pass_fds=[lock]).returncode:
            sys.exit(1)


def verify_server(environment: Path) -> None:
    pipe = subprocess.PIPE
    with subprocess.Popen([environment / "bin/dswr", "serve"], bufsize=0, stdin=pipe, stdout=pipe) as server:
        assert server.stdin and server.stdout
        timer = threading.Timer(RESPONSE_TIMEOUT_SECONDS, server.kill)
        timer.start()
        try:
            server.stdin.write(json.dumps(INITIALIZE_MESSAGE).encode() + b"\n")
            json.loads(server.stdout.readline())["result"]["serverInfo"]
        except OSError, ValueError, KeyError, TypeError:
            sys.exit("the server was installed, but did not respond")
        finally:
            timer.cancel()
            server.kill()


if __name__ == "__main__":
    try:
        install_build(json.load(sys.stdin))
    except OSError as error:
        sys.exit(str(error))
