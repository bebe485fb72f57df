"""Reads take no lock, so another run may create or remove a file in the middle of one."""

import itertools

import pytest

from dswr.connections.protocol import Account, GatherResult, PathInfo, PathKind
from dswr.connections.snapshot import PathNotGatheredError, PathQuery, Snapshot, extend_snapshot
from dswr.errors import RefusalError
from dswr.model.codes import Code

EMPTY_SNAPSHOT = Snapshot.from_account(Account("/home/a", "linux", {}, frozenset(), {}))
REMOVED_DURING_READ = PathInfo("/f", PathKind.FILE, error="No such file or directory")


class ScriptedConnection:
    """Returns the next of `results` for each gathered path."""

    def __init__(self, results):
        self._results = iter(results)

    def gather_paths(self, read_paths, stat_paths, globs):
        return GatherResult({path: next(self._results) for path in (*read_paths, *stat_paths)}, {})


def read_file(results):
    return extend_snapshot(ScriptedConnection(results), EMPTY_SNAPSHOT, PathQuery(["/f"])).read_file("/f")


@pytest.mark.parametrize(
    "inconsistent",
    [REMOVED_DURING_READ, PathInfo("/f", PathKind.OTHER), PathInfo("/f", PathKind.BROKEN_SYMLINK)],
)
def test_retry_inconsistent_read(inconsistent):
    assert read_file([inconsistent, PathInfo("/f", PathKind.ABSENT)]) is None
    assert read_file([inconsistent, inconsistent, PathInfo("/f", PathKind.FILE, data=b"new")]) == b"new"


def test_persistent_error_is_not_treated_as_absence():
    with pytest.raises(RefusalError, match=r"/f.*No such file") as raised:
        read_file(itertools.repeat(REMOVED_DURING_READ))
    assert raised.value.code == Code.FILE_UNREADABLE


@pytest.mark.parametrize("method", [Snapshot.stat_path, Snapshot.read_file, Snapshot.get_matches])
def test_path_that_was_not_gathered_is_internal_error(method):
    with pytest.raises(PathNotGatheredError, match="/f") as raised:
        method(EMPTY_SNAPSHOT, "/f")
    assert raised.value.code == Code.INTERNAL_ERROR


def test_stat_does_not_stand_in_for_read():
    connection = ScriptedConnection([PathInfo("/f", PathKind.FILE), PathInfo("/f", PathKind.FILE, data=b"x")])
    first = extend_snapshot(connection, EMPTY_SNAPSHOT, PathQuery(stat_paths=["/f"]))
    second = extend_snapshot(connection, first, PathQuery(["/f"]))
    assert second.read_file("/f") == b"x"
    assert extend_snapshot(connection, second, PathQuery(["/f"], ["/f"])) is second
    with pytest.raises(PathNotGatheredError):
        first.read_file("/f")
