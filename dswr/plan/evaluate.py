"""Evaluating the tasks of one role in one scope. The result is claims and diagnostics; nothing is written."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from dswr.errors import RefusalError, UsageError
from dswr.model.claims import Claim, Claimant, ManagedFile
from dswr.model.diagnostics import ClaimantDiagnostic, make_note, make_refusal
from dswr.model.scope import ScopeKind
from dswr.packages.launcher import Launcher
from dswr.plan.arguments import render_arguments
from dswr.plan.context import RoleContext
from dswr.plan.resources import RESOURCE_KINDS
from dswr.plan.resources.base import EvaluationInputs, NamedResourceKind, Resource
from dswr.plan.targets import Selection, Target
from dswr.roles.model import Task, is_file_name
from dswr.templating import TemplateError, UndefinedVariableError
from dswr_modules.base import ArgumentError, Module
from dswr_modules.registry import MODULES
lazy from dswr.model.codes import Code

_NAMED_KINDS = frozendict({kind.noun: kind for kind in RESOURCE_KINDS if isinstance(kind, NamedResourceKind)})


class Evaluation(NamedTuple):
    target: Target
    claims: list[Claim]
    diagnostics: list[ClaimantDiagnostic]
    skipped: list[Claimant]  # the target or those parts of it that stay as they are
    resources: Mapping[str, list[Resource]]  # by the variable of their kind
    launches: Mapping[str, Any]  # by name, the servers that a plugin starts
    launcher: Launcher | None  # if the role registered dswr's own command
    used_variables: frozenset[str]  # those of the resource kinds


def evaluate_role(
    target: Target, resolved_paths: Mapping[str, str], selection: Selection, inputs: EvaluationInputs
) -> Evaluation:
    """Run the tasks of `target`. Raises UsageError if its role is invalid."""
    return _Evaluator(target, resolved_paths, selection, inputs).run_tasks()


class _Evaluator:
    def __init__(
        self,
        target: Target,
        resolved_paths: Mapping[str, str],
        selection: Selection,
        inputs: EvaluationInputs,
    ) -> None:
        self.target, self.selection, self.inputs = target, selection, inputs
        self.resources: dict[str, list[Resource]] = {kind.variable: [] for kind in _NAMED_KINDS.values()}
        self._claims: list[Claim] = []
        self._diagnostics: list[ClaimantDiagnostic] = []
        self._skipped: list[Claimant] = []
        self._launches: dict[str, Any] = {}
        self._launcher: Launcher | None = None
        machine, options = inputs.machine, target.options
        self.context = context = RoleContext(
            target.role, target.scope, options, machine, inputs.snapshot, inputs.file_states, resolved_paths
        )
        context.update(self.resources, api_key=inputs.api_key)
        context["has_other_resources"] = bool(machine.roles) or any(
            getattr(options, name) for name in self.resources
        )
        context.lazy_variables["dswr_command"] = self._get_server_command
        for kind in RESOURCE_KINDS:
            context.lazy_variables.update(kind.get_variables(self))

    def run_tasks(self) -> Evaluation:
        target = self.target
        if target.role.is_agent and not self.selection.is_skipped(target.claimant):
            for kind in _NAMED_KINDS.values():
                for resource in kind.list_desired(target.options, target.role.name):
                    self._add_resource(kind, resource | {"part": f"{kind.noun} {resource['name']}"})
        for task in target.role.tasks:
            if self.selection.is_skipped(target.claimant):
                break
            self._run_task(task)
        return Evaluation(
            target,
            self._claims,
            self._diagnostics,
            self._skipped,
            self.resources,
            self._launches,
            self._launcher,
            frozenset(self.context.used_lazy_variables),
        )

    def _run_task(self, task: Task) -> None:
        target_claimant, read_sources = self.target.claimant, self.context.files.read_sources
        read_sources.clear()
        try:
            for item in self.context.iter_task_items(task):
                part = task.part or (item.get("part") if isinstance(item, dict) else "")
                claimant = target_claimant._replace(part=str(part)) if part else target_claimant
                try:
                    self._call_module(task, claimant)
                except RefusalError as refusal:
                    self._refuse_claimant(claimant, refusal)
        except TemplateError as error:
            if isinstance(error, UndefinedVariableError) or not read_sources:
                raise UsageError(f"{task.source_location}: {error}", error.code) from None
            # The role is valid for well-formed files. `error` may quote a value from one, so it is not shown.
            sources = ", ".join(dict.fromkeys(read_sources))
            message = f"a value has an unexpected type in {sources} (read by {task.source_location})"
            self._refuse_claimant(target_claimant, RefusalError(message, Code.UNEXPECTED_TYPE))
        except RefusalError as refusal:
            self._refuse_claimant(target_claimant, refusal)

    def _call_module(self, task: Task, claimant: Claimant) -> None:
        context = self.context
        if module := MODULES.get(task.module):
            if self.selection.is_skipped(claimant):
                return
            if task.arguments.get("secret") and context.render_value(task.arguments["text"]) is None:
                self._skip_claimant(claimant)  # the secret is unknown, so the file cannot be compared
            else:
                self._add_claim(module, task.arguments, claimant)
        elif kind := _NAMED_KINDS.get(task.module):
            self._add_resource(kind, kind.build_resource(task.arguments, context) | {"part": ""})
        elif task.module == "refuse":
            raise RefusalError(str(context.render_value(task.arguments)), task.code)
        else:
            self._diagnostics.append(
                make_note(claimant, task.code, str(context.render_value(task.arguments)))
            )

    def _skip_claimant(self, claimant: Claimant) -> None:
        self._skipped.append(claimant)
        self.selection = self.selection.skip_claimants([claimant])

    def _refuse_claimant(self, claimant: Claimant, refusal: RefusalError) -> None:
        self._skip_claimant(claimant)
        self._diagnostics.append(make_refusal(claimant, refusal.code, str(refusal)))

    def _get_server_command(self) -> str:
        if command := self.target.options.server_command:
            return command[0]
        self._launcher = self.inputs.get_launcher(self.target.scope.is_shared)
        return self._launcher.command

    def _add_resource(self, kind: NamedResourceKind, resource: Resource) -> None:
        """Offer `resource` to the role's tasks, unless the agent would drop or alter a part of it."""
        claimant = self.target.claimant._replace(part=resource["part"])
        for refusal in kind.find_refusals(resource, self.context):
            self._refuse_claimant(claimant, refusal)
        if self.selection.is_skipped(claimant):
            return
        resources = self.resources[kind.variable]
        if not claimant.part and any(other["name"] == resource["name"] for other in resources):
            raise RefusalError(
                f'the inventory has a {kind.noun} named "{resource["name"]}", and dswr reserves that name; rename it',
                Code.NAME_RESERVED,
            )
        resources.append(resource)

    def _add_claim(self, module: Module, arguments: Mapping[str, Any], claimant: Claimant) -> None:
        file = self._resolve_file(module, arguments)
        try:
            slot, value, is_entry, is_secret, launch = module.build_desired_value(
                render_arguments(module, arguments, self.context)
            )
        except ArgumentError as error:
            raise TemplateError(str(error)) from None
        if launch:
            self._launches[launch["name"]] = {"argv": launch["argv"], "env": launch["env"], "file": file.path}
        program = launch["argv"][0] if launch else None
        self._claims.append(Claim(claimant, file, slot, value, is_entry, is_secret, program))

    def _resolve_file(self, module: Module, arguments: Mapping[str, Any]) -> ManagedFile:
        role, scope, context = self.target.role, self.target.scope, self.context
        name = context.render_value(arguments["file"])
        if not isinstance(name, str) or name not in role.files:
            raise TemplateError(f'"{name}" is not in files')
        file = context.files.get_file(name)
        if scope.kind is ScopeKind.UNSHARED and (file is None or file.is_committed):
            raise RefusalError(
                f"{role.title} has no untracked file for this in a project; set `shared: true` on the scope, "
                "or use the global scope",
                Code.NO_FILE_IN_SCOPE,
            )
        if file is None:
            description = "a project" if scope.project else "the global scope"
            raise RefusalError(f"{role.title} has no file for this in {description}", Code.NO_FILE_IN_SCOPE)
        if file.syntax not in module.syntaxes:
            raise TemplateError(f"{module.name} does not work on {file.syntax}")
        if not role.files[name].is_directory:
            return file
        file_name = str(context.render_value(arguments.get("name", "")))
        if not is_file_name(file_name):
            raise TemplateError(f"{file_name!r} is not a file name")
        return file._replace(path=f"{file.path}/{file_name}")
