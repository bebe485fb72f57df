"""Starting each registered server as its agent would, and reporting what does not work."""

from functools import cache
from typing import NamedTuple

from dswr.connections.protocol import PathKind
from dswr.connections.snapshot import PathQuery
from dswr.errors import RefusalError
from dswr.model.diagnostics import Diagnostic
from dswr.model.machine import Machine, Options
from dswr.model.report import Report, Section
from dswr.model.scope import ResolvedScope
from dswr.operations import mcp_probe
from dswr.operations.agent_version import check_agent_version
from dswr.operations.session import Session
from dswr.plan.context import RoleContext
from dswr.plan.entries import ServerEntry
from dswr.plan.gather import gather_role_files
from dswr.plan.registered_servers import iter_registered_servers
from dswr.roles.catalog import Catalog
from dswr.roles.model import EntryFormat
from dswr.state.records import Installation
lazy from dswr.model.codes import Code


class _KeyStatus(NamedTuple):
    is_usable: bool
    message: str


class _ProbeResult(NamedTuple):
    info: mcp_probe.ServerInfo | None  # None: the machine has no curl
    key_status: _KeyStatus | None = None  # only of dswr's own server


def verify_machine(machine: Machine, *, online: bool = False) -> Report:
    """Verify the installations of every owner. With `online`, also try the API key in a free request."""
    catalog = Catalog.from_machine(machine)
    with Session(machine, [catalog[name] for name in catalog.names]) as session:
        snapshot, store, _ = session.gather_state()
        installations = dict(sorted(store.machine_state.installations.items()))
        role_scopes = {
            claimant: (
                catalog[claimant.agent],
                ResolvedScope.from_id(claimant.scope, installation.is_shared),
                Options(integration=installation.integration),
            )
            for claimant, installation in installations.items()
            if claimant.agent in catalog.names
        }
        stat_paths = [scope.project for _, scope, _ in role_scopes.values() if scope.project]
        stat_paths += [
            launch["file"]
            for installation in installations.values()
            for launch in installation.launches.values()
        ]
        snapshot, results = gather_role_files(
            session.connection,
            snapshot,
            machine,
            list(role_scopes.values()),
            [PathQuery(stat_paths=stat_paths)],
        )
        resolved_paths = dict(zip(role_scopes, results, strict=True))
        verifier = _Verifier(session, catalog.entry_format, online)
        get_version_notes = cache(lambda agent: check_agent_version(session, catalog[agent]))
        sections = []
        for claimant, installation in installations.items():
            paths = resolved_paths.get(claimant)
            if paths is None:
                diagnostics = [
                    Diagnostic.make_note(
                        Code.ROLE_UNAVAILABLE, "not checked: its role comes with its inventory"
                    )
                ]
            elif isinstance(paths, RefusalError):
                diagnostics = [*get_version_notes(claimant.agent), Diagnostic.from_error(paths)]
            else:
                context = RoleContext(*role_scopes[claimant], machine, snapshot, resolved_paths=paths)
                diagnostics = [
                    *get_version_notes(claimant.agent),
                    *verifier.verify_installation(installation, context),
                ]
            sections.append(
                Section(claimant.agent, snapshot.format_path(claimant.scope), (), tuple(diagnostics))
            )
    if not sections:
        return Report(
            machine.name,
            (Section(diagnostics=(Diagnostic.make_error(Code.NOTHING_INSTALLED, "nothing is installed"),)),),
        )
    return Report(machine.name, tuple(sections), target_count=len(sections))


