"""Resolution of each setting's value: the environment overrides the shared file, which overrides the default."""

import os
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from dswr_server.settings.environment import get_config_directory, is_variable_set
from dswr_server.settings.json_file import read_json5_object
from dswr_server.settings.types import Setting


class SettingSource(StrEnum):
    DEFAULT = "default"
    FILE = "file"
    ENVIRONMENT = "env"


class ResolvedSetting[T](NamedTuple):
    value: T
    source: SettingSource
    problems: tuple[str, ...] = ()


class Settings:
    """`settings[setting]` is the effective value. Invalid input never raises; it is recorded as a problem."""

    def __init__(self, environ: Mapping[str, str] = os.environ) -> None:
        self.environ = {
            name: value.strip() for name, value in environ.items() if is_variable_set(name, value)
        }
        self.file_path = os.path.join(get_config_directory(self.environ), "config.json")
        self.file_values: dict[str, object] = {}
        self.file_problem = ""
        self._resolved_settings: dict[Setting[Any], ResolvedSetting[Any]] = {}
        try:
            self.file_values = read_json5_object(self.file_path)
        except (OSError, ValueError) as error:
            self.file_problem = f"{self.file_path} cannot be used: {getattr(error, 'strerror', error)}"
        self.file_values.pop("$schema", None)

    def __getitem__[T](self, setting: Setting[T]) -> T:
        return self.resolve_setting(setting).value

    def resolve_setting[T](self, setting: Setting[T]) -> ResolvedSetting[T]:
        if setting not in self._resolved_settings:
            self._resolved_settings[setting] = self._merge_layers(setting)
        return self._resolved_settings[setting]

    def _merge_layers[T](self, setting: Setting[T]) -> ResolvedSetting[T]:
        value, source, problems = setting.default, SettingSource.DEFAULT, []
        file_value = self.file_values.get(setting.name)
        if file_value is not None and not setting.is_allowed_in_file:
            problems.append(
                f"{self.file_path}: {setting.name} is ignored in this file; set {setting.environment_variable} instead"
            )
            file_value = None
        environment_value = (
            setting.decode_value(self.environ[setting.environment_variable])
            if setting.environment_variable in self.environ
            else None
        )
        for layer, location, raw_value in (
            (SettingSource.FILE, self.file_path, file_value),
            (SettingSource.ENVIRONMENT, setting.environment_variable, environment_value),
        ):
            if raw_value is None:
                continue
            try:
                value, source = setting.validate_value(raw_value), layer
            except ValueError as error:
                if (coerced_value := setting.coerce_value(raw_value)) is None:
                    problems.append(f"{location}: {error} (ignored)")
                else:
                    value, source = coerced_value, layer
                    problems.append(f"{location}: {error} (using {setting.format_value(value)})")
        return ResolvedSetting(value, source, tuple(problems))
