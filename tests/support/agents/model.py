"""A mock model server on loopback that records its requests and responds with scripted tool calls."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.support.agents.dialects import DIALECTS, extract_text

QUESTION = "What does the mock model say?"
FINAL_ANSWER = "The mock model is done."


class Turn(NamedTuple):
    """One request of the main conversation."""

    body: dict
    tools: set[str]
    results: list[str]


class Model:
    """A context manager that serves at `url`. The port is fixed, so one seeded home serves many runs."""

    def __init__(self):
        self.set_script(lambda turn: None)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _RequestHandler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exc_info):
        self._server.shutdown()
        self._server.server_close()

    def set_script(self, script):
        """Clear `turns`, and respond with `script(turn)`: a call `(name, arguments)`, or None to finish."""
        self.script, self.turns = script, []

    def stream_response(self, dialect, body):
        tools = dialect.extract_tool_names(body)
        # Auxiliary requests, such as title generation or a built-in search, lack the tools or `QUESTION`.
        if tools and QUESTION in extract_text(body):
            turn = Turn(body, tools, [extract_text(result) for result in dialect.extract_results(body)])
            self.turns.append(turn)
            if call := self.script(turn):
                return dialect.stream_tool_call(f"call_{len(self.turns)}", *call, body)
        return dialect.stream_text(FINAL_ANSWER)


class _RequestHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        data = self.rfile.read(int(self.headers["Content-Length"]))
        path = self.path.partition("?")[0]
        dialect = next((dialect for dialect in DIALECTS if path.endswith(dialect.path_suffix)), None)
        if dialect is None:
            self.send_error(404)
            return
        events = list(self.server.model.stream_response(dialect, json.loads(data)))
        if path.endswith(":generateContent"):
            content_type, text = "application/json", json.dumps(events[0])
        else:
            content_type, text = "text/event-stream", "".join(map(_format_event, events))
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        self.send_error(404)

    def log_message(self, *args):
        pass


def _format_event(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    event_line = f"event: {event['type']}\n" if "type" in event else ""
    return f"{event_line}data: {json.dumps(event)}\n\n"
