"""The facts in memory. `codec` converts them to and from the stored format."""

from collections.abc import Mapping
from typing import Any, NamedTuple
lazy from hashlib import sha256

from dswr.model.claims import Claimant, ManagedFile
from dswr_modules.editors.base import UndoMetadata
from dswr_modules.registry import is_text_slot
from dswr_modules.slots import Slot
from dswr_modules.values import MISSING, are_equal, contains_subset


class Record(NamedTuple):
    """One slot that dswr wrote."""

    value: Any  # as written; for text, its digest
    claimants: tuple[Claimant, ...] = ()
    is_entry: bool = False
    prior_source: str | None = None  # the source text of the replaced value
    has_backup: bool = False  # that text is in a private backup file instead
    program: str | None = None  # the program that a plugin file starts

    def matches_value(self, slot: Slot, actual: Any) -> bool:
        """Return whether `actual` is still what dswr wrote. An entry may have gained keys."""
        if actual is MISSING:
            return False
        return (contains_subset if self.is_entry else are_equal)(to_recorded_value(slot, actual), self.value)


class FileState(NamedTuple):
    file: ManagedFile
    undo_metadata: UndoMetadata
    records: Mapping[Slot, Record]

    @property
    def claimants(self) -> set[Claimant]:
        return {*record.claimants for record in self.records.values()}


class Installation(NamedTuple):
    """One agent in one scope, as it was last converged."""

    resources: Mapping[str, Any]  # the summaries of the resource kinds
    is_shared: bool = False
    integration: str = "mcp"
    packages: tuple[str, ...] = ()  # what it needs on the machine
    launches: Mapping[str, Any] = frozendict()  # by name, the servers that a plugin starts


class State(NamedTuple):
    """The facts of a machine, or of a shared project, which has only the first three fields."""

    files: Mapping[str, FileState] = frozendict()
    created_directories: frozenset[str] = frozenset()
    installations: Mapping[Claimant, Installation] = frozendict()
    link_target: str | None = None  # of the `dswr` symlink that dswr created
    has_runtime: bool = False
    home_paths: tuple[str, ...] = ()  # the path and the real path of the home directory, to detect a move


def compute_digest(data: bytes) -> str:
    return sha256(data).hexdigest()


def to_recorded_value(slot: Slot, value: Any) -> Any:
    """Return `value` as a record holds it, which is never a whole text."""
    return compute_digest(value.encode(errors="surrogatepass")) if is_text_slot(slot) else value
