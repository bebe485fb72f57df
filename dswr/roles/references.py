"""The checks of a user's role that relate one part to another, which a schema cannot express."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from dswr.errors import UsageError, format_suggestion
from dswr.roles.capabilities import REQUIRED_CAPABILITIES, Files, split_server_file
from dswr.roles.codes import RoleCode
from dswr.roles.expressions import to_tuple
from dswr.roles.model import Task
from dswr.templating import is_template
from dswr.yaml_source import get_location
from dswr_modules.registry import MODULES


def check_meta_references(meta: Mapping[str, Any], tasks: Iterable[Mapping[str, Any]], files: Files) -> None:
    """Raise UsageError if `meta` names an unknown file, or one of `tasks` an unknown capability."""
    capabilities = meta.get("capabilities", {})
    file_names = [*files, *split_server_file(capabilities, files)]
    for name, parameters in capabilities.items():
        file = parameters.get("file") if isinstance(parameters, dict) else None
        if name == "mcp_servers" and file is not None:
            _check_file_name(file, files, get_location(parameters, "file"))
        elif file is not None and not is_template(file):
            _check_file_name(file, file_names, get_location(parameters, "file"))
    for source in meta.get("servers", ()):
        for file in to_tuple(source["file"]):
            _check_file_name(file, file_names, get_location(source, "file"))
    for index, file in enumerate(meta.get("rules", ())):
        _check_file_name(file, file_names, get_location(meta["rules"], index))
    for task in tasks:
        for name in task.get("capabilities", ()):
            if name not in capabilities and not (capabilities and name in REQUIRED_CAPABILITIES):
                message = (
                    f'{get_location(task, "capabilities")}: "{name}" is not in the capabilities of meta.yml'
                )
                raise UsageError(message, RoleCode.INVALID_CAPABILITY)


def check_task_references(tasks: Iterable[Task], files: Files) -> None:
    """Raise UsageError if one of `tasks` names an unknown file, or one that its module cannot edit."""
    for task in tasks:
        if task.module not in MODULES or is_template(name := task.arguments["file"]):
            continue
        _check_file_name(name, files, get_location(task.arguments, "file") or task.source_location)
        spec, syntaxes = files[name], MODULES[task.module].syntaxes
        if spec.syntax not in syntaxes:
            problem = (
                f'{task.module} works on {", ".join(syntaxes)}, but "{name}" has the syntax {spec.syntax}'
            )
        elif spec.is_directory != ("name" in task.arguments):
            problem = f'"name" is required if "{name}" has `folder: true`, and not allowed otherwise'
        else:
            continue
        raise UsageError(f"{task.source_location}: {problem}", RoleCode.INVALID_TASK)


def _check_file_name(name: str, file_names: Collection[str], location: str) -> None:
    if name not in file_names:
        message = f'{location}: "{name}" is not in files{format_suggestion(name, file_names)}'
        raise UsageError(message, RoleCode.UNKNOWN_FILE)
