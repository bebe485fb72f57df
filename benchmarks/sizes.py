"""Whole commands on large inputs, and on inputs that are ten times as large."""

import json
from collections.abc import Callable, Mapping
from typing import NamedTuple

from benchmarks import harness
from benchmarks.figures import Figure, render_table
from dswr.roles.catalog import list_builtin_agents

ROUND_COUNT = 3

type StepCosts = dict[str, harness.Cost]  # by the name of the step


class Case(NamedTuple):
    label: str  # a format string for the size
    measure_size: Callable[[int], StepCosts]
    size: int
    target_seconds: Mapping[str, float] = frozendict()  # by the name of the step


def measure_lifecycle(extra_files: Mapping[str, str], **variables: object) -> StepCosts:
    """Return the median costs of a check, two converges and an uninstall, with `extra_files` in the home."""
    directory, dswr = harness.create_scratch_directory(), harness.install_dswr()
    home, inventory = directory / "home", harness.write_inventory(directory, **variables)
    files = {**harness.BASELINE_FILES, **extra_files}
    harness.reset_home(home, files)
    converge_argv = [dswr, "converge", inventory]
    commands = {
        "--check": [*converge_argv, "--check"],
        "converge": converge_argv,
        "again": converge_argv,
        "uninstall": [dswr, "uninstall", inventory],
    }
    rounds = [
        {step: harness.measure_command(argv, home) for step, argv in commands.items()}
        for _ in range(ROUND_COUNT)
    ]
    assert all((home / name).read_text() == text + "\n" for name, text in files.items())
    return {step: harness.compute_median(costs[step] for costs in rounds) for step in commands}


def measure_state_file(megabytes: int) -> StepCosts:
    history = [{"display": f"fix the test number {index}, é", "pastedContents": {}} for index in range(100)]
    project = {"allowedTools": [], "history": history, "mcpServers": {}}
    projects = {f"/src/project-{index}": project for index in range(megabytes * 96)}
    text = json.dumps({"projects": projects}, indent=2, ensure_ascii=False)
    return measure_lifecycle({".claude.json": text})


def measure_toml_tables(table_count: int) -> StepCosts:
    tables = [f'[projects."/src/p{index}"]\ntrust_level = "trusted" # why\n' for index in range(table_count)]
    return measure_lifecycle({".codex/config.toml": "\n".join(tables)})


def build_repository_files(repository_count: int) -> dict[str, str]:
    return {f"src/p{index}/.git/info/exclude": "# patterns" for index in range(repository_count)}


def measure_projects(project_count: int) -> StepCosts:
    files = build_repository_files(project_count)
    return measure_lifecycle(files, dswr_agents=["claude-code"], dswr_scopes=["~/src/*"])


def measure_servers(server_count: int) -> StepCosts:
    servers = {
        f"s{index}": {"command": f"server-{index}", "args": ["stdio"], "env": {"LOG": "info"}}
        for index in range(server_count)
    }
    # Cline and Continue support servers only in the global scope.
    project_agents = [agent for agent in list_builtin_agents() if agent not in ("cline", "continue")]
    return measure_lifecycle(
        {**build_repository_files(20), ".continue/config.yaml": "name: mine\nversion: 1.0.0"},
        dswr_agents=list(list_builtin_agents()),
        dswr_search="preferred",
        dswr_fetch="preferred",
        dswr_servers=servers,
        dswr_scopes=["global", {"path": "~/src/*", "shared": True, "agents": project_agents}],
    )


CASES = (
    Case("`.claude.json` of {:,} MB", measure_state_file, 5, {"converge": 0.5}),
    Case("`config.toml` with {:,} tables", measure_toml_tables, 2000),
    Case("{:,} projects", measure_projects, 50),
    Case(
        "{:,} servers in 10 agents and 20 projects",
        measure_servers,
        50,
        {"converge": 5, "--check": 2, "again": 2},
    ),
)


def format_costs(costs: StepCosts) -> str:
    times = ", ".join(f"{step} {cost}" for step, cost in costs.items())
    return f"{times}; {max(cost.megabytes for cost in costs.values()):.0f} MB"


def measure_case(case: Case) -> list[Figure]:
    small_costs, large_costs = case.measure_size(case.size), case.measure_size(case.size * 10)
    growth = max(harness.compute_growth(small_costs[step], large_costs[step]) for step in small_costs)
    limits = case.target_seconds.items()
    target = ", ".join(f"{step} under {seconds} s" for step, seconds in limits)
    is_target_met = all(small_costs[step].seconds < seconds for step, seconds in limits) if limits else None
    return [
        Figure(case.label.format(case.size), format_costs(small_costs), target, is_target_met),
        harness.build_growth_figure(
            case.label.format(case.size * 10), f"{format_costs(large_costs)}; at most {growth:.1f}x", growth
        ),
    ]


def run() -> list[Figure]:
    return [*measure_case(case) for case in CASES]


if __name__ == "__main__":
    print(render_table(run()))
