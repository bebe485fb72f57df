"""Scopes: where on a machine an agent is configured."""

from enum import StrEnum
from typing import NamedTuple

GLOBAL_SCOPE_ID = "global"


class ScopeKind(StrEnum):
    GLOBAL = "global"  # the account's own configuration
    SHARED = "shared"  # a project whose files are committed
    UNSHARED = "unshared"  # a project that is configured for this machine only


class ResolvedScope(NamedTuple):
    """One scope on one machine."""

    kind: ScopeKind = ScopeKind.GLOBAL
    project: str | None = None  # the real path of the directory

    @classmethod
    def from_id(cls, scope_id: str, is_shared: bool) -> ResolvedScope:
        if scope_id == GLOBAL_SCOPE_ID:
            return cls()
        return cls(ScopeKind.SHARED if is_shared else ScopeKind.UNSHARED, scope_id)

    @property
    def is_shared(self) -> bool:
        return self.kind is ScopeKind.SHARED
