"""Where roles are stored."""

import os
from importlib import import_module

BUILT_IN_DIRECTORY = import_module("dswr_roles").__path__[0]  # a data package, which mypy cannot resolve
COMMON_DIRECTORY = f"{BUILT_IN_DIRECTORY}/common"


def list_role_names(directory: str) -> list[str]:
    names = os.listdir(directory) if os.path.isdir(directory) else []
    return sorted(name for name in names if os.path.isfile(f"{directory}/{name}/meta.yml"))
