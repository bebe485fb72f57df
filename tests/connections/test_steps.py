import os
import stat
import subprocess

import pytest

from dswr.connections.codes import ConnectionCode
from dswr.connections.steps import (
    AssertContent,
    ConcurrentModificationError,
    CreateDirectory,
    CreateSymlink,
    RemoveDirectory,
    RemoveFile,
    ReplaceFile,
    StageFile,
    StepError,
)
from tests.connections.test_gather import SPECIAL_CHARACTERS
from tests.support.machines import TEAM_GID, UIDS, exclude_connections, require_programs


def build_rewrite_steps(machine, name, data, **options):
    path = machine.get_path(name)
    return [
        StageFile(path + ".new", data, **{"reference_path": path, **options}),
        ReplaceFile(path + ".new", path, path + ".old"),
    ]


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_create_and_remove_paths(machine):
    get_path, connection = machine.get_path, machine.open_connection()
    connection.execute_steps(
        [
            CreateDirectory(get_path(SPECIAL_CHARACTERS)),
            CreateDirectory(get_path(SPECIAL_CHARACTERS)),
            CreateDirectory(get_path("private"), is_private=True),
            AssertContent(get_path(f"{SPECIAL_CHARACTERS}/{SPECIAL_CHARACTERS}"), None),
            *build_rewrite_steps(
                machine, f"{SPECIAL_CHARACTERS}/{SPECIAL_CHARACTERS}", b"-n", reference_path=None
            ),
            *build_rewrite_steps(machine, "private/key", b"k", reference_path=None, mode=0o600),
            CreateSymlink(get_path("link"), "-" + SPECIAL_CHARACTERS),
            CreateSymlink(get_path("private/out"), get_path(SPECIAL_CHARACTERS)),
        ]
    )
    home = machine.home
    assert (home / SPECIAL_CHARACTERS / SPECIAL_CHARACTERS).read_bytes() == b"-n"
    assert [
        get_mode(home / name) for name in (SPECIAL_CHARACTERS, f"{SPECIAL_CHARACTERS}/{SPECIAL_CHARACTERS}")
    ] == [0o755, 0o644]
    assert [get_mode(home / name) for name in ("private", "private/key")] == [0o700, 0o600]
    assert os.readlink(home / "link") == "-" + SPECIAL_CHARACTERS

    connection.execute_steps(
        [RemoveDirectory(get_path("private/out"), True), RemoveDirectory(get_path("private"), True)]
    )
    connection.execute_steps(
        [
            RemoveDirectory(get_path(SPECIAL_CHARACTERS)),
            RemoveFile(get_path("link")),
            RemoveFile(get_path("none")),
            RemoveDirectory(get_path("none")),
        ]
    )
    assert (machine.list_home(), os.listdir(home / SPECIAL_CHARACTERS)) == (
        [SPECIAL_CHARACTERS],
        [SPECIAL_CHARACTERS],
    )
    connection.execute_steps(
        [
            RemoveFile(get_path(f"{SPECIAL_CHARACTERS}/{SPECIAL_CHARACTERS}")),
            RemoveDirectory(get_path(SPECIAL_CHARACTERS)),
        ]
    )
    connection.execute_steps([])
    assert machine.list_home() == []


def test_replace_preserves_mode(machine):
    modes = (0o600, 0o640, 0o666, 0o755, 0o400)
    files = [machine.write_file(str(mode), b"old", mode) for mode in modes]
    inodes = {file.stat().st_ino for file in files}
    stage_steps, replace_steps = zip(
        *(build_rewrite_steps(machine, file.name, b"new") for file in files), strict=True
    )
    machine.open_connection().execute_steps([*stage_steps, *replace_steps])
    assert [(get_mode(file), file.read_bytes()) for file in files] == [(mode, b"new") for mode in modes]
    assert not inodes & {file.stat().st_ino for file in files}


@pytest.mark.parametrize("umask", [0o000, 0o077])
def test_explicit_mode_overrides_umask(machine, umask):
    os.umask(umask)
    machine.write_file(".profile", f"umask {umask:03o}\n")
    modes = (0o755, 0o700, 0o666, 0o644, 0o600, 0o444, 0o4755)
    files = {f"{SPECIAL_CHARACTERS}{mode:o}": (mode, b"new") for mode in modes}
    files["large"] = (0o750, os.urandom(300_000))
    steps = [StageFile(machine.get_path(name), data, mode=mode) for name, (mode, data) in files.items()]
    machine.open_connection().execute_steps([*steps, StageFile(machine.get_path("default"), b"")])
    assert {
        name: (get_mode(machine.home / name), (machine.home / name).read_bytes()) for name in files
    } == files
    assert get_mode(machine.home / "default") == 0o666 & ~umask