class _Verifier:
    def __init__(self, session: Session, entry_format: EntryFormat, online: bool) -> None:
        self._session, self._entry_format, self._online = session, entry_format, online
        self._own_server_results: dict[
            tuple[str, ...], _ProbeResult
        ] = {}  # by argv; its directory is irrelevant

    def verify_installation(self, installation: Installation, context: RoleContext) -> list[Diagnostic]:
        project = context.scope.project
        if project and context.snapshot.stat_path(project).kind is not PathKind.DIRECTORY:
            return [
                Diagnostic.make_error(
                    Code.NOT_A_PROJECT, "the directory no longer exists; `--prune` removes it from the facts"
                )
            ]
        context.update(installation.resources)
        try:
            diagnostics = [
                Diagnostic.make_error(task.code, str(context.render_value(task.arguments)))
                for task in context.role.tasks
                if task.module == "waits"
                for _ in context.iter_task_items(task)
            ]
            entries = self._find_effective_entries(installation, context)
        except RefusalError as refusal:
            return [Diagnostic.from_error(refusal)]
        for name in installation.resources["servers"]:
            try:
                results = self._describe_result(
                    self._probe_server(entries.get(name), context), name in installation.launches
                )
            except RefusalError as refusal:
                results = [Diagnostic.from_error(refusal)]
            diagnostics += [result._replace(message=f"{name}: {result.message}") for result in results]
        return diagnostics

    def _find_effective_entries(
        self, installation: Installation, context: RoleContext
    ) -> dict[str, ServerEntry]:
        entries: dict[str, ServerEntry] = {}
        for server in iter_registered_servers(context, self._entry_format):
            if not server.is_in_other_project:
                entries.setdefault(server.name, server.fields)
        for name, launch in installation.launches.items():
            if context.snapshot.stat_path(launch["file"]).kind is PathKind.FILE:
                entries[name] = ServerEntry(launch["argv"], launch["env"], [], "", {}, "", enabled=True)
        return entries

    def _probe_server(self, entry: ServerEntry | None, context: RoleContext) -> _ProbeResult:
        connection, account, role = self._session.connection, self._session.account, context.role
        if entry is None or not (entry.url or entry.argv):
            raise RefusalError("it is no longer registered; converge again", Code.SERVER_NOT_REGISTERED)
        if not entry.enabled:
            raise RefusalError("it is disabled", Code.SERVER_DISABLED)
        if entry.url:
            return _ProbeResult(
                mcp_probe.probe_http_server(connection, entry.url, entry.headers, entry.bearer_token_env)
            )
        argv = entry.argv
        if account.system != "windows":
            kept_names = [*(context.render_value(role.inherited_variables) or ()), *entry.env_vars]
            dropped_pattern = role.withheld_variable_pattern or (
                "" if role.inherited_variables is None else "."
            )
            argv = mcp_probe.wrap_with_environment(argv, entry.env, kept_names, dropped_pattern)
        if tuple(argv) not in self._own_server_results:
            info = mcp_probe.probe_stdio_server(connection, argv, context.scope.project or account.home)
            if info.name != "dswr":
                return _ProbeResult(info)
            self._own_server_results[tuple(argv)] = _ProbeResult(info, self._check_api_key(argv))
        return self._own_server_results[tuple(argv)]

    def _check_api_key(self, argv: list[str]) -> _KeyStatus:
        result = self._session.connection.run([*argv, "--online" if self._online else "--status"])
        output = (result.stdout + result.stderr).decode(errors="replace").strip().removeprefix("error: ")
        return _KeyStatus(result.exit_status == 0, " ".join(output.splitlines()[-1:]))

    def _describe_result(self, result: _ProbeResult, is_plugin: bool) -> list[Diagnostic]:
        info, key_status = result
        if info is None:
            return [Diagnostic.make_note(Code.CURL_MISSING, "not checked: the machine has no curl")]
        tools = ", ".join(info.tools) or "no tools"
        diagnostics = [
            Diagnostic.make_note(Code.SERVER_OK, f"responds in {info.elapsed_seconds:.2f} s with {tools}")
        ]
        if key_status and key_status.message:
            # A plugin can also use the key that its agent has stored, which dswr cannot see.
            is_note = key_status.is_usable or (is_plugin and not self._online)
            code = Code.SERVER_KEY_FOUND if key_status.is_usable else Code.SERVER_KEY_UNUSABLE
            diagnostics.append(
                (Diagnostic.make_note if is_note else Diagnostic.make_error)(code, key_status.message)
            )
        return diagnostics
