"""Selects the environment variables and the toolchain directories that a command can use."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping

from dswr_server.delegate.workspace.policy import is_within
from dswr_server.delegate.workspace.protected import is_hidden_name
from dswr_server.secrets import is_secret_variable
from dswr_server.settings.environment import get_home_directory

# Never all of ~/.cargo, ~/.nvm or ~/.local, because they also contain credentials.
_HOME_TOOLCHAIN_PATHS = """
    .cargo/bin .cargo/registry .cargo/git/checkouts .rustup .pyenv .nvm/versions .volta .asdf .dotnet/sdk
    .nuget/packages go/pkg/mod .local/lib .local/share/uv/python .local/share/mise/installs
    .cache/node/corepack
"""
# Variables that relocate a toolchain, each with the subdirectories that a command can read.
_TOOLCHAIN_VARIABLES = frozendict(
    CARGO_HOME=("bin", "registry"), RUSTUP_HOME=("",), PYENV_ROOT=("",), GOMODCACHE=("",)
)
_TOOLCHAIN_PROGRAMS = ("python", "python3", "node", "npm", "cargo", "go", "dotnet")
_FORWARDED_VARIABLE_NAME = re.compile(
    r"LANG|LC_\w+|TZ|USER|LOGNAME|VIRTUAL_ENV|CONDA_PREFIX|PYTHONPATH|PYENV_VERSION|RUSTUP_TOOLCHAIN"
    r"|GOPATH|GOROOT|JAVA_HOME|DOTNET_ROOT|VOLTA_HOME|SYSTEMROOT|" + "|".join(_TOOLCHAIN_VARIABLES)
)
_FIXED_VARIABLES = frozendict(
    CI="1",  # disables watch modes
    TERM="dumb",
    NO_COLOR="1",
    PYTHONDONTWRITEBYTECODE="1",  # a .pyc is not invalidated by an edit within the same second
)
_MAX_SYMLINK_DEPTH = 10


def build_sandbox_environment(environ: Mapping[str, str], root: str) -> dict[str, str]:
    """Return the environment of a sandboxed command, which has only the variables that are known to be safe."""
    home = get_home_directory(environ)
    return {
        **{name: value for name, value in environ.items() if _FORWARDED_VARIABLE_NAME.fullmatch(name)},
        **_FIXED_VARIABLES,
        "HOME": home,
        "PATH": _build_search_path(environ, root),
        "COREPACK_HOME": f"{home}/.cache/node/corepack",
    }


def build_unsandboxed_environment(environ: Mapping[str, str], root: str) -> dict[str, str]:
    """Return the environment of an unsandboxed command, which lacks the variables that look like secrets."""
    forwarded_variables = {
        name: value for name, value in environ.items() if not is_secret_variable(name, value)
    }
    return {**forwarded_variables, **_FIXED_VARIABLES, "PATH": _build_search_path(environ, root)}


def find_system_program(name: str, environ: Mapping[str, str], root: str) -> str | None:
    """Return the path of the program `name` for the server's own use, ignoring the workspace at `root`."""
    directories = [
        path for path in _split_search_path(environ) if not is_within(os.path.realpath(path), root)
    ]
    return shutil.which(name, path=os.pathsep.join(directories))


def _split_search_path(environ: Mapping[str, str]) -> list[str]:
    return list(filter(os.path.isabs, environ.get("PATH", os.defpath).split(os.pathsep)))


def _build_search_path(environ: Mapping[str, str], root: str) -> str:
    """Return a PATH that starts with the virtual environment of the workspace at `root`."""
    venv_directories = [os.path.realpath(os.path.join(root, name, "bin")) for name in (".venv", "venv")]
    return os.pathsep.join([*filter(os.path.isdir, venv_directories), *_split_search_path(environ)])


def collect_toolchain_paths(program: str, env: Mapping[str, str], root: str, extra_paths: str) -> list[str]:
    """Return the outermost paths that `program` can read, including the PATH-style list `extra_paths`.

    No result lies in the workspace at `root`, or contains the workspace or the home directory.
    """
    home = env["HOME"]
    paths = {os.path.join(home, path) for path in _HOME_TOOLCHAIN_PATHS.split()}
    for variable, subdirectories in _TOOLCHAIN_VARIABLES.items():
        if variable in env:
            paths.update(os.path.join(env[variable], name) for name in subdirectories)
    paths.update(os.path.expanduser(path) for path in extra_paths.split(os.pathsep))
    for name in (os.path.basename(program), *_TOOLCHAIN_PROGRAMS):
        # A program in the workspace can link to any path, so only a virtual environment's Python is followed.
        executable = shutil.which(name, path=env["PATH"])
        if executable and (
            not is_within(executable, root) or all(map(_is_python, _iter_symlink_chain(executable)))
        ):
            paths.update(iter_installation_paths(executable, home))
    paths = {os.path.normpath(path) for path in paths if os.path.isabs(path) and os.path.exists(path)}
    paths = {
        path
        for path in paths
        if not is_within(path, root)
        and not any(is_within(private_path, os.path.realpath(path)) for private_path in (home, root))
    }
    return sorted(
        path for path in paths if not any(path != other and is_within(path, other) for other in paths)
    )


def iter_installation_paths(executable: str, home: str) -> Iterator[str]:
    """Yield each path in the symlink chain of `executable`, and its installation prefix if it has one."""
    for path in _iter_symlink_chain(executable):
        yield path
        prefix = os.path.dirname(os.path.dirname(path))
        has_libraries = any(os.path.exists(os.path.join(prefix, name)) for name in ("lib", "package.json"))
        if has_libraries and os.path.basename(os.path.dirname(path)) == "bin" and prefix != f"{home}/.local":
            yield prefix
            if os.path.exists(f"{prefix}/pyvenv.cfg") and not _is_python(path):
                yield from iter_installation_paths(f"{prefix}/bin/python", home)


def _is_python(executable: str) -> bool:
    return bool(re.fullmatch(r"(python|pypy)[\d.]*t?", os.path.basename(executable)))


def _iter_symlink_chain(executable: str) -> Iterator[str]:
    for _ in range(_MAX_SYMLINK_DEPTH):
        if not (os.path.isfile(executable) and os.access(executable, os.X_OK)):
            return
        yield executable
        if not os.path.islink(executable):
            return
        executable = os.path.normpath(os.path.join(os.path.dirname(executable), os.readlink(executable)))


def iter_credential_paths(directory: str, depth: int = 3) -> Iterator[str]:
    """Yield the credential files and sockets in the top `depth` levels of the toolchain at `directory`.

    Deeper levels are not scanned, because a .pem file there is a library's test data.
    """
    try:
        entries = list(os.scandir(directory))
    except OSError:
        return
    for entry in entries:
        if entry.is_symlink():
            continue
        is_directory = entry.is_dir()
        is_secret = is_hidden_name(entry.name, is_directory) or entry.name in ("npmrc", ".condarc")
        if is_secret or not (is_directory or entry.is_file()):
            yield entry.path
        elif is_directory and depth > 1 and entry.name not in ("lib", "include", "share", "pkgs", "ssl"):
            yield from iter_credential_paths(entry.path, depth - 1)
