"""The public interface of the runtime, which the manual uses to build a wheelhouse."""

from dswr.packages.runtime import get_pins as pins

__all__ = ["pins"]
