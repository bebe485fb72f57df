"""The commands and their arguments, as one table for the parser, the manual and shell completion."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from typing import Any, override

from dswr_server import __version__
lazy from dswr.cli import converge, describe, inspect, server

type Argument = tuple[tuple[str, ...], dict[str, Any]]
"""The names and the keywords for `add_argument`."""


class Command:
    def __init__(
        self,
        run: Callable[[argparse.Namespace], int],
        summary: str,
        arguments: Sequence[Argument] = (),
        *,
        is_server_command: bool = False,
    ) -> None:
        """`run` returns the exit code. It is a lambda, so that only the chosen command's module is imported."""
        self.run, self.summary, self.arguments, self.is_server_command = (
            run,
            summary,
            arguments,
            is_server_command,
        )


class _StoreOnce(argparse.Action):
    """argparse would silently keep the last value of a repeated option."""

    @override
    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        if getattr(namespace, self.dest) is not None:
            parser.error(f"{option_string} is given twice")
        setattr(namespace, self.dest, values)


class _HelpFormatter(argparse.HelpFormatter):
    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=32, width=110)  # querying the terminal would import shutil


def _parse_positive_integer(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)


def _define_flag(name: str, help_text: str, **keywords: Any) -> Argument:
    return (name,), {"action": "store_true", "help": help_text, **keywords}


def _define_option(name: str, metavar: str | None, help_text: str, **keywords: Any) -> Argument:
    return (name,), {"action": _StoreOnce, "metavar": metavar, "help": help_text, **keywords}


def _define_positional(name: str, help_text: str, **keywords: Any) -> Argument:
    return (name,), {"metavar": name.upper(), "help": help_text, **keywords}


_TIERS = ("off", "optional", "preferred", "forced")
_SCOPES = ("global", "project")
_INVENTORY = _define_positional("inventory", "a YAML inventory, or the JSON of `ansible-inventory --list`")
_OPTIONAL_INVENTORY = _define_positional(
    "inventory", "the machines to query (default: this account)", nargs="?"
)
_JSON = _define_flag("--json", "print one JSON object")
_JSON_REPORT = _define_flag("--json", "print one JSON object", dest="json_report")
_FORCE = _define_flag(
    "--force", "replace another server of the same name, take over from another owner, downgrade"
)
_CWD = _define_option("--cwd", "DIRECTORY", "the project (default: the current directory)")
_SELECTION_OPTIONS: list[Argument] = [
    _define_option("--limit", "PATTERN", "only these machines or groups"),
    (
        ("-e", "--extra-vars"),
        {"action": "append", "default": [], "metavar": "KEY=VALUE", "help": "set a variable"},
    ),
]
_FLEET_OPTIONS = [
    *_SELECTION_OPTIONS,
    _define_option("--forks", "N", "machines at a time (default: 32)", type=_parse_positive_integer),
    _define_flag("--local", "only this account, as the machine that has its host name"),
    _define_option(
        "--as", "NAME", "with --local: as this machine, or as a member of this group", dest="local_as"
    ),
    _JSON_REPORT,
]
_REPORT_OPTIONS = [
    _define_flag("--diff", "show managed text in full"),
    _define_flag("--exit-code", "exit with 3 if anything changes or would change"),
]
_PLAN_OPTIONS = [
    _define_flag("--check", "show the plan and write nothing"),
    *_REPORT_OPTIONS,
    _FORCE,
    _define_flag("--prune", "also revert this owner's scopes that the inventory no longer names"),
]

