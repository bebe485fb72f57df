"""Diagnostics: what a run reports apart from its changes."""

from enum import StrEnum
from typing import NamedTuple

from dswr.errors import DswrError
from dswr.model.claims import Claimant


class Severity(StrEnum):
    NOTE = "note"
    ERROR = "error"


class Diagnostic(NamedTuple):
    code: str  # stable across releases, unlike `message`
    severity: Severity
    message: str

    @classmethod
    def make_note(cls, code: str, message: str) -> Diagnostic:
        return cls(str(code), Severity.NOTE, message)

    @classmethod
    def make_error(cls, code: str, message: str) -> Diagnostic:
        return cls(str(code), Severity.ERROR, message)

    @classmethod
    def from_error(cls, error: DswrError) -> Diagnostic:
        return cls.make_error(error.code, str(error))


class ClaimantDiagnostic(NamedTuple):
    """A diagnostic with its subject. An error is a refusal: the subject is left as it is."""

    claimant: Claimant
    diagnostic: Diagnostic


def make_note(claimant: Claimant, code: str, message: str) -> ClaimantDiagnostic:
    return ClaimantDiagnostic(claimant.without_part, Diagnostic.make_note(code, message))


def make_refusal(claimant: Claimant, code: str, message: str) -> ClaimantDiagnostic:
    return ClaimantDiagnostic(claimant, Diagnostic.make_error(code, message))
