"""Real machines on this computer: accounts behind a private sshd, and a BusyBox chroot.

They require root and a network namespace that has only a loopback interface. Their accounts exist only in
sshd's mount namespace.
"""

import asyncio
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import pytest

from dswr.model.machine import ConnectionSettings

UIDS = {"root": 0, "dev": 4201, "other": 4202}
TEAM_GID = 4300  # a supplementary group of "dev" and "other"
MACHINES_PER_SSHD = 100  # sshd parses its entire config for each connection
SHELL_CONNECTIONS = ("dash", "bash", "busybox")
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def require_programs(*programs, root=False):
    """Skip the test if one of `programs` is missing, or if `root` is true and the user is not root."""
    missing = [name for name in programs if not shutil.which(name, path=SYSTEM_PATH)]
    missing += ["root"] if root and os.geteuid() != 0 else []
    if missing:
        pytest.skip(f"needs {', '.join(missing)}")


def get_connection_params(*excluded_kinds):
    """Return fixture parameters for each kind of connection except `excluded_kinds`."""
    kinds = [kind for kind in ("local", *SHELL_CONNECTIONS, "ssh", "chroot") if kind not in excluded_kinds]
    return [pytest.param(kind, marks=[pytest.mark.e2e] * (kind in ("ssh", "chroot"))) for kind in kinds]


def exclude_connections(*kinds):
    """Return a mark that parametrizes the `machine` fixture without `kinds`, in which the case cannot occur."""
    return pytest.mark.parametrize("machine", get_connection_params(*kinds), indirect=True)


@contextmanager
def create_public_directory():
    """Yield a temporary directory that other users can access, unlike `tmp_path`."""
    with tempfile.TemporaryDirectory(prefix="dswr-") as name:
        os.chmod(name, 0o755)
        yield Path(name).resolve()


class Fleet(NamedTuple):
    hosts: dict  # machine name -> inventory variables, usable as an inventory's `hosts`
    homes: dict  # machine name -> Path
    ssh_config: Path  # for `ssh -F`; it names the user, the key and the host key
    directory: Path  # `directory / "users" / NAME` is an account's home in passwd, which `become` uses

    def get_settings(self, name="m1", **overrides):
        host = self.hosts[name]
        settings = ConnectionSettings("ssh", host["ansible_host"], host["ansible_user"], host["ansible_port"])
        return settings._replace(**{"extra_args": ("-F", str(self.ssh_config)), **overrides})


@contextmanager
def start_ssh_fleet(count=1, user="root", delay=0.0, shell="/bin/bash", sudo=False):
    """Yield a `Fleet` of `count` machines, m1 to mN, each with its own address and its own empty home.

    `user` is the account on every machine: "root", "dev" or "other". `delay` is the added round-trip time in
    seconds. `shell` is the login shell. With `sudo`, "dev" can become any user without a password.
    """
    require_programs("sshd", "ssh", "ssh-keygen", "unshare", root=True)
    if not _has_only_loopback():
        pytest.skip("needs a network namespace of its own")
    with create_public_directory() as directory, ExitStack() as stack:
        _write_accounts(directory, shell, sudo)
        config = _write_keys(directory, user)
        hosts, homes = {}, {}
        for start_index in range(0, count, MACHINES_PER_SSHD):
            numbers = range(start_index + 1, min(start_index + MACHINES_PER_SSHD, count) + 1)
            addresses = {
                f"m{n}": f"127.0.{start_index // MACHINES_PER_SSHD + 1}.{n - start_index}" for n in numbers
            }
            homes.update({name: _create_home(directory / "homes" / name, user) for name in addresses})
            port = stack.enter_context(
                _start_sshd(directory, {addresses[name]: homes[name] for name in addresses})
            )
            if delay:
                port = stack.enter_context(_start_delay_proxy(port, delay))
            for name, address in addresses.items():
                hosts[name] = {
                    "ansible_host": address,
                    "ansible_port": port,
                    "ansible_user": user,
                    "ansible_ssh_common_args": f"-F {config}",
                }
        yield Fleet(hosts, homes, config, directory)


@contextmanager
def create_busybox_root():
    """Yield the path of a root directory that contains only a static BusyBox and the accounts of `UIDS`.

    Their homes are /root and /home/NAME. Connect with `ConnectionSettings("chroot", str(root))`.
    """
    require_programs("busybox", "chroot", root=True)
    with create_public_directory() as root:
        for name in ("bin", "dev", "etc", "tmp"):
            (root / name).mkdir()
        (root / "tmp").chmod(0o1777)
        busybox = shutil.copy(shutil.which("busybox", path=SYSTEM_PATH), root / "bin")
        for applet in set(subprocess.check_output([busybox, "--list"], text=True).split()) - {"busybox"}:
            (root / "bin" / applet).symlink_to("busybox")
        subprocess.run(["mknod", "-m", "666", root / "dev/null", "c", "1", "3"], check=True)
        homes = {user: "root" if user == "root" else f"home/{user}" for user in UIDS}
        for user, home in homes.items():
            _create_home(root / home, user)
        _write_passwd(root / "etc", {user: f"/{home}" for user, home in homes.items()}, "/bin/sh")
        yield root


@contextmanager
def create_mount_namespace():
    """Yield `mount(*arguments, target)`. Only this thread and the processes that it then starts see the mounts."""
    require_programs("mount", root=True)
    os.unshare(os.CLONE_NEWNS)
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    with ExitStack() as stack:

        def mount_path(*arguments):
            subprocess.run(["mount", *arguments], check=True)
            stack.callback(subprocess.run, ["umount", "--lazy", arguments[-1]], check=True)

        yield mount_path


