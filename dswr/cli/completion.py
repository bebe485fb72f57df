"""Shell completion. The script is static, so a key press starts no Python."""

from argparse import ArgumentParser
from typing import Any

import shtab

from dswr.cli.arguments import COMMANDS, Argument, build_parser
from dswr.roles.catalog import list_builtin_agents

_PATH_COMPLETERS = frozendict(inventory=shtab.FILE, cwd=shtab.DIRECTORY)


def build_completion_script(shell: str) -> str:
    parser = build_parser(
        {name: list(map(_add_agent_choices, command.arguments)) for name, command in COMMANDS.items()}
    )
    _add_path_completers(parser)
    return str(shtab.complete(parser, shell))


def _add_agent_choices(argument: Argument) -> Argument:
    """The real parser has no choices for `--host`, because listing the roles would slow down every command."""
    names, keywords = argument
    return (names, keywords | {"choices": list_builtin_agents()}) if names == ("--host",) else argument


def _add_path_completers(parser: ArgumentParser) -> None:
    action: Any
    for action in parser._actions:  # shtab reads `complete` from the actions, which argparse does not expose
        if action.dest in _PATH_COMPLETERS:
            action.complete = _PATH_COMPLETERS[action.dest]
        elif action.dest == "command":
            for subparser in action.choices.values():
                _add_path_completers(subparser)
