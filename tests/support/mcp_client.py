"""A minimal MCP client over stdio, for any protocol revision. The benchmarks use it too."""

import json
import subprocess
import sys
import tempfile

REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28")
SERVER_COMMAND = (sys.executable, "-m", "dswr_server")


class StdioClient:
    """Starts `command`, performs the handshake on entry, and stores the server's stderr in `log` on exit."""

    def __init__(self, env, revision="2025-11-25", name="test", command=SERVER_COMMAND):
        pipe, self._log_file = subprocess.PIPE, tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, stderr=self._log_file)
        self.last_id = 0
        self._revision = revision
        self._client_info = {"name": name, "version": "1"}
        self._request_meta = {}

    def __enter__(self):
        if self._revision < "2026":
            params = {"protocolVersion": self._revision, "capabilities": {}, "clientInfo": self._client_info}
            self.handshake_result = self.call_method("initialize", params)["result"]
            self.send_notification("notifications/initialized", {})
        else:
            self._request_meta = {
                "io.modelcontextprotocol/protocolVersion": self._revision,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": self._client_info,
            }
            self.handshake_result = self.call_method("server/discover", {})["result"]
        return self

    def __exit__(self, *_):
        try:
            self.process.communicate(timeout=20)
        finally:
            self.process.kill()
            self.log = self._read_log()
            self._log_file.close()

    def _read_log(self):
        self._log_file.seek(0)
        return self._log_file.read().decode()

    def send_notification(self, method, params, **extra_fields):
        message = {"jsonrpc": "2.0", "method": method, "params": params, **extra_fields}
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def send_request(self, method, params):
        self.last_id += 1
        meta = self._request_meta | params.get("_meta", {})
        self.send_notification(method, params | ({"_meta": meta} if meta else {}), id=self.last_id)

    def receive_message(self):
        line = self.process.stdout.readline()
        assert line, self._read_log()
        return json.loads(line)

    def call_method(self, method, params):
        self.send_request(method, params)
        while (message := self.receive_message()).get("id") != self.last_id:
            pass
        return message

    def call_tool(self, tool, meta=None, **arguments):
        params = {"name": tool, "arguments": arguments, "_meta": meta or {}}
        return self.call_method("tools/call", params)["result"]


def get_result_text(result):
    (block,) = result["content"]
    return block["text"]
