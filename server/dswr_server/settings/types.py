"""The types of settings. A setting has a camelCase name in the shared file and an environment variable.

`Settings[setting]` in resolver.py returns its value. The converge path imports this module, so a dependency of
only one type is imported lazily.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, override

lazy from dswr_server.hosts import parse_domain

_EMPTY_VALUES = (None, "", ())
_BOOLEAN_LITERALS = frozendict(
    dict.fromkeys(("true", "1", "yes", "on"), True) | dict.fromkeys(("false", "0", "no", "off"), False)
)


class Setting[T]:
    """The base class. `unset_label` describes an empty default. A setting can be restricted to the environment."""

    def __init__(
        self,
        name: str,
        environment_variable: str,
        description: str,
        default: T,
        *,
        is_allowed_in_file: bool = True,
        unset_label: str = "unset",
    ) -> None:
        self.name = name
        self.environment_variable = environment_variable
        self.description = description
        self.default = default
        self.is_allowed_in_file = is_allowed_in_file
        self._unset_label = unset_label

    def describe_values(self) -> str:
        """Return a description of the valid values that follows "must be" in an error message."""
        raise NotImplementedError

    def validate_value(self, value: object) -> T:
        """Return the normalized form of a `value` from JSON or YAML, or raise ValueError."""
        raise NotImplementedError

    def coerce_value(self, value: object) -> T | None:
        """Return what a running server uses for a `value` that is invalid, or None to ignore `value`."""
        return None

    def decode_value(self, text: str) -> object:
        """Convert the `text` of an environment variable to a JSON value, or to None if it has no effect."""
        return text

    def encode_value(self, value: T) -> str:
        """Convert `value` to the text of an environment variable."""
        return str(value)

    def format_value(self, value: T) -> str:
        """Format `value` for display."""
        return self._unset_label if value in _EMPTY_VALUES else self.encode_value(value)

    def build_json_schema(self) -> dict[str, Any]:
        """Return the JSON Schema of the setting's value."""
        default = {} if self.default in _EMPTY_VALUES else {"default": self.default}
        return {"description": self.description, **self._build_type_schema(), **default}

    def _build_type_schema(self) -> dict[str, Any]:
        return {"type": "string"}

    def _build_validation_error(self) -> ValueError:
        # The message omits the value, which could be a secret under the wrong key.
        return ValueError(f"{self.name} must be {self.describe_values()}")


class _NumberSetting[N: float](Setting[N]):
    """A number from `minimum` to `maximum`. A `default` below `minimum` means that the setting is unset.

    A value out of range is an error in an inventory, and is clamped by a running server.
    """

    def __init__(
        self,
        name: str,
        environment_variable: str,
        description: str,
        default: N,
        minimum: N,
        maximum: N,
        **options: Any,
    ) -> None:
        super().__init__(name, environment_variable, description, default, **options)
        self.minimum = minimum
        self.maximum = maximum

    @override
    def validate_value(self, value: object) -> N:
        number = self.coerce_value(value)
        if number is None or number != value:
            raise self._build_validation_error()
        return number

    @override
    def decode_value(self, text: str) -> object:
        try:
            return float(text)
        except ValueError:
            return text

    @override
    def format_value(self, value: N) -> str:
        return self._unset_label if value < self.minimum else self.encode_value(value)

    @override
    def build_json_schema(self) -> dict[str, Any]:
        schema = super().build_json_schema() | {"minimum": self.minimum, "maximum": self.maximum}
        if self.default < self.minimum:
            del schema["default"]
        return schema

    def _clamp_number(self, value: object) -> float | None:
        """Return `value` clamped to the range, or None if it is NaN or not a number."""
        if isinstance(value, bool) or not isinstance(value, int | float) or value != value:
            return None
        return min(max(value, self.minimum), self.maximum)


class IntegerSetting(_NumberSetting[int]):
    @override
    def describe_values(self) -> str:
        return f"a whole number from {self.minimum:,} to {self.maximum:,}"

    @override
    def coerce_value(self, value: object) -> int | None:
        number = self._clamp_number(value)
        return None if number is None or number % 1 else int(number)

    @override
    def _build_type_schema(self) -> dict[str, Any]:
        return {"type": "integer"}


