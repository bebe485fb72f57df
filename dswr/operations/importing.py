"""Describing the agents and servers that an account already has as inventory variables."""

from typing import Any, NamedTuple

from dswr.connections.snapshot import PathQuery
from dswr.errors import RefusalError, UsageError
from dswr.inventory.loader import build_local_machine
from dswr.model.machine import Machine
from dswr.model.scope import GLOBAL_SCOPE_ID, ResolvedScope
from dswr.operations.session import Session
from dswr.plan.context import RoleContext
from dswr.plan.gather import gather_role_files
from dswr.plan.registered_servers import RegisteredServer, iter_registered_servers
from dswr.plan.resources.web_tiers import NO_TIERS, get_recorded_tiers
from dswr.plan.targets import is_detected, list_detection_paths
from dswr.roles.catalog import Catalog, list_agent_names
from dswr.secrets import is_possible_secret
from dswr.state.store import index_files_by_real_path

type _Definitions = dict[str, dict[str, Any]]
"""Values of `dswr_servers`, by name."""


class ImportResult(NamedTuple):
    variables: dict[str, Any]
    notes: list[str]  # what the variables omit or express differently


def import_account(machine: Machine) -> ImportResult:
    catalog, scope = Catalog(), ResolvedScope()
    roles = [catalog[name] for name in catalog.names]
    with Session(machine, roles) as session:
        detection_paths = [*list_detection_paths(machine, role, session.create_snapshot()) for role in roles]
        snapshot, store, _ = session.gather_state(PathQuery(stat_paths=detection_paths))
        roles = [role for role in roles if is_detected(machine, role, snapshot)]
        recorded_files = PathQuery(stat_paths=[file_state.file.path for file_state in store.list_files()])
        role_scopes = [(role, scope, machine.options) for role in roles]
        snapshot, results = gather_role_files(
            session.connection, snapshot, machine, role_scopes, [recorded_files]
        )
    file_states = index_files_by_real_path(store, snapshot)
    tiers = {
        claimant.agent: get_recorded_tiers(installation)
        for claimant, installation in store.machine_state.installations.items()
        if claimant.scope == GLOBAL_SCOPE_ID and get_recorded_tiers(installation) != NO_TIERS
    }
    notes: list[str] = []
    definitions: dict[str, _Definitions] = {}
    for role, paths in zip(roles, results, strict=True):
        try:
            if isinstance(paths, RefusalError):
                raise paths
            context = RoleContext(role, scope, machine.options, machine, snapshot, file_states, paths)
            servers = list(filter(_is_importable, iter_registered_servers(context, catalog.entry_format)))
        except RefusalError as refusal:
            notes.append(f"{role.name} is omitted: {refusal}")
        else:
            definitions[role.name] = _build_definitions(role.name, servers, notes)
    return ImportResult(
        _build_variables(definitions, {agent: dict(tiers.get(agent, {})) for agent in definitions}), notes
    )


def _is_importable(server: RegisteredServer) -> bool:
    """A server that a role added by itself comes with the tiers, and a borrowed one with its own agent."""
    is_role_server = server.record and not all(claimant.part for claimant in server.record.claimants)
    return not (server.source.is_foreign or is_role_server)


def _build_variables(
    definitions: dict[str, _Definitions], overrides: dict[str, dict[str, Any]]
) -> dict[str, Any]:
    """Give each name one definition. An agent that defines a name differently gets its own list of servers."""
    shared: _Definitions = {}
    agents_by_server: dict[str, list[str]] = {}
    for agent, servers in definitions.items():
        if any(shared.get(name, definition) != definition for name, definition in servers.items()):
            overrides[agent]["servers"] = servers
            continue
        shared |= servers
        for name in servers:
            agents_by_server.setdefault(name, []).append(agent)
    if not shared:  # an agent with no server and both tiers off would be refused
        return {"dswr_agents": {agent: values for agent, values in overrides.items() if values} or overrides}
    for name, agents in agents_by_server.items():
        if agents != list(overrides):
            shared[name] = {**shared[name], "agents": agents}
    return {
        "dswr_agents": overrides,
        **{f"dswr_{tool}": tier for tool, tier in NO_TIERS.items()},
        "dswr_servers": shared,
    }


def _build_definitions(agent: str, servers: list[RegisteredServer], notes: list[str]) -> _Definitions:
    """Return the definitions of `servers`, and append to `notes` what they omit."""
    definitions: _Definitions = {}
    for server in servers:
        try:
            definition, secret_variables = _build_definition(server)
        except RefusalError as reason:
            notes.append(f"{agent}: {server.name} is omitted: {reason}")
            continue
        definitions.setdefault(server.name, definition)
        if secret_variables:
            names = ", ".join(secret_variables)
            notes.append(
                f"{agent}: {server.name} holds a secret, which is only named here; set {names} where it runs"
            )
    return definitions


def _build_definition(server: RegisteredServer) -> tuple[dict[str, Any], list[str]]:
    """Return the definition of `server`, and the variables that replace its literal secrets."""
    name, fields = server.name, server.fields
    if server.is_in_other_project or not fields.enabled:
        raise RefusalError("it belongs to one project" if server.is_in_other_project else "it is disabled")
    if server.id != name or not (fields.argv or fields.url):
        raise RefusalError("an inventory cannot express its name or its entry")
    secret_variables = [key for key, value in fields.env.items() if is_possible_secret(key, value)]
    headers, token_variable = dict(fields.headers), fields.bearer_token_env
    definition: dict[str, Any] = {
        "command": fields.argv[0] if fields.argv else None,
        "args": fields.argv[1:],
        "env": {key: value for key, value in fields.env.items() if key not in secret_variables},
        "env_vars": [*fields.env_vars, *secret_variables],
    }
    if headers.get("Authorization", "").startswith("Bearer "):
        token_variable = f"{name.upper().replace('-', '_')}_TOKEN"
        secret_variables.append(token_variable)
        del headers["Authorization"]
    if is_possible_secret("", " ".join([*fields.argv, fields.url])) or any(
        is_possible_secret(*header) for header in headers.items()
    ):
        raise RefusalError("its command line, URL or headers may hold a secret")
    if fields.url:
        definition = {"url": fields.url, "headers": headers, "bearer_token_env": token_variable}
    definition = {key: value for key, value in definition.items() if value}
    try:
        build_local_machine("import", {"dswr_servers": {name: definition}}, ".", list_agents=list_agent_names)
    except UsageError:
        raise RefusalError("an inventory cannot express its entry") from None
    return definition, secret_variables
