import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dswr.connections.codes import ConnectionCode
from dswr.connections.protocol import MAX_FILE_BYTES, EnvironmentQuery, PathInfo, PathKind
from dswr.connections.steps import AssertContent, StageFile
from dswr.errors import DswrError
from tests.support.machines import UIDS, exclude_connections

SPECIAL_CHARACTERS = "a b'c\"d$(e)`f`\\g*[h]%s\né\udcff\n"


def test_open_account_returns_query_results(machine):
    tool = machine.write_file("bin/tool", "#!/bin/sh\n", 0o755)
    machine.write_file("bin/plain")
    variables = {
        "MOVED": SPECIAL_CHARACTERS,
        "EMPTY": "",
        "TOKEN": "canary",
        "PATH": f"{machine.get_path('bin')}:/usr/bin:/bin",
    }
    if machine.kind == "local":
        machine.environ.update(variables)
    else:
        lines = [f"export {name}='{value}'\n" for name, value in {**variables, "MOVED": "x"}.items()]
        machine.write_file(
            ".profile",
            os.fsencode("".join(lines) + "MOVED='" + SPECIAL_CHARACTERS.replace("'", "'\\''") + "'"),
        )
    query = EnvironmentQuery(
        ["MOVED", "EMPTY", "UNSET", "no name"], ["TOKEN", "NO_TOKEN"], ["tool", "plain", "emit"]
    )
    account = machine.create_connection().open_account(query)
    assert account.home == machine.get_path()
    assert account.system == os.uname().sysname.lower()
    assert account.variables == {"MOVED": SPECIAL_CHARACTERS}
    assert account.secrets == {"TOKEN"}
    assert account.commands == {"tool": machine.get_path(tool)}
    assert not account.is_other_user


@exclude_connections("ssh", "chroot")  # The test cannot set their environment.
def test_other_home_unsets_variables(machine):
    (machine.home / "second").mkdir()
    machine.environ["MOVED"] = "/first"
    query = EnvironmentQuery(["MOVED"])
    assert machine.create_connection(home=machine.get_path() + "/").open_account(query).variables == {
        "MOVED": "/first"
    }
    connection = machine.create_connection(home=machine.get_path("second"))
    account = connection.open_account(query)
    assert (account.home, account.variables) == (machine.get_path("second"), {})
    assert (
        connection.run(["sh", "-c", "echo $HOME $MOVED"]).stdout.decode() == machine.get_path("second") + "\n"
    )


def test_missing_home_is_an_error(machine):
    with pytest.raises(DswrError, match="/nowhere") as raised:
        machine.open_connection(home=machine.get_path("nowhere"))
    assert (raised.value.code, raised.value.exit_code) == (ConnectionCode.HOME_NOT_FOUND, 1)


def test_gather_reports_each_path_kind(machine):
    get_path = machine.get_path
    machine.write_file("real/file", b"data")
    machine.write_file("real/read_only", b"text", 0o444)
    os.mkfifo(machine.home / "fifo")
    links = {"dir": "real", "link": "dir/file", "abs": get_path("link"), "broken": "no/where", "loop": "loop"}
    for name, target in links.items():
        (machine.home / name).symlink_to(target)
    expected = {
        "real": PathInfo(get_path("real"), PathKind.DIRECTORY),
        "dir": PathInfo(get_path("real"), PathKind.DIRECTORY, symlink_target="real"),
        "dir/file": PathInfo(get_path("real/file"), PathKind.FILE, b"data"),
        "link": PathInfo(get_path("real/file"), PathKind.FILE, b"data", "dir/file"),
        "abs": PathInfo(get_path("real/file"), PathKind.FILE, b"data", get_path("link")),
        "dir/../real/read_only": PathInfo(
            get_path("real/read_only"), PathKind.FILE, b"text", is_writable=False
        ),
        "new": PathInfo(get_path("new"), PathKind.ABSENT),
        "dir/a/b/c": PathInfo(
            get_path("real/a/b/c"),
            PathKind.ABSENT,
            missing_directories=(get_path("real/a"), get_path("real/a/b")),
        ),
        "broken": PathInfo(get_path("no/where"), PathKind.BROKEN_SYMLINK, symlink_target="no/where"),
        "broken/below": PathInfo(get_path("no/where/below"), PathKind.BROKEN_SYMLINK),
        "loop": PathInfo(get_path("loop"), PathKind.BROKEN_SYMLINK, symlink_target="loop"),
        "link/below": PathInfo(get_path("real/file/below"), PathKind.OTHER),
        "fifo": PathInfo(get_path("fifo"), PathKind.OTHER),
    }
    connection = machine.open_connection()
    assert connection.gather_paths(read_paths=[get_path(name) for name in expected]).paths == {
        get_path(name): info for name, info in expected.items()
    }
    assert connection.gather_paths(stat_paths=[get_path(name) for name in expected]).paths == {
        get_path(name): info._replace(data=None) for name, info in expected.items()
    }
    assert connection.gather_paths(read_paths=["/", "/no/such"]).paths == {
        "/": PathInfo("/", PathKind.DIRECTORY),
        "/no/such": PathInfo("/no/such", PathKind.ABSENT, missing_directories=("/no",)),
    }