def test_reference_path_overrides_explicit_mode(machine):
    file = machine.write_file("file", b"old", 0o640)
    machine.open_connection().execute_steps(build_rewrite_steps(machine, "file", b"new", mode=0o755))
    assert (get_mode(file), file.read_bytes()) == (0o640, b"new")


def test_explicit_mode_survives_replace(machine):
    file = machine.write_file("file", b"old", 0o644)
    steps = build_rewrite_steps(machine, "file", b"new", reference_path=None, mode=0o755)
    machine.open_connection().execute_steps(steps)
    assert (get_mode(file), file.read_bytes()) == (0o755, b"new")


def test_stage_many_and_large_files(machine):
    files = {str(n): b"%d" % n for n in range(110)}
    files |= {"large": os.urandom(300_000), "commands": b"touch ran\n" * 30_000}
    machine.write_file("109", mode=0o600)
    machine.open_connection().execute_steps(
        [StageFile(machine.get_path(f"{n}.new"), data, machine.get_path("109")) for n, data in files.items()]
    )
    assert {name: (machine.home / f"{name}.new").read_bytes() for name in files} == files
    assert {get_mode(machine.home / f"{name}.new") for name in files} == {0o600}


def test_stage_does_not_follow_symlink(machine):
    target = machine.write_file("target", b"original")
    (machine.home / "staged").symlink_to("target")
    machine.open_connection().execute_steps([StageFile(machine.get_path("staged"), b"new")])
    assert (target.read_bytes(), (machine.home / "staged").read_bytes()) == (b"original", b"new")


def test_failed_assertion_skips_later_steps(machine):
    machine.write_file("file", b"original")
    (machine.home / "broken").symlink_to("nothing")
    os.mkfifo(machine.home / "fifo")
    connection = machine.open_connection()
    for name, data in [("file", b"ORIGINAL"), ("file", None), ("none", b""), ("broken", None), ("fifo", b"")]:
        with pytest.raises(ConcurrentModificationError, match=name) as raised:
            steps = [
                AssertContent(machine.get_path("file"), b"original"),
                AssertContent(machine.get_path(name), data),
                RemoveFile(machine.get_path("file")),
            ]
            connection.execute_steps(steps)
        assert (raised.value.code, raised.value.index) == (ConnectionCode.CONCURRENT_MODIFICATION, 1)
    assert (machine.home / "file").read_bytes() == b"original"


def test_step_error_names_path_and_reason(machine):
    get_path, connection = machine.get_path, machine.open_connection()
    machine.write_file("file")
    (machine.home / "directory").mkdir()
    for step, reason in [
        (CreateDirectory(get_path("no/directory")), "No such file"),
        (CreateDirectory(get_path("file")), "File exists"),
        (StageFile(get_path("no/file"), b"touch ran\n" * 30_000), "No such file|onexistent"),
        (StageFile(get_path("no/file"), b"", mode=0o755), "No such file|onexistent"),
        (CreateSymlink(get_path("directory"), "x"), "File exists"),
        (ReplaceFile(get_path("file"), get_path("directory"), get_path("old")), "Is a directory"),
    ]:
        with pytest.raises(StepError, match=f"^{step.path}: .*({reason})") as raised:
            connection.execute_steps(
                [AssertContent(get_path("none"), None), step, CreateDirectory(get_path("ran"))]
            )
        assert (raised.type, raised.value.code, raised.value.index) == (
            StepError,
            ConnectionCode.STEP_FAILED,
            1,
        )
    assert (machine.list_home(), os.listdir(machine.home / "directory")) == (["directory", "file"], [])


def test_replace_preserves_hard_link(machine):
    os.link(machine.write_file("file", b"a longer text", 0o640), machine.home / "hard_link")
    machine.open_connection().execute_steps(build_rewrite_steps(machine, "file", b"new"))
    assert ((machine.home / "hard_link").read_bytes(), get_mode(machine.home / "file")) == (b"new", 0o640)
    assert machine.list_home() == ["file", "hard_link"]


