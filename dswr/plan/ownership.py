"""The ownership table: from the actual, desired and recorded values of one file to its edits."""

import json
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

from dswr.errors import RefusalError
from dswr.model.claims import Claim, Claimant
from dswr.model.diagnostics import ClaimantDiagnostic, make_refusal
from dswr.plan import entries
from dswr.plan.file_edit import FileEdit
from dswr.state.records import Record, to_recorded_value
from dswr_modules.registry import is_text_slot
from dswr_modules.slots import Slot, format_key_path
from dswr_modules.values import MISSING, are_equal, find_differences, get_nested_value, iter_leaves
lazy from dswr.model.codes import Code

type Records = Mapping[Slot, Record]

_EDITED = "edited since dswr wrote it"
_REMOVED = "removed since dswr wrote it"


class _ConflictError(RefusalError):
    def __init__(self, claims: Iterable[Claim], code: Code, message: str) -> None:
        super().__init__(message, code)
        self.claimants = dict.fromkeys(claim.claimant for claim in claims)


def reconcile_slots(
    edit: FileEdit, records: Records, claims: Sequence[Claim], modifiable: Container[Claimant], force: bool
) -> tuple[Records, list[ClaimantDiagnostic]]:
    """Make the edits, and return the new records and the refusals. If there is a refusal, discard the rest."""
    desired: dict[Slot, list[Claim]] = {}
    for claim in claims:
        for part in _split_claim(edit, records, claim):
            desired.setdefault(part.slot, []).append(part)
    new_records: dict[Slot, Record] = {}
    # Deepest first: a key within an entry is released before the entry.
    for slot in sorted(records.keys() - desired, key=lambda slot: (-len(slot.path + slot.inner), slot)):
        record = records[slot]
        if remaining := tuple(claimant for claimant in record.claimants if claimant not in modifiable):
            new_records[slot] = record._replace(claimants=remaining)
        else:
            _release_slot(edit, slot, record)
    refusals = []
    for slot, slot_claims in desired.items():
        try:
            claimants = _merge_claimants(edit, records.get(slot), slot_claims, modifiable, force)
            if new_record := _enforce_slot(edit, records.get(slot), slot_claims, force):
                new_records[slot] = new_record._replace(claimants=claimants)
        except _ConflictError as conflict:
            refusals += [
                make_refusal(claimant, conflict.code, str(conflict)) for claimant in conflict.claimants
            ]
    return new_records, refusals


def _split_claim(edit: FileEdit, records: Records, claim: Claim) -> list[Claim]:
    """Return one claim per key if the user has a compatible entry for the same server, and otherwise `claim`."""
    if not claim.is_entry or claim.slot in records or is_text_slot(claim.slot):
        return [claim]
    actual = edit.read_slot(claim.slot)
    if actual is MISSING or not entries.is_same_server(actual, claim.value, edit.entry_format):
        return [claim]
    parts = []
    for keys, value in iter_leaves(claim.value):
        slot, existing = claim.slot._replace(inner=keys), get_nested_value(actual, keys)
        if not (existing is MISSING or are_equal(existing, value) or slot in records):
            return [claim]
        parts.append(claim._replace(slot=slot, value=value, is_entry=False))
    return parts


def _merge_claimants(
    edit: FileEdit, record: Record | None, claims: list[Claim], modifiable: Container[Claimant], force: bool
) -> tuple[Claimant, ...]:
    """Return all claimants of the slot after this run. Raises _ConflictError unless they require one value."""
    first = claims[0]
    for claim in claims[1:]:
        if not are_equal(claim.value, first.value):
            raise _ConflictError(
                [first, claim],
                Code.CLAIM_CONFLICT,
                f"{edit.describe_slot(first.slot)} is shared by {first.claimant} and {claim.claimant}, "
                "which require different values; give them the same settings",
            )
    others = [claimant for claimant in record.claimants if claimant not in modifiable] if record else []
    if record and others and not are_equal(record.value, to_recorded_value(first.slot, first.value)):
        subject = edit.describe_slot(first.slot)
        if not force:
            raise _ConflictError(
                claims,
                Code.OWNER_CONFLICT,
                f"{subject} is claimed by {others[0]}, and {first.claimant} requires another value; "
                "--force takes it over",
            )
        edit.add_note(first.claimant, Code.OWNER_TAKEN_OVER, f"{subject} is taken over from {others[0]}")
        others = []
    return tuple(sorted({*others, *(claim.claimant for claim in claims)}))


