"""Reading through a store."""

import time
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from typing import NamedTuple

import metrics
from cache.flights import Flights
from cache.store import Slot, Store, StoreDownError


class Filled(NamedTuple):
    value: bytes
    max_age: float = float("inf")
    """Seconds, where this value must go before the cache's own time is up."""


Fill = Callable[[bytes | None], Awaitable[Filled]]
"""Takes the owner's generation as just read, if it was."""


class Cache:
    def __init__(self, store: Store, ttl: float) -> None:
        self.store = store
        self.ttl = ttl
        self._fills: Flights[bytes] = Flights()
        self._lookups = {
            result: metrics.CACHE_LOOKUPS.labels(store.name, result) for result in ("hit", "miss", "shared", "bypass")
        }
        self._invalidations = {cause: metrics.CACHE_INVALIDATIONS.labels(cause) for cause in ("write", "feed")}

    async def read(self, slot: Slot, fill: Fill) -> bytes:
        """The value in the slot, from `fill` if there is no current one. A failure is never kept."""
        if not self.ttl:
            return (await fill(None)).value
        try:
            generation, value = await self.store.read(slot)
        except StoreDownError:
            # Nor can fills be shared: without a generation, one could have begun before another replica's write.
            self._lookups["bypass"].inc()
            return (await fill(None)).value
        if value is not None:
            self._lookups["hit"].inc()
            return value
        # With the generation in the key, a read that follows a write never joins a fill that began before it.
        flight = (slot.key, generation)
        self._lookups["shared" if flight in self._fills else "miss"].inc()
        return await self._fills.run(flight, lambda: self._fill(slot, generation, fill))

    async def _fill(self, slot: Slot, generation: bytes, fill: Fill) -> bytes:
        started = time.monotonic()
        value, max_age = await fill(generation)
        # A value is as old as the first request behind it.
        ttl = min(self.ttl, max_age) - (time.monotonic() - started)
        if ttl > 0:
            self.store.write(slot, generation, value, ttl)
        return value

    async def keep(self, slot: Slot, value: bytes, ttl: float) -> None:
        """Store, if possible, a value that cannot be worked out again, for `peek`."""
        with suppress(StoreDownError):
            self.store.write(slot, (await self.store.read(slot))[0], value, ttl)

    async def peek(self, slot: Slot) -> bytes | None:
        with suppress(StoreDownError):
            return (await self.store.read(slot))[1]
        return None

    async def invalidate(self, owner: str, names: Collection[str], cause: str = "write") -> None:
        self._invalidations[cause].inc()
        await self.store.invalidate(owner, names)

    async def close(self) -> None:
        await self._fills.abandon()
