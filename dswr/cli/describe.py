"""The commands that print a document: `inventory`, `import`, `schema` and `completion`."""

import json
from argparse import Namespace

import dswr
from dswr.errors import RefusalError
lazy from dswr.cli.completion import build_completion_script
lazy from dswr.cli.machines import get_current_account
lazy from dswr.inventory.loader import build_local_machine, load_variables
lazy from dswr.inventory.schema import build_json_schema
lazy from dswr.model.codes import Code
lazy from dswr.operations.importing import import_account
lazy from dswr.output.terminal import print_lines
lazy from dswr.output.text_format import Line
lazy from dswr.output.yaml_format import render_yaml
lazy from dswr.roles.catalog import list_agent_names


def print_variables(arguments: Namespace) -> int:
    variables = load_variables(
        arguments.inventory, extra_arguments=arguments.extra_vars, limit=arguments.limit
    )
    print(json.dumps(variables) + "\n" if arguments.json else render_yaml(variables), end="")
    return 0


def print_imported_inventory() -> int:
    account = get_current_account()
    variables, notes = import_account(account)
    if not variables["dswr_agents"]:
        raise RefusalError(
            "; ".join(["no agent to import was found for this account", *notes]), Code.NOTHING_INSTALLED
        )
    machine = build_local_machine(
        "localhost",
        {**variables, "dswr_owner": "import"},
        account.inventory_directory,
        list_agents=list_agent_names,
    )
    for section in dswr.plan_machine(machine).report.sections:
        notes += [
            f"converge will {change.action} {change.what} in {change.file}" for change in section.changes
        ]
        notes += [f"converge will refuse {section.agent}: {refusal.message}" for refusal in section.refusals]
    print_lines(Line(f"# {note}") for note in notes or ["Converging this inventory here changes nothing."])
    print(
        render_yaml({"all": {"hosts": {"localhost": {"ansible_connection": "local"}}, "vars": variables}}),
        end="",
    )
    return 0


def print_schema() -> int:
    print(json.dumps(build_json_schema(), indent=2))
    return 0


def print_completion_script(shell: str) -> int:
    print(build_completion_script(shell))
    return 0
