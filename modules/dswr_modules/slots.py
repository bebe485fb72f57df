"""A slot is the part of a file that one claim owns."""

import json
from typing import NamedTuple

from dswr_modules.values import Keys


class Slot(NamedTuple):
    """The fields and their order are stored in the facts, and determine the names of backups."""

    module: str
    path: Keys = ()  # the path of a key or a list, or the name of a block
    member: str = ""  # a list item as JSON; with `field`, only the value of that field
    field: str = ""
    inner: Keys = ()  # a nested key within the value that the other fields identify


def format_key_path(keys: Keys) -> str:
    """Return `keys` joined by dots, with each key that is not an identifier quoted."""
    return ".".join(
        key if str(key).replace("-", "_").isidentifier() else json.dumps(key, ensure_ascii=False, default=str)
        for key in keys
    )
