"""Benchmarks of the MCP server over stdio, against the fake API in a separate process."""

import contextlib
import http.client
import itertools
import json
import multiprocessing
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from typing import Any

from benchmarks.figures import Figure, render_table
from tests.support.deepseek import FakeDeepSeek, Reply, build_search_result, escape_punctuation
from tests.support.mcp_client import StdioClient, get_result_text

SEARCH, FETCH = "deepseek_web_search", "deepseek_fetch"
EMPTY_SERVER_SOURCE = """
import asyncio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

async def list_tools(context, params):
    return types.ListToolsResult(tools=[])

async def call_tool(context, params):
    return types.CallToolResult(content=[types.TextContent(type="text", text="ok")])

async def main():
    server = Server("empty", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())

asyncio.run(main())
"""
_request_ids = itertools.count()


def build_sample_responses() -> tuple[list[dict[str, Any]], str]:
    """Return synthetic data of the live API's size: ten results (40 KB, two duplicates), and a page."""
    rng = random.Random(0)
    sentence = "the widget server reads a config file and then starts each worker, non-blocking (see v2.1)."
    words = sentence.split()

    def generate_prose(length: int) -> str:
        return " ".join(rng.choices(words, k=length))[:length].strip()

    results = []
    for n, length in enumerate((700, 900, 1500, 2400, 4600, 800, 3000, 1100, 2000, 650)):
        title = f"Widget guide, part {n % 8}: workers and their settings"
        url = f"https://docs.example.org/widget/guide/part-{n % 8}" + ("#settings" if n >= 8 else "")
        summary = f"# {title}\n\n{generate_prose(length)}"
        results.append(
            build_search_result(
                url, title=title, site_name="Widget Docs", summary=summary, snippet=generate_prose(2000)
            )
        )
    code = '    widget.start(config={"workers": 4, "path": "/srv/app_data"})  # non-blocking'
    return results, "# Widget guide\n\n" + "\n\n".join(f"{generate_prose(400)}\n\n{code}" for _ in range(24))


def _serve_fake_api(pipe: Connection, delay_seconds: float) -> None:
    results, page = build_sample_responses()
    search = Reply(json.dumps({"results": results}).encode())
    fetch = Reply(json.dumps({"title": "Widget guide", "content": escape_punctuation(page)}).encode())
    with FakeDeepSeek(delay_seconds) as api:
        api.routes = {
            ("POST", "/v1/tools/search"): lambda _: search,
            ("POST", "/v1/tools/fetch"): lambda _: fetch,
        }
        pipe.send(api.env)
        pipe.recv()


@contextlib.contextmanager
def start_fake_api(delay_seconds: float = 0) -> Iterator[dict[str, str]]:
    """Start the fake API, and yield the environment for a server that uses it."""
    parent_pipe, child_pipe = multiprocessing.Pipe()
    process = multiprocessing.Process(target=_serve_fake_api, args=(child_pipe, delay_seconds))
    process.start()
    try:
        with tempfile.TemporaryDirectory() as home:
            yield {"HOME": home, "PATH": os.environ["PATH"], **parent_pipe.recv()}
    finally:
        parent_pipe.send("stop")
        process.join()


def build_unique_arguments(tool: str) -> dict[str, str]:
    """Return arguments for `tool` that differ on each call, so that each is a cache miss."""
    n = next(_request_ids)
    return {"query": f"widget {n}"} if tool == SEARCH else {"url": f"https://example.org/{n}"}


def call_tool(client: StdioClient, tool: str) -> str:
    result = client.call_tool(tool, **build_unique_arguments(tool))
    assert not result.get("isError"), result
    return str(get_result_text(result))


def measure_seconds(action: Callable[..., object], *arguments: object) -> float:
    start_time = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start_time


def measure_startup(env: dict[str, str]) -> Iterator[Figure]:
    def time_startup(python_arguments: tuple[str, ...]) -> tuple[float, float]:
        start_time = time.perf_counter()
        with StdioClient(env, command=(sys.executable, *python_arguments)) as client:
            client.call_method("tools/list", {})
            list_seconds = time.perf_counter() - start_time
            call_tool(client, SEARCH)
            return list_seconds, time.perf_counter() - start_time

    pairs = [
        (time_startup(("-m", "dswr_server")), time_startup(("-c", EMPTY_SERVER_SOURCE))) for _ in range(11)
    ]
    for step, label in enumerate(("the list of tools", "the first search result")):
        dswr_seconds, baseline_seconds = (
            statistics.median(pair[side][step] for pair in pairs) for side in (0, 1)
        )
        ratio = dswr_seconds / baseline_seconds
        measured = (
            f"{dswr_seconds * 1000:.0f} ms, {ratio:.2f}x an empty server ({baseline_seconds * 1000:.0f} ms)"
        )
        yield Figure(f"Server start to {label}", measured, "1.15x", ratio <= 1.15)


