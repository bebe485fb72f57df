"""The state of a task, and the record that stores it between calls."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from dswr_server.delegate.agent.chat import Message, Usage
from dswr_server.delegate.sandbox.runner import CommandResult
from dswr_server.settings.routing import READ_ONLY_TYPES

# The keys of a stored record, each with its attribute. The keys must not change, as old records are still read.
_THREAD_ATTRIBUTES = frozendict(
    area="area",
    messages="messages",
    status="status",
    error="error",
    summary="summary",
    steps="step_count",
    compactions="compaction_count",
    compacted_at="tokens_after_compaction",
)
_USAGE_ATTRIBUTES = frozendict(
    hit="cached_input_tokens", miss="uncached_input_tokens", output="output_tokens", dollars="cost_dollars"
)


@dataclass
class Thread:
    """One conversation with the model, for a whole task or for one of its areas."""

    area: str
    messages: list[Message] = field(default_factory=list)
    status: str = "interrupted"  # replaced when a call ends normally
    error: str = ""
    summary: str = ""
    step_count: int = 0
    compaction_count: int = 0
    tokens_after_compaction: int = 0  # the prompt size after the last compaction; -1 until it is measured


@dataclass
class Task:
    id: str
    type: str
    model: str
    threads: list[Thread]
    usage: Usage = field(default_factory=Usage)
    command_results: list[CommandResult] = field(default_factory=list)

    @property
    def is_read_only(self) -> bool:
        return self.type in READ_ONLY_TYPES


def serialize_task(task: Task) -> dict[str, Any]:
    return {
        "id": task.id,
        "type": task.type,
        "model": task.model,
        "threads": [_serialize_attributes(thread, _THREAD_ATTRIBUTES) for thread in task.threads],
        "usage": _serialize_attributes(task.usage, _USAGE_ATTRIBUTES),
        "results": task.command_results,
    }


def deserialize_task(record: Mapping[str, Any]) -> Task:
    return Task(
        record["id"],
        record["type"],
        record["model"],
        [Thread(**_map_keys(thread, _THREAD_ATTRIBUTES)) for thread in record["threads"]],
        Usage(**_map_keys(record["usage"], _USAGE_ATTRIBUTES)),
        [CommandResult(*result) for result in record["results"]],
    )


def _serialize_attributes(instance: object, attributes: Mapping[str, str]) -> dict[str, Any]:
    return {key: getattr(instance, attribute) for key, attribute in attributes.items()}


def _map_keys(record: Mapping[str, Any], attributes: Mapping[str, str]) -> dict[str, Any]:
    return {attributes[key]: value for key, value in record.items()}
