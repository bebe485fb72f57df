"""The variables of a role in one scope. Each is computed from a snapshot when it is first used."""

import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, override

from dswr.connections.snapshot import Snapshot
from dswr.errors import RefusalError, UsageError
from dswr.model.machine import Machine, Options
from dswr.model.paths import is_absolute
from dswr.model.scope import ResolvedScope
from dswr.plan.role_files import RoleFiles
from dswr.roles.functions import FUNCTIONS
from dswr.roles.model import Role, Task, is_project_path
from dswr.state.records import FileState
from dswr.templating import TemplateError, render_template
from dswr.yaml_source import Unsafe
lazy from dswr.model.codes import Code


class RoleContext(dict[str, Any]):
    """Lookup order: fixed values, `lazy_variables`, the role's `vars`, and then the inventory's variables.

    It extends `dict` because evaluating a role is mostly lookups, and `__missing__` keeps those in C.
    """

    def __init__(
        self,
        role: Role,
        scope: ResolvedScope,
        options: Options,
        machine: Machine,
        snapshot: Snapshot,
        file_states: Mapping[str, FileState] = frozendict(),
        resolved_paths: Mapping[str, str] = frozendict(),
    ) -> None:
        """`file_states` is by real path. `resolved_paths` is that attribute of an earlier context, as a cache."""
        self.role, self.scope, self.snapshot = role, scope, snapshot
        self.resolved_paths = dict(resolved_paths)
        self.files = RoleFiles(role, scope, snapshot, file_states, self.resolve_path)
        self.lazy_variables: dict[str, Callable[[], Any]] = {"policies": self._load_policies}
        self.used_lazy_variables: set[str] = set()
        self._inventory_variables = machine.variables
        self._pending_names: set[str] = set()
        self._file_dependent_values: dict[str, tuple[Any, list[str]]] = {}
        account = snapshot.account
        super().__init__(
            {**role.constants, **FUNCTIONS, **options._asdict()},
            shared_settings=machine.settings,
            api_key_env=machine.api_key_env,
            agent=role.title,
            home=account.home,
            system=account.system,
            env={name: account.variables.get(name, "") for name in role.variables},
            defined=account.secrets,
            scope=scope.kind.value,
            project=scope.project,
            files=self.files.views,
            get=self.files.get_value,
            theirs=self.files.get_unmanaged_value,
            mentions=self.files.find_mentions,
            package_version=self.files.get_package_version,
        )

    @override
    def __contains__(self, name: object) -> bool:
        return (
            super().__contains__(name)
            or name in self.lazy_variables
            or name in self.role.vars
            or name in self._inventory_variables
        )

    def __missing__(self, name: str) -> Any:
        sources = self.files.read_sources
        if name in self._file_dependent_values:
            value, value_sources = self._file_dependent_values[name]
            sources += value_sources
            return value
        if name in self._pending_names:
            raise TemplateError(f'"{name}" is defined by itself')
        self._pending_names.add(name)
        start = len(sources)
        try:
            value = self._compute_variable(name)
        finally:
            self._pending_names.remove(name)
        if len(sources) > start:  # each later use must report these sources too
            self._file_dependent_values[name] = value, list(dict.fromkeys(sources[start:]))
        else:
            self[name] = value
        return value

    def _compute_variable(self, name: str) -> Any:
        if name in self.lazy_variables:
            self.used_lazy_variables.add(name)
            return self.lazy_variables[name]()
        if name in self.role.vars:
            return self.render_value(self.role.vars[name])
        return self._inventory_variables[name]

    def render_value(self, value: Any) -> Any:
        """Return `value` with its templates rendered. A key whose template gives nothing is omitted."""
        if isinstance(value, str):
            return str(value) if isinstance(value, Unsafe) else render_template(value, self)
        if isinstance(value, list):
            return [self.render_value(member) for member in value]
        if not isinstance(value, dict):
            return value
        result = {}
        for key, member in value.items():
            rendered = self.render_value(member)
            if not (member and rendered in (None, [], {}, ())):
                result[self.render_value(key)] = rendered
        return result

    def iter_task_items(self, task: Task) -> Iterator[Any]:
        """Bind `item` to each member of the task's loop, and yield those for which its conditions hold."""
        items = [None] if task.loop is None else self.render_value(task.loop) or []
        if isinstance(items, Mapping):
            items = [{"key": key, "value": value} for key, value in items.items()]
        if not isinstance(items, list | tuple):
            raise TemplateError("loop must give a list or a mapping")
        for item in list(items):  # a task may append to the list over which it loops
            self["item"] = item
            for condition in task.conditions:
                if not render_template(condition, self):
                    break
            else:
                yield item

    def resolve_path(self, template: str) -> str:
        """Return the absolute path that `template` names. Raises RefusalError if a variable makes it relative."""
        if template in self.resolved_paths:
            return self.resolved_paths[template]
        account, path = self.snapshot.account, str(self.render_value(template))
        if account.system == "windows":
            path = path.replace("\\", "/")
        if path.startswith("~/"):
            path = account.home + path[1:]
        elif is_project_path(template):
            path = f"{self.scope.project}/{path}"
        if not is_absolute(path) or "\0" in path:
            names = " or ".join(name for name in self.role.variables if self["env"][name]) or "a variable"
            raise RefusalError(f"{path!r} is not an absolute path; check {names}", Code.PATH_NOT_ABSOLUTE)
        path = self.resolved_paths[template] = posixpath.normpath(path)
        return path

    def resolve_paths(self, templates: Sequence[str], source_location: str) -> list[str]:
        """Like `resolve_path`, but an invalid template is a UsageError at `source_location`."""
        try:
            return [self.resolve_path(template) for template in templates]
        except TemplateError as error:
            raise UsageError(f"{source_location}: {error}", error.code) from None

    def _load_policies(self) -> list[dict[str, Any]]:
        return [
            *self.files.load_policies(self.resolve_path(policy.path), policy.syntax)
            for policy in self.role.policies
        ]
