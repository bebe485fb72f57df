"""The controller's side of steps.sh and locks.sh. It compiles a list of steps into one shell function."""

from collections.abc import Mapping, Sequence
lazy from hashlib import sha256

from dswr.connections import messages
from dswr.connections import steps as step_types
from dswr.connections.shell.scripts import build_printf_command, parse_error_reason, quote_words
from dswr.connections.shell.session import ShellSession
from dswr.connections.steps import (
    STALE_AGENT_LOCK_SECONDS,
    AcquireAgentLock,
    AcquireRunLock,
    AssertContent,
    CreateDirectory,
    CreateSymlink,
    ReleaseLocks,
    RemoveDirectory,
    RemoveFile,
    ReplaceFile,
    StageFile,
    Step,
)
from dswr.model.claims import PRIVATE_FILE_MODE

BATCH_SIZE = 100  # steps that share one call of `prefetch_stats`
MAX_INLINE_BYTES = 128 << 10  # A larger file is sent unescaped, when the shell is ready to read it.
CHANGED_EXIT_STATUS, BUSY_EXIT_STATUS = 90, 91
NO_STAT = "''"


def execute_steps(session: ShellSession, steps: Sequence[Step]) -> None:
    lines = [
        f"CHANGED={CHANGED_EXIT_STATUS} BUSY={BUSY_EXIT_STATUS} "
        f"timeout={step_types.LOCK_TIMEOUT_SECONDS} max_age={STALE_AGENT_LOCK_SECONDS}",
        "run_steps(){ i=0",
        *(
            *_compile_batch(steps[start : start + BATCH_SIZE], start)
            for start in range(0, len(steps), BATCH_SIZE)
        ),
        "}",
        "run_steps 2>&1 3>&1",
        "emit '' $? $i",
    ]
    payloads = [
        step.data for step in steps if isinstance(step, StageFile) and len(step.data) > MAX_INLINE_BYTES
    ]
    output, status_field, index_field, _ = session.execute_script(
        "\n".join(lines), ["steps", "locks"], payloads
    )
    exit_status, index = int(status_field), int(index_field)
    if exit_status == CHANGED_EXIT_STATUS:
        raise messages.create_modification_error(index, steps[index])
    if exit_status == BUSY_EXIT_STATUS:
        raise messages.create_lock_timeout_error(index, steps[index])
    if exit_status:
        raise messages.create_step_error(index, steps[index], parse_error_reason(output))


def _compile_batch(steps: Sequence[Step], first_index: int) -> list[str]:
    """Return the shell lines for `steps`. Each step sets `$i` to its index, counted from `first_index`."""
    writes = [step for step in steps if isinstance(step, StageFile | ReplaceFile)]
    paths = dict.fromkeys(
        (isinstance(step, StageFile) and step.reference_path) or step.path for step in writes
    )
    stat_arguments = {path: f'"${{{number}}}"' for number, path in enumerate(paths, 1)}
    lines: list[str] = []
    unsynced_paths: list[str] = []
    for index, step in enumerate(steps):
        if writes and step is writes[0]:
            lines.append(f"prefetch_stats {quote_words(*paths)};set -- $stats")
        lines.append(f"i={first_index + index};{_compile_step(step, stat_arguments)}||return")
        if isinstance(step, StageFile):
            unsynced_paths.insert(0, step.path)
            # Consecutive files share one sync, which finishes before the next agent lock is acquired.
            later_steps = (later for later in steps[index + 1 :] if not isinstance(later, CreateDirectory))
            if not isinstance(next(later_steps, None), StageFile):
                lines.append(f"sync_files {quote_words(*unsynced_paths)}||return")
                unsynced_paths.clear()
    return lines


def _compile_step(step: Step, stat_arguments: dict[str, str]) -> str:
    """Return the command for `step`. A `ReplaceFile` removes its path from `stat_arguments`, as it is then stale."""
    match step:
        case AcquireRunLock(directory):
            return f"lock_run {quote_words(directory)}"
        case AcquireAgentLock(path):
            return f"lock_agent {quote_words(path)}"
        case ReleaseLocks():
            return "release_locks"
        case AssertContent(path, data):
            if data is None:
                return f"assert_absent {quote_words(path)}"
            return f"assert_hash {quote_words(path, sha256(data).hexdigest())}"
        case CreateDirectory(path, is_private):
            return f"make_dir {quote_words(path)}{' -m 700' if is_private else ''}"
        case StageFile():
            return _compile_stage_file(step, stat_arguments)
        case ReplaceFile(staged_path, path, backup_path):
            return f"replace_file {quote_words(staged_path, path, backup_path)} {stat_arguments.pop(path, NO_STAT)}"
        case CreateSymlink(path, target):
            return f"make_link {quote_words(path, target)}"
        case RemoveFile(path):
            return f"remove_file {quote_words(path)}"
        case RemoveDirectory(path, is_recursive):
            return f"{'remove_tree' if is_recursive else 'remove_dir'} {quote_words(path)}"


def _compile_stage_file(step: StageFile, stat_arguments: Mapping[str, str]) -> str:
    path, size = quote_words(step.path), len(step.data)
    source = f"receive_data {size}" if size > MAX_INLINE_BYTES else build_printf_command(step.data)
    if reference_path := step.reference_path:
        return f"stage_like {path} {quote_words(reference_path)} {stat_arguments.get(reference_path, NO_STAT)} {source}"
    if step.mode is None:
        return f"stage_file {path} $mask {source}"
    command = f"stage_file {path} 077 {source}"
    if step.mode == PRIVATE_FILE_MODE:
        return command
    return f"{command}&&{{ chmod {step.mode:o} {path}||discard_file {path};}}"
