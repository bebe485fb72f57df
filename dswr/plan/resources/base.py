"""The interface of a resource kind."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

from dswr.connections.snapshot import Snapshot
from dswr.errors import RefusalError
from dswr.model.claims import Claim, Claimant
from dswr.model.machine import Machine, Options
from dswr.packages.launcher import Launcher
from dswr.plan.context import RoleContext
from dswr.plan.targets import Selection, Target
from dswr.roles.model import EntryFormat
from dswr.state.records import FileState, Installation

type Resource = dict[str, Any]
"""A resource as tasks see it. Its `part` is "KIND NAME" if it comes from the inventory, and otherwise ""."""

type InstallationIndex = Mapping[tuple[str, str], Mapping[Claimant, Installation]]
"""The recorded installations of all owners, by agent and scope."""


class EvaluationInputs(NamedTuple):
    """What the evaluations of all targets on a machine have in common."""

    machine: Machine
    snapshot: Snapshot
    file_states: Mapping[str, FileState]  # by real path
    installations: InstallationIndex
    entry_format: EntryFormat
    api_key: str | None
    get_launcher: Callable[[bool], Launcher]  # by whether the scope is shared
    claimed_entries: Mapping[str, Sequence[Claim]] = frozendict()  # by real path; known in the second pass


class EvaluationState(Protocol):
    """An evaluation in progress, as the variables of a resource kind see it."""

    target: Target
    context: RoleContext
    inputs: EvaluationInputs
    selection: Selection
    resources: dict[str, list[Resource]]


class Conflict(NamedTuple):
    """Two owners disagree about a resource of which an agent has only one."""

    message: str
    takeover_message: str


class ResourceKind(ABC):
    variable: ClassVar[str]  # the list in which tasks find the resources

    @abstractmethod
    def summarize_resources(self, target: Target, names: list[str]) -> dict[str, Any]:
        """Return what the facts record of this kind. `names` are the resources that were not refused."""

    def get_variables(self, evaluation: EvaluationState) -> Mapping[str, Callable[[], Any]]:
        """Return further variables for the role, each as a function that is called on first use."""
        return {}

    def find_conflict(self, target: Target, other: Claimant, installation: Installation) -> Conflict | None:
        """Return why `target` cannot coexist with another owner's `installation` for the same agent and scope."""
        return None

    def revoke_resources(self, installation: Installation) -> Installation:
        """Return what remains of `installation` after another owner has won a conflict with it."""
        return installation


class NamedResourceKind(ResourceKind):
    """A kind of which an agent has any number, each with a name. Each can be refused by itself."""

    noun: ClassVar[str]  # also the task module with which a role adds one

    def summarize_resources(self, target: Target, names: list[str]) -> dict[str, Any]:
        return {self.variable: names}

    @abstractmethod
    def list_desired(self, options: Options, agent: str) -> Iterable[Resource]:
        """Return the inventory's resources for `agent`."""

    @abstractmethod
    def build_resource(self, arguments: Mapping[str, Any], context: RoleContext) -> Resource:
        """Return the resource that a task with these unrendered `arguments` adds."""

    def find_refusals(self, resource: Resource, context: RoleContext) -> Iterable[RefusalError]:
        """Return each reason why the agent cannot take `resource`."""
        return ()