def measure_overhead(env: dict[str, str]) -> Iterator[Figure]:
    connection = http.client.HTTPConnection(env["DEEPSEEK_BASE_URL"].removeprefix("http://"))
    headers = {"Authorization": f"Bearer {env['DEEPSEEK_API_KEY']}"}

    def request_directly(tool: str, kind: str) -> None:
        connection.request(
            "POST", f"/v1/tools/{kind}", json.dumps(build_unique_arguments(tool)).encode(), headers
        )
        connection.getresponse().read()

    with StdioClient(env, name="claude-code") as client, contextlib.closing(connection):
        for tool, kind in (SEARCH, "search"), (FETCH, "fetch"):
            overhead_seconds = statistics.median(
                measure_seconds(call_tool, client, tool) - measure_seconds(request_directly, tool, kind)
                for _ in range(200)
            )
            label = f"Time added to one uncached {kind}, MCP included"
            yield Figure(label, f"{overhead_seconds * 1000:.1f} ms", "5 ms", overhead_seconds < 0.005)


def measure_concurrency(env: dict[str, str]) -> Figure:
    def send_burst(client: StdioClient) -> None:
        for _ in range(50):
            client.send_request("tools/call", {"name": SEARCH, "arguments": build_unique_arguments(SEARCH)})
        assert not any(client.receive_message()["result"]["isError"] for _ in range(50))

    durations = []
    for _ in range(5):
        with StdioClient(env) as client:
            durations.append(measure_seconds(send_burst, client))
    median_seconds = statistics.median(durations)
    return Figure(
        "50 searches at once on a new server, 200 ms upstream",
        f"{median_seconds:.2f} s",
        "0.6 s",
        median_seconds < 0.6,
    )


def measure_memory(env: dict[str, str]) -> Figure:
    """Measure the resident memory, which must not grow after the first 3,000 calls have filled the cache."""

    def measure_rss_after(client: StdioClient, call_count: int) -> float:
        for n in range(call_count):
            call_tool(client, (SEARCH, FETCH)[n % 2])
        with open(f"/proc/{client.process.pid}/statm") as file:
            return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20

    with StdioClient(env) as client:
        first, full, last = (
            measure_rss_after(client, 2),
            measure_rss_after(client, 2_998),
            measure_rss_after(client, 7_000),
        )
    measured = f"{first:.0f} MiB at first, {full:.1f} at 3,000 (cache full), {last:.1f} at 10,000"
    return Figure("Server memory over 10,000 different calls", measured, "flat", last - full < 2)


def render_npm_layout(results: list[dict[str, Any]]) -> str:
    """Render `results` in the documented layout of the npm server 0.9.0, with its default settings."""
    entries = []
    for n, item in enumerate(results, 1):
        summary = item["summary"][:1200] + "…" * (len(item["summary"]) > 1200)
        metadata = f"rerank {item['rerank_score']:.1f} · authority {item['authority']} · {item['site_name']}"
        lines = f"{n}. [{item['title']}]({item['url']}) [{metadata}]", " ".join(summary.split())
        entries.append("\n   ".join((*lines, f"Published: {item['date'][:10]}")))
    return "\n\n".join(entries)


def measure_result_sizes(env: dict[str, str]) -> Iterator[Figure]:
    results, page = build_sample_responses()
    with StdioClient(env) as client:
        search_text, page_text = call_tool(client, SEARCH), call_tool(client, FETCH)
    npm_text = render_npm_layout(results)

    def measure_metadata_length(layout: str, summary_line_index: int) -> float:
        return statistics.mean(
            len(entry) - len(entry.split("\n")[summary_line_index]) for entry in layout.split("\n\n")
        )

    for label, length, npm_length in (
        (
            "search result, of ten with two repeats",
            len(search_text) / len(results),
            len(npm_text) / len(results),
        ),
        (
            "search result shown, besides its summary",
            measure_metadata_length(search_text, 2),
            measure_metadata_length(npm_text, 1),
        ),
        ("page", len(page_text), len(escape_punctuation(page)) - 1),  # npm unescapes only the heading's "#"
    ):
        measured = (
            f"{length:,.0f}, against {npm_length:,.0f} in the npm server's layout "
            f"({length / npm_length - 1:+.0%})"
        )
        yield Figure(f"Characters per {label}", measured)


def run() -> list[Figure]:
    with start_fake_api() as fast_env, start_fake_api(0.2) as slow_env:
        return [
            *measure_startup(fast_env),
            *measure_overhead(fast_env),
            measure_concurrency(slow_env),
            measure_memory(fast_env),
            *measure_result_sizes(fast_env),
        ]


if __name__ == "__main__":
    print(render_table(run()))
