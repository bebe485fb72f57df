"""The response cache. Requests are billed, so repeated and concurrent identical requests share one response."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass
from sys import getsizeof
from typing import Any, NamedTuple, cast

_ENTRY_OVERHEAD_BYTES = 300


class _CacheEntry(NamedTuple):
    value: object
    size_bytes: int
    expiry_time: float


@dataclass
class _PendingRequest:
    task: asyncio.Task[Any]
    waiter_count: int = 0


class ResponseCache:
    """An LRU cache with a size limit and a time to live. Keys and values are scalars or nested tuples."""

    def __init__(
        self, max_bytes: int, ttl_seconds: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._max_bytes = max_bytes
        self._ttl_seconds = ttl_seconds
        self._clock = clock
        self._entries: OrderedDict[Hashable, _CacheEntry] = OrderedDict()
        self._pending_requests: dict[Hashable, _PendingRequest] = {}
        self.size_bytes = 0

    async def get_or_load[T](self, key: Hashable, load_value: Callable[[], Awaitable[T]]) -> T:
        """Return the cached value for `key`, or the result of `load_value()`. Exceptions are not cached.

        Concurrent callers share one `load_value()`, which is cancelled only when all of them are.
        """
        if entry := self._entries.get(key):
            if entry.expiry_time > self._clock():
                self._entries.move_to_end(key)
                return cast(T, entry.value)
            self._remove_entry(key)
        if key not in self._pending_requests:
            task = asyncio.create_task(self._load_and_store(key, load_value))
            self._pending_requests[key] = _PendingRequest(task)
        request = self._pending_requests[key]
        request.waiter_count += 1
        try:
            return cast(T, await asyncio.shield(request.task))
        finally:
            request.waiter_count -= 1
            if not request.waiter_count:
                del self._pending_requests[key]
                request.task.cancel()

    async def _load_and_store[T](self, key: Hashable, load_value: Callable[[], Awaitable[T]]) -> T:
        value = await load_value()
        size_bytes = _measure_size(key) + _measure_size(value) + _ENTRY_OVERHEAD_BYTES
        if self._ttl_seconds and size_bytes <= self._max_bytes:
            self._remove_entry(key)
            now = self._clock()
            self._entries[key] = _CacheEntry(value, size_bytes, now + self._ttl_seconds)
            self.size_bytes += size_bytes
            while self.size_bytes > self._max_bytes or next(iter(self._entries.values())).expiry_time < now:
                self._remove_entry(next(iter(self._entries)))
        return value

    def _remove_entry(self, key: Hashable) -> None:
        if entry := self._entries.pop(key, None):
            self.size_bytes -= entry.size_bytes


def _measure_size(value: object) -> int:
    return getsizeof(value) + (sum(map(_measure_size, value)) if isinstance(value, tuple) else 0)
