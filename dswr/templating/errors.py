"""The errors that rendering a template raises."""

from dswr.errors import UsageError
lazy from dswr.templating.codes import TemplateCode


class TemplateError(UsageError):
    """A template is malformed or fails when it is evaluated. The caller adds the file and line."""

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message, code or TemplateCode.INVALID_TEMPLATE)


class UndefinedVariableError(TemplateError):
    """A template uses a variable that does not exist, as opposed to a missing key of an existing one."""

    def __init__(self, message: str) -> None:
        super().__init__(message, TemplateCode.UNDEFINED_VARIABLE)