def _enforce_slot(edit: FileEdit, record: Record | None, claims: list[Claim], force: bool) -> Record | None:
    """Give a claimed slot its value. Return None if the user had already set that value, which stays theirs."""
    claim = claims[0]
    slot, actual, entry_format = claim.slot, edit.read_slot(claim.slot), edit.entry_format
    new_record = Record(to_recorded_value(slot, claim.value), (), claim.is_entry, program=claim.program)
    if record is None and new_record.matches_value(slot, actual):
        return None
    is_text = is_text_slot(slot)
    is_entry, is_setting = claim.is_entry and not is_text, not (claim.is_entry or is_text)
    is_intact = record is not None and record.matches_value(slot, actual)
    if record and (is_intact or not is_setting):
        new_record = new_record._replace(prior_source=record.prior_source, has_backup=record.has_backup)
    elif record:
        edit.discard_backup(slot, record)  # uninstall restores the user's newer value instead

    if actual is MISSING:
        edit.add_value(claim, _REMOVED if record else "")
    elif is_setting and not is_intact:
        new_record = edit.save_prior_value(slot, new_record, actual)
        if not are_equal(actual, claim.value):
            edit.replace_value(claim, actual, _EDITED if record else "", is_unmanaged=True)
    elif record and is_entry and (is_intact or entries.can_revert_entry(actual, record.value, entry_format)):
        if not (is_intact or entries.is_still_launched(actual, record.value, entry_format)):
            edit.save_manual_edit(claim.claimant, slot)
        _update_entry(edit, claim, record, actual)
    elif record and (is_intact or not (is_entry or claim.is_secret)):
        if not are_equal(actual, claim.value):
            if not is_intact:
                edit.save_manual_edit(claim.claimant, slot)
            edit.replace_value(claim, actual, "" if is_intact else _EDITED, is_unmanaged=not is_intact)
    elif claim.is_secret:
        if not are_equal(actual, claim.value):
            message = f"{edit.file_name} holds a secret that dswr did not write, and is not overwritten"
            raise _ConflictError(claims, Code.SECRET_CONFLICT, message)
    elif force:
        new_record = edit.save_prior_value(slot, new_record, actual)
        edit.replace_value(claim, actual, "forced; the old text is kept for uninstall", is_unmanaged=True)
    else:
        raise _ConflictError(
            claims,
            Code.UNMANAGED_VALUE_CONFLICT,
            f"{edit.describe_slot(slot)} already holds {'another server' if is_entry else 'other text'}; "
            "--force replaces it, and uninstall restores it",
        )
    return new_record


def _update_entry(edit: FileEdit, claim: Claim, record: Record, actual: Any) -> None:
    """Update an entry key by key, so that the keys that others added stay."""
    if record.value != claim.value:
        _remove_obsolete_keys(edit, claim, record.value, actual)
    for keys, value in list(find_differences(edit.read_slot(claim.slot), claim.value)):
        part = claim._replace(slot=claim.slot._replace(inner=keys), value=value, is_entry=False)
        old, written = edit.read_slot(part.slot), get_nested_value(record.value, keys)
        if old is MISSING:
            edit.add_value(part, "" if written is MISSING else _REMOVED)
        else:
            is_edited = not are_equal(old, written)
            edit.replace_value(part, old, _EDITED if is_edited else "", is_unmanaged=is_edited)


def _remove_obsolete_keys(edit: FileEdit, claim: Claim, written: Any, actual: Any) -> None:
    """Remove each unedited key that dswr wrote and `claim` no longer has."""

    def is_obsolete(keys: tuple[str, ...]) -> bool:
        is_unedited = are_equal(get_nested_value(actual, keys), get_nested_value(written, keys))
        return is_unedited and get_nested_value(claim.value, keys) is MISSING

    for keys, _ in iter_leaves(written):
        if is_obsolete(keys):
            # Remove the outermost obsolete mapping, so that no empty one remains.
            prefixes = (keys[:end] for end in range(1, len(keys) + 1))
            slot = claim.slot._replace(inner=next(filter(is_obsolete, prefixes)))
            if edit.read_slot(slot) is not MISSING:
                edit.remove_value(claim.claimant, slot, Record(None))


def _release_slot(edit: FileEdit, slot: Slot, record: Record) -> None:
    """Revert a slot that has no claimant left."""
    claimant, actual = record.claimants[0], edit.read_slot(slot)
    is_entry = record.is_entry and not is_text_slot(slot)
    if record.matches_value(slot, actual) or (
        is_entry and entries.is_still_launched(actual, record.value, edit.entry_format)
    ):
        edited_keys = (
            [format_key_path(keys) for keys, _ in find_differences(record.value, actual)] if is_entry else []
        )
        reason = f"also removes your edits to {', '.join(edited_keys)}" if edited_keys else ""
        edit.remove_value(claimant, slot, record, reason)
        return
    if record.program and isinstance(actual, str) and json.dumps(record.program) in actual:
        edit.remove_value(claimant, slot, record, "also removes your edits")
        return
    if actual is MISSING:
        edit.remove_empty_parents(slot)
    else:
        edit.add_note(claimant, Code.EDIT_KEPT, f"{edit.describe_slot(slot)} was {_EDITED}, and is kept")
    if record.has_backup:
        edit.report_unused_backup(claimant, slot)
