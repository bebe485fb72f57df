"""The objects that all calls in one workspace share, for the lifetime of the process."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from anyio.to_thread import run_sync

from dswr_server.delegate.agent.actions import Action
from dswr_server.delegate.agent.approvals import ApprovalQueue
from dswr_server.delegate.sandbox.git_history import GitHistory
from dswr_server.delegate.sandbox.runner import CommandRunner
from dswr_server.delegate.workspace.discovery import build_path_policy
from dswr_server.delegate.workspace.files import FileTools
from dswr_server.delegate.workspace.journal import Journal
from dswr_server.delegate.workspace.policy import PathPolicy, remove_from_import_path
from dswr_server.delegate.workspace.store import Store
from dswr_server.settings.resolver import Settings


class WorkspaceContext:
    def __init__(self, directory: str, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(directory, settings.environ)
        remove_from_import_path(self.store.root)
        self.queue = ApprovalQueue(self.store)
        self._path_owners: dict[str, FileTools] = {}
        self._git_history = GitHistory()

    @asynccontextmanager
    async def open_runner(self, run_id: str) -> AsyncIterator[CommandRunner]:
        """Lock the task or action `run_id`, and yield a runner with an up-to-date path policy."""
        with self.store.lock_run(run_id) as scratch_directory:
            policy = await run_sync(build_path_policy, self.store.root)
            yield CommandRunner(policy, scratch_directory, self.settings, self._git_history)

    def create_file_tools(self, policy: PathPolicy, task_id: str) -> FileTools:
        return FileTools(policy, Journal(self.store, task_id), self._path_owners)

    async def apply_decision(self, action: Action, is_approved: bool) -> str:
        """Execute or refuse `action` outside a run of its task, and return a description of the outcome."""
        if not is_approved:
            self.queue.refuse_action(action)
            return f"{action}\nRefused."
        async with self.open_runner(action.id) as runner:
            with self.create_file_tools(runner.policy, action.task_id) as file_tools:
                return f"{action}\n{await self.queue.execute_action(action, runner, file_tools)}"
