"""The other commands, the Python API and the Ansible task, on the baseline job."""

from functools import partial

from benchmarks import harness
from benchmarks.figures import Figure, render_table
from tests.support.deepseek import FakeDeepSeek

ROUND_COUNT = 5
API_SCRIPT = """
import sys, dswr
[machine] = dswr.load_inventory(sys.argv[1])
report = dswr.apply_plan(dswr.plan_machine(machine))
assert report.status in (dswr.Status.CHANGED, dswr.Status.OK), report
"""


def measure_subcommands() -> list[Figure]:
    directory, dswr = harness.create_scratch_directory(), harness.install_dswr()
    home = directory / "home"
    inventory = harness.write_inventory(directory, dswr_server_command=[str(dswr), "serve"])
    fleet_inventories = {
        machine_count: harness.write_inventory(
            harness.create_scratch_directory(), {f"dev[1:{machine_count}]": {}}
        )
        for machine_count in (1000, 10_000)
    }
    init_options = ["--host", "pi", "--scope", "global", "--search", "forced", "--fetch", "forced"]
    pull_options = ["--local", "--as", "dev7", "--check"]
    harness.reset_home(home)
    harness.measure_command([dswr, "converge", inventory], home)
    commands = {
        "`converge --check`": ["converge", inventory, "--check"],
        "`init`, plan only": ["init", *init_options],
        "`list`": ["list"],
        "`verify`, three agents": ["verify"],
        "`import`": ["import"],
        "`uninstall --check`": ["uninstall", inventory, "--check"],
        **{
            f"`inventory --json`, {machine_count:,} machines in a range": ["inventory", path, "--json"]
            for machine_count, path in fleet_inventories.items()
        },
        "`converge --local --check`, one of 10,000": ["converge", fleet_inventories[10_000], *pull_options],
        "`schema`": ["schema"],
        "`completion bash`": ["completion", "bash"],
        "`config`": ["config"],
        "`search`, fake API": ["search", "widgets"],
        "`fetch`, fake API": ["fetch", "https://example.org"],
    }
    figures = []
    with FakeDeepSeek() as api:
        for label, arguments in commands.items():
            costs = [harness.measure_command([dswr, *arguments], home, api.env) for _ in range(ROUND_COUNT)]
            figures.append(Figure(label, str(harness.compute_median(costs))))
    return figures


def measure_api_clients() -> list[Figure]:
    """Time a script and a playbook, each as a whole process. Ansible imports the checkout's editable install."""
    directory = harness.create_scratch_directory()
    home, inventory = directory / "home", harness.write_inventory(directory)
    env = {"ANSIBLE_HOME": str(directory / "ansible")}
    install_arguments = ["collection", "install", "--offline", harness.REPOSITORY / "collection"]
    harness.measure_command(
        [harness.SCRIPTS_DIRECTORY / "ansible-galaxy", *install_arguments], directory, env
    )
    python, playbook = harness.install_dswr().with_name("python"), "inventory/ansible/playbook.yml"
    commands = {
        "Python API: `load_inventory`, `plan_machine`, `apply_plan`": [python, "-c", API_SCRIPT, inventory],
        "`ansible-playbook` with the `converge` task": [
            harness.SCRIPTS_DIRECTORY / "ansible-playbook",
            *("-i", inventory, harness.REPOSITORY / playbook),
        ],
    }
    jobs = {label: partial(harness.measure_converge, argv, home, env) for label, argv in commands.items()}
    return [
        Figure(f"{label}, {run_label}", str(cost))
        for label, costs in harness.measure_jobs(jobs, partial(harness.reset_home, home), ROUND_COUNT).items()
        for run_label, cost in zip(harness.RUN_LABELS, costs, strict=True)
    ]


def run() -> list[Figure]:
    return measure_subcommands() + measure_api_clients()


if __name__ == "__main__":
    print(render_table(run()))
