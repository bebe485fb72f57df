"""The baseline job on localhost, compared with pyinfra and add-mcp."""

from functools import partial

from benchmarks import harness
from benchmarks.figures import Figure, render_table

ROUND_COUNT = 15
TARGET_SPEEDUPS = frozendict({"pyinfra": 5, "add-mcp": 1})


def compare_with_peers() -> list[Figure]:
    directory = harness.create_scratch_directory()
    home, inventory = directory / "home", harness.write_inventory(directory)
    pyinfra, pyinfra_job = harness.SCRIPTS_DIRECTORY / "pyinfra", harness.PEERS_DIRECTORY / "pyinfra_job.py"
    add_mcp = harness.TOOLS_DIRECTORY / "agents/node_modules/.bin/add-mcp"
    agent_options = ["-a", "claude-code", "-a", "codex", "-a", "gemini-cli"]
    commands = {
        "dswr": [harness.install_dswr(), "converge", inventory],
        "pyinfra": [pyinfra, "-y", "@local", pyinfra_job, "--data", f"home={home}"],
        "add-mcp": [add_mcp, "/opt/dswr serve", "--name", "deepseek", "-g", "-y", *agent_options],
    }
    jobs = {name: partial(harness.measure_converge, argv, home) for name, argv in commands.items()}
    costs = harness.measure_jobs(jobs, partial(harness.reset_home, home), ROUND_COUNT)
    figures = []
    for run_index, run_label in enumerate(harness.RUN_LABELS):
        dswr_cost = costs["dswr"][run_index]
        figures.append(Figure(f"dswr, {run_label}", str(dswr_cost)))
        for peer, target in TARGET_SPEEDUPS.items():
            peer_cost = costs[peer][run_index]
            speedup = peer_cost.seconds / dswr_cost.seconds
            measured = f"{peer_cost}; dswr is {speedup:.2f}x as fast"
            figures.append(Figure(f"{peer}, {run_label}", measured, f"{target}x", speedup >= target))
    return figures


def measure_startup() -> Figure:
    home, dswr = harness.create_scratch_directory(), harness.install_dswr()
    commands = {"help": [dswr, "--help"], "python": [dswr.with_name("python"), "-c", "pass"]}
    jobs = {name: partial(harness.measure_command, argv, home) for name, argv in commands.items()}
    (help_cost, _), (python_cost, _) = harness.measure_jobs(jobs, lambda: None, ROUND_COUNT).values()
    ratio = help_cost.seconds / python_cost.seconds
    return Figure("`dswr --help`", f"{help_cost}, {ratio:.1f}x a bare Python", "within 5x", ratio <= 5)


def run() -> list[Figure]:
    return [*compare_with_peers(), measure_startup()]


if __name__ == "__main__":
    print(render_table(run()))
