"""A claim is one value that a role requires in one file."""

from typing import Any, NamedTuple

from dswr_modules.slots import Slot

PRIVATE_FILE_MODE = 0o600


class Claimant(NamedTuple):
    """Who makes a claim. An empty `agent` stands for a whole scope, and an empty `scope` for the machine."""

    owner: str
    agent: str = ""
    scope: str = ""  # GLOBAL_SCOPE_ID, or the real path of a project
    part: str = ""  # a resource that can be refused by itself, such as "server github"

    def __str__(self) -> str:
        return f"{self.owner} ({self.agent}, {self.scope})"

    @property
    def without_part(self) -> Claimant:
        return Claimant(*self[:3]) if self.part else self


class ManagedFile(NamedTuple):
    """A file on a machine, with the properties that its role declares."""

    path: str
    syntax: str
    tolerances: frozenset[str] = frozenset()
    project: str | None = None  # no symlink may lead out of this directory
    is_committed: bool = False  # its facts are in the project's lock file
    agent_lock_path: str | None = None  # the directory that the agent creates to lock the file
    mode: int | None = None  # if dswr creates the file; None follows the umask
    seed: str | None = None  # the initial content that the agent requires, if dswr creates the file


class Claim(NamedTuple):
    claimant: Claimant
    file: ManagedFile
    slot: Slot
    value: Any
    is_entry: bool = False  # it starts a server, so it is added first, removed last and never split
    is_secret: bool = False  # it is never shown, and never overwrites a value that dswr did not write
    program: str | None = None  # the program that a plugin file starts
