"""Drivers for the agents that use a background process, which each run starts and stops."""

import base64
import contextlib
import json
import os
import signal
import socket
import subprocess
import time
import urllib.request
import warnings

from tests.support.agents.base import FETCH, RUN_TIMEOUT_SECONDS, Agent, format_json
from tests.support.agents.model import QUESTION
from tests.support.processes import find_processes, wait_until


def _find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return str(probe.getsockname()[1])


class Cline(Agent):
    """Search is hosted by the model provider: it is offered, but a script cannot call it."""

    name, command, mcp_name_format = "cline", "cline", "{server}__{tool}"
    search_names, fetch_names = ("web_search",), ("fetch_web_content",)

    def build_seed_files(self):
        provider = "openai-native"  # openai-compatible has no search
        settings = {
            "provider": provider,
            "apiKey": "dummy",
            "model": "gpt-5.4",
            "baseUrl": f"{self.model.url}/v1",
        }
        entry = {"settings": settings, "updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual"}
        providers = {"version": 1, "lastUsedProvider": provider, "modes": {}, "providers": {provider: entry}}
        return {".cline/data/settings/providers.json": format_json(providers)}

    def build_arguments(self):
        return ["--act", QUESTION]  # the default mode has no web tools

    def convert_builtin_arguments(self, tool, arguments):
        return {"requests": [arguments | {"prompt": "Read it."}]} if tool == FETCH else arguments

    def send_question(self, flags, cwd, env):
        # The hub daemon outlives the run, and would pass this run's environment to the next run.
        env = {"CLINE_HUB_PORT": _find_free_port(), **env}
        try:
            return super().send_question(flags, cwd, env)
        finally:
            self.run_command("hub", "stop", env=env)
            wait_until(lambda: not self._kill_hub(env["CLINE_HUB_PORT"]))
            self.write_seed_files()  # each run writes a timestamp to providers.json

    def _kill_hub(self, port):
        """Kill this run's hub processes and return their ids.

        `hub stop` returns before the daemon exits, and occasionally the daemon never exits.
        """
        pids = find_processes(HOME=self.home, CLINE_HUB_PORT=port)
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return pids


class OpenCode(Agent):
    name, command, mcp_name_format = "opencode", "opencode", "{server}_{tool}"
    search_names, fetch_names = ("websearch",), ("webfetch",)
    approval_flags = ("--auto",)
    password = "dummy"

    def build_seed_files(self):
        provider = {
            "package": "aisdk:@ai-sdk/openai-compatible",
            "settings": {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"},
            "models": {"m": {}},
        }
        return {
            ".config/opencode/opencode.json": format_json(
                {"model": "mock/m", "providers": {"mock": provider}}
            )
        }

    def build_environment(self):
        return {
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_PASSWORD": self.password,
        }

    def build_arguments(self):
        return ["run", "--title", "test", QUESTION]

    def send_question(self, flags, cwd, env):
        status, output = self._send_through_service(flags, cwd, env)
        # Rarely, also without dswr, the CLI loses its connection to the service before the first request.
        if "Transport: ECONNRESET" in output and not self.model.turns:
            warnings.warn(f"restarting OpenCode after a connection reset: {output}", stacklevel=1)
            return self._send_through_service(flags, cwd, env)
        return status, output

    def _send_through_service(self, flags, cwd, env):
        # On a cold start the first request precedes the MCP servers' startup, so start a private service first.
        port = _find_free_port()
        url = f"http://127.0.0.1:{port}"
        with self.start_process(["serve", "--port", port], cwd, env, subprocess.DEVNULL):
            self._wait_for_servers(url)
            return super().send_question(["--server", url, *flags], cwd, env)

    def _wait_for_servers(self, url):
        credentials = base64.b64encode(f"opencode:{self.password}".encode()).decode()
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def list_resources(kind):
            request = urllib.request.Request(
                f"{url}/api/{kind}", headers={"Authorization": f"Basic {credentials}"}
            )
            with opener.open(request, timeout=30) as response:
                return json.load(response)["data"]

        # The server list is initially empty, so require 5 consecutive ready polls after the plugins load.
        deadline, ready_poll_count = time.monotonic() + RUN_TIMEOUT_SECONDS, 0
        while ready_poll_count < 5:
            assert time.monotonic() < deadline, f"OpenCode was not ready in {RUN_TIMEOUT_SECONDS} seconds"
            time.sleep(0.1)
            try:
                is_ready = list_resources("plugin") and all(
                    server["status"]["status"] != "pending" for server in list_resources("mcp")
                )
            except OSError:
                is_ready = False
            ready_poll_count = ready_poll_count + 1 if is_ready else 0
