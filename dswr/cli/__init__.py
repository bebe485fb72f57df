"""The command line. Launchers that an earlier version installed import `main` from here."""

import gc
import os
import sys
from collections.abc import Sequence

from dswr.errors import DswrError
lazy from dswr.cli.arguments import COMMANDS, parse_arguments
lazy from dswr.output.terminal import print_json

INTERRUPTED_EXIT_CODE = 130
# A short run that imports many modules and parses large files gains little from collecting garbage early.
_SHORT_RUN_GC_THRESHOLDS = (100_000, 10, 10)


def run_and_exit() -> None:
    """The entry point of the `dswr` script. It skips the interpreter's teardown, which is slow for a short run."""
    exit_code = main()
    command = COMMANDS.get(sys.argv[1]) if sys.argv[1:] else None
    if command is None or command.is_server_command:
        sys.exit(exit_code)
    sys.stderr.flush()
    os._exit(exit_code)  # `main` has flushed standard output and closed every connection


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _run_command(sys.argv[1:] if argv is None else argv)
    except KeyboardInterrupt:
        message = "dswr: interrupted. No file is partly written, and the next run completes this one."
        print(f"\n{message}", file=sys.stderr)
        return INTERRUPTED_EXIT_CODE
    except BrokenPipeError:  # as under `| head`; without this, Python would try to flush again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def _run_command(argv: Sequence[str]) -> int:
    default_thresholds = gc.get_threshold()
    gc.set_threshold(*_SHORT_RUN_GC_THRESHOLDS)
    arguments = parse_arguments(argv)
    command = COMMANDS[arguments.command]
    if command.is_server_command:
        gc.set_threshold(*default_thresholds)
    try:
        return command.run(arguments)
    except DswrError as error:
        print(f"dswr: {error}", file=sys.stderr)
        if getattr(arguments, "json_report", False):
            print_json({"error": str(error), "error_code": error.code})
        return error.exit_code
    finally:
        sys.stdout.flush()
