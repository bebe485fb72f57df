"""A session is one open connection to a machine, which several operations can share."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

from dswr.connections import create_connection
from dswr.connections.protocol import Account, EnvironmentQuery
from dswr.connections.snapshot import PathQuery, Snapshot, extend_snapshot
from dswr.errors import DswrError
from dswr.model.machine import Machine
from dswr.model.plan import Recovery
from dswr.state.locations import STATE_VARIABLES
from dswr.state.store import StateStore, collect_state_paths, load_store
lazy from dswr.apply.recovery import plan_recovery
lazy from dswr.apply.transaction import Transaction
lazy from dswr.roles.model import Role


class MachineState(NamedTuple):
    """A machine's files and facts, as they will be after `recovery`."""

    snapshot: Snapshot
    store: StateStore
    recovery: Recovery | None


class Session:
    def __init__(
        self, machine: Machine, roles: Sequence[Role] = (), environ: Mapping[str, str] = os.environ
    ) -> None:
        """`roles` determine what is asked of the login environment. `environ` is the controller's."""
        self.roles, self.environ = roles, environ
        self.connection = create_connection(machine.connection_settings, environ)
        self.transaction: Transaction | None = None

    def __enter__(self) -> Self:
        query = EnvironmentQuery(
            variables={"PATH", *STATE_VARIABLES} | {*role.variables for role in self.roles},
            secrets={*role.secrets for role in self.roles},
            commands={"dswr"} | {*role.commands for role in self.roles},
        )
        try:
            self.account: Account = self.connection.open_account(query)
        except BaseException:
            self.connection.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            with suppress(DswrError):
                if self.transaction:
                    self.transaction.release_locks()
        finally:
            self.connection.close()

    def begin_transaction(self) -> Transaction:
        self.transaction = self.transaction or Transaction(self.connection)
        return self.transaction

    def create_snapshot(self) -> Snapshot:
        """Return a snapshot that has no paths yet."""
        return Snapshot.from_account(self.account)

    def gather_state(self, *queries: PathQuery) -> MachineState:
        """Read the machine's facts, and the paths of `queries` in the same round trip."""
        snapshot = extend_snapshot(
            self.connection, self.create_snapshot(), collect_state_paths(self.account), *queries
        )
        store = load_store(snapshot)
        if (journal_data := snapshot.read_file(store.journal_path)) is None:
            return MachineState(snapshot, store, None)
        recovery, snapshot, store = plan_recovery(self.connection, snapshot, store, journal_data)
        return MachineState(snapshot, store, recovery)
