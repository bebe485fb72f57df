import re
from pathlib import Path

import pytest

from dswr.errors import UsageError
from dswr.inventory import loader

AGENTS = ("claude-code", "codex", "cursor")


def list_agents(inventory_directory, roles):
    for role in roles:
        if role != "acme":
            raise UsageError(f'there is no role "{role}"', "missing-role")
    return (*AGENTS, *roles)


def write_files(files):
    """Write `files` to the current directory, which the `working_directory` fixture makes a temporary one."""
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode() if isinstance(text, str) else text)


def load_inventory(text, **options):
    write_files({"inventory.yml": text})
    return loader.load_machines("inventory.yml", list_agents=list_agents, **options)


def format_inventory(variables, name="web"):
    """Return an inventory of the machine `name`, in which `variables` start on line 4."""
    indented_lines = "".join(f"    {line}\n" for line in variables.split("\n"))
    return f"all:\n  hosts: {{{name}: }}\n  vars:\n{indented_lines}"


def load_machine(variables, name="web", **options):
    [machine] = load_inventory(format_inventory(variables, name), **options)
    return machine


def expect_error(code, function, *arguments, **options):
    """Return the message of the `UsageError` with `code` that `function` must raise."""
    with pytest.raises(UsageError) as caught:
        function(*arguments, **options)
    assert caught.value.code == code, f"{caught.value.code}: {caught.value}"
    return str(caught.value)


def contains_details(message, details):
    """Return whether `message` contains the parts of `details`, which " ... " separates, in order."""
    return re.search(".*".join(map(re.escape, details.split(" ... "))), message) is not None
