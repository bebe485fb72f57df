"""The baseline job over ssh on loopback, compared with pyinfra, Ansible with Mitogen, and `ssh true`.

With peer names as arguments, this module compares only those, in 2 rounds on 100 machines.
"""

import sys
from collections.abc import Mapping
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from benchmarks import harness
from benchmarks.figures import Figure, render_table
from tests.support.machines import Fleet, start_ssh_fleet

FORK_COUNT = 32
PEER_LABELS = frozendict(pyinfra="pyinfra", Ansible="Ansible with Mitogen", ssh="`ssh true`")
OTHER_DSWR_JOBS = ("check", "list", "uninstall")
# The minimum speedup of dswr on 100 machines, by peer and index in `harness.RUN_LABELS`.
TARGET_SPEEDUPS = frozendict({("pyinfra", 0): 3, ("pyinfra", 1): 4, ("Ansible", 1): 15, ("ssh", 1): 0.5})


def write_ssh_arguments(directory: Path, fleet: Fleet) -> Path:
    """Write one line of `ssh` arguments per machine, and return the path of the file."""
    lines = [f"-p {host['ansible_port']} {host['ansible_host']} true" for host in fleet.hosts.values()]
    path = directory / "ssh_arguments"
    path.write_text("\n".join(lines))
    return path


def write_pyinfra_inventory(directory: Path, fleet: Fleet) -> Path:
    known_hosts, path = directory / "known_hosts", directory / "hosts.py"
    known_hosts.touch()
    ssh_options = {
        "ssh_config_file": str(fleet.ssh_config),
        "ssh_key": str(fleet.directory / "user_key"),
        "ssh_known_hosts_file": str(known_hosts),
        "ssh_allow_agent": False,
    }
    machines = [
        (
            host["ansible_host"],
            ssh_options | {"ssh_port": host["ansible_port"], "home": str(fleet.homes[name])},
        )
        for name, host in fleet.hosts.items()
    ]
    path.write_text(f"machines = {machines!r}\n")
    return path


def build_mitogen_env() -> dict[str, str]:
    spec = find_spec("ansible_mitogen")
    assert spec and spec.submodule_search_locations
    return {
        "ANSIBLE_STRATEGY_PLUGINS": f"{spec.submodule_search_locations[0]}/plugins/strategy",
        "ANSIBLE_STRATEGY": "mitogen_linear",
        "ANSIBLE_PIPELINING": "1",
    }


def build_jobs(fleet: Fleet) -> dict[str, harness.Job]:
    directory, dswr = harness.create_scratch_directory(), harness.install_dswr()
    hosts = {name: {**host, "home": str(fleet.homes[name])} for name, host in fleet.hosts.items()}
    inventory = harness.write_inventory(directory, hosts, ansible_python_interpreter="/usr/bin/python3")
    xargs = ["xargs", "-a", write_ssh_arguments(directory, fleet), "-L1", f"-P{FORK_COUNT}"]
    pyinfra = [harness.SCRIPTS_DIRECTORY / "pyinfra", "-y", "--parallel", FORK_COUNT]
    ansible = [harness.SCRIPTS_DIRECTORY / "ansible-playbook", "-f", FORK_COUNT]
    commands = {
        "dswr": [dswr, "converge", inventory, "--forks", FORK_COUNT],
        "ssh": [*xargs, "ssh", "-F", fleet.ssh_config],
        "pyinfra": [
            *pyinfra,
            write_pyinfra_inventory(directory, fleet),
            harness.PEERS_DIRECTORY / "pyinfra_job.py",
        ],
        "Ansible": [*ansible, "-i", inventory, harness.PEERS_DIRECTORY / "ansible_job.yml"],
        "check": [dswr, "converge", inventory, "--check"],
        "list": [dswr, "list", inventory],
        "uninstall": [dswr, "uninstall", inventory],
    }
    env = build_mitogen_env()
    return {name: partial(harness.measure_command, argv, directory, env) for name, argv in commands.items()}


