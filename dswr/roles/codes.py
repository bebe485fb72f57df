"""Diagnostic codes for invalid roles. The codes that tasks report are in `roles/common/codes.yml`."""

from enum import StrEnum


class RoleCode(StrEnum):
    MISSING_ROLE = "missing-role"
    """A role in `dswr_roles` or in `dependencies` has no `meta.yml`."""
    DEPENDENCY_CYCLE = "role-dependency-cycle"
    """A role depends on itself, directly or indirectly."""
    INVALID_PATH = "role-invalid-path"
    """A file of a role has no path, or a path that is not allowed in its scope."""
    INVALID_TASK = "role-invalid-task"
    """A task does not call exactly one module, or its arguments do not fit its file."""
    INVALID_CAPABILITY = "role-invalid-capability"
    """A capability has parameters that conflict, or a task names a capability that is not declared."""
    UNKNOWN_FILE = "role-unknown-file"
    """A role refers to a file that is not in its `files`."""
