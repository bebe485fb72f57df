"""Running one operation on many machines, a bounded number at a time. A failed machine stops no other."""

import threading
from collections import deque
from collections.abc import Callable, Sequence

from dswr.connections import abort_operations
from dswr.errors import DswrError
from dswr.model.machine import Machine
from dswr.model.report import Report

POLL_INTERVAL_SECONDS = 0.05


def run_on_machines(
    machines: Sequence[Machine],
    operation: Callable[[Machine], Report],
    forks: int,
    on_report: Callable[[Report], None],
) -> list[Report]:
    """Return the reports in the order of `machines`.

    After Ctrl-C no further machine is started, remote operations are aborted, and local ones run to their end.
    """
    pending = deque(enumerate(machines))
    reports: dict[int, Report] = {}
    unexpected_errors: list[BaseException] = []
    lock, finished_workers = threading.Lock(), threading.Semaphore(0)

    def run_worker() -> None:
        try:
            while True:
                with lock:
                    if not pending:
                        return
                    index, machine = pending.popleft()
                try:
                    report = operation(machine)
                except DswrError as error:
                    report = Report.from_error(machine.name, error)
                with lock:
                    reports[index] = report
                    on_report(report)
        except BaseException as error:
            unexpected_errors.append(error)
        finally:
            finished_workers.release()

    # The main thread only waits. Python raises KeyboardInterrupt there, where it cannot interrupt a transaction.
    threads = [threading.Thread(target=run_worker, daemon=True) for _ in range(min(forks, len(machines)))]
    try:
        for thread in threads:
            thread.start()
        for _ in threads:
            while not finished_workers.acquire(timeout=POLL_INTERVAL_SECONDS):
                pass  # Python delays a signal that arrives just as a wait begins until that wait ends
    except KeyboardInterrupt:
        with lock:
            pending.clear()
        while running := [thread for thread in threads if thread.is_alive()]:
            abort_operations()  # repeatedly, because a thread may be about to start a child process
            running[0].join(POLL_INTERVAL_SECONDS)
        raise
    if unexpected_errors:
        raise unexpected_errors[0]
    return [reports[index] for index in range(len(machines))]