class FloatSetting(_NumberSetting[float]):
    @override
    def describe_values(self) -> str:
        return f"a number from {self.minimum:g} to {self.maximum:g}"

    @override
    def coerce_value(self, value: object) -> float | None:
        return self._clamp_number(value)

    @override
    def encode_value(self, value: float) -> str:
        return str(value).removesuffix(".0")

    @override
    def _build_type_schema(self) -> dict[str, Any]:
        return {"type": "number"}


class BooleanSetting(Setting[bool]):
    @override
    def describe_values(self) -> str:
        return "true or false"

    @override
    def validate_value(self, value: object) -> bool:
        if not isinstance(value, bool):
            raise self._build_validation_error()
        return value

    @override
    def decode_value(self, text: str) -> object:
        return _BOOLEAN_LITERALS.get(text.lower(), text)

    @override
    def encode_value(self, value: bool) -> str:
        return str(value).lower()

    @override
    def _build_type_schema(self) -> dict[str, Any]:
        return {"type": "boolean"}


class OptOutSetting(BooleanSetting):
    """A boolean that is true by default. The environment can set it to false, but not back to true."""

    @override
    def decode_value(self, text: str) -> object:
        value = super().decode_value(text)
        return None if value is True else value


class ChoiceSetting(Setting[str]):
    """One of the lowercase `choices`. A `default` of "" means that the setting is unset."""

    def __init__(
        self,
        name: str,
        environment_variable: str,
        description: str,
        default: str,
        choices: tuple[str, ...],
        **options: Any,
    ) -> None:
        super().__init__(name, environment_variable, description, default, **options)
        self.choices = choices

    @override
    def describe_values(self) -> str:
        return "one of " + ", ".join(self.choices)

    @override
    def validate_value(self, value: object) -> str:
        if not isinstance(value, str) or value not in self.choices:
            raise self._build_validation_error()
        return value

    @override
    def decode_value(self, text: str) -> object:
        return text.lower()

    @override
    def _build_type_schema(self) -> dict[str, Any]:
        return {"enum": list(self.choices)}


class StringFormat(NamedTuple):
    description: str
    normalize: Callable[[str], str]  # raises ValueError for an invalid string


_FREE_TEXT = StringFormat("text", str)


class StringSetting(Setting[str]):
    """A string in `string_format`. A blank string selects the default."""

    def __init__(
        self,
        name: str,
        environment_variable: str,
        description: str,
        default: str = "",
        string_format: StringFormat = _FREE_TEXT,
        **options: Any,
    ) -> None:
        super().__init__(name, environment_variable, description, default, **options)
        self._string_format = string_format

    @override
    def describe_values(self) -> str:
        return self._string_format.description

    @override
    def validate_value(self, value: object) -> str:
        if not isinstance(value, str):
            raise self._build_validation_error()
        try:
            return self._string_format.normalize(value.strip()) if value.strip() else self.default
        except ValueError:
            raise self._build_validation_error() from None


class DomainListSetting(Setting[tuple[str, ...]]):
    """A list of domains, or one comma-separated string. A running server drops the invalid entries."""

    def __init__(self, name: str, environment_variable: str, description: str) -> None:
        super().__init__(name, environment_variable, description, ())

    @override
    def describe_values(self) -> str:
        return "a list of domains"

    @override
    def validate_value(self, value: object) -> tuple[str, ...]:
        domains = _parse_domain_list(value)
        if "" in domains:
            raise ValueError(f"{self._build_validation_error()}, such as example.org")
        return domains

    @override
    def coerce_value(self, value: object) -> tuple[str, ...] | None:
        return tuple(filter(None, _parse_domain_list(value))) or None

    @override
    def encode_value(self, value: tuple[str, ...]) -> str:
        # An empty variable has no effect, so a single comma encodes the empty list.
        return ",".join(value) or ","

    @override
    def _build_type_schema(self) -> dict[str, Any]:
        return {"type": ["array", "string"], "items": {"type": "string"}}


def _parse_domain_list(value: object) -> tuple[str, ...]:
    """Return the distinct domains in `value`, skipping blank entries. Invalid entries become empty strings."""
    entries = value.split(",") if isinstance(value, str) else value
    if not isinstance(entries, list | tuple):
        return ("",)
    nonblank_entries = (entry for entry in entries if not isinstance(entry, str) or entry.strip())
    domains = (parse_domain(entry) if isinstance(entry, str) else "" for entry in nonblank_entries)
    return tuple(dict.fromkeys(domains))
