"""The server's settings. This is the only module of the package that `dswr` may import.

Importing a submodule runs this file, so the registry, which loads the delegation settings, is imported lazily.
"""

from dswr_server.settings.routing import ROUTES, ROUTING_KEYS
lazy from dswr_server.settings.registry import (
    ALL_SETTINGS,
    encode_as_environment,
    get_forwarded_variables,
    get_setting,
    render_settings_table,
    validate_setting,
)
lazy from dswr_server.settings.types import Setting

__all__ = [
    "ALL_SETTINGS",
    "ROUTES",
    "ROUTING_KEYS",
    "Setting",
    "encode_as_environment",
    "get_forwarded_variables",
    "get_setting",
    "render_settings_table",
    "validate_setting",
]