@pytest.mark.e2e
def test_root_preserves_and_inherits_owners(machine):
    require_programs(root=True)
    file = machine.write_file("dev/file", mode=0o640)
    os.chown(file, UIDS["other"], TEAM_GID)
    os.chown(file.parent, UIDS["dev"], UIDS["dev"])
    create_steps = [
        CreateDirectory(machine.get_path("dev/sub")),
        StageFile(machine.get_path("dev/sub/new"), b""),
    ]
    machine.open_connection().execute_steps(
        [*build_rewrite_steps(machine, "dev/file", b"new"), *create_steps]
    )
    assert (file.stat().st_uid, file.stat().st_gid, get_mode(file)) == (UIDS["other"], TEAM_GID, 0o640)
    assert {(file.parent / name).stat().st_uid for name in ("sub", "sub/new")} == {UIDS["dev"]}


@pytest.mark.e2e
def test_file_of_another_user_is_overwritten(machine):
    require_programs(root=True)
    os.chown(machine.home, UIDS["dev"], UIDS["dev"])
    shared, read_only = machine.write_file("shared", b"old", 0o666), machine.write_file("read_only", b"old")
    connection = machine.open_connection()
    connection.execute_steps(build_rewrite_steps(machine, "shared", b"new"))
    assert (shared.read_bytes(), shared.stat().st_uid, get_mode(shared)) == (b"new", 0, 0o666)
    with pytest.raises(StepError, match="read_only: Permission denied"):
        connection.execute_steps(build_rewrite_steps(machine, "read_only", b"new"))
    assert (read_only.read_bytes(), machine.list_home()) == (b"old", ["read_only", "read_only.new", "shared"])


@pytest.mark.e2e
@exclude_connections("busybox", "chroot")  # BusyBox cannot detect an ACL.
def test_acl_grants_no_additional_access(machine):
    require_programs("setfacl")
    file = machine.write_file("file", b"old", 0o600)
    subprocess.run(["setfacl", "-m", f"u:{UIDS['dev']}:rw", file], check=True)
    subprocess.run(["setfacl", "-m", "d:o:r", machine.home], check=True)
    acl = os.getxattr(file, "system.posix_acl_access")
    machine.open_connection().execute_steps(
        [*build_rewrite_steps(machine, "file", b"new"), StageFile(machine.get_path("key"), b"k", mode=0o600)]
    )
    assert (file.read_bytes(), os.getxattr(file, "system.posix_acl_access")) == (b"new", acl)
    assert get_mode(machine.home / "key") == 0o600


@pytest.fixture
def mount(machine):
    """A function that mounts in a namespace of this thread and its new children, which excludes sshd."""
    require_programs("mount", root=True)
    cwd = os.getcwd()
    with open("/proc/thread-self/ns/mnt") as original_namespace:
        os.unshare(os.CLONE_NEWNS)
        try:
            subprocess.run(["mount", "--make-rprivate", "/"], check=True)
            yield lambda *arguments: subprocess.run(["mount", *arguments], check=True)
        finally:
            os.setns(original_namespace, os.CLONE_NEWNS)
            os.chdir(cwd)


@pytest.mark.e2e
@exclude_connections("ssh")
def test_replace_preserves_bind_mount(machine, mount):
    source = machine.write_file("source", b"the old text")
    mount("--bind", source, machine.write_file("file"))
    machine.open_connection().execute_steps(build_rewrite_steps(machine, "file", b"new"))
    assert (source.read_bytes(), machine.list_home()) == (b"new", ["file", "source"])


@pytest.mark.e2e
@pytest.mark.parametrize(("size", "index"), [(100_000, 0), (900_000, 0), (40_000, 1)])
@exclude_connections("ssh")
def test_full_disk_leaves_file_unchanged(machine, mount, size, index):
    mount("-t", "tmpfs", "-o", "size=64k", "none", machine.home)
    os.link(machine.write_file("file", b"old"), machine.home / "hard_link")
    connection = machine.open_connection()
    with pytest.raises(StepError, match=r"file.*: No space left on device") as raised:
        connection.execute_steps(build_rewrite_steps(machine, "file", b"touch ran\n" * (size // 10)))
    assert raised.value.index == index
    assert connection.gather_paths([machine.get_path("file")]).paths[machine.get_path("file")].data == b"old"
    assert machine.list_home() == ["file", *["file.new"] * index, "hard_link"]


@pytest.mark.e2e
def test_write_and_read_50_mib(machine):
    data = os.urandom(50 << 20)
    connection, path = machine.open_connection(), machine.get_path("file")
    connection.execute_steps([*build_rewrite_steps(machine, "file", data), AssertContent(path, data)])
    assert connection.gather_paths([path]).paths[path].data == data
