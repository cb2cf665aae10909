"""Following Memos' change feed for those who have called lately, so that an edit made elsewhere shows at once.

Events are only hints. Without them, cached replies are as fresh as their time to live.
"""

import asyncio
import logging
import random
import time
from contextlib import aclosing
from contextvars import Context
from dataclasses import dataclass, field

import metrics
from cache import EVERYTHING, Cache
from service.errors import GatewayError
from service.memos import feed
from service.memos.deadline import Deadline
from service.memos.instance import Instance

log = logging.getLogger(__name__)

MAX_STREAMS = 256
IDLE_SECONDS = 15 * 60
CHECK_SECONDS = 30
"""How often a stream's token is checked. Memos itself does so only at the start."""
_FIRST_WAIT = 0.2
_FIRST_RETRY, _LAST_RETRY = 0.25, 15


@dataclass(eq=False)
class _Stream:
    token: str = field(repr=False)
    used: float
    live_since: float | None = None
    tried: asyncio.Event = field(default_factory=asyncio.Event)
    task: asyncio.Task[None] = field(init=False)


class Feeds:
    def __init__(self, instance: Instance, cache: Cache) -> None:
        self._instance = instance
        self._cache = cache
        self._streams: dict[str, _Stream] = {}
        self._warned = False
        for state, live in (("live", True), ("down", False)):
            metrics.FEED_STREAMS.labels(state).set_function(lambda live=live: self.count(live))  # type: ignore[misc]

    def count(self, live: bool) -> int:
        return sum(live == (stream.live_since is not None) for stream in self._streams.values())

    def live_since(self, user: str) -> float | None:
        """Since when, in monotonic time, no event for the user can have been missed."""
        stream = self._streams.get(user)
        return stream.live_since if stream else None

    async def follow(self, user: str, token: str) -> None:
        """Note a call with a good token. The first waits a moment for the feed, whose start outdates what it reads."""
        now = time.monotonic()
        stream = self._streams.get(user)
        if stream is None:
            if not self._cache.ttl or len(self._streams) >= MAX_STREAMS:
                return
            stream = self._streams[user] = _Stream(token, now)
            stream.task = asyncio.create_task(self._run(user, stream), context=Context())  # it outlives the request
            asyncio.get_running_loop().call_later(_FIRST_WAIT, stream.tried.set)
        stream.token, stream.used = token, now
        await stream.tried.wait()

    async def close(self) -> None:
        tasks = [stream.task for stream in self._streams.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _run(self, user: str, stream: _Stream) -> None:
        try:
            async with asyncio.TaskGroup() as group:
                listening = group.create_task(self._listen(user, stream))
                while await self._still_wanted(user, stream):
                    pass
                listening.cancel()
        finally:
            del self._streams[user]

    async def _still_wanted(self, user: str, stream: _Stream) -> bool:
        await asyncio.sleep(CHECK_SECONDS)
        idle = time.monotonic() - stream.used
        if idle < CHECK_SECONDS or idle > IDLE_SECONDS:  # a call since the last check proves a good token
            return idle <= IDLE_SECONDS
        try:
            return await self._instance.whose(stream.token, Deadline(10)) == user
        except GatewayError as error:
            return error.code != "unauthorized"

    async def _listen(self, user: str, stream: _Stream) -> None:
        pause = _FIRST_RETRY
        while True:
            try:
                async with aclosing(feed.follow(self._instance.client, stream.token)) as bursts:
                    # The first names nothing, but outdates what was cached while no feed was followed.
                    async for uids in bursts:
                        await self._cache.invalidate(user, {EVERYTHING} if uids is None else uids, "feed")
                        if stream.live_since is None:
                            stream.live_since, self._warned = time.monotonic(), False
                            stream.tried.set()
            except feed.FeedError as error:
                metrics.FEED_FAILURES.inc()
                if stream.live_since is None and not self._warned:
                    self._warned = True
                    log.warning("Memos' change feed is down: %s. Edits made in Memos show within CACHE_TTL.", error)
            if stream.live_since is not None and time.monotonic() - stream.live_since > 1:
                pause = _FIRST_RETRY
            stream.live_since = None
            stream.tried.set()
            await asyncio.sleep(pause * random.uniform(0.5, 1))
            pause = min(pause * 2, _LAST_RETRY)
