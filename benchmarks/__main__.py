"""Run and print the benchmarks named in the arguments. With no argument, run all and rewrite docs/figures.md."""

import os
import platform
import re
import sys
from datetime import date
from importlib.metadata import version
from pathlib import Path

from benchmarks.figures import render_table
lazy from benchmarks import commands, delegate, editors, fleet, inventory, local, server, sizes

# Each name maps to a title and a function. The lambdas defer the imports, so only selected modules are loaded.
BENCHMARKS = frozendict(
    local=("One machine", lambda: local.run()),
    fleet=("Fleets", lambda: fleet.run()),
    sizes=("Large inputs", lambda: sizes.run()),
    commands=("Other commands", lambda: commands.run()),
    server=("The server", lambda: server.run()),
    delegate=("Delegation", lambda: delegate.run()),
    inventory=("Large inventories", lambda: inventory.run()),
    editors=("The editors alone", lambda: editors.run()),
)
FIGURES_PAGE = Path(__file__).parents[1] / "docs/figures.md"


def describe_environment() -> str:
    match = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = match[1] if match else platform.machine()
    machine = f"{os.cpu_count()} cores of {processor}, Linux, Python {platform.python_version()}"
    peers = ", ".join(f"{name} {version(name)}" for name in ("pyinfra", "ansible-core", "mitogen"))
    return f"Run on {date.today()}: {machine}; {peers}."


def run_benchmark(name: str) -> str:
    """Run the benchmark `name`, then print and return its Markdown section."""
    title, measure_figures = BENCHMARKS[name]
    section = f"## {title}\n\n{render_table(measure_figures())}"
    print(section, end="\n\n", flush=True)
    return section


def update_figures_page() -> None:
    measured_text = "\n\n".join([describe_environment(), *map(run_benchmark, BENCHMARKS)])
    prefix, start_marker, rest = FIGURES_PAGE.read_text().partition("<!-- measured -->\n")
    suffix = rest[rest.index("\n<!-- /measured -->") :]
    FIGURES_PAGE.write_text(prefix + start_marker + measured_text + suffix)


def main(names: list[str]) -> None:
    for name in names:
        run_benchmark(name)
    if not names:
        update_figures_page()


if __name__ == "__main__":
    main(sys.argv[1:])
