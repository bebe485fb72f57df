"""A minimal MCP client that completes the handshake with a server on a machine and lists its tools."""

import json
import re
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from dswr.connections.protocol import Connection, InteractiveProcess
from dswr.errors import RefusalError
from dswr_server import __version__
lazy from dswr.model.codes import Code

TIMEOUT_SECONDS = 30
PROTOCOL_REVISION = "2025-06-18"
_COMMAND_NOT_FOUND = 127
_INITIALIZE_PARAMS = {
    "protocolVersion": PROTOCOL_REVISION,
    "capabilities": {},
    "clientInfo": {"name": "dswr", "version": __version__},
}

# Arguments: the names to keep, a pattern for the other names to drop, and NAME=VALUE ... -- COMMAND ...
# Variables are unset instead of being passed to `env -i`, so that no secret is ever on a command line.
_FILTER_ENVIRONMENT_SCRIPT = """keep=" $1 "
for name in $(awk -v drop="$2" 'BEGIN { for (n in ENVIRON)
  if (drop != "" && toupper(n) ~ drop && n ~ /^[A-Za-z_][A-Za-z0-9_]*$/) print n }')
do case $keep in *" $name "*) ;; *) unset "$name" ;; esac; done
shift 2
while [ "$1" != -- ]; do export "$1"; shift; done
shift
exec "$@"
"""
# Arguments: the token's variable, the body and the URL. The headers are read from standard input.
_POST_SCRIPT = """{ cat; [ -z "$1" ] || printf 'Authorization: Bearer %s\\n' "$(printenv "$1")"; } |
curl -q -sS -i -g --suppress-connect-headers --max-time 30 --proto =http,https -H @- --data-raw "$2" --url "$3"
"""

type _Transport = Callable[[dict[str, Any]], Any]
"""Sends a message, and returns the reply if it has one."""


class ServerInfo(NamedTuple):
    name: str
    tools: list[str]
    elapsed_seconds: float


def wrap_with_environment(
    argv: Sequence[str], env: Mapping[str, str], kept_names: Sequence[str], dropped_pattern: str
) -> list[str]:
    """Return a command that runs `argv` in the environment that an agent would give it."""
    assignments = [f"{name}={value}" for name, value in env.items()]
    return [
        "sh",
        "-c",
        _FILTER_ENVIRONMENT_SCRIPT,
        "sh",
        " ".join(kept_names),
        dropped_pattern,
        *assignments,
        "--",
        *argv,
    ]


def probe_stdio_server(connection: Connection, argv: Sequence[str], cwd: str) -> ServerInfo:
    """Raises RefusalError if the server does not work."""
    process = connection.start_process(argv, cwd)
    try:
        return _run_handshake(lambda message: _send_message(process, message))
    except EOFError:
        exit_status = process.close().exit_status  # its stderr is not shown, because it may quote a secret
        if exit_status == _COMMAND_NOT_FOUND:
            raise RefusalError("its command is not found", Code.SERVER_NOT_FOUND) from None
        raise RefusalError(f"it exits with status {exit_status}", Code.SERVER_EXITED) from None
    except TimeoutError:
        raise RefusalError(
            f"it does not respond within {TIMEOUT_SECONDS} s", Code.SERVER_UNREACHABLE
        ) from None
    finally:
        process.close()


def probe_http_server(
    connection: Connection, url: str, headers: Mapping[str, str], token_variable: str
) -> ServerInfo | None:
    """Return None if the machine has no curl. Raises RefusalError if the server does not work."""
    request_headers = {
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        **headers,
    }

    def post_message(message: dict[str, Any]) -> Any:
        header_lines = "".join(f"{name}: {value}\n" for name, value in request_headers.items()).encode()
        result = connection.run(
            ["sh", "-c", _POST_SCRIPT, "sh", token_variable, json.dumps(message), url], header_lines
        )
        if result.exit_status == _COMMAND_NOT_FOUND:
            raise FileNotFoundError
        head, _, body = result.stdout.partition(b"\r\n\r\n")
        status_line = re.match(rb"HTTP/\S+ (\d+)", head)
        if not status_line:
            raise RefusalError(
                f"it cannot be reached (curl's exit status is {result.exit_status})", Code.SERVER_UNREACHABLE
            )
        status = status_line[1].decode()
        if not status.startswith("2"):
            hint = f"; is {token_variable} set?" if token_variable and status in ("401", "403") else ""
            raise RefusalError(f"it responds with HTTP {status}{hint}", Code.SERVER_HTTP_ERROR)
        if session_id := re.search(rb"(?im)^mcp-session-id: *([!-~]+)", head):
            request_headers["Mcp-Session-Id"] = session_id[1].decode()
        request_headers["MCP-Protocol-Version"] = PROTOCOL_REVISION
        return _find_reply([body, *re.findall(rb"(?m)^data:(.*)", body)], message)

    try:
        return _run_handshake(post_message)
    except FileNotFoundError:
        return None


def _send_message(process: InteractiveProcess, message: dict[str, Any]) -> Any:
    process.send_line(json.dumps(message).encode() + b"\n")
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while "id" in message:
        if (remaining_seconds := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        if not (line := process.receive_line(remaining_seconds)):
            raise EOFError
        if reply := _find_reply([line], message):
            return reply
    return None


def _find_reply(candidates: Sequence[bytes], message: Mapping[str, Any]) -> Any:
    for candidate in candidates:
        try:
            reply = json.loads(candidate)
        except ValueError:
            continue
        if isinstance(reply, dict) and reply.get("id") == message.get("id") and "method" not in reply:
            return reply
    return None


def _run_handshake(send: _Transport) -> ServerInfo:
    start = time.monotonic()
    try:
        result = send({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": _INITIALIZE_PARAMS})[
            "result"
        ]
        send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        tools = []
        if "tools" in result["capabilities"]:
            tools = send({"jsonrpc": "2.0", "id": 2, "method": "tools/list"})["result"]["tools"]
        return ServerInfo(
            result["serverInfo"]["name"], [str(tool["name"]) for tool in tools], time.monotonic() - start
        )
    except TypeError, KeyError:
        raise RefusalError("it does not complete the MCP handshake", Code.SERVER_HANDSHAKE_FAILED) from None
