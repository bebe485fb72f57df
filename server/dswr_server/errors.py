"""Errors that a model or a user can act on."""


class ToolError(Exception):
    """A failed tool call. The message is the whole result: the cause, and what to do next."""


class ApiError(ToolError):
    """An HTTP error status from the API. `detail` is the API's own message, with secrets masked."""

    def __init__(
        self, message: str, status: int, detail: str, retry_after_seconds: float | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.detail = detail
        self.retry_after_seconds = retry_after_seconds


class ApiConnectionError(ToolError):
    """A connection to the API that could not be opened, or was lost."""
