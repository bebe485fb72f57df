"""The edits to one file in one plan, each with the change that reports it."""

from typing import Any

from dswr.connections.snapshot import Snapshot
from dswr.model.claims import Claim, Claimant, ManagedFile
from dswr.model.diagnostics import ClaimantDiagnostic, make_note
from dswr.model.report import Action, Change
from dswr.roles.model import EntryFormat
from dswr.state.records import Record
from dswr.state.store import StateStore
from dswr_modules.editors.base import UndoMetadata
from dswr_modules.key import KeyModule
from dswr_modules.registry import MODULES, describe_slot, is_text_slot, locate_slot, read_slot, write_slot
from dswr_modules.slots import Slot
from dswr_modules.values import KeyPath, are_equal
lazy from dswr.model.codes import Code
lazy from dswr.plan.display import DisplayValue, format_managed_value, format_unmanaged_value, get_slot_key
lazy from dswr.secrets import is_displayable, is_likely_secret
lazy from dswr.state.backups import get_backup_path, get_edit_backup_path


class FileEdit:
    """Edits a private copy of the parsed file. The snapshot and the store are only read."""

    def __init__(
        self,
        file: ManagedFile,
        undo_metadata: UndoMetadata,
        snapshot: Snapshot,
        store: StateStore,
        entry_format: EntryFormat,
    ) -> None:
        self._file, self._undo_metadata, self._snapshot, self._store = file, undo_metadata, snapshot, store
        self._document = snapshot.parse_document(file, undo_metadata)
        self._is_edited = False
        self.entry_format = entry_format
        self.file_name = snapshot.format_path(file.path)
        self.changes: list[tuple[Claimant, Change]] = []
        self.notes: list[ClaimantDiagnostic] = []
        self.backups: dict[str, bytes | None] = {}  # by path: the text to save, or None to remove the backup
        self.adds_server = False
        self.removes_server = False

    def read_slot(self, slot: Slot) -> Any:
        return read_slot(self._document, slot)

    def describe_slot(self, slot: Slot) -> str:
        return f"{self.file_name}: {describe_slot(slot)}"

    def add_note(self, claimant: Claimant, code: Code, message: str) -> None:
        self.notes.append(make_note(claimant, code, message))

    def add_value(self, claim: Claim, reason: str) -> None:
        self._write_claim(claim, Action.ADD, DisplayValue(), reason)

    def replace_value(self, claim: Claim, old_value: Any, reason: str, *, is_unmanaged: bool) -> None:
        """`is_unmanaged`: someone else wrote `old_value`."""
        if is_unmanaged:
            old = format_unmanaged_value(claim.slot, old_value)
        else:
            old = self._format_value(claim.slot, old_value, claim.is_entry, claim.is_secret)
        self._write_claim(claim, Action.CHANGE, old, reason)

    def remove_value(self, claimant: Claimant, slot: Slot, record: Record, reason: str = "") -> None:
        """Remove what dswr wrote, and restore what that replaced."""
        old_value = record.value if record.is_entry and not is_text_slot(slot) else self.read_slot(slot)
        old = self._format_value(slot, old_value, record.is_entry, MODULES[slot.module].may_hold_secret)
        path, prior_source = self._locate_slot(slot), self._load_prior_source(slot, record)
        reason = reason or "no longer claimed"
        self._begin_editing()
        self.removes_server |= record.is_entry
        if prior_source is None:
            self._document.delete_value(path)
            self._report_change(claimant, Action.REMOVE, slot, old, DisplayValue(), reason)
            if record.has_backup:
                message = f"{self.describe_slot(slot)} replaced a value whose backup is on another machine"
                self.add_note(claimant, Code.BACKUP_MISSING, f"{message}; see git's history")
            return
        self._document.restore_source(path, prior_source)
        self.discard_backup(slot, record)
        if not are_equal(old_value, restored := self.read_slot(slot)):
            new = format_unmanaged_value(slot, restored)
            self._report_change(claimant, Action.CHANGE, slot, old, new, f"{reason}; restored")

    def remove_empty_parents(self, slot: Slot) -> None:
        """Remove the parents that dswr created for a key that someone else has deleted."""
        if (
            slot.module == KeyModule.name
            and self._undo_metadata
            and self._snapshot.read_file(self._file.path) is not None
        ):
            self._begin_editing()
            self._document.delete_value(self._locate_slot(slot))

    def save_prior_value(self, slot: Slot, record: Record, actual: Any) -> Record:
        """Save `actual` before it is replaced: in `record` if it cannot be a secret, and otherwise in a backup."""
        source, key = self._document.get_source(self._locate_slot(slot)), get_slot_key(slot)
        is_scalar = not (is_text_slot(slot) or isinstance(actual, dict | list))
        is_public = self._file.is_committed and not is_likely_secret(key, str(actual))
        if is_scalar and source and (is_public or is_displayable(key, actual)):
            return record._replace(prior_source=source, has_backup=False)
        self.backups[self._get_backup_path(slot)] = source.encode(errors="surrogatepass")
        return record._replace(prior_source=None, has_backup=True)

    def save_manual_edit(self, claimant: Claimant, slot: Slot) -> None:
        text = self._document.get_source(self._locate_slot(slot)).encode(errors="surrogatepass")
        path = get_edit_backup_path(self._store, text)
        self.backups[path] = text
        message = (
            f"{self.describe_slot(slot)} was edited by hand; "
            f"your edit is in {self._snapshot.format_path(path)} until the last uninstall"
        )
        self.add_note(claimant, Code.EDIT_BACKED_UP, message)

    def discard_backup(self, slot: Slot, record: Record) -> None:
        if record.has_backup:
            self.backups[self._get_backup_path(slot)] = None

    def report_unused_backup(self, claimant: Claimant, slot: Slot) -> None:
        path = self._get_backup_path(slot)
        if self._snapshot.read_file(path) is not None:
            name = self._snapshot.format_path(path)
            message = f"{self.describe_slot(slot)} replaced a value that is left in {name}"
            self.add_note(claimant, Code.BACKUP_LEFT, message)

    def report_layout_change(self, claimant: Claimant) -> None:
        """Every write appears in the plan, even if it changes no value."""
        if not self.changes:
            change = Change(
                Action.CHANGE, self.file_name, "layout", reason="restored", committed=self._file.is_committed
            )
            self.changes.append((claimant, change))

    def serialize_file(self) -> tuple[bytes | None, UndoMetadata]:
        """Return the new content, which is None if the file is to be removed, and the new undo metadata."""
        if not self._is_edited:
            return self._snapshot.read_file(self._file.path), self._undo_metadata
        data, undo_metadata = self._document.serialize_file()
        return None if self._file.seed and data == self._file.seed.encode() else data, undo_metadata

    def _get_backup_path(self, slot: Slot) -> str:
        return get_backup_path(self._store, self._snapshot, self._file.path, slot)

    def _load_prior_source(self, slot: Slot, record: Record) -> str | None:
        if not record.has_backup:
            return record.prior_source
        data = self._snapshot.read_file(self._get_backup_path(slot))
        return None if data is None else data.decode(errors="surrogatepass")

    def _locate_slot(self, slot: Slot) -> KeyPath:
        path = locate_slot(self._document, slot)
        assert path is not None
        return path

    def _begin_editing(self) -> None:
        if not self._is_edited:
            self._document = self._snapshot.parse_document(self._file, self._undo_metadata, for_editing=True)
            self._is_edited = True

    def _write_claim(self, claim: Claim, action: Action, old: DisplayValue, reason: str) -> None:
        self._begin_editing()
        write_slot(self._document, claim.slot, claim.value)
        self.adds_server |= claim.is_entry or claim.is_secret
        new = self._format_value(claim.slot, claim.value, claim.is_entry, claim.is_secret)
        self._report_change(claim.claimant, action, claim.slot, old, new, reason)

    def _format_value(self, slot: Slot, value: Any, is_entry: bool, is_secret: bool) -> DisplayValue:
        return format_managed_value(slot, value, self.entry_format if is_entry else None, is_secret)

    def _report_change(
        self,
        claimant: Claimant,
        action: Action,
        slot: Slot,
        old: DisplayValue,
        new: DisplayValue,
        reason: str,
    ) -> None:
        diff = (*(f"-{line}" for line in old.lines), *(f"+{line}" for line in new.lines))
        change = Change(
            action,
            self.file_name,
            describe_slot(slot),
            old.summary,
            new.summary,
            reason,
            diff,
            self._file.is_committed,
        )
        self.changes.append((claimant, change))
