import asyncio
import json
import os

import pytest

from dswr_server.client.api import ApiClient
from dswr_server.result_cap import ResultCap
from dswr_server.retrieval.service import RetrievalService
from dswr_server.settings.environment import SYSTEM_VARIABLES
from dswr_server.settings.resolver import Settings
from tests.support.deepseek import FakeDeepSeek


@pytest.fixture
def api(monkeypatch, tmp_path):
    """Start the fake API, point the environment at it, and remove the user's own settings."""
    for name in os.environ:
        if name.startswith("DEEPSEEK_") or name in SYSTEM_VARIABLES:
            monkeypatch.delenv(name)
    with FakeDeepSeek() as fake:
        for name, value in {"HOME": str(tmp_path), "DEEPSEEK_RETRY_BASE_DELAY_MS": "0", **fake.env}.items():
            monkeypatch.setenv(name, value)
        yield fake


@pytest.fixture
def config_file(api, tmp_path):
    path = tmp_path / ".config/deepseek-web-retrieval/config.json"
    path.parent.mkdir(parents=True)
    return path


class RetrievalSession:
    """A synchronous wrapper of a `RetrievalService` in this process, with its own cache and connection pool."""

    def __init__(self, runner):
        settings = Settings()
        self.run = runner.run
        self.api_client = ApiClient(settings)
        self.service = RetrievalService(settings, self.api_client)

    def search_web(self, query="widgets", cap=None, **arguments):
        return self.run(self.service.search_web({"query": query, **arguments}, cap or ResultCap()))

    def fetch_page(self, url="https://example.org/", cap=None, **arguments):
        return self.run(self.service.fetch_page({"url": url, **arguments}, cap or ResultCap()))


@pytest.fixture
def start_session(config_file):
    """Return a function that writes its keyword arguments to the shared file and starts a session."""
    sessions = []
    with asyncio.Runner() as runner:

        def create_session(**settings):
            config_file.write_text(json.dumps(settings))
            sessions.append(RetrievalSession(runner))
            return sessions[-1]

        yield create_session
        for session in sessions:
            runner.run(session.api_client.__aexit__())
