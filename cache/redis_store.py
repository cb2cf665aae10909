"""The store that replicas share.

A generation here is a global epoch followed by the owner's own value. Each new connection first replaces the epoch.
That outdates all that a write missed while Redis was away, and all that Redis brings back from an old snapshot.
"""

import asyncio
import math
import random
import secrets
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress

from cache.locks import Locks
from cache.redis_link import Link, Send
from cache.sealing import key_for, seal, unseal
from cache.store import LOG_LENGTH, MARK_SECONDS, Change, Slot, StoreDownError, changed_between, logged

_EPOCH = key_for("epoch", "")
_KEEP_SECONDS = 7 * 24 * 3600
"""Every key expires, so that any eviction policy can make room and a retired gateway leaves nothing behind."""
_MAX_VALUE = 2**20
_LEASE_MS = 5000
"""How long a lock outlives a replica that died with it. A living one renews it."""

_INVALIDATE = f"""
local before = redis.call('GET', KEYS[1]) or '-'
redis.call('SET', KEYS[1], ARGV[1], 'EX', {_KEEP_SECONDS})
redis.call('RPUSH', KEYS[2], before .. ' ' .. ARGV[1] .. ' ' .. ARGV[2])
redis.call('LTRIM', KEYS[2], -{LOG_LENGTH}, -1)
redis.call('EXPIRE', KEYS[2], {_KEEP_SECONDS})
"""
_SET_LEASE = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end"


def _random() -> bytes:
    return secrets.token_hex(12).encode()


class RedisStore:
    name = "redis"

    def __init__(self, url: str) -> None:
        self.link = Link(url, "cache", "Reads go to Memos, and changes of text are refused.", self._replace_epoch)
        self._missed = False
        self._queues = Locks()

    @property
    def available(self) -> bool:
        return self.link.up

    async def _replace_epoch(self, send: Send) -> None:
        self._missed = True
        while self._missed:  # a write may end while the command is under way
            self._missed = False
            await send("SET", _EPOCH, _random(), "EX", _KEEP_SECONDS)

    async def _generation(self, owner_key: bytes, epoch: bytes | None, own: bytes | None) -> bytes:
        """The generation from what was read, or a new one where a part is missing."""
        if epoch is None or own is None:
            creations = [("SET", key, _random(), "NX", "EX", _KEEP_SECONDS) for key in (_EPOCH, owner_key)]
            *_, (epoch, own) = await self.link.pipeline(*creations, ("MGET", _EPOCH, owner_key))
        return (epoch or _random()) + (own or _random())

    async def read(self, slot: Slot) -> tuple[bytes, bytes | None]:
        owner_key, key = key_for("generation", slot.owner), key_for("entry", slot.key)
        epoch, own, entry = await self.link.call("MGET", _EPOCH, owner_key, key)
        generation = await self._generation(owner_key, epoch, own)
        if entry is None or not entry.startswith(generation):
            return generation, None
        return generation, unseal(slot.secret, entry[len(generation) :], key + generation)

    def write(self, slot: Slot, generation: bytes, value: bytes, ttl: float) -> None:
        if len(value) <= _MAX_VALUE:
            key = key_for("entry", slot.key)
            entry = generation + seal(slot.secret, value, key + generation)
            self.link.tell("SET", key, entry, "PX", math.ceil(ttl * 1000))

    async def invalidate(self, owner: str, names: Collection[str]) -> None:
        keys = key_for("generation", owner), key_for("log", owner)
        try:
            await self.link.call("EVAL", _INVALIDATE, 2, *keys, _random(), " ".join(logged(names)))
        except StoreDownError:
            self._missed = True

    async def changes(self, owner: str, since: bytes) -> tuple[bytes, set[str]]:
        owner_key = key_for("generation", owner)
        epoch, own = await self.link.call("MGET", _EPOCH, owner_key)
        current = await self._generation(owner_key, epoch, own)
        log = []
        if epoch and current != since:
            for line in await self.link.call("LRANGE", key_for("log", owner), 0, -1):
                before, _, rest = line.partition(b" ")
                after, _, names = rest.partition(b" ")
                log.append(Change(epoch + before, epoch + after, names.decode(errors="replace").split()))
                if epoch + after == current:  # later lines are for the next call
                    break
        return current, changed_between(log, since, current)

    async def mark(self, key: str) -> None:
        with suppress(StoreDownError):
            await self.link.call("SET", key_for("mark", key), 1, "EX", MARK_SECONDS)

    async def is_marked(self, key: str) -> bool:
        return bool(await self.link.call("EXISTS", key_for("mark", key)))

    @asynccontextmanager
    async def lock(self, name: str, deadline: float) -> AsyncIterator[None]:
        key, holder = key_for("lock", name), _random()

        async def lease(milliseconds: int) -> None:
            with suppress(StoreDownError):
                await self.link.call("EVAL", _SET_LEASE, 1, key, holder, milliseconds)

        async def renew() -> None:
            while True:
                await asyncio.sleep(_LEASE_MS / 5000)
                await lease(_LEASE_MS)

        # This replica's callers queue among themselves, so that only one of them polls.
        async with self._queues.hold(name, deadline):
            renewal = asyncio.create_task(renew())
            try:
                async with asyncio.timeout_at(deadline):
                    while not await self.link.call("SET", key, holder, "NX", "PX", _LEASE_MS):  # noqa: ASYNC110
                        await asyncio.sleep(random.uniform(0.002, 0.01))
                yield
            finally:
                renewal.cancel()
                await lease(0)
