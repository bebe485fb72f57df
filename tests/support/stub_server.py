"""A minimal MCP server with two tools, `report` and `echo`, that uses only the standard library.

Run this file to serve stdio; `HttpStub` serves Streamable HTTP on loopback.
`report` returns the client name, working directory, arguments and `STUB_*` environment variables, as
`key=value` lines, which JSON escaping in an agent leaves intact.
"""

import json
import os
import sys
import threading
import time
lazy from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMAND = [sys.executable, "-IS", os.path.abspath(__file__)]
REPORTED_VARIABLE_PREFIX = "STUB_"

TOOLS = {
    "report": ("Report the stub server's arguments and environment.", {}),
    "echo": (
        "Return `text` after a delay of `seconds`.",
        {"text": {"type": "string"}, "seconds": {"type": "number"}},
    ),
}


def format_report(client_info):
    lines = [f"client={client_info.get('name')}", f"cwd={os.getcwd()}"]
    lines += [f"arg={arg}" for arg in sys.argv[1:]]
    lines += [
        f"{name}={value}" for name, value in os.environ.items() if name.startswith(REPORTED_VARIABLE_PREFIX)
    ]
    return "\n".join(lines)


def handle_message(message, client_info):
    """Return the response to a JSON-RPC `message`, or None for a notification. Update `client_info`."""
    if "id" not in message or "method" not in message:
        return None
    response = {"jsonrpc": "2.0", "id": message["id"]}
    params = message.get("params") or {}
    match message["method"], params.get("name"):
        case "initialize", _:
            client_info.update(params["clientInfo"])
            result = {
                "protocolVersion": min(params["protocolVersion"], "2025-11-25"),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "stub", "version": "1.0.0"},
            }
        case "ping", _:
            result = {}
        case "tools/list", _:
            result = {
                "tools": [
                    {
                        "name": name,
                        "description": description,
                        "inputSchema": {"type": "object", "properties": properties},
                    }
                    for name, (description, properties) in TOOLS.items()
                ]
            }
        case "tools/call", "report":
            result = {"content": [{"type": "text", "text": format_report(client_info)}]}
        case "tools/call", "echo":
            time.sleep(params["arguments"].get("seconds", 0))
            result = {"content": [{"type": "text", "text": f"echo={params['arguments'].get('text')}"}]}
        case _:
            return response | {"error": {"code": -32601, "message": "Method not found"}}
    return response | {"result": result}


class HttpStub:
    """A context manager that serves at `url`, requires the bearer `token`, and records its requests.

    `headers` has one dict per request, with lowercase names.
    """

    def __init__(self, token):
        self.headers = []
        client_info = {}
        stub = self

        class RequestHandler(BaseHTTPRequestHandler):
            def handle_request(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                stub.headers.append({name.lower(): value for name, value in self.headers.items()})
                response = None
                if not self.path.startswith("/mcp"):
                    status = 404
                elif self.headers.get("Authorization") != f"Bearer {token}":
                    status = 401
                elif self.command != "POST":
                    status = 405
                else:
                    response = handle_message(json.loads(body), client_info)
                    status = 200 if response else 202
                data = json.dumps(response).encode() if response else b""
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_POST = do_DELETE = handle_request

            def log_message(self, *args):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), RequestHandler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/mcp"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exc_info):
        self._server.shutdown()
        self._server.server_close()


def serve_stdio():
    client_info = {}
    for line in sys.stdin:
        if response := handle_message(json.loads(line), client_info):
            print(json.dumps(response), flush=True)


if __name__ == "__main__":
    serve_stdio()