def test_read_many_files_with_special_names_and_bytes(machine):
    files = {f"{SPECIAL_CHARACTERS}/{n}": b"\n==> x <==\n" * n for n in range(120)}
    files |= {f"{SPECIAL_CHARACTERS}/{SPECIAL_CHARACTERS}": bytes(range(256)), "large": os.urandom(1_100_000)}
    for name, data in files.items():
        machine.write_file(name, data)
    paths = machine.open_connection().gather_paths([machine.get_path(name) for name in files]).paths
    assert {name: paths[machine.get_path(name)].data for name in files} == files


def test_arbitrary_bytes_round_trip(machine):
    connection, path = machine.open_connection(), machine.get_path("file")

    @settings(
        max_examples=15, derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck
    )
    @given(st.lists(st.sampled_from([b"\0", b"\1", b"\\", b"%", b"'", b"-", b"\n", b"7", b"\x81", b"\x7f"])))
    def check_round_trip(chunks):
        data = b"".join(chunks)
        connection.execute_steps([StageFile(path, data), AssertContent(path, data)])
        assert (machine.home / "file").read_bytes() == data
        assert connection.gather_paths([path]).paths[path].data == data

    check_round_trip()


def test_file_over_size_limit_is_not_read(machine):
    os.truncate(machine.write_file("huge"), MAX_FILE_BYTES + 1)
    info = machine.open_connection().gather_paths([machine.get_path("huge")]).paths[machine.get_path("huge")]
    assert (info.kind, info.data, info.error) == ("file", None, "larger than 256 MiB")


def test_unreadable_path_is_not_reported_absent(machine):
    if os.geteuid() == 0:
        os.chown(machine.home, UIDS["dev"], UIDS["dev"])
    machine.write_file("readable", b"readable")
    machine.write_file("secret", b"x", 0)
    machine.write_file("denied/file").parent.chmod(0)
    (machine.home / "link").symlink_to("denied/file")
    names = ("readable", "secret", "denied/file", "denied/none", "link", "denied")
    paths = machine.open_connection().gather_paths([machine.get_path(name) for name in names]).paths
    assert [paths[machine.get_path(name)].error for name in names] == [None, *["Permission denied"] * 4, None]
    assert [paths[machine.get_path(name)].kind for name in names] == ["file"] * 2 + ["other"] * 3 + [
        "directory"
    ]
    assert paths[machine.get_path("readable")].data == b"readable"


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*", ["*", "[a]", "a", "b c", "é"]),
        ("?", ["*", "a", "é"]),
        (".*", [".hidden"]),
        ("[a-b]*/x", ["a/x", "b c/x"]),
        ("[!a]", ["*", "é"]),
        ("\\*", ["*"]),
        ("\\[a\\]", ["[a]"]),
        ("$(a)*", []),
    ],
)
def test_expand_glob(machine, pattern, expected):
    for name in ("*", "[a]", "a", "b c", "é", ".hidden"):
        machine.write_file(f"src/{name}/x")
    result = machine.open_connection().gather_paths(globs=[machine.get_path(f"src/{pattern}")])
    expected_paths = [machine.get_path(f"src/{name}") for name in expected]
    assert result.glob_matches == {machine.get_path(f"src/{pattern}"): expected_paths}
    assert sorted(result.paths) == expected_paths
