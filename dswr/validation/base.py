"""The base class of all validators."""

from collections.abc import Sequence
from typing import Any

from dswr.validation.errors import InvalidValueError
lazy from dswr.validation.codes import ValidationCode

type Schema = dict[str, Any]


class Validator:
    """Checks a value and builds its JSON Schema. A subclass defines `check_value` and `build_schema`."""

    types: tuple[type, ...] = (object,)  # by which `OneOf` selects this validator
    type_name = "any value"  # as in "must be a list"
    is_converting = False  # whether `check_value` can return another object than its argument

    def validate_value(self, value: Any, name: str = "", file: str = "") -> Any:
        """Return `value`, converted if a step converts it, or raise `ValidationError`.

        `name` starts the error's path. `file` is the error's location if `value` has no line numbers.
        """
        try:
            return self.check_value(value)
        except InvalidValueError as error:
            raise error.build_error(value, name, file) from None

    def check_value(self, value: Any) -> Any:
        """Return the result for `value`, or raise `InvalidValueError`. Only other validators call this."""
        raise NotImplementedError

    def check_items(self, items: Sequence[Any]) -> Sequence[Any]:
        """Check each of `items`. A subclass overrides this if it can check a whole list faster."""
        check_value, results = self.check_value, []
        try:
            for item in items:
                results.append(check_value(item))
        except InvalidValueError as error:
            error.add_parent(items, len(results))
            raise
        return results if self.is_converting else items

    def build_schema(self) -> Schema:
        """Return the JSON Schema (draft 7) of the accepted values."""
        raise NotImplementedError

    def build_type_error(self) -> InvalidValueError:
        return InvalidValueError(f"must be {self.type_name}", ValidationCode.WRONG_TYPE)
