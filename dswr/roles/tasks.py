"""Building `Task` records from the definitions in a `tasks.yml`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from dswr import yaml_source
from dswr.errors import UsageError
from dswr.roles.directories import COMMON_DIRECTORY
from dswr.roles.expressions import to_template, to_tuple
from dswr.roles.model import Task
from dswr.yaml_source import get_location
from dswr_modules.base import ArgumentType
from dswr_modules.registry import MODULES

type Definition = Mapping[str, Any]

_KEYWORDS = frozenset({"name", "when", "loop", "part", "code", "requires"})
_PARAMETER = re.compile(r"<(\w+)>")


def build_tasks(
    definitions: Iterable[Definition], directory: str, capability_tasks: Mapping[str, Sequence[Task]]
) -> list[Task]:
    """Return the tasks of the role in `directory`. A capability that no definition names runs last."""
    tasks: list[Task] = []
    remaining = dict(capability_tasks)
    for definition in definitions:
        if "capabilities" in definition:
            tasks += [*remaining.pop(name, ()) for name in definition["capabilities"]]
        else:
            tasks.append(_build_task(definition, directory))
    return tasks + [*others for others in remaining.values()]


def build_common_tasks(name: str, parameters: Mapping[str, Any], location: str) -> list[Task]:
    """Return the tasks in `common/NAME`, with each `<parameter>` replaced. Errors are reported at `location`.

    A task with `requires` is omitted unless that parameter is set.
    """
    return [
        _build_task(_substitute_parameters(definition, parameters), f"{COMMON_DIRECTORY}/{name}", location)
        for definition in _load_common_definitions(name)
        if "requires" not in definition or parameters.get(definition["requires"])
    ]


def read_template(directory: str, file_name: str, location: str) -> str:
    try:
        return yaml_source.read_text(f"{directory}/templates/{file_name}")
    except UsageError as error:
        raise UsageError(f"{location}: {error}", error.code) from None


def get_content_argument(module: str) -> str | None:
    """Return the argument of `module` that `template` can replace, if it has one."""
    if module not in MODULES:
        return "text" if module == "rule" else None
    arguments = MODULES[module].arguments
    return next((name for name in arguments if arguments[name].type is ArgumentType.CONTENT), None)


def _build_task(definition: Definition, directory: str, location: str = "") -> Task:
    [module] = definition.keys() - _KEYWORDS
    arguments, loop = definition[module], definition.get("loop")
    location = location or get_location(definition, module)
    if isinstance(arguments, dict) and "template" in arguments and (name := get_content_argument(module)):
        arguments = {**arguments, name: read_template(directory, arguments["template"], location)}
    return Task(
        location,
        module,
        arguments,
        conditions=tuple(to_template(str(condition)) for condition in to_tuple(definition.get("when", []))),
        loop=to_template(loop) if isinstance(loop, str) else loop,
        part=definition.get("part"),
        code=definition.get("code", f"role-{module}"),
    )


@cache
def _load_common_definitions(name: str) -> Sequence[Definition]:
    definitions: Sequence[Definition] = yaml_source.load_file(f"{COMMON_DIRECTORY}/{name}/tasks.yml")
    return definitions


def _substitute_parameters(value: Any, parameters: Mapping[str, Any]) -> Any:
    """Return `value` with its parameters replaced. A string that is only a parameter takes its type."""
    if isinstance(value, str):
        if "<" not in value:
            return value
        if match := _PARAMETER.fullmatch(value):
            return parameters[match[1]]
        return _PARAMETER.sub(lambda match: str(parameters[match[1]]), value)
    if isinstance(value, dict):
        return {key: _substitute_parameters(member, parameters) for key, member in value.items()}
    if isinstance(value, list):
        return [_substitute_parameters(member, parameters) for member in value]
    return value