COMMANDS: Mapping[str, Command] = frozendict(
    {
        "converge": Command(
            lambda arguments: converge.run_converge(arguments),
            "make machines match an inventory",
            [_INVENTORY, *_PLAN_OPTIONS, *_FLEET_OPTIONS],
        ),
        "uninstall": Command(
            lambda arguments: converge.run_uninstall(arguments),
            "revert an inventory, one `init`, or everything",
            [
                _define_positional("inventory", "revert this inventory", nargs="?"),
                _define_option("--host", "AGENT", "revert `init` for this agent"),
                _define_option("--scope", None, "with --host", choices=_SCOPES),
                _CWD,
                _define_flag("--all", "revert all that dswr did for this account, for every owner"),
                *_PLAN_OPTIONS,
                *_FLEET_OPTIONS,
            ],
        ),
        "init": Command(
            lambda arguments: converge.run_init(arguments),
            "configure one agent here, with no inventory",
            [
                _define_option("--host", "AGENT", "the agent", required=True),
                _define_option(
                    "--scope", None, "for the account, or for one project", required=True, choices=_SCOPES
                ),
                _define_option("--search", None, "the tier for search", required=True, choices=_TIERS),
                _define_option("--fetch", None, "the tier for fetch", required=True, choices=_TIERS),
                _define_option(
                    "--path", None, "the integration, if the agent has two", choices=("native", "mcp")
                ),
                _CWD,
                _define_flag("--apply", "write; without it, only the plan is shown"),
                _define_flag("--allow-tools", "let the agent call dswr's tools without approval"),
                _define_flag("--pin", "has no effect: the server is always this exact version"),
                *_REPORT_OPTIONS,
                _FORCE,
                _JSON_REPORT,
            ],
        ),
        "list": Command(
            lambda arguments: inspect.run_list(arguments),
            "show what is installed, from the facts",
            [_OPTIONAL_INVENTORY, *_FLEET_OPTIONS],
        ),
        "verify": Command(
            lambda arguments: inspect.run_verify(arguments),
            "start the registered servers as each agent would",
            [
                _OPTIONAL_INVENTORY,
                _define_flag("--online", "also test the key with a free request"),
                *_FLEET_OPTIONS,
            ],
        ),
        "inventory": Command(
            lambda arguments: describe.print_variables(arguments),
            "show each machine's variables",
            [_INVENTORY, *_SELECTION_OPTIONS, _JSON],
        ),
        "import": Command(
            lambda _: describe.print_imported_inventory(), "print an inventory of what this account has"
        ),
        "schema": Command(lambda _: describe.print_schema(), "print the inventory's JSON Schema"),
        "completion": Command(
            lambda arguments: describe.print_completion_script(arguments.shell),
            "print a completion script",
            [_define_positional("shell", "bash, zsh or fish", choices=("bash", "zsh", "fish"))],
        ),
        "serve": Command(
            lambda arguments: server.run_serve(arguments),
            "run the MCP server on standard input and output",
            [
                _define_flag("--delegate", "also offer the delegation tools"),
                _define_flag("--status", "do not serve: show where the key is found"),
                _define_flag("--online", "do not serve: test the key with a free request"),
            ],
            is_server_command=True,
        ),
        "search": Command(
            lambda arguments: server.run_search(arguments),
            "search the web (one billed request)",
            [
                _define_positional("query", "up to 128 characters"),
                _define_option("--count", "N", "the number of results, 1 to 50", type=int),
                _define_option("--original-question", "TEXT", "the question behind the query"),
                _define_flag("--need-content", "return page bodies instead of summaries"),
                _JSON,
            ],
            is_server_command=True,
        ),
        "fetch": Command(
            lambda arguments: server.run_fetch(arguments),
            "fetch a page (one billed request)",
            [
                _define_positional("url", "a public http or https URL"),
                _define_option("--max-chars", "N", "the maximum number of characters to print", type=int),
                _define_option("--offset", "N", "the character at which to start", type=int),
                _JSON,
            ],
            is_server_command=True,
        ),
        "config": Command(
            lambda arguments: server.run_config(arguments),
            "show the server's settings and the source of each",
            [_define_option("--search", "QUERY", "then test them with one billed search")],
            is_server_command=True,
        ),
        "approve": Command(
            lambda arguments: server.run_approve(arguments),
            "approve or reject the pending actions of delegated tasks in this project",
            [_define_positional("ids", "the actions (default: all that are pending)", nargs="*")],
            is_server_command=True,
        ),
        "undo": Command(
            lambda arguments: server.run_undo(arguments),
            "restore what a delegated task changed",
            [_define_positional("task", "the task's id")],
            is_server_command=True,
        ),
    }
)


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    """Defining arguments is slow, so only those of the chosen command are defined."""
    if argv and argv[0] in COMMANDS:
        return build_parser({argv[0]: COMMANDS[argv[0]].arguments}).parse_args(argv)
    return build_parser(dict.fromkeys(COMMANDS, ())).parse_args(argv)


def build_parser(arguments_by_command: Mapping[str, Sequence[Argument]]) -> argparse.ArgumentParser:
    common: dict[str, Any] = {"allow_abbrev": False, "formatter_class": _HelpFormatter}
    parser = argparse.ArgumentParser("dswr", description="Make coding agents match an inventory.", **common)
    parser.add_argument("--version", action="version", version=f"dswr {__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True, dest="command")
    for name, arguments in arguments_by_command.items():
        summary = COMMANDS[name].summary
        subparser = subparsers.add_parser(name, help=summary, description=summary, **common)
        for names, keywords in arguments:
            subparser.add_argument(*names, **keywords)
    return parser
