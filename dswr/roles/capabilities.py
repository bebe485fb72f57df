"""Resolving the `capabilities` of a role into files, declarations and tasks, once, when the role is loaded.

The tasks are in `roles/common/`. This module only derives their parameters.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from dswr import yaml_source
from dswr.model.scope import ScopeKind
from dswr.roles import server_entry
from dswr.roles.directories import COMMON_DIRECTORY
from dswr.roles.expressions import format_file_expression, to_expression, to_template, to_tuple
from dswr.roles.model import SERVER_FIELDS, FileSpec, Task
from dswr.roles.tasks import build_common_tasks
from dswr.templating import is_template
from dswr.yaml_source import Unsafe, get_location

type Parameters = Mapping[str, Any]
type Files = Mapping[str, FileSpec]

IN_TASKS = "tasks"
"""The value of a capability that the role's own `tasks.yml` implements."""

REQUIRED_CAPABILITIES = ("mcp_servers", "web_tools", "rules")
"""If a role omits one of these, its tasks refuse whatever needs it."""

_WEB_TOOLS = ("search", "fetch")


class Capabilities(NamedTuple):
    files: Files  # the role's files, and those derived from them
    tasks: Mapping[str, Sequence[Task]] = frozendict()  # by capability, in the order of declaration
    vars: Mapping[str, Any] = frozendict()
    meta_defaults: Mapping[str, Any] = frozendict()  # for `servers`, `rules` and `expands`
    server_fields: Mapping[str, Any] = frozendict()
    entry_keys: Mapping[str, Sequence[str]] = frozendict()


class _Declarations:
    """What a role declares, from which the parameters of each capability are derived."""

    def __init__(self, capabilities: Mapping[str, Any], files: Files) -> None:
        layers = split_server_file(capabilities, files)
        self.capabilities, self.files = capabilities, {**layers, **files}
        self.servers = _get_parameters(capabilities, "mcp_servers")
        # The project's file and the user's, or else the only one.
        self.server_files = list(layers) or ([self.servers["file"]] if self.servers else [])


@cache
def get_base_role() -> str:
    """Return the role on which every role with capabilities depends."""
    return str(yaml_source.load_file(f"{COMMON_DIRECTORY}/capabilities.yml")["dependency"])


def resolve_capabilities(meta: Mapping[str, Any], files: Files) -> Capabilities:
    if (capabilities := meta.get("capabilities")) is None:
        return Capabilities(files)
    role, tasks = _Declarations(capabilities, files), {}
    files, servers, rules = role.files, role.servers, _get_parameters(capabilities, "rules")
    for name in dict.fromkeys([*capabilities, *REQUIRED_CAPABILITIES]):
        directory, derive_parameters = _IMPLEMENTATIONS[name]
        parameters = derive_parameters(_get_parameters(capabilities, name), role)
        parameters = {**parameters, "is_missing": name not in capabilities}
        tasks[name] = build_common_tasks(directory, parameters, get_location(capabilities, name))
    defaults: dict[str, Any] = {}
    if rules.get("file") in files and not files[rules["file"]].is_directory:
        defaults["rules"] = [rules["file"]]
    if not servers:
        # Without the capability, its own refusal is clearer than one for each field.
        fields = {} if "mcp_servers" in capabilities else dict.fromkeys(SERVER_FIELDS, True)
        return Capabilities(files, tasks, meta_defaults=defaults, server_fields=fields)
    defaults["servers"] = [
        {"file": role.server_files, "path": servers["path"], "field": servers.get("name_key", "")}
    ]
    defaults["expands"] = server_entry.build_expansion_pattern(servers)
    return Capabilities(
        files,
        tasks,
        vars={server_entry.VARIABLE_FORMAT: Unsafe(servers.get("variable", ""))},
        meta_defaults=defaults,
        server_fields=server_entry.get_field_support(servers, "disabled_tools" in capabilities),
        entry_keys=server_entry.collect_entry_keys(servers),
    )


def split_server_file(capabilities: Mapping[str, Any], files: Files) -> dict[str, FileSpec]:
    """Return `project_FILE` and `user_FILE` if the file of `mcp_servers` has a global and a project path.

    In a project, the agent loads the servers of both.
    """
    name = _get_parameters(capabilities, "mcp_servers").get("file", "")
    if name not in files:
        return {}
    spec = files[name]
    user_location = spec.locations.get(ScopeKind.GLOBAL)
    project_locations = {
        kind: location for kind, location in spec.locations.items() if location != user_location
    }
    if not (user_location and project_locations):
        return {}
    return {
        f"project_{name}": spec._replace(locations=project_locations),
        f"user_{name}": spec._replace(locations=dict.fromkeys(ScopeKind, user_location)),
    }


def _get_parameters(capabilities: Mapping[str, Any], name: str) -> Parameters:
    value = capabilities.get(name)
    return value if isinstance(value, dict) else {}


