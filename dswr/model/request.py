"""The options of a run that do not come from the inventory."""

from typing import NamedTuple


class Request(NamedTuple):
    force: bool = False  # replace a conflicting value, take over from another owner, or downgrade
    prune: bool = False  # also revert the owner's scopes that the inventory does not name
    uninstall: bool = False  # claim nothing, which reverts everything that is selected
    agent: str | None = None  # select only this agent
    all_owners: bool = False  # also select the claims of other owners
