"""All users' mirrors: who has one, within how much memory, and when one may answer."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from cachetools import TTLCache

import metrics
from cache import Cache, Flights, StoreDownError
from service.errors import GatewayError
from service.memos.faults import renamed
from service.memos.models import Memo
from service.memos.reader import Reader
from service.mirror import heap
from service.mirror.mirror import TICK_SECONDS, Mirror, NoRoomError, Surroundings
from service.mirror.records import Records
from service.mirror.threads import Threads

T = TypeVar("T")

WAIT_SECONDS = 4.0
"""How long a call waits for a mirror before a scan answers it."""
IDLE_SECONDS = 30 * 60
_ACTIVE_SECONDS = 60
"""A mirror used this recently is not evicted for another, or the two would take turns at being built."""
_REFUSED_SECONDS = 300
_FEW_UNREAD = 100
_MANY_MEMOS = 2000


class Answer(NamedTuple, Generic[T]):
    value: T
    max_age: float
    """Seconds until the listing behind it is due for renewal."""


class Mirrors:
    def __init__(self, cache: Cache, max_bytes: int, feed_live_since: Callable[[str], float | None]) -> None:
        heap.tune()
        self._max_bytes = max_bytes
        self._around = Surroundings(cache, Threads(2), feed_live_since, self._make_room)
        self._searchers = Threads(2)
        self._held: dict[str, Mirror] = {}
        self._refused: TTLCache[str, bool] = TTLCache(10_000, _REFUSED_SECONDS)
        self._work: Flights[Any] = Flights()
        self._keeper = asyncio.create_task(self._keep())
        metrics.MIRRORS.set_function(lambda: len(self._held))
        metrics.MIRROR_BYTES.set_function(self._bytes)
        metrics.MIRROR_MEMOS.set_function(lambda: sum(len(mirror.records.memos) for mirror in self._all()))
        metrics.MIRROR_AGE.set_function(
            lambda: max((time.monotonic() - each.listed_at for each in self._all() if each.listed_at > 0), default=0)
        )

    def _all(self) -> list[Mirror]:
        return list(self._held.values())

    def _bytes(self) -> int:
        return sum(mirror.records.bytes for mirror in self._all())

    def could_serve(self, user: str) -> bool:
        cache = self._around.cache
        return bool(cache.ttl and self._max_bytes) and cache.store.available and user not in self._refused

    async def _of(self, reader: Reader) -> Mirror | None:
        while (mirror := self._held.get(reader.user)) and reader.token not in mirror.tokens:
            if await _same_account(mirror.reader, reader):
                mirror.tokens[reader.token] = True
            else:
                self._evict(mirror, "replaced")
        if not self.could_serve(reader.user):
            return None
        if mirror is None:
            mirror = self._held[reader.user] = Mirror(reader, self._around)
        mirror.tokens[reader.token], mirror.reader, mirror.used = True, reader, time.monotonic()
        return mirror

    async def memo(self, reader: Reader, generation: bytes | None, uid: str) -> Answer[Memo] | None:
        """One of the caller's memos, if the mirror has it at once. Memos answers as fast as waiting would."""
        asked = time.monotonic()
        if (mirror := await self._of(reader)) is None:
            return None
        if not mirror.is_listed(asked):
            mirror.listing(awaited=False)
            return None
        with suppress(StoreDownError):
            async with mirror.lock:
                await mirror.poll(generation)
                if mirror.is_listed(asked) and (memo := mirror.current(uid)):
                    return Answer(memo, mirror.due - time.monotonic())
        return None

    async def ask(
        self,
        reader: Reader,
        generation: bytes | None,
        question: Callable[[Records, bool], T],
        *,
        comments: bool = False,
        slow: bool = False,
    ) -> Answer[T] | None:
        """What `question` makes of the caller's current records and of whether they lack comments.

        None if there is no mirror in time. `generation` is the caller's, as read in this call.
        A `slow` question may read every memo's text.
        """
        asked = time.monotonic()
        until = asked + min(WAIT_SECONDS, reader.deadline.left / 4)
        try:
            while mirror := await self._of(reader):
                if mirror.is_listed(asked) and mirror.is_settled(generation) and not (slow and _is_large(mirror)):
                    return Answer(question(mirror.records, False), mirror.due - time.monotonic())
                # In a task of its own, since indexing must not be left half done by a caller who gives up.
                work = partial(self._answer, mirror, reader, question, asked, until if comments else 0, slow)
                outcome: Answer[T] | asyncio.Task[None] | None = await self._work.run(object(), work)
                if not isinstance(outcome, asyncio.Task):
                    return outcome
                await asyncio.wait([outcome], timeout=max(until - time.monotonic(), 0))
                if time.monotonic() >= until and not (comments and mirror.is_listed(asked)):
                    break
        except (StoreDownError, NoRoomError):
            pass
        except GatewayError as error:
            if error.code != "unavailable":  # a scan may yet succeed, or else fails in its own words
                raise
        return None

    async def _answer(
        self,
        mirror: Mirror,
        reader: Reader,
        question: Callable[[Records, bool], T],
        asked: float,
        comments_until: float,
        slow: bool,
    ) -> Answer[T] | asyncio.Task[None] | None:
        """The answer, or the work to wait for first, or None if that has just failed."""
        if not mirror.is_listed(asked):
            return mirror.listing(awaited=True)
        async with mirror.lock:
            await mirror.poll()
            if not mirror.is_listed(asked):
                return mirror.listing(awaited=True)
            await mirror.catch_up(reader)
            commenting = mirror.commenting()
            if commenting and len(mirror.unread) <= _FEW_UNREAD and time.monotonic() < comments_until:
                return commenting
            records, lacking = mirror.records, mirror.lacks_comments
            if slow and _is_large(mirror):
                value = await self._searchers.run(lambda: question(records, lacking))
            else:
                value = question(records, lacking)
            return Answer(value, 0 if lacking and comments_until else mirror.due - time.monotonic())

    def _make_room(self, growing: Mirror) -> None:
        if (over := self._bytes() - self._max_bytes) <= 0:
            return
        idle = [each for each in self._all() if each is not growing and each.used < time.monotonic() - _ACTIVE_SECONDS]
        if sum(each.records.bytes for each in idle) < over:
            self._refused[growing.reader.user] = True
            self._evict(growing, "no_room")
            raise NoRoomError
        for mirror in sorted(idle, key=lambda each: each.used):
            if self._bytes() > self._max_bytes:
                self._evict(mirror, "memory")

    def _evict(self, mirror: Mirror, reason: str) -> None:
        mirror.close()
        if mirror in self._all():
            del self._held[mirror.reader.user]
            metrics.MIRROR_EVICTIONS.labels(reason).inc()
            asyncio.get_running_loop().call_later(1, heap.trim)

    async def _keep(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            for mirror in self._all():
                if time.monotonic() - mirror.used > IDLE_SECONDS:
                    self._evict(mirror, "idle")
                else:
                    mirror.renew_if_due()

    async def close(self) -> None:
        self._keeper.cancel()
        await self._work.abandon()
        await asyncio.wait([self._keeper, *(task for mirror in self._all() for task in mirror.close())])


def _is_large(mirror: Mirror) -> bool:
    return len(mirror.records.memos) > _MANY_MEMOS


async def _same_account(known: Reader, new: Reader) -> bool:
    """A user name can be given up and taken by another. Two tokens that have it now are of one account."""
    if await new.instance.whose(new.token, new.deadline) != new.user:
        raise renamed()
    try:
        return await new.instance.whose(known.token, new.deadline) == new.user
    except GatewayError as error:
        if error.code != "unauthorized":
            raise
        return False
