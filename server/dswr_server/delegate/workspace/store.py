"""The database of one workspace's tasks, approvals and backup checksums.

These records grant permissions, so they are stored in the user's home directory, where neither a command nor
a cloned repository can write. All servers and `dswr approve` share the database.
"""

import hashlib
import json
import os
import shutil
import sqlite3
import stat
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any

from dswr_server.delegate.workspace.policy import is_within
from dswr_server.delegate.workspace.protected import is_hidden_name
from dswr_server.errors import ToolError
from dswr_server.settings.environment import get_config_directory, get_home_directory
from dswr_server.settings.routing import STATE_DIRECTORY_NAME

# Table and column names are a stored format. `kept` is a backup's path, `told` is whether the model has received
# an action's outcome, and `choices` holds the project routing entries that were set through `deepseek_routing`.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS tasks (id TEXT PRIMARY KEY, record TEXT);
CREATE TABLE IF NOT EXISTS changes (
    task TEXT, path TEXT, before TEXT, after TEXT, kept TEXT, undone DEFAULT 0);
CREATE TABLE IF NOT EXISTS actions (
    number INTEGER PRIMARY KEY AUTOINCREMENT, task TEXT, request TEXT, state TEXT, outcome TEXT,
    told DEFAULT 0);
CREATE TABLE IF NOT EXISTS choices (name TEXT, key TEXT, value TEXT, PRIMARY KEY (name, key));
"""


def get_store_directory(root: str, environ: Mapping[str, str]) -> str:
    """Return the directory in the user's home that holds the state of the workspace at `root`."""
    state_directory = os.path.realpath(os.path.join(get_home_directory(environ), STATE_DIRECTORY_NAME))
    return os.path.join(state_directory, "workspaces", hashlib.sha256(os.fsencode(root)).hexdigest()[:16])


class Store:
    def __init__(self, workspace_directory: str, environ: Mapping[str, str]) -> None:
        self.root = os.path.realpath(workspace_directory)
        self.home = os.path.realpath(get_home_directory(environ))
        self._directory = get_store_directory(self.root, environ)
        private_paths = (self.home, self._directory, os.path.realpath(get_config_directory(environ)))
        has_private_path = any(is_within(path, self.root) for path in private_paths)
        if has_private_path or is_hidden_name(os.path.basename(self.root), is_directory=True):
            raise ToolError(f"{self.root} is not a project: start the agent in a project directory")
        self._database_path = os.path.join(self._directory, "state.sqlite")

    def execute_query(self, query: str, *parameters: object) -> list[Any]:
        """Run `query` as one transaction. Return the selected rows, or the last row id for each changed row."""
        is_select = query.startswith("SELECT")
        if not os.path.exists(self._database_path):
            if is_select:
                return []
            os.makedirs(self._directory, 0o700, exist_ok=True)
        with closing(sqlite3.connect(self._database_path, timeout=30, isolation_level=None)) as database:
            database.executescript(_SCHEMA)
            cursor = database.execute(query, parameters)
            return cursor.fetchall() if is_select else [cursor.lastrowid] * cursor.rowcount

    def save_task(self, task_id: str, record: Mapping[str, Any]) -> None:
        self.execute_query("REPLACE INTO tasks VALUES (?, ?)", task_id, json.dumps(record))

    def load_task(self, task_id: str) -> dict[str, Any]:
        """Return the record of `task_id`, or raise ToolError with the ids of the latest tasks."""
        for (record,) in self.execute_query("SELECT record FROM tasks WHERE id = ?", task_id):
            return dict(json.loads(record))
        rows = self.execute_query("SELECT id FROM tasks ORDER BY rowid DESC LIMIT 5")
        hint = f"; the latest are {', '.join(row[0] for row in rows)}" if rows else ""
        raise ToolError(f"there is no task {task_id!r} in {self.root}{hint}")

    @contextmanager
    def lock_run(self, run_id: str) -> Iterator[str]:
        """Lock the task or action `run_id` against other calls and processes, and yield a scratch directory."""
        runs_directory = os.path.join(self._directory, "runs")
        os.makedirs(self._directory, 0o700, exist_ok=True)
        os.makedirs(runs_directory, exist_ok=True)
        # A scratch directory that is not locked was left by a server that was killed.
        for name in os.listdir(runs_directory):
            if not name.endswith((".lock", "-journal")):
                with suppress(ToolError), _acquire_lock(runs_directory, name):
                    remove_scratch_path(os.path.join(runs_directory, name))
        with _acquire_lock(runs_directory, run_id):
            scratch_directory = os.path.join(runs_directory, run_id)
            os.mkdir(scratch_directory)
            try:
                yield scratch_directory
            finally:
                remove_scratch_path(scratch_directory)


@contextmanager
def _acquire_lock(directory: str, run_id: str) -> Iterator[None]:
    """Hold an SQLite lock, which is portable and is released when its process exits."""
    with closing(sqlite3.connect(os.path.join(directory, f"{run_id}.lock"), timeout=0)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise ToolError(f"{run_id} is still running") from None
        yield


def remove_scratch_path(path: str) -> None:
    """Remove the file or tree at `path`, even if a command removed the permissions of its directories."""
    if os.path.islink(path) or not os.path.isdir(path):
        with suppress(FileNotFoundError):
            os.unlink(path)
        return
    with suppress(OSError, RecursionError):
        os.chmod(path, stat.S_IRWXU)
        for parent, directory_names, _ in os.walk(path):
            for directory in (os.path.join(parent, name) for name in directory_names):
                if not os.path.islink(directory):
                    os.chmod(directory, stat.S_IRWXU)
        shutil.rmtree(path)
