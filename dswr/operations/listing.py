"""Listing what the facts say is installed on a machine."""

from typing import Any

from dswr.model.machine import Machine
from dswr.operations.session import Session
from dswr.state.codec import encode_installation

_INTERNAL_KEYS = ("needs", "launches")


def list_installations(machine: Machine) -> list[dict[str, Any]]:
    """Return each installation of every owner, as JSON."""
    with Session(machine) as session:
        snapshot, store, _ = session.gather_state()
    return [
        {
            key: value
            for key, value in encode_installation(claimant, installation).items()
            if key not in _INTERNAL_KEYS
        }
        | {"scope": snapshot.format_path(claimant.scope)}
        for claimant, installation in sorted(store.machine_state.installations.items())
    ]
