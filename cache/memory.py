"""The store inside one process."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple
from weakref import WeakValueDictionary

from cachetools import LRUCache, TLRUCache, TTLCache

import metrics

MAX_BYTES = 32 * 2**20
_ENTRY_OVERHEAD = 600  # key, tuple and cachetools' own records
_MAX_OWNERS = 10_000
_MAX_MARKS = 50_000
_MARK_SECONDS = 24 * 3600


class _Entry(NamedTuple):
    generation: bytes
    value: bytes
    expires: float


def _weight(entry: _Entry) -> int:
    return len(entry.value) + _ENTRY_OVERHEAD


class MemoryStore:
    name = "memory"

    def __init__(self, max_bytes: int = MAX_BYTES) -> None:
        self._entries: TLRUCache[str, _Entry] = TLRUCache(
            max_bytes, ttu=lambda _key, entry, _now: entry.expires, getsizeof=_weight
        )
        self._generations: LRUCache[str, bytes] = LRUCache(_MAX_OWNERS)
        self._marks: TTLCache[str, bool] = TTLCache(_MAX_MARKS, _MARK_SECONDS)
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        metrics.CACHE_BYTES.set_function(lambda: self._entries.currsize)

    async def read(self, owner: str, key: str) -> tuple[bytes, bytes | None]:
        generation = self._generations.get(owner)
        if generation is None:
            generation = self._generations[owner] = os.urandom(12)
        entry = self._entries.get(key)
        return generation, entry.value if entry and entry.generation == generation else None

    async def write(self, key: str, generation: bytes, value: bytes, ttl: float) -> None:
        entry = _Entry(generation, value, time.monotonic() + ttl)
        if _weight(entry) <= self._entries.maxsize:
            self._entries[key] = entry

    async def invalidate(self, owner: str) -> None:
        self._generations.pop(owner, None)

    async def mark(self, key: str) -> None:
        self._marks[key] = True

    async def is_marked(self, key: str) -> bool:
        return key in self._marks

    @asynccontextmanager
    async def lock(self, name: str, deadline: float) -> AsyncIterator[None]:
        lock = self._locks.setdefault(name, asyncio.Lock())
        async with asyncio.timeout_at(deadline):
            await lock.acquire()
        try:
            yield
        finally:
            lock.release()
