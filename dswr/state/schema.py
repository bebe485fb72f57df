"""The shape of format 1. Unknown keys are accepted, and values with a NUL, which no path can hold, are not."""

from collections.abc import Mapping

from dswr.validation import (
    ANY,
    BOOLEAN,
    OS_STRING,
    STRING,
    Choice,
    Field,
    Integer,
    ListOf,
    MappingOf,
    Nullable,
    Record,
    TupleOf,
    Validator,
)
from dswr_modules.registry import MODULES


def _build_record(
    required: Mapping[str, Validator], optional: Mapping[str, Validator] = frozendict()
) -> Record:
    fields = {key: Field(validator, is_required=True) for key, validator in required.items()}
    return Record({**fields, **optional}, extra=ANY)


_STRINGS = ListOf(OS_STRING)
_FOUR_STRINGS = TupleOf(OS_STRING, OS_STRING, OS_STRING, OS_STRING)
_OPTIONAL_STRING = Nullable(STRING)

_RECORD = _build_record(
    {
        "module": Choice(tuple(MODULES), "a module"),
        "path": _STRINGS,
        "value": ANY,
        "claimants": ListOf(_FOUR_STRINGS, min_length=1),
    },
    {
        "member": OS_STRING,
        "field": OS_STRING,
        "inner": _STRINGS,
        "entry": BOOLEAN,
        "vaulted": BOOLEAN,
        "prior": _OPTIONAL_STRING,
        "program": _OPTIONAL_STRING,
    },
)
_FILE_FIELDS = frozendict(syntax=STRING, memo=MappingOf(ANY), records=ListOf(_RECORD))
_LAUNCH = _build_record({"file": OS_STRING, "argv": _STRINGS, "env": MappingOf(OS_STRING)})
_INSTALLATION = _build_record(
    {
        **dict.fromkeys(("owner", "agent", "scope", "search", "fetch", "integration"), OS_STRING),
        **dict.fromkeys(("servers", "rules", "needs"), _STRINGS),
        "shared": BOOLEAN,
        "launches": MappingOf(_LAUNCH),
    }
)


def _build_state(file_fields: Mapping[str, Validator], other_fields: Mapping[str, Validator]) -> Record:
    file = _build_record({**_FILE_FIELDS, **file_fields}, {"seed": _OPTIONAL_STRING})
    return _build_record({"files": MappingOf(file, keys=OS_STRING), "folders": _STRINGS, **other_fields})


HEADER = _build_record({"format": Integer(0, 2**31)})
PROJECT_STATE = _build_state({}, {"tiers": ListOf(_FOUR_STRINGS)})
MACHINE_STATE = _build_state(
    {"project": _OPTIONAL_STRING, "guard": _OPTIONAL_STRING},
    {"installs": ListOf(_INSTALLATION), "link": _OPTIONAL_STRING, "runtime": BOOLEAN, "homes": _STRINGS},
)
JOURNAL = _build_record(
    {
        "token": OS_STRING,
        "writes": ListOf(TupleOf(OS_STRING, _OPTIONAL_STRING, _OPTIONAL_STRING, Nullable(OS_STRING))),
        "ledgers": ListOf(TupleOf(Nullable(OS_STRING), ANY, ANY)),
        "folders": _STRINGS,
        "vault": _STRINGS,
    }
)
