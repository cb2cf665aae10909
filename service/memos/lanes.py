"""Limits on the requests in flight to Memos, which slows down for everyone when given many at once."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

import metrics
from service.errors import GatewayError
from service.memos.deadline import Deadline

MAX_WAITING_EACH = 128
MAX_WAITING = 1024


class Lane:
    """Users take turns at its slots, and none can hold them all."""

    def __init__(self, name: str, slots: int, slots_each: int) -> None:
        self._slots = slots
        self._slots_each = slots_each
        self._holding: Counter[str] = Counter()
        self._queues: dict[str, deque[asyncio.Future[None]]] = {}
        self._waiting = 0
        metrics.MEMOS_IN_FLIGHT.labels(name).set_function(self._holding.total)
        metrics.MEMOS_WAITING.labels(name).set_function(lambda: self._waiting)

    @asynccontextmanager
    async def slot(self, user: str, deadline: Deadline) -> AsyncIterator[None]:
        if self._can_take(user):  # no one who could take it is ever left waiting
            self._holding[user] += 1
        else:
            await self._wait(user, deadline)
        try:
            yield
        finally:
            self._release(user)

    def _can_take(self, user: str) -> bool:
        return self._holding.total() < self._slots and self._holding[user] < self._slots_each

    def _admit(self, user: str) -> None:
        """Refuse at once what would wait too long. In a full lane a user with nothing in it still gets a place."""
        own = len(self._queues.get(user, ()))
        if own >= MAX_WAITING_EACH:
            metrics.THROTTLED.labels("user_queue").inc()
            raise GatewayError("rate_limited", "Too many of your calls are waiting for Memos. Send fewer at a time.")
        if self._waiting >= (MAX_WAITING if own else 2 * MAX_WAITING):
            metrics.THROTTLED.labels("overload").inc()
            raise GatewayError("unavailable", "Too many calls are waiting for Memos. Try again in a few seconds.")

    async def _wait(self, user: str, deadline: Deadline) -> None:
        self._admit(user)
        turn = asyncio.get_running_loop().create_future()
        queue = self._queues.setdefault(user, deque())
        queue.append(turn)
        self._waiting += 1
        try:
            await asyncio.wait([turn], timeout=deadline.left)
            if not turn.done():
                raise GatewayError("unavailable", "Memos is too slow: earlier requests used up this call's time.")
        except BaseException:
            if turn.done():
                self._release(user)
            else:
                queue.remove(turn)
                if not queue:
                    del self._queues[user]
            raise
        finally:
            self._waiting -= 1

    def _release(self, user: str) -> None:
        self._holding -= Counter([user])
        following = next(filter(self._can_take, self._queues), None)
        if following is not None:
            queue = self._queues.pop(following)
            queue.popleft().set_result(None)
            self._holding[following] += 1
            if queue:
                self._queues[following] = queue  # to the back of the line


class Place(NamedTuple):
    """A user's place in a lane."""

    lane: Lane
    user: str = ""


class Lanes:
    """Kept apart so that slow scans, locked writes or a flood of bad tokens hold up nothing else."""

    def __init__(self) -> None:
        self.reads = Lane("reads", 5, 4)
        self.writes = Lane("writes", 5, 4)
        self.builds = Lane("builds", 3, 2)
        """For mirrors that a caller waits for."""
        self.background = Lane("background", 1, 1)
        self.identity = Lane("identity", 5, 4)
        self.strangers = Place(Lane("strangers", 2, 2))
