"""Format 1 of the facts and of `.dswr.lock`. Every later release must read what this file writes."""

import json
from collections.abc import Mapping
from typing import Any

from dswr.errors import RefusalError
from dswr.model.claims import Claimant, ManagedFile
from dswr.state.records import FileState, Installation, Record, State
from dswr_modules.editors import TOLERANCES
from dswr_modules.registry import MODULES
from dswr_modules.slots import Slot
lazy from dswr.model.codes import Code
lazy from dswr.state import schema
lazy from dswr.validation import ValidationError, Validator

FORMAT = 1


def parse_stored_json(data: bytes, name: str) -> Any:
    """Parse the file called `name` and check its format. An unreadable state is never treated as empty."""
    try:
        stored = json.loads(data)
    except ValueError, RecursionError:
        raise make_corruption_error(name, "it is not valid JSON") from None
    validate_stored(schema.HEADER, stored, name)
    if stored["format"] != FORMAT:
        raise RefusalError(
            f"{name} has format {stored['format']}, and this dswr reads format {FORMAT}; use a newer dswr",
            Code.STATE_FORMAT_UNSUPPORTED,
        )
    return stored


def validate_stored(validator: Validator, stored: Any, name: str) -> None:
    try:
        validator.validate_value(stored)
    except ValidationError as error:
        location = ".".join(map(str, error.path)) or "its top level"
        raise make_corruption_error(name, f"{location} is invalid") from None


def make_corruption_error(name: str, cause: str) -> RefusalError:
    return RefusalError(
        f"{name} is corrupt: {cause}; restore it from git or a backup, because uninstall cannot be exact without it",
        Code.STATE_CORRUPT,
    )


def decode_state(stored: Any, project: str | None, name: str) -> State:
    if stored is None:
        return State()
    validate_stored(schema.PROJECT_STATE if project else schema.MACHINE_STATE, stored, name)
    prefix = f"{project}/" if project else ""
    files = {
        prefix + path: _decode_file(prefix + path, file, project, name)
        for path, file in stored["files"].items()
    }
    directories = [prefix + path for path in stored["folders"]]
    if project:
        installations = {
            Claimant(owner, agent, project): Installation({"search": search, "fetch": fetch}, is_shared=True)
            for owner, agent, search, fetch in stored["tiers"]
        }
        return State(
            files, frozenset(path for path in directories if "/../" not in f"{path}/"), installations
        )
    installations = dict(map(_decode_installation, stored["installs"]))
    return State(
        files,
        frozenset(directories),
        installations,
        stored["link"],
        stored["runtime"],
        tuple(stored["homes"]),
    )


def _decode_installation(stored: Mapping[str, Any]) -> tuple[Claimant, Installation]:
    resources = {key: stored[key] for key in ("search", "fetch", "servers", "rules")}
    installation = Installation(
        resources, stored["shared"], stored["integration"], tuple(stored["needs"]), stored["launches"]
    )
    return Claimant(stored["owner"], stored["agent"], stored["scope"]), installation


def _decode_file(path: str, stored: Mapping[str, Any], project: str | None, name: str) -> FileState:
    file = ManagedFile(path, stored["syntax"], TOLERANCES, project, bool(project), seed=stored.get("seed"))
    if not project:
        file = file._replace(project=stored["project"], agent_lock_path=stored["guard"])
    records = {}
    for record in stored["records"]:
        get, module = record.get, MODULES[record["module"]]
        slot = Slot(
            module.name, tuple(record["path"]), get("member", ""), get("field", ""), tuple(get("inner", ()))
        )
        if not (file.syntax in module.syntaxes and module.is_valid_slot(slot)):
            raise make_corruption_error(name, f"a record of {path} is invalid")
        claimants = tuple(
            [
                Claimant(owner, agent, project or scope, part)
                for owner, agent, scope, part in record["claimants"]
            ]
        )
        records[slot] = Record(
            record["value"],
            claimants,
            get("entry", False),
            get("prior"),
            get("vaulted", False),
            get("program"),
        )
    return FileState(file, stored["memo"], records)


def encode_state(state: State, project: str | None) -> dict[str, Any] | None:
    """Return `state` as JSON, or None if it is empty. A project's state names nothing outside the project."""
    if not (state.files or state.installations or state.link_target or state.has_runtime):
        return None
    start = len(project) + 1 if project else 0
    stored: dict[str, Any] = {
        "format": FORMAT,
        "files": {path[start:]: _encode_file(state.files[path], project) for path in sorted(state.files)},
        "folders": sorted(path[start:] for path in state.created_directories),
    }
    installations = sorted(state.installations.items())
    if project:
        stored["tiers"] = [
            [
                claimant.owner,
                claimant.agent,
                installation.resources["search"],
                installation.resources["fetch"],
            ]
            for claimant, installation in installations
        ]
        return stored
    return stored | {
        "installs": [encode_installation(*pair) for pair in installations],
        "link": state.link_target,
        "runtime": state.has_runtime,
        "homes": list(state.home_paths),
    }


def encode_installation(claimant: Claimant, installation: Installation) -> dict[str, Any]:
    resources = installation.resources
    return {
        "owner": claimant.owner,
        "agent": claimant.agent,
        "scope": claimant.scope,
        "search": resources["search"],
        "fetch": resources["fetch"],
        "shared": installation.is_shared,
        "integration": installation.integration,
        "servers": resources["servers"],
        "rules": resources["rules"],
        "needs": list(installation.packages),
        "launches": dict(installation.launches),
    }


def _encode_file(file_state: FileState, project: str | None) -> dict[str, Any]:
    file = file_state.file
    stored: dict[str, Any] = {"syntax": file.syntax}
    if not project:
        stored |= {"project": file.project, "guard": file.agent_lock_path}
    if file.seed:
        stored["seed"] = file.seed
    records = [_encode_record(slot, record, project) for slot, record in sorted(file_state.records.items())]
    return stored | {"memo": file_state.undo_metadata, "records": records}


def _encode_record(slot: Slot, record: Record, project: str | None) -> dict[str, Any]:
    optional_fields = {
        "member": slot.member,
        "field": slot.field,
        "inner": list(slot.inner),
        "entry": record.is_entry,
        "prior": record.prior_source,
        "vaulted": record.has_backup,
        "program": record.program,
    }
    return {
        "module": slot.module,
        "path": list(slot.path),
        "value": record.value,
        **{key: value for key, value in optional_fields.items() if value},
        "claimants": [
            [owner, agent, "." if project else scope, part]
            for owner, agent, scope, part in sorted(record.claimants)
        ],
    }


def serialize_state(stored: Mapping[str, Any] | None) -> bytes | None:
    """Write one record per line, so that git can diff and merge a lock file."""
    if stored is None:
        return None
    files = []
    for path, file in stored["files"].items():
        header = json.dumps({key: value for key, value in file.items() if key != "records"})[:-1]
        records = ",\n".join("    " + json.dumps(record) for record in file["records"])
        files.append(f'  {json.dumps(path)}: {header}, "records": [\n{records}\n  ]}}')
    other_keys = "".join(
        f"{json.dumps(key)}: {json.dumps(value)},\n" for key, value in stored.items() if key != "files"
    )
    return ("{\n" + other_keys + '"files": {\n' + ",\n".join(files) + "\n}}\n").encode()
