"""The dependencies of the running dswr, from the metadata of the installed distributions."""

from collections.abc import Iterator
from email.parser import HeaderParser
from importlib.metadata import Distribution, PackageNotFoundError, distribution, distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from dswr.errors import DswrError
from dswr.packages.runtime.codes import RuntimeCode

DISTRIBUTION_NAME = "dswr-toolkit"


def get_own_distribution() -> Distribution:
    try:
        return distribution(DISTRIBUTION_NAME)
    except PackageNotFoundError:
        message = f"dswr cannot copy itself to a machine, because {DISTRIBUTION_NAME} is not installed"
        raise DswrError(message, RuntimeCode.CONTROLLER_NOT_INSTALLED) from None


def iter_requirements(lines: list[str] | None, extra: str = "") -> Iterator[Requirement]:
    """Yield the requirements in `lines` that `extra` adds, or those that belong to no extra if it is empty.

    The latter include the requirements for other platforms, because the machine evaluates their markers.
    """
    for line in lines or ():
        # Most lines belong to unused extras, and this test is much faster than parsing them.
        if ("extra" in line.partition(";")[2]) == bool(extra):
            requirement = Requirement(line)
            if not extra or (requirement.marker and requirement.marker.evaluate({"extra": extra})):
                yield requirement


def collect_installed_pins() -> list[str]:
    """Return `name==version` for each direct and indirect dependency that is installed, sorted by name."""
    versions, visited = {}, set()
    pending = list(iter_requirements(get_own_distribution().requires))
    while pending:
        requirement = pending.pop()
        name = canonicalize_name(requirement.name)
        for extra in ("", *requirement.extras):
            if (name, extra) not in visited:
                visited.add((name, extra))
                try:
                    version, lines = _read_version_and_requirements(name)
                except PackageNotFoundError:  # required only on other platforms
                    continue
                versions[name] = version.partition("+")[0]  # Package indexes have no local versions.
                pending += iter_requirements(lines, extra)
    return [f"{name}=={version}" for name, version in sorted(versions.items())]


def _read_version_and_requirements(name: str) -> tuple[str, list[str] | None]:
    """Parse the headers of METADATA once. `distribution` and each property of its result parse the whole file."""
    for candidate in distributions(name=name):
        if text := candidate.read_text("METADATA"):
            headers = HeaderParser().parsestr(text.partition("\n\n")[0])
            return headers["Version"], headers.get_all("Requires-Dist")
    egg_distribution = distribution(name)
    return egg_distribution.version, egg_distribution.requires
