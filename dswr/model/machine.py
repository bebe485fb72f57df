"""The desired state of a machine, after its inventory is loaded, templated and validated."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple


class Tier(StrEnum):
    """How strongly an agent is directed to our search or fetch tool. `Options` stores the plain value."""

    OFF = "off"
    OPTIONAL = "optional"
    PREFERRED = "preferred"
    FORCED = "forced"


EMPTY: Mapping[str, Any] = frozendict()
TIERS = tuple(tier.value for tier in Tier)
CAPABILITIES = ("search", "fetch")

type Overrides = Mapping[str, Any]
"""Validated values for some fields of `Options`."""


class Server(NamedTuple):
    """An MCP server: either `command` or `url` is set. Secrets appear only as variable names."""

    name: str
    command: str | None = None
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = EMPTY
    env_vars: tuple[str, ...] = ()
    url: str | None = None
    headers: Mapping[str, str] = EMPTY
    bearer_token_env: str | None = None
    timeout: int | None = None  # seconds
    disabled_tools: tuple[str, ...] = ()
    agents: tuple[str, ...] | None = None  # None: every agent


class Rule(NamedTuple):
    """A named block of instructions for agents."""

    name: str
    text: str
    agents: tuple[str, ...] | None = None  # None: every agent


class Competitors(NamedTuple):
    """Names of servers that a forced tier must also disable (`add`), or must not disable (`exempt`)."""

    add: tuple[str, ...] = ()
    exempt: tuple[str, ...] = ()


class Options(NamedTuple):
    """The values that can differ between the agents and scopes of one machine."""

    search: str = Tier.PREFERRED.value
    fetch: str = Tier.PREFERRED.value
    state: str = "present"
    settings: Mapping[str, Any] = EMPTY  # set only by overrides; written to the agent's own entry
    integration: str = "native"
    allow_tools: bool = False
    trust_projects: bool = False
    server_command: tuple[str, ...] | None = None
    delegate: bool = False
    routing: Mapping[str, str] = EMPTY
    servers: tuple[Server, ...] = ()
    rules: tuple[Rule, ...] = ()
    competitors: Competitors = Competitors()
    version: str | None = None  # the agent's version; set only by overrides


class Scope(NamedTuple):
    """The global configuration, or the projects that `path` names."""

    path: str | None = None  # a directory or a glob, as written; None: the global scope
    is_glob: bool = False
    is_shared: bool = False
    agents: Mapping[str, Overrides] | None = None  # None: the machine's agents
    overrides: Overrides = EMPTY


class ConnectionSettings(NamedTuple):
    """The parameters for connecting to an account."""

    connection: str = "local"  # local, ssh, docker, podman, kubectl or chroot
    host: str = "localhost"
    user: str | None = None
    port: int | None = None
    private_key_file: str | None = None
    extra_args: tuple[str, ...] = ()  # options for the ssh, docker, podman or kubectl command
    become_user: str | None = None
    home: str | None = None  # dswr_home
    timeout: int = 10  # seconds to connect


class Machine(NamedTuple):
    """One account to converge. Equality ignores `variables`, because comparing them would template them all."""

    name: str
    owner: str
    inventory_directory: str  # absolute
    connection_settings: ConnectionSettings = ConnectionSettings()
    options: Options = Options()
    agents: Mapping[str, Overrides] | None = None  # None: the detected agents
    scopes: tuple[Scope, ...] = (Scope(),)
    roles: tuple[str, ...] = ()  # directory names in `inventory_directory`/roles
    settings: Mapping[str, Any] = EMPTY  # for the server's shared config file
    api_key_env: str | None = None
    python: str | None = None  # ansible_python_interpreter
    wheelhouse: str | None = None  # a directory on the machine
    variables: Mapping[str, Any] = EMPTY  # the inventory's merged variables, each templated on first use

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Machine) and tuple.__eq__(self._replace(variables=other.variables), other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def get_options(self, agent: str, scope: Scope) -> Options:
        """Return the options of `agent` in `scope`.

        A scope's overrides take precedence over an agent's, and those over the variables. `settings` are
        merged by key.
        """
        options = self.options
        layers = ((self.agents or EMPTY).get(agent), scope.overrides, (scope.agents or EMPTY).get(agent))
        for layer in filter(None, layers):
            settings = {**options.settings, **layer.get("settings", EMPTY)}
            options = options._replace(**{**layer, "settings": settings})
        return options
