"""A role after it was loaded and validated. Its values may still be templates."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from dswr.model.scope import ScopeKind

SERVER_FIELDS = ("env_vars", "url", "headers", "bearer_token_env", "timeout", "disabled_tools")
"""The fields of a server that an agent may be unable to express."""


class FileLocation(NamedTuple):
    candidates: tuple[str, ...]  # the first that exists is used, or else the last
    is_local: bool  # it is in a project, but never committed


class FileSpec(NamedTuple):
    source_location: str  # file:line
    syntax: str
    locations: Mapping[ScopeKind, FileLocation]
    tolerances: frozenset[str]
    is_directory: bool
    is_private: bool
    agent_lock_suffix: str | None
    seed: str | None


class Task(NamedTuple):
    source_location: str
    module: str
    arguments: Any
    conditions: tuple[str, ...]  # templates, which must all be true
    loop: Any  # a template, or a list or mapping that may hold templates; None for no loop
    part: str | None
    code: str  # the diagnostic code of a `refuse`, `note` or `waits` task


class ServerSource(NamedTuple):
    """A mapping or list in which an agent's servers are registered."""

    file: str
    path: Any  # a list of key templates, in which "*" matches every key
    name_field: str = ""  # the field that holds a server's name, if the servers are a list
    is_foreign: bool = False  # the file belongs to another agent


class Policy(NamedTuple):
    """A file of an administrator's, which overrides the user's configuration."""

    source_location: str
    path: str  # a template, in which "*" is a wildcard
    syntax: str


class Detection(NamedTuple):
    source_location: str
    commands: tuple[str, ...]
    paths: tuple[str, ...]


class EntryFormat(NamedTuple):
    """The keys under which agents store each field of a server's entry. Of several, the first present is used."""

    containers: tuple[str, ...]  # nested mappings whose keys count as keys of the entry
    command: tuple[str, ...]
    args: tuple[str, ...]
    url: tuple[str, ...]
    transport: tuple[str, ...]
    env: tuple[str, ...]
    env_vars: tuple[str, ...]
    headers: tuple[str, ...]
    bearer_token_env: tuple[str, ...]
    enabled: tuple[str, ...]  # false disables the server
    disabled: tuple[str, ...]  # true disables the server
    enabled_tools: tuple[str, ...]
    disabled_tools: tuple[str, ...]
    tool_states: tuple[str, ...]  # mappings from a tool's name to a state
    hidden_tool_states: tuple[str, ...]
    variable_references: tuple[str, ...]  # regular expressions whose one group is a variable's name


class Role(NamedTuple):
    name: str
    title: str
    is_agent: bool
    tested_version: str | None
    forced_descriptions: Mapping[str, str]  # how each web tool is forced, for the manual
    detection: Detection | None
    variables: tuple[str, ...]  # environment variables
    secrets: tuple[str, ...]
    vars: Mapping[str, Any]
    constants: Mapping[str, Any]  # those of `vars` that hold no template
    files: Mapping[str, FileSpec]
    tasks: tuple[Task, ...]
    server_sources: tuple[ServerSource, ...]  # highest precedence first
    rule_files: tuple[str, ...]
    policies: tuple[Policy, ...]
    server_fields: Mapping[str, Any]  # for each of SERVER_FIELDS: true, or the reason why it is unsupported
    expansion_pattern: str | None
    inherited_variables: Any  # a template or a list; None if servers inherit the whole environment
    withheld_variable_pattern: str | None
    expressions: str  # the text of all its expressions, from which planning derives what to gather
    dependencies: frozenset[str]  # direct and indirect
    entry_keys: Mapping[str, Sequence[str]]  # what its capabilities add to each field of `EntryFormat`

    @property
    def commands(self) -> tuple[str, ...]:
        return self.detection.commands if self.detection else ()

    def is_shared_file(self, relative_path: str, syntax: str) -> bool:
        """Return whether this role may commit the file at `relative_path` in a project."""
        directory, _, name = relative_path.rpartition("/")
        for spec in self.files.values():
            location = spec.locations.get(ScopeKind.SHARED)
            if location and not location.is_local and spec.syntax == syntax and is_file_name(name):
                project_paths = filter(is_project_path, location.candidates)
                if (directory if spec.is_directory else relative_path) in project_paths:
                    return True
        return False


def is_project_path(template: str) -> bool:
    """Return whether the path `template` is relative to the project."""
    return template[0] not in "/~{"


def is_file_name(name: str) -> bool:
    return name not in ("", ".", "..") and not any(character in name for character in "/\\\0")
