import os
import signal
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from dswr.connections import abort, create_connection
from dswr.connections.codes import ConnectionCode
from dswr.connections.protocol import EnvironmentQuery
from dswr.model.machine import ConnectionSettings
from dswr.operations.executor import run_on_machines


def test_interrupt_stops_program_that_starts_after_it(tmp_path, monkeypatch):
    aborted, reports = threading.Event(), []
    monkeypatch.setattr(abort, "abort_callbacks", {aborted.set})

    def run_sleep(_):
        with closing(
            create_connection(ConnectionSettings(), {"HOME": str(tmp_path), "PATH": os.defpath})
        ) as connection:
            connection.open_account(EnvironmentQuery())
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            assert aborted.wait(60)
            return connection.run(["sleep", "20"])

    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        with pytest.raises(KeyboardInterrupt):
            run_on_machines([SimpleNamespace(name=name) for name in "ab"], run_sleep, 1, reports.append)
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    assert [(report.machine, report.error.code) for report in reports] == [("a", ConnectionCode.INTERRUPTED)]
