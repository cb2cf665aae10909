"""The store inside one process."""

import os
import time
from collections import deque
from collections.abc import Collection
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple

from cachetools import LRUCache, TLRUCache, TTLCache

import metrics
from cache.locks import Locks
from cache.store import LOG_LENGTH, MARK_SECONDS, Change, Slot, changed_between, logged

MAX_BYTES = 32 * 2**20
_ENTRY_OVERHEAD = 600  # key, tuple and cachetools' own records
_MAX_OWNERS = 10_000
_MAX_LOGS = 256
_MAX_MARKS = 50_000


class _Entry(NamedTuple):
    generation: bytes
    value: bytes
    expires: float


def _weight(entry: _Entry) -> int:
    return len(entry.value) + _ENTRY_OVERHEAD


class MemoryStore:
    name = "memory"
    available = True

    def __init__(self, max_bytes: int = MAX_BYTES) -> None:
        self._entries: TLRUCache[str, _Entry] = TLRUCache(
            max_bytes, ttu=lambda _key, entry, _now: entry.expires, getsizeof=_weight
        )
        self._generations: LRUCache[str, bytes] = LRUCache(_MAX_OWNERS)
        self._logs: LRUCache[str, deque[Change]] = LRUCache(_MAX_LOGS)
        self._marks: TTLCache[str, bool] = TTLCache(_MAX_MARKS, MARK_SECONDS)
        self._locks = Locks()
        metrics.CACHE_BYTES.set_function(lambda: self._entries.currsize)

    def _generation(self, owner: str) -> bytes:
        generation = self._generations.get(owner)
        if generation is None:
            generation = self._generations[owner] = os.urandom(12)
        return generation

    async def read(self, slot: Slot) -> tuple[bytes, bytes | None]:
        generation = self._generation(slot.owner)
        entry = self._entries.get(slot.key)
        return generation, entry.value if entry and entry.generation == generation else None

    def write(self, slot: Slot, generation: bytes, value: bytes, ttl: float) -> None:
        # A copy: orjson's results keep their whole buffer, which for a small one is ten times its length.
        entry = _Entry(generation, bytes(memoryview(value)), time.monotonic() + ttl)
        if _weight(entry) <= self._entries.maxsize:
            self._entries[slot.key] = entry

    async def invalidate(self, owner: str, names: Collection[str]) -> None:
        change = Change(self._generation(owner), os.urandom(12), logged(names))
        self._generations[owner] = change.after
        self._logs.setdefault(owner, deque(maxlen=LOG_LENGTH)).append(change)

    async def changes(self, owner: str, since: bytes) -> tuple[bytes, set[str]]:
        current = self._generation(owner)
        return current, changed_between(() if since == current else self._logs.get(owner, ()), since, current)

    async def mark(self, key: str) -> None:
        self._marks[key] = True

    async def is_marked(self, key: str) -> bool:
        return key in self._marks

    def lock(self, name: str, deadline: float) -> AbstractAsyncContextManager[None]:
        return self._locks.hold(name, deadline)
