"""MCP servers."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from typing import Any, override

from dswr.errors import RefusalError
from dswr.model.machine import Options, Server
from dswr.plan.arguments import to_json_value
from dswr.plan.context import RoleContext
from dswr.plan.entries import is_tool_hidden
from dswr.plan.registered_servers import RegisteredServer, iter_claimed_servers, iter_registered_servers
from dswr.plan.resources.base import EvaluationState, NamedResourceKind, Resource
from dswr.roles.model import SERVER_FIELDS
from dswr_modules.values import iter_strings
lazy from dswr.model.codes import Code

OTHER_SERVERS_VARIABLE = "others"
_LITERAL_FIELDS = frozendict(argv="command line", env="env", url="url", headers="headers")


class Servers(NamedResourceKind):
    variable = "servers"
    noun = "server"

    def list_desired(self, options: Options, agent: str) -> Iterable[Resource]:
        return [
            _to_resource(server)
            for server in options.servers
            if server.agents is None or agent in server.agents
        ]

    def build_resource(self, arguments: Mapping[str, Any], context: RoleContext) -> Resource:
        fields: Resource = to_json_value(context.render_value(arguments))
        command, *args = fields["argv"]
        return _to_resource(Server(fields["name"], command, tuple(args))) | fields

    @override
    def find_refusals(self, resource: Resource, context: RoleContext) -> Iterator[RefusalError]:
        role = context.role
        for field in SERVER_FIELDS:
            if (
                resource[field]
                and (support := context.render_value(role.server_fields.get(field, False))) is not True
            ):
                reason = f": {support}" if support else ""
                yield RefusalError(f"{role.title} cannot take {field}{reason}", Code.UNSUPPORTED_FIELD)
        if role.expansion_pattern:
            for field, description in _LITERAL_FIELDS.items():
                if any(re.search(role.expansion_pattern, text) for text in iter_strings(resource[field])):
                    yield RefusalError(
                        f"{role.title} would expand part of its {description}, which is literal text; "
                        "name variables in env_vars",
                        Code.EXPANDED_TEXT,
                    )

    @override
    def get_variables(self, evaluation: EvaluationState) -> Mapping[str, Callable[[], Any]]:
        list_registered = cache(
            lambda: list(iter_registered_servers(evaluation.context, evaluation.inputs.entry_format))
        )
        return {
            OTHER_SERVERS_VARIABLE: lambda: _list_other_servers(evaluation, list_registered()),
            "hidden_in": lambda: partial(_find_hiding_file, evaluation, list_registered),
        }


def _to_resource(server: Server) -> Resource:
    return {
        **server._asdict(),
        "id": server.name,
        "argv": [server.command, *server.args] if server.command else [],
        "args": list(server.args),
        "env": dict(server.env),
        "env_vars": list(server.env_vars),
        "headers": dict(server.headers),
        "disabled_tools": list(server.disabled_tools),
        "allow_tools": False,
        "ours": False,
    }


def _list_other_servers(evaluation: EvaluationState, registered: list[RegisteredServer]) -> list[Resource]:
    """Return the servers that the agent will have after this run, apart from the target's own."""
    inputs, can_modify = evaluation.inputs, evaluation.selection.can_modify
    remaining = [
        server
        for server in registered
        if not (server.record and all(map(can_modify, server.record.claimants)))
    ]
    claimed = iter_claimed_servers(evaluation.context, inputs.claimed_entries, inputs.entry_format)
    own_names = {server["name"] for server in evaluation.resources[Servers.variable]}
    return [
        _describe_other_server(server, evaluation.target.claimant.owner)
        for server in (*remaining, *claimed)
        if server.name not in own_names
    ]


def _describe_other_server(server: RegisteredServer, current_owner: str) -> Resource:
    claimants = server.record.claimants if server.record else ()
    return {
        **server.fields._asdict(),
        "name": server.name,
        "id": server.id,
        "entry": server.entry,
        "owner": next((claimant.owner for claimant in claimants if claimant.owner != current_owner), ""),
        "file": server.source.file,
        "path": list(server.path),
        "committed": server.file.is_committed,
        "elsewhere": server.is_in_other_project,
        "borrowed": server.source.is_foreign,
    }


def _find_hiding_file(
    evaluation: EvaluationState,
    list_registered: Callable[[], list[RegisteredServer]],
    server_name: str,
    tool: str,
) -> str:
    """Return the file in which the entry of `server_name` hides `tool` from the model, or ""."""
    inputs = evaluation.inputs
    for server in list_registered():
        is_effective = server.name == server_name and not (
            server.is_in_other_project or server.source.is_foreign
        )
        if is_effective and (
            not server.fields.enabled or is_tool_hidden(server.entry, tool, inputs.entry_format)
        ):
            return inputs.snapshot.format_path(server.file.path)
    return ""
