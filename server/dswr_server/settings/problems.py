"""Warnings about invalid and unknown settings, one line each."""

from collections.abc import Iterator

from dswr_server.secrets import mask_secrets
from dswr_server.settings.environment import API_KEY_VARIABLE
from dswr_server.settings.resolver import Settings
from dswr_server.settings.retrieval import RETRIEVAL_SETTINGS
lazy from dswr_server.settings.registry import ALL_SETTINGS, get_setting, suggest_name


def find_setting_problems(settings: Settings, include_delegation: bool) -> Iterator[str]:
    """Yield a warning for an unreadable file, for each unknown key in it, and for each invalid value.

    The delegation settings are loaded only if `include_delegation`, or if a key of the file may be one.
    """
    if settings.file_problem:
        yield settings.file_problem
    checked_settings = RETRIEVAL_SETTINGS
    if include_delegation or settings.file_values.keys() - {setting.name for setting in RETRIEVAL_SETTINGS}:
        checked_settings = ALL_SETTINGS
        for name in settings.file_values:
            try:
                get_setting(name)
            except ValueError as error:
                yield f"{settings.file_path}: {mask_secrets(str(error))}"
    for setting in checked_settings:
        yield from settings.resolve_setting(setting).problems


def find_unknown_variables(settings: Settings) -> Iterator[str]:
    """Yield a warning for each `DEEPSEEK_*` variable that the server does not read."""
    known_names = {
        name: name for name in (API_KEY_VARIABLE, *(setting.environment_variable for setting in ALL_SETTINGS))
    }
    for name in sorted(settings.environ):
        if name.startswith("DEEPSEEK_") and name not in known_names:
            yield f"{name} is not a setting; {suggest_name(name, known_names)}"
