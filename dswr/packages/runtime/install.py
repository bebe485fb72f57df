"""The controller's side of an install. installer.py is the side that runs on the machine."""

import json
import re
from base64 import b64encode
from contextlib import suppress

from dswr.connections.protocol import TIMEOUT_EXIT_STATUS, Connection, ProcessResult
from dswr.connections.steps import RemoveDirectory, StepError
from dswr.errors import DswrError
from dswr.packages.runtime.codes import RuntimeCode
from dswr.packages.runtime.identity import get_build, get_pins, read_script
from dswr.packages.runtime.install_tools import MINIMUM_PYTHON_VERSION, InstallTools
from dswr.packages.runtime.wheel import build_wheel

INSTALL_TIMEOUT_SECONDS = 900
MAX_ERROR_LINES = 12
MAX_ERROR_LINE_LENGTH = 300


def install_runtime(connection: Connection, root: str, tools: InstallTools, wheelhouse: str | None) -> None:
    """Install the running dswr in `root`, or raise and leave `root` unchanged. The parent of `root` must exist."""
    wheel_name, wheel = build_wheel()
    request = {
        "root": root,
        "build": get_build()._asdict(),
        "pins": get_pins(),
        "uv": tools.uv,
        "wheelhouse": wheelhouse,
        "wheel_name": wheel_name,
        "wheel": b64encode(wheel).decode(),
    }
    python_argv = _build_python_argv(root, tools, is_offline=bool(wheelhouse))
    argv = [*python_argv, "-I", "-B", "-c", read_script("installer.py")]
    result = connection.run(argv, json.dumps(request).encode(), INSTALL_TIMEOUT_SECONDS)
    if result.exit_status == 0:
        return
    if not tools.python:
        _remove_unused_interpreter(connection, root)
    summary = f"could not install the server in {root}:\n"
    if result.exit_status == TIMEOUT_EXIT_STATUS:
        message = f"{summary}  timed out after {INSTALL_TIMEOUT_SECONDS} seconds"
        raise DswrError(message, RuntimeCode.INSTALL_TIMEOUT)
    raise DswrError(summary + _format_error_output(result), RuntimeCode.INSTALL_FAILED)


def _build_python_argv(root: str, tools: InstallTools, is_offline: bool) -> list[str]:
    """Return the command that runs Python. Without one, uv downloads it into `root`, so an uninstall removes it."""
    if tools.python:
        return [tools.python]
    options = ["--no-project", "--isolated", "--no-cache", "--python", f">={MINIMUM_PYTHON_VERSION}"]
    if is_offline:
        options.append("--offline")
    return ["env", f"UV_PYTHON_INSTALL_DIR={root}/python", str(tools.uv), "run", *options, "python"]


def _remove_unused_interpreter(connection: Connection, root: str) -> None:
    """Remove the Python that uv downloaded, and `root` if it is then empty, unless a runtime is installed."""
    current = f"{root}/current"
    if connection.gather_paths(stat_paths=[current]).paths[current].symlink_target is None:
        with suppress(StepError):
            connection.execute_steps(
                [RemoveDirectory(f"{root}/python", is_recursive=True), RemoveDirectory(root)]
            )


def _format_error_output(result: ProcessResult) -> str:
    """Return the last lines of stderr, indented, with the credentials and query strings of URLs masked."""
    text = result.stderr.decode(errors="replace")
    text = re.sub(r"(?<=://)\S*@", "****@", text)
    text = re.sub(r"(://[^\s?]*\?)\S+", r"\1****", text)
    lines = [
        "".join(filter(str.isprintable, line))[:MAX_ERROR_LINE_LENGTH]
        for line in text.splitlines()
        if line.strip()
    ]
    return "\n".join(
        f"  {line}" for line in lines[-MAX_ERROR_LINES:] or [f"exit status {result.exit_status}"]
    )
