"""Loading a large inventory that uses no host range, and one that is ten times as large."""

import json
import subprocess

from benchmarks import harness
from benchmarks.figures import Figure, render_table

MACHINE_COUNTS = (10_000, 100_000)
ROUND_COUNT = 3
INVENTORY_HEADER = """\
all:
  vars:
    dswr_agents: {claude-code: {fetch: off}, codex: }
    dswr_search: forced
    dswr_scopes: [global, ~/src/*]
    dswr_servers: {docs: {url: "https://{{ site }}/mcp", bearer_token_env: DOCS_TOKEN}}
    site: docs.example.com
    ansible_user: deploy
  children:
"""


def generate_inventory(machine_count: int) -> str:
    """Return an inventory with groups of up to 100 machines, each listed with its own `ansible_host`."""
    lines = [INVENTORY_HEADER]
    for index in range(machine_count):
        if index % 100 == 0:
            lines.append(f"    team{index}:\n      vars: {{dswr_fetch: optional}}\n      hosts:\n")
        lines.append(f"        dev{index}: {{ansible_host: dev{index}.example.com}}\n")
    return "".join(lines)


def measure_inventory(machine_count: int) -> harness.Cost:
    directory = harness.create_scratch_directory()
    path = directory / "inventory.yml"
    path.write_text(generate_inventory(machine_count))
    argv = [harness.install_dswr(), "inventory", path, "--json"]
    assert len(json.loads(subprocess.check_output(argv, env={"HOME": directory}))) == machine_count
    return harness.compute_median(harness.measure_command(argv, directory) for _ in range(ROUND_COUNT))


def run() -> list[Figure]:
    costs = {machine_count: measure_inventory(machine_count) for machine_count in MACHINE_COUNTS}
    growth = harness.compute_growth(*costs.values())
    figures = [
        Figure(f"`inventory --json`, {count:,} machines written out", f"{cost}, {cost.megabytes:.0f} MB")
        for count, cost in costs.items()
    ]
    return [*figures, harness.build_growth_figure("Ten times the machines", f"at most {growth:.1f}x", growth)]


if __name__ == "__main__":
    print(render_table(run()))
