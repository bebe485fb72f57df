"""The commands of the server. They import nothing else of dswr."""

from argparse import Namespace

lazy from dswr_server import cli
lazy from dswr_server.delegate.cli import approve_actions, undo_task


def run_serve(arguments: Namespace) -> int:
    if arguments.online:
        return cli.show_balance()
    return cli.show_key_source() if arguments.status else cli.run_server(arguments.delegate)


def run_search(arguments: Namespace) -> int:
    return cli.run_search(
        arguments.query,
        count=arguments.count,
        original_question=arguments.original_question,
        need_content=arguments.need_content,
        as_json=arguments.json,
    )


def run_fetch(arguments: Namespace) -> int:
    return cli.run_fetch(
        arguments.url, max_chars=arguments.max_chars, offset=arguments.offset, as_json=arguments.json
    )


def run_config(arguments: Namespace) -> int:
    return cli.show_config(arguments.search)


def run_approve(arguments: Namespace) -> int:
    return approve_actions(arguments.ids)


def run_undo(arguments: Namespace) -> int:
    return undo_task(arguments.task)
