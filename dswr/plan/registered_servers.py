"""The servers that an agent has, from the sources that its role declares."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from dswr.model.claims import Claim, ManagedFile
from dswr.plan.context import RoleContext
from dswr.plan.entries import ServerEntry, parse_entry
from dswr.roles.model import EntryFormat, ServerSource
from dswr.state.records import Record
from dswr_modules.item import make_item_slot
from dswr_modules.key import make_key_slot
from dswr_modules.values import Keys

WILDCARD = "*"


class RegisteredServer(NamedTuple):
    name: str
    fields: ServerEntry
    entry: dict[str, Any]
    source: ServerSource
    file: ManagedFile
    path: Keys  # of the mapping or list that holds the entry
    is_in_other_project: bool
    record: Record | None = None

    @property
    def id(self) -> str:
        """The name as agents write it within the names of tools."""
        return re.sub(r"[^\w-]", "_", self.name, flags=re.ASCII)


def iter_registered_servers(context: RoleContext, entry_format: EntryFormat) -> Iterator[RegisteredServer]:
    """Yield each server in the agent's files for this scope, highest precedence first."""
    sources = list(_iter_sources(context))
    containers = {(source.file, pattern) for source, _, pattern in sources}  # one may be nested in another
    for source, file, pattern in sources:
        file_state, field = context.files.get_file_state(file), source.name_field
        for path in _expand_wildcard(context, file, pattern):
            entries = context.files.read_value(file, path)
            if field and isinstance(entries, list):
                entries = {str(entry.get(field)): entry for entry in entries if isinstance(entry, dict)}
            for name, entry in entries.items() if isinstance(entries, dict) else ():
                if (
                    isinstance(name, str)
                    and isinstance(entry, dict)
                    and (source.file, (*path, name)) not in containers
                ):
                    slot = (
                        make_item_slot(path, {field: name}, field) if field else make_key_slot((*path, name))
                    )
                    record = file_state.records.get(slot) if file_state else None
                    fields = parse_entry(entry, entry_format)
                    yield RegisteredServer(
                        name, fields, entry, source, file, path, WILDCARD in pattern, record
                    )


def iter_claimed_servers(
    context: RoleContext, claims: Mapping[str, Sequence[Claim]], entry_format: EntryFormat
) -> Iterator[RegisteredServer]:
    """Yield the servers that `claims`, indexed by real path, will add to the agent's files."""
    for source, file, pattern in _iter_sources(context) if claims else ():
        for claim in claims.get(context.snapshot.get_real_path(file.path), ()):
            slot, entry = claim.slot, claim.value
            path, name = (slot.path, entry[slot.field]) if slot.field else (slot.path[:-1], slot.path[-1])
            if len(path) == len(pattern) and all(
                expected in (WILDCARD, key) for key, expected in zip(path, pattern, strict=True)
            ):
                fields = parse_entry(entry, entry_format)
                yield RegisteredServer(str(name), fields, entry, source, file, path, WILDCARD in pattern)


def _iter_sources(context: RoleContext) -> Iterator[tuple[ServerSource, ManagedFile, Keys]]:
    for source in context.role.server_sources:
        if file := context.files.get_file(source.file):
            yield source, file, tuple(context.render_value(source.path))


def _expand_wildcard(context: RoleContext, file: ManagedFile, pattern: Keys) -> list[Keys]:
    if WILDCARD not in pattern:
        return [pattern]
    index = pattern.index(WILDCARD)
    parent = context.files.read_value(file, pattern[:index])
    return [
        (*pattern[:index], key, *pattern[index + 1 :]) for key in (parent if isinstance(parent, dict) else ())
    ]