def _derive_server_parameters(declared: Parameters, role: _Declarations) -> Parameters:
    if not declared:
        return {}
    path = declared["path"]
    if isinstance(path, list):
        entry_path: Any = [*path, "{{ item.name }}"]
    else:
        entry_path = to_template(f"{to_expression(path)} + [item.name]")
    is_global_only = role.files[declared["file"]].locations.keys() == {ScopeKind.GLOBAL}
    return {
        "loop": "servers",
        **declared,
        "entry": server_entry.build_entry_template(declared),
        "entry_path": None if "name_key" in declared else entry_path,
        "is_global_only": is_global_only and "loop" not in declared,
    }


def _derive_web_parameters(declared: Parameters, role: _Declarations) -> Parameters:
    has_one_switch = "value" in declared
    has_both_tools = has_one_switch or role.capabilities.get("web_tools") == IN_TASKS
    parameters = {
        **declared,
        "has_one_switch": has_one_switch,
        "has_tool_list": "file" in declared and not has_one_switch,
        "unsupported_tools": [tool for tool in _WEB_TOOLS if not (has_both_tools or tool in declared)],
    }
    for tool in _WEB_TOOLS:
        names = declared.get(tool, [])
        is_list_template = isinstance(names, str) and is_template(names)
        parameters[tool] = to_expression(names if is_list_template else list(to_tuple(names)))
    if "policy" not in role.capabilities:  # which would state the agent's exact rules
        if parameters["has_tool_list"] and isinstance(declared["path"], list):
            parameters["tool_lists"] = _format_unmanaged_values(declared["file"], declared["path"], role)
        if "exclude" in role.servers:
            parameters["server_lists"] = _format_unmanaged_values(
                role.servers["file"], role.servers["exclude"], role
            )
    return parameters | _derive_competitor_parameters(role)


def _format_unmanaged_value(file: str, path: Sequence[str]) -> str:
    """Return an expression for the value at `path` in `file`, without what dswr wrote."""
    return f"theirs({', '.join([format_file_expression(file), *map(to_expression, path)])})"


def _format_unmanaged_values(file: str, path: Sequence[str], role: _Declarations) -> str:
    """Return an expression for a list of that value in each layer of `file`."""
    layers = role.server_files if file == role.servers.get("file") else [file]
    return f"[{', '.join(_format_unmanaged_value(layer, path) for layer in layers)}]"


def _derive_competitor_parameters(role: _Declarations) -> dict[str, Any]:
    servers = role.servers
    if not servers or servers.get("disable") == IN_TASKS:
        return {}
    if "disable" not in servers and "exclude" not in servers:
        return {"has_no_server_switch": True}
    parameters = {
        "server_files": to_expression(role.server_files),
        "server_file": servers["file"],
        "user_file": len(role.server_files) > 1 and to_expression(role.server_files[1]),
        "project_replaces_user": servers.get("project_replaces_user", False),
    }
    user_file = role.server_files[-1]
    if path := servers.get("exclude"):
        is_enabled = f"item.name not in ({_format_unmanaged_value(user_file, path)} or [])"
        return parameters | {"exclude": path, "is_enabled": is_enabled}
    [(key, value)] = servers["disable"].items()
    switch = _format_unmanaged_value(user_file, [*servers["path"], "{{ item.name }}", key])
    return parameters | {
        "disable_key": to_expression(key),
        "disable_value": value,
        "is_enabled": f"item.enabled or {switch} != {value}",
    }


def _derive_rule_parameters(declared: Parameters, role: _Declarations) -> Parameters:
    if not declared:
        return {}
    is_directory = declared["file"] in role.files and role.files[declared["file"]].is_directory
    return {
        "loop": "rules",
        "text": "{{ item.text }}",
        "suffix": "{{ '.local' if scope == 'unshared' else '' }}",
        "extension": ".md",
        **declared,
        "is_directory": is_directory,
        "is_block": not is_directory,
    }


def _derive_policy_parameters(declared: Parameters, role: _Declarations) -> Parameters:
    built_in, file = declared.get("keeps_built_in", {}), declared.get("file")
    return {
        **declared,
        "layers": f"({declared['layers']}) + policies" if "layers" in declared else "policies",
        "keeps_built_in": built_in.get("when"),
        "reason": built_in.get("reason"),
        "source": to_template(f"{format_file_expression(file)}.path")
        if file
        else "{{ agent }}'s configuration",
    }


def _derive_trust_parameters(declared: Parameters, role: _Declarations) -> Parameters:
    if not declared:
        return {"is_manual": True}
    return {"when": "project", **declared, "is_key": "value" in declared, "is_item": "value" not in declared}


def _derive_item_parameters(declared: Parameters, role: _Declarations) -> Parameters:
    return {"arguments": declared}


# For each capability: the directory of its tasks in `roles/common/`, and the function that gives their parameters.
_IMPLEMENTATIONS: Mapping[str, tuple[str, Callable[[Parameters, _Declarations], Parameters]]] = frozendict(
    policy=("policy", _derive_policy_parameters),
    mcp_servers=("mcp_servers", _derive_server_parameters),
    web_tools=("web_tiers", _derive_web_parameters),
    disabled_tools=("disabled_tools", _derive_item_parameters),
    allow_tools=("allow_tools", _derive_item_parameters),
    rules=("rules", _derive_rule_parameters),
    trust=("trust", _derive_trust_parameters),
)