@contextmanager
def mount_python():
    """Make the tests' base interpreter the only content of /usr/local/bin, where every account's search finds it.

    Yield the path of its symlink; a machine has no usable Python once that is removed. The interpreter's own
    directory can be unreadable for other users, so it is bind-mounted. Enter this before `start_ssh_fleet`.
    """
    name = f"python{sys.version_info.major}.{sys.version_info.minor}"
    symlink, prefix = Path("/usr/local/bin", name), Path("/usr/local/bin/prefix")
    with create_mount_namespace() as mount:
        mount("-t", "tmpfs", "-o", "mode=755", "none", symlink.parent)
        prefix.mkdir()
        mount("--bind", "-o", "ro", sys.base_prefix, prefix)
        symlink.symlink_to(prefix / "bin" / name)
        yield symlink


def _has_only_loopback():
    addresses = subprocess.check_output(["ip", "-o", "address"], text=True, env={"PATH": SYSTEM_PATH})
    return {line.split()[1] for line in addresses.splitlines()} == {"lo"}


def _create_home(path, user):
    path.mkdir(parents=True)
    os.chown(path, UIDS[user], UIDS[user])
    return path


def _write_passwd(etc, homes, shell):
    users = "".join(f"{user}:x:{uid}:{uid}::{homes[user]}:{shell}\n" for user, uid in UIDS.items())
    (etc / "passwd").write_text(users + "sshd:x:4299:4299::/run/sshd:/bin/false\n")
    (etc / "shadow").write_text("".join(f"{user}:*:20000::::::\n" for user in UIDS))
    groups = "".join(f"{user}:x:{uid}:\n" for user, uid in UIDS.items())
    (etc / "group").write_text(groups + f"team:x:{TEAM_GID}:dev,other\n")


def _write_accounts(directory, shell, sudo):
    etc = directory / "etc"
    etc.mkdir()
    _write_passwd(etc, {user: _create_home(directory / "users" / user, user) for user in UIDS}, shell)
    rule = "NOPASSWD:" if sudo else ""
    (etc / "sudoers").write_text(f"Defaults !fqdn\nroot ALL=(ALL) ALL\ndev ALL=(ALL) {rule} ALL\n")
    (etc / "sudoers").chmod(0o440)


def _write_keys(directory, user):
    for name in ("host_key", "user_key"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", directory / name], check=True)
    (directory / "known_hosts").write_text("* " + (directory / "host_key.pub").read_text())
    (directory / "ssh_config").write_text(
        f"User {user}\nIdentityFile {directory}/user_key\nIdentitiesOnly yes\nIdentityAgent none\n"
        f"UserKnownHostsFile {directory}/known_hosts\nGlobalKnownHostsFile /dev/null\nUpdateHostKeys no\n"
    )
    return directory / "ssh_config"


@contextmanager
def _start_sshd(directory, homes):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    config = directory / f"sshd_config.{port}"
    config.write_text(
        f"ListenAddress 0.0.0.0:{port}\nHostKey {directory}/host_key\nAuthorizedKeysFile {directory}/user_key.pub\n"
        "KexAlgorithms curve25519-sha256,curve25519-sha256@libssh.org\n"
        "StrictModes no\nPasswordAuthentication no\nPermitUserRC no\n"
        "KbdInteractiveAuthentication no\nMaxStartups 1000\nPidFile none\nLogLevel ERROR\n"
        "Subsystem sftp internal-sftp\n"
        + "".join(f"Match LocalAddress {address}\nSetEnv HOME={home}\n" for address, home in homes.items())
    )
    script = """
        for file in "$1"/etc/*; do
            [ ! -e "/etc/${file##*/}" ] || mount --bind "$file" "/etc/${file##*/}"
        done
        mount -t tmpfs -o mode=755 none /run; mkdir /run/sshd
        exec "$(command -v sshd)" -D -f "$2" -E "$2.log"
    """
    argv = ["unshare", "--mount", "--propagation", "private", "sh", "-ec", script, "sh", directory, config]
    with subprocess.Popen(argv, env={"PATH": SYSTEM_PATH}, stdin=subprocess.DEVNULL) as process:
        try:
            while not _is_listening(port):
                assert process.poll() is None, Path(f"{config}.log").read_text()
                time.sleep(0.01)
            yield port
        finally:
            process.terminate()


def _is_listening(port):
    """Wait for the banner, or else sshd's child could recreate its log while the directory is being removed."""
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0 and probe.recv(4) == b"SSH-"


@contextmanager
def _start_delay_proxy(port, delay):
    """Yield a port that forwards to `port` at the same address, adding half of `delay` in each direction."""
    loop = asyncio.new_event_loop()

    async def forward_data(reader, writer):
        with suppress(ConnectionError):
            while data := await reader.read(1 << 16):
                loop.call_later(delay / 2, writer.write, data)
        await asyncio.sleep(delay / 2)
        writer.close()

    async def handle_connection(reader, writer):
        sshd_reader, sshd_writer = await asyncio.open_connection(writer.get_extra_info("sockname")[0], port)
        await asyncio.gather(forward_data(reader, sshd_writer), forward_data(sshd_reader, writer))

    async def stop_server():
        server.close()
        if tasks := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(tasks, timeout=delay + 2)

    server = loop.run_until_complete(asyncio.start_server(handle_connection, "0.0.0.0", 0, backlog=1000))
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        asyncio.run_coroutine_threadsafe(stop_server(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
