"""Building a `Role` from its directory. The user's roles are validated here, and the built-in ones by a test."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from dswr import yaml_source
from dswr.errors import UsageError, format_suggestion
from dswr.model.scope import ScopeKind
from dswr.roles.capabilities import Capabilities, get_base_role, resolve_capabilities
from dswr.roles.directories import BUILT_IN_DIRECTORY, list_role_names
from dswr.roles.expressions import to_tuple
from dswr.roles.model import Detection, FileLocation, FileSpec, Policy, Role, ServerSource, Task
from dswr.roles.tasks import build_tasks, read_template
from dswr.templating import is_template
from dswr.yaml_source import get_location
from dswr_modules.values import iter_strings
lazy from dswr.roles.codes import RoleCode
lazy from dswr.roles.references import check_meta_references, check_task_references
lazy from dswr.roles.schema import META, TASKS

# The keys that can give a file's path in each scope, the most specific first.
_PATH_KEYS = frozendict(
    {
        ScopeKind.GLOBAL: ("global", "path"),
        ScopeKind.SHARED: ("shared", "project", "path"),
        ScopeKind.UNSHARED: ("unshared", "project", "path"),
    }
)


@cache
def load_role(root: str, name: str, dependents: tuple[str, ...]) -> Role:
    """Return the role `name` in the directory `root`. `dependents` are the roles that are being loaded."""
    directory, is_built_in = f"{root}/{name}", root == BUILT_IN_DIRECTORY
    if not os.path.isfile(f"{directory}/meta.yml"):
        names = list_role_names(root)
        suggestion = format_suggestion(name, names) if names else ""
        raise UsageError(f"there is no {directory}/meta.yml{suggestion}", RoleCode.MISSING_ROLE)
    meta = _read_document(f"{directory}/meta.yml", {})
    if not is_built_in:
        META.validate_value(meta, file=f"{directory}/meta.yml")
    has_tasks = "capabilities" not in meta or os.path.lexists(f"{directory}/tasks.yml")
    definitions = _read_document(f"{directory}/tasks.yml", []) if has_tasks else []
    dependencies = _load_dependencies(root, meta, (*dependents, name))
    files = {**role.files for role in dependencies}
    files |= {
        key: _build_file_spec(definition, directory) for key, definition in meta.get("files", {}).items()
    }
    if not is_built_in:
        TASKS.validate_value(definitions, file=f"{directory}/tasks.yml")
        check_meta_references(meta, definitions, files)
    capabilities = resolve_capabilities(meta, files)
    tasks = build_tasks(definitions, directory, capabilities.tasks)
    if not is_built_in:
        check_task_references(tasks, capabilities.files)
    return _build_role(name, directory, meta, dependencies, capabilities, tasks)


def _read_document(path: str, default: Any) -> Any:
    document = yaml_source.load_file(path)
    return default if document is None else document


def _load_dependencies(root: str, meta: Mapping[str, Any], dependents: tuple[str, ...]) -> list[Role]:
    def load_dependency(name: str, location: str) -> Role:
        if name in dependents:
            raise UsageError(f'{location}: "{name}" depends on itself', RoleCode.DEPENDENCY_CYCLE)
        try:
            if root != BUILT_IN_DIRECTORY and os.path.isdir(f"{root}/{name}"):
                return load_role(root, name, dependents)
            return load_role(BUILT_IN_DIRECTORY, name, ())
        except UsageError as error:
            raise UsageError(f"{location}: {error}", error.code) from None

    names = meta.get("dependencies", ())
    roles = [load_dependency(name, get_location(names, index)) for index, name in enumerate(names)]
    if "capabilities" in meta and get_base_role() not in _collect_role_names(roles):
        roles.insert(0, load_dependency(get_base_role(), get_location(meta, "capabilities")))
    return roles


def _collect_role_names(roles: Sequence[Role]) -> frozenset[str]:
    return frozenset([*(role.name, *role.dependencies) for role in roles])


def _build_file_spec(definition: Mapping[str, Any], directory: str) -> FileSpec:
    locations = {}
    for scope_kind, keys in _PATH_KEYS.items():
        if key := next((key for key in keys if key in definition), None):
            is_local = key == "unshared" or definition.get("local", False)
            locations[scope_kind] = FileLocation(to_tuple(definition[key]), is_local)
    syntax, seed = definition["syntax"], definition.get("seed")
    if "seed_file" in definition:
        seed = read_template(directory, definition["seed_file"], get_location(definition, "seed_file"))
    return FileSpec(
        get_location(definition),
        syntax,
        locations,
        tolerances=frozenset(definition.get("tolerates", () if syntax == "json" else ("comments", "bom"))),
        is_directory=definition.get("folder", False),
        is_private=definition.get("private", False),
        agent_lock_suffix=definition.get("guard"),
        seed=seed,
    )


def _build_role(
    name: str,
    directory: str,
    meta: Mapping[str, Any],
    dependencies: Sequence[Role],
    capabilities: Capabilities,
    tasks: Sequence[Task],
) -> Role:
    templates = meta.get("template_vars", {})
    own_vars = {
        **capabilities.vars,
        **{
            key: read_template(directory, file, get_location(templates, key))
            for key, file in templates.items()
        },
        **meta.get("vars", {}),
    }
    all_vars = {**role.vars for role in dependencies} | own_vars
    declared = {**capabilities.meta_defaults, **meta}
    server_fields = {**capabilities.server_fields, **meta.get("fields", {})}
    evaluated = [
        own_vars,
        server_fields,
        [declared.get(key) for key in ("detect", "files", "servers", "policies", "inherits")],
        [(task.arguments, task.conditions, task.loop) for task in tasks],
    ]
    return Role(
        name,
        title=meta.get("agent", name),
        is_agent="agent" in meta,
        tested_version=meta.get("tested"),
        forced_descriptions=meta.get("forced", {}),
        detection=_build_detection(meta),
        variables=(*[*role.variables for role in dependencies], *meta.get("variables", ())),
        secrets=(*[*role.secrets for role in dependencies], *meta.get("secrets", ())),
        vars=all_vars,
        constants={key: value for key, value in all_vars.items() if _is_constant(value)},
        files=capabilities.files,
        tasks=(*[*role.tasks for role in dependencies], *tasks),
        server_sources=tuple(
            ServerSource(file, source["path"], source.get("field", ""), source.get("borrowed", False))
            for source in declared.get("servers", ())
            for file in to_tuple(source["file"])
        ),
        rule_files=tuple(declared.get("rules", ())),
        policies=tuple(
            Policy(get_location(policy), policy["path"], policy["syntax"])
            for policy in meta.get("policies", ())
        ),
        server_fields=server_fields,
        expansion_pattern=declared.get("expands"),
        inherited_variables=meta.get("inherits"),
        withheld_variable_pattern=meta.get("withholds"),
        expressions="\n".join([*(role.expressions for role in dependencies), *_iter_expressions(evaluated)]),
        dependencies=_collect_role_names(dependencies),
        entry_keys=capabilities.entry_keys,
    )


def _build_detection(meta: Mapping[str, Any]) -> Detection | None:
    if (detect := meta.get("detect")) is None:
        return None
    commands, paths = tuple(detect.get("commands", ())), tuple(detect.get("paths", ()))
    return Detection(get_location(meta, "detect"), commands, paths)


def _iter_expressions(root: Any) -> Iterator[str]:
    """Yield the part of each string or key in `root` between its first and last template delimiter."""
    values = [root]
    for value in values:
        if isinstance(value, str):
            if "{" in value and is_template(value):  # most strings fail the first test, which is faster
                yield value[value.index("{") : value.rfind("}")]
        elif isinstance(value, dict):
            values += [*value, *value.values()]
        elif isinstance(value, (list, tuple)):
            values += value


def _is_constant(value: Any) -> bool:
    return not isinstance(value, dict) and not any(map(is_template, iter_strings(value)))
