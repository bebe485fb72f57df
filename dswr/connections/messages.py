"""The errors that the local and the shell connection report identically."""

from dswr.connections import steps
from dswr.connections.protocol import MAX_FILE_BYTES
from dswr.connections.steps import (
    AcquireAgentLock,
    AcquireRunLock,
    ConcurrentModificationError,
    Step,
    StepError,
)
from dswr.errors import DswrError
lazy from dswr.connections.codes import ConnectionCode

FILE_TOO_LARGE = f"larger than {MAX_FILE_BYTES >> 20} MiB"


def create_missing_home_error(home: str) -> DswrError:
    return DswrError(f"the home directory {home} does not exist", ConnectionCode.HOME_NOT_FOUND)


def create_step_error(index: int, step: Step, reason: str, code: str | None = None) -> StepError:
    return StepError(index, f"{_get_step_path(step)}: {reason}", code)


def create_modification_error(index: int, step: Step) -> ConcurrentModificationError:
    return ConcurrentModificationError(index, f"{_get_step_path(step)} was modified by another process")


def create_lock_timeout_error(index: int, step: Step) -> StepError:
    if isinstance(step, AcquireAgentLock):
        holder, code = "another program", ConnectionCode.AGENT_LOCK_TIMEOUT
    else:
        holder, code = "another dswr run", ConnectionCode.RUN_LOCK_TIMEOUT
    reason = f"still locked by {holder} after {steps.LOCK_TIMEOUT_SECONDS} seconds"
    return create_step_error(index, step, reason, code)


def _get_step_path(step: Step) -> str:
    return step.directory if isinstance(step, AcquireRunLock) else getattr(step, "path", "the run lock")