def measure_fleet(
    machine_count: int, round_counts: Mapping[str, int], delay_seconds: float = 0
) -> dict[str, harness.RunCosts]:
    """Return the costs of the jobs in `round_counts`, and of one run of `OTHER_DSWR_JOBS` on converged machines."""
    with start_ssh_fleet(machine_count, delay=delay_seconds) as fleet:
        jobs = build_jobs(fleet)

        def reset_homes() -> None:
            for home in fleet.homes.values():
                harness.reset_home(home)

        costs = {}
        for round_count in set(round_counts.values()):
            selected_jobs = {name: jobs[name] for name in round_counts if round_counts[name] == round_count}
            costs |= harness.measure_jobs(selected_jobs, reset_homes, round_count)
        reset_homes()
        jobs["dswr"]()
        return costs | {name: (jobs[name](),) * 2 for name in OTHER_DSWR_JOBS}


def build_peer_figure(
    label: str, peer: str, peer_cost: harness.Cost, dswr_cost: harness.Cost, target: float | None
) -> Figure:
    speedup = peer_cost.seconds / dswr_cost.seconds
    is_lower_bound = peer == "ssh"  # dswr runs ssh, so it cannot be faster
    comparison = f"takes {1 / speedup:.2f}x as long" if is_lower_bound else f"is {speedup:.1f}x as fast"
    figure = Figure(f"{label}: {PEER_LABELS[peer]}", f"{peer_cost}; dswr {comparison}")
    if target is None:
        return figure
    target_text = f"within {1 / target:.0f}x" if is_lower_bound else f"{target}x"
    return figure._replace(target=target_text, is_target_met=speedup >= target)


def build_figures(
    fleet_label: str,
    costs: Mapping[str, harness.RunCosts],
    targets: Mapping[tuple[str, int], float] = frozendict(),
) -> list[Figure]:
    figures = []
    for run_index, run_label in enumerate(harness.RUN_LABELS):
        label, dswr_cost = f"{fleet_label}, {run_label}", costs["dswr"][run_index]
        figures.append(Figure(f"{label}: dswr", f"{dswr_cost}, {dswr_cost.megabytes:.0f} MB"))
        figures += [
            build_peer_figure(label, peer, costs[peer][run_index], dswr_cost, targets.get((peer, run_index)))
            for peer in PEER_LABELS
            if peer in costs
        ]
    other_times = ", ".join(str(costs[name][0]) for name in OTHER_DSWR_JOBS)
    return [*figures, Figure(f"{fleet_label}: `--check`, `list`, `uninstall`", other_times)]


def run() -> list[Figure]:
    small_costs = measure_fleet(100, {"dswr": 5, "ssh": 5, "pyinfra": 3, "Ansible": 1})
    delayed_costs = measure_fleet(100, {"dswr": 3, "ssh": 3, "pyinfra": 1}, delay_seconds=0.05)
    large_costs = measure_fleet(1000, {"dswr": 1, "ssh": 1})
    cost_pairs = zip(small_costs["dswr"], large_costs["dswr"], strict=True)
    growth = max(large.seconds / small.seconds for small, large in cost_pairs)
    megabytes = max(cost.megabytes for cost in large_costs["dswr"])
    return [
        *build_figures("100 machines", small_costs, TARGET_SPEEDUPS),
        *build_figures("100 machines 50 ms away", delayed_costs),
        *build_figures("1,000 machines", large_costs),
        harness.build_growth_figure("Ten times the machines", f"{growth:.1f}x the time", growth),
        Figure("Controller at 1,000 machines", f"{megabytes:.0f} MB", "under 300 MB", megabytes < 300),
    ]


def compare_with_peers(peers: list[str]) -> list[Figure]:
    return build_figures("100 machines", measure_fleet(100, dict.fromkeys(["dswr", *peers], 2)))


if __name__ == "__main__":
    print(render_table(compare_with_peers(sys.argv[1:]) if sys.argv[1:] else run()))
