"""Shared by the benchmarks of commands: an installed dswr, the baseline job, and timing of processes."""

import atexit
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks.figures import Figure

REPOSITORY = Path(__file__).parents[1]
PEERS_DIRECTORY = Path(__file__).with_name("peers")
SCRIPTS_DIRECTORY = Path(sys.executable).parent
TOOLS_DIRECTORY = Path(os.environ.get("DSWR_TOOLS", "/tmp/dswr-tools"))
RUN_LABELS = ("first run", "nothing to change")
MAX_LINEAR_GROWTH = 12  # the factor by which a cost may grow when the input grows tenfold

BASELINE_VARIABLES = frozendict(
    dswr_agents=["claude-code", "codex", "gemini"],
    dswr_search="forced",
    dswr_fetch="forced",
    dswr_server_command=["/opt/dswr", "serve"],
)
_UNMANAGED_SERVERS = {"mcpServers": {"mine": {"command": "mine", "args": ["--stdio"]}}}
BASELINE_FILES = frozendict(
    {
        ".claude.json": json.dumps({"numStartups": 12, **_UNMANAGED_SERVERS}, indent=2),
        ".claude/settings.json": json.dumps({"permissions": {"deny": ["Bash(rm:*)"]}}, indent=2),
        ".codex/config.toml": 'model = "gpt"\n\n[mcp_servers.mine]\ncommand = "mine"',
        ".gemini/settings.json": json.dumps(_UNMANAGED_SERVERS, indent=2),
    }
)


class Cost(NamedTuple):
    """The wall-clock time and the peak memory of one process."""

    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:.0f} ms" if self.seconds < 1 else f"{self.seconds:.2f} s"


type Job = Callable[[], Cost]
type RunCosts = tuple[Cost, Cost]  # in the order of `RUN_LABELS`


def create_scratch_directory() -> Path:
    """Return a temporary directory that is removed when this process exits."""
    directory = tempfile.mkdtemp(prefix="dswr-bench-")
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return Path(directory)


@cache
def install_dswr() -> Path:
    """Install the checkout once, not editable, in a new virtual environment. Return the path of `dswr`."""
    directory = create_scratch_directory()
    source, venv = directory / "source", directory / "env"
    shutil.copytree(REPOSITORY, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    wheelhouse = TOOLS_DIRECTORY / "wheelhouse"
    options = ["-q", "--disable-pip-version-check", "--no-index", "--find-links", wheelhouse]
    subprocess.run([venv / "bin/pip", "install", *options, source], check=True)
    return venv / "bin/dswr"


def reset_home(home: Path, files: Mapping[str, str] = BASELINE_FILES) -> None:
    """Replace the contents of `home` with `files`."""
    home.mkdir(exist_ok=True)
    for path in home.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text + "\n")


def write_inventory(directory: Path, hosts: Mapping[str, object] | None = None, **variables: object) -> Path:
    """Write the baseline job's inventory with `variables` added, and return its path."""
    hosts = hosts or {"localhost": {"ansible_connection": "local"}}
    path = directory / "inventory.yml"
    path.write_text(yaml.safe_dump({"all": {"hosts": hosts, "vars": {**BASELINE_VARIABLES, **variables}}}))
    return path


def measure_command(argv: Sequence[object], home: Path, env: Mapping[str, str] = frozendict()) -> Cost:
    """Run `argv` once in `home`, and return its cost. Raise RuntimeError unless it exits with 0."""
    env = {"HOME": str(home), "PATH": f"{TOOLS_DIRECTORY}/node/bin:/usr/bin:/bin", "LANG": "C.UTF-8", **env}
    with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile() as memory_log:
        # GNU time forks the command, so the peak memory does not include that of this process.
        command = ["/usr/bin/time", "-f", "%M", "-o", memory_log.name, *map(str, argv)]
        start_time = time.perf_counter()
        result = subprocess.run(
            command, env=env, cwd=home, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        seconds = time.perf_counter() - start_time
        if result.returncode != 0:
            output.seek(0)
            raise RuntimeError(f"{argv} exited with {result.returncode}:\n{output.read()[-3000:].decode()}")
        return Cost(seconds, int(memory_log.read().split()[-1]) / 1024)


def measure_converge(argv: Sequence[object], home: Path, env: Mapping[str, str] = frozendict()) -> Cost:
    """Return the cost of `argv`, and assert that it registered the server in `home`."""
    cost = measure_command(argv, home, env)
    assert all("deepseek" in (home / name).read_text() for name in (".claude.json", ".codex/config.toml"))
    return cost


def compute_median(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def measure_jobs(
    jobs: Mapping[str, Job], reset_state: Callable[[], None], round_count: int
) -> dict[str, RunCosts]:
    """Return the median costs of each job's first and second run after `reset_state`.

    The jobs alternate in each round, so that noise affects them equally.
    """
    first_costs: dict[str, list[Cost]] = {name: [] for name in jobs}
    second_costs: dict[str, list[Cost]] = {name: [] for name in jobs}
    for _ in range(round_count):
        for name, run_job in jobs.items():
            reset_state()
            first_costs[name].append(run_job())
            second_costs[name].append(run_job())
    return {name: (compute_median(first_costs[name]), compute_median(second_costs[name])) for name in jobs}


def compute_growth(small_input_cost: Cost, large_input_cost: Cost) -> float:
    """Return the larger of the growth factors of time and memory."""
    return max(large / small for small, large in zip(small_input_cost, large_input_cost, strict=True))


def build_growth_figure(label: str, measured: str, growth: float) -> Figure:
    return Figure(label, measured, f"linear (under {MAX_LINEAR_GROWTH}x)", growth < MAX_LINEAR_GROWTH)
