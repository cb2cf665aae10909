"""Keeping one user's records in step with Memos: by the change log, and by listing all again."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import get_args

from cachetools import LRUCache

import metrics
from cache import EVERYTHING, Cache, StoreDownError
from service.errors import GatewayError
from service.memos.deadline import EachRequest
from service.memos.filters import Listing
from service.memos.lanes import Lane
from service.memos.models import Memo, State
from service.memos.reader import Reader
from service.memos.scan import MAX_PAGE, scan
from service.mirror.records import Records
from service.mirror.threads import Threads

log = logging.getLogger(__name__)

BURST = 32
"""With more changes than this, and one more for each 2,000 memos, a listing is quicker than fetching each."""
TICK_SECONDS = 0.25
"""How often mirrors are looked at for renewal."""
_TURN = 200
"""Memos taken in before other callers get a turn."""
_DUTY = 50
_RETRY_SECONDS = 2


class NoRoomError(Exception):
    """The mirror would outgrow the memory allowed."""


@dataclass(frozen=True)
class Surroundings:
    """What all mirrors share."""

    cache: Cache
    threads: Threads
    feed_live_since: Callable[[str], float | None]
    make_room: Callable[["Mirror"], None]
    """Raises NoRoomError."""


class Mirror:
    """Times are monotonic. The index changes, and is searched, only under `lock`."""

    def __init__(self, reader: Reader, around: Surroundings) -> None:
        self.reader = reader
        """The latest caller's: work in the background uses that token."""
        self.tokens: LRUCache[str, bool] = LRUCache(64)
        """Those known to be of the account that it mirrors."""
        self.used = time.monotonic()
        self.records = Records()
        self.lock = asyncio.Lock()
        self.listed_at = -math.inf
        """When the last complete listing began."""
        self.unread: set[str] = set()
        """Memos whose comments are yet to be fetched."""
        self._around = around
        self._generation = b""
        self._gaps, self._gaps_listed = 1, 0
        """How often track was lost of what changed, and how many of those times a listing has made up for."""
        self._announced: set[str] = set()
        self._fetched_meanwhile: set[str] = set()
        self._cost = 0.0
        self._failed_at = -math.inf
        self._listing: asyncio.Task[None] | None = None
        self._indexing: asyncio.Task[None] | None = None
        self._commenting: asyncio.Task[None] | None = None

    @property
    def _followed(self) -> bool:
        """Whether the feed has been unbroken since the last listing began."""
        since = self._around.feed_live_since(self.reader.user)
        return since is not None and since <= self.listed_at

    @property
    def due(self) -> float:
        """When the listing is due for renewal."""
        ttl = self._around.cache.ttl
        return self.listed_at + (max(ttl, _DUTY * self._cost) if self._followed else ttl)

    def is_listed(self, asked: float) -> bool:
        """Whether the listing is good enough for a call that began at that time."""
        if self._gaps_listed < self._gaps:
            return False
        if self._followed:  # a renewal runs in the background; only one that is long overdue is waited for
            return asked < self.due + (self.due - self.listed_at)
        return self._around.feed_live_since(self.reader.user) is None and asked <= self.due

    def is_settled(self, generation: bytes | None) -> bool:
        """Whether all up to that generation is fetched and indexed, and nothing is being changed."""
        waiting = self.lock.locked() or self._announced or self.records.unindexed or self.lacks_comments
        return generation == self._generation and not waiting

    async def poll(self, generation: bytes | None = None) -> None:
        """Read the change log, unless it is read up to that generation. Call under `lock`; raises StoreDownError."""
        if generation == self._generation:
            return
        self._generation, names = await self._around.cache.store.changes(self.reader.user, self._generation)
        for name in names - {EVERYTHING}:
            if parent := self.records.parents.get(name):
                self.unread.add(parent)
            self._announced.add(parent or name)
        if EVERYTHING in names:
            self.unread.update(self.records.comments)
        if EVERYTHING in names or len(self._announced) > BURST + len(self.records.memos) // 2000:
            self._lose_track()

    def _lose_track(self) -> None:
        self._gaps += 1
        self._announced.clear()

    def current(self, uid: str) -> Memo | None:
        """The memo, if it is here and no change to it is waiting."""
        return None if uid in self._announced else self.records.get(uid)

    async def catch_up(self, reader: Reader) -> None:
        """Fetch what the change log named, and index it. Call under `lock`."""

        async def fetch(uid: str) -> None:
            self._fetched_meanwhile.add(uid)
            memo = await reader.get(uid)
            if memo and memo.creator == reader.user and memo.parent is None:
                self._put(memo)
            else:
                self.records.remove(uid)
            self._announced.discard(uid)

        if self._announced:
            for failure in filter(None, await asyncio.gather(*map(fetch, self._announced), return_exceptions=True)):
                if isinstance(failure, GatewayError) and failure.code not in ("unauthorized", "rate_limited"):
                    self._lose_track()  # so that one memo that Memos cannot give does not block the mirror for good
                raise failure
            self._around.make_room(self)
        await self._index()

    async def _index(self) -> None:
        if self.records.unindexed:
            try:
                await self._around.threads.run(self.records.indexing())
            except Exception:
                self.records = Records()
                self._lose_track()
                raise

    def _put(self, memo: Memo) -> None:
        old = self.records.get(memo.uid)
        if memo.comments and (old is None or old.comments != memo.comments):
            self.unread.add(memo.uid)
        self.records.put(memo)

    def _in_background(self, lane: Lane) -> Reader:
        return replace(self.reader, deadline=EachRequest(self.reader.deadline.seconds), lane=lane)

    def listing(self, *, awaited: bool) -> asyncio.Task[None] | None:
        """The listing under way, or a new one. None just after a failure, which Memos is spared a repeat of."""
        if self._listing is None and time.monotonic() > self._failed_at + _RETRY_SECONDS:
            lanes = self.reader.instance.client.lanes
            self._listing = asyncio.create_task(self._list(lanes.builds if awaited else lanes.background))
        return self._listing

    def renew_if_due(self) -> None:
        if self._followed and time.monotonic() > self.due - 2 * self._cost - TICK_SECONDS:
            self.listing(awaited=False)

    async def _list(self, lane: Lane) -> None:
        kind = "renewal" if self.listed_at > -math.inf else "build"
        try:
            with metrics.MIRROR_SECONDS.labels(kind).time():
                await self._list_all(self._in_background(lane))
        except Exception as failure:
            self._note(failure)
        finally:
            self._listing = None

    async def _list_all(self, reader: Reader) -> None:
        """Calls may be answered meanwhile. A memo that they fetch is newer than the listing's, and is left alone."""
        async with self.lock:
            await self.poll()
            if not self._followed:  # only the feed tells of an edit to a comment
                self.unread.update(self.records.comments)
            if not self.is_listed(time.monotonic()):
                self._lose_track()
            began, gaps, self._fetched_meanwhile = time.monotonic(), self._gaps, set()
        listed = set()
        for state in get_args(State):
            async for memo in scan(reader, [Listing(reader.user, state)]):
                listed.add(memo.uid)
                if memo.uid not in self._fetched_meanwhile:
                    self._put(memo)
                if len(listed) % _TURN == 0:
                    await asyncio.sleep(0)
                if len(listed) % MAX_PAGE == 0:
                    self._around.make_room(self)
                    self._index_meanwhile()
            self._index_meanwhile()
        async with self.lock:
            for uid in self.records.numbers.keys() - listed - self._fetched_meanwhile:
                self.records.remove(uid)
            self._around.make_room(self)
            await self._index()
            await self._around.threads.run(self.records.index.vocabulary)  # or the first search would wait for it
            self._gaps_listed, self.listed_at, self._cost = gaps, began, time.monotonic() - began
        self.commenting()

    def _index_meanwhile(self) -> None:
        """Index what has come so far, before a search has to wait for that."""

        async def index() -> None:
            try:
                async with self.lock:
                    await self._index()
            except Exception as failure:
                self._note(failure)

        if self._indexing is None or self._indexing.done():
            self._indexing = asyncio.create_task(index())

    def commenting(self) -> asyncio.Task[None] | None:
        """The fetching of comments, if any are unread. They cost a request for each memo."""
        if self.unread and self._commenting is None and time.monotonic() > self._failed_at + _RETRY_SECONDS:
            self._commenting = asyncio.create_task(self._read_comments())
        return self._commenting

    @property
    def lacks_comments(self) -> bool:
        return bool(self.unread or self._commenting)

    async def _read_comments(self) -> None:
        uid = ""
        try:
            while self.unread:
                if (memo := self.records.get(uid := self.unread.pop())) and memo.comments:
                    reader = self._in_background(self.reader.instance.client.lanes.builds)
                    comments = await reader.comments(uid)
                    async with self.lock:
                        if self.records.get(uid):
                            self.records.put_comments(uid, comments)
                    self._around.make_room(self)
            self._index_meanwhile()
        except Exception as failure:
            self.unread.add(uid)
            self._note(failure)
        finally:
            self._commenting = None

    def _note(self, failure: BaseException) -> None:
        """Background work has no caller to tell: those who wait for it ask Memos themselves."""
        self._failed_at = max(self._failed_at, time.monotonic())
        metrics.MIRROR_FAILURES.inc()
        if not isinstance(failure, GatewayError | StoreDownError | NoRoomError):
            log.error("A mirror failed.", exc_info=failure)

    def close(self) -> list[asyncio.Task[None]]:
        """Stop its work, and give the tasks that are ending."""
        self._failed_at = math.inf
        tasks = [task for task in (self._listing, self._indexing, self._commenting) if task]
        for task in tasks:
            task.cancel()
        return tasks
