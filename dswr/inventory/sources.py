"""Loads the variables that are outside the inventory file: `group_vars/`, `host_vars/` and `-e`."""

import os
import re
from collections.abc import Iterator
from typing import Any

from dswr.errors import UsageError
from dswr.templating import is_template
from dswr.yaml_source import LocatedDict, attach_location, load_file, parse_document
lazy from dswr.inventory.codes import InventoryCode
lazy from dswr.validation.codes import ValidationCode
lazy from dswr.yaml_source.codes import YamlCode

MAX_DIRECTORY_DEPTH = 8

_EXTENSIONS = ("", ".yml", ".yaml", ".json")
_ASSIGNMENT = r"""(?s)\s*([^\s=]+)=((?:"[^"]*"|'[^']*'|\{\{.*?\}\}|(?!\s+[\w-]+=).)*)"""


class VariablesDirectory:
    """A `group_vars/` or `host_vars/` directory, which is listed only once."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._entries = frozenset(_list_directory(path) if os.path.isdir(path) else ())

    def load_layers(self, name: str) -> list[LocatedDict]:
        """Load the first of `name`, `name`.yml, `name`.yaml and `name`.json that exists, as Ansible does."""
        for extension in _EXTENSIONS if self._entries else ():
            if name + extension in self._entries:
                paths = _iter_variable_files(os.path.join(self._path, name + extension), 0)
                return [_to_layer(load_file(path), path) for path in paths]
        return []


def parse_extra_variables(argument: str) -> LocatedDict:
    """Return the variables of one `-e` argument: KEY=VALUE pairs, a YAML or JSON mapping, or @FILE."""
    argument = argument.strip()
    if argument.startswith("@"):
        path = os.path.expanduser(argument[1:])
        return _to_layer(load_file(path), path)
    if argument.startswith(("{", "[")):
        return _to_layer(_parse_inline_yaml(argument), "-e")
    if argument and not re.match(_ASSIGNMENT, argument):
        message = "-e takes KEY=VALUE, a JSON or YAML mapping, or @FILE"
        raise UsageError(message, InventoryCode.INVALID_EXTRA_VARS)
    assignments = re.findall(_ASSIGNMENT, argument)
    return attach_location({key: _parse_assigned_value(key, text) for key, text in assignments}, "-e")


def _parse_assigned_value(key: str, text: str) -> Any:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        text = text[1:-1]
    if key.startswith("dswr_") and text.startswith(("[", "{")) and not is_template(text[:2]):
        return _parse_inline_yaml(text)
    return text


def _parse_inline_yaml(text: str) -> Any:
    return parse_document(os.fsencode(text), "-e")


def _to_layer(document: Any, file: str) -> LocatedDict:
    if document is None:
        return attach_location({}, file)
    if not isinstance(document, LocatedDict):
        message = f"{file}: must be a mapping of variables, such as `name: value`"
        raise UsageError(message, ValidationCode.WRONG_TYPE)
    return document


def _list_directory(path: str) -> list[str]:
    try:
        return os.listdir(path)
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}", YamlCode.UNREADABLE_SOURCE) from None


def _iter_variable_files(path: str, depth: int) -> Iterator[str]:
    if not os.path.isdir(path):
        yield path
        return
    if depth > MAX_DIRECTORY_DEPTH:
        message = f"{path}: directories are nested more than {MAX_DIRECTORY_DEPTH} levels deep"
        raise UsageError(message, InventoryCode.LIMIT_EXCEEDED)
    for name in sorted(_list_directory(path)):
        child_path, extension = os.path.join(path, name), os.path.splitext(name)[1]
        is_ignored = extension not in _EXTENSIONS or name.startswith(".") or name.endswith("~")
        if not is_ignored and not (extension and os.path.isdir(child_path)):
            yield from _iter_variable_files(child_path, depth + 1)
