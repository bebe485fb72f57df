"""Whether the running dswr stays installed after this run, so that agents can use it in place of a runtime."""

import os
import sys

from dswr.packages.runtime.layout import BUILD_FILE_NAME, get_command_path

TEMPORARY_DIRECTORIES = ("/tmp", "/var/tmp", "/var/folders")
TEMPORARY_DIRECTORY_VARIABLES = ("TMPDIR", "TEMP", "TMP", "XDG_CACHE_HOME")


def find_persistent_command() -> str | None:
    """Return the path of the running dswr's script, however it was invoked, or None if it is temporary."""
    if os.path.isfile(os.path.join(sys.prefix, BUILD_FILE_NAME)):
        return get_command_path(os.path.dirname(sys.prefix))
    name = "dswr.exe" if sys.platform == "win32" else "dswr"
    script = os.path.join(os.path.dirname(sys.executable), name)
    if sys.prefix == sys.base_prefix and os.path.basename(sys.argv[0]) == name:
        # Outside a virtual environment, pip installs scripts in one of several directories.
        script = os.path.realpath(sys.argv[0])
    if not os.path.isfile(script) or _is_temporary(script):
        return None
    return script.replace(os.sep, "/")


def _is_temporary(script: str) -> bool:
    configured_directories = filter(None, map(os.environ.get, TEMPORARY_DIRECTORY_VARIABLES))
    temporary_directories = set(map(os.path.realpath, [*TEMPORARY_DIRECTORIES, *configured_directories]))
    # Start above the virtual environment, because uv puts a CACHEDIR.TAG in persistent ones too.
    directory = os.path.realpath(os.path.join(script, "..", ".."))
    while directory != (directory := os.path.dirname(directory)):
        if directory in temporary_directories or os.path.basename(directory) in (".cache", "Caches"):
            return True
        if os.path.exists(os.path.join(directory, "CACHEDIR.TAG")):
            return True
    return False
