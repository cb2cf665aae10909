"""Requests to one Memos, from all callers: their turns, retries and throttling."""

import itertools
import logging
import time
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from cachetools import TLRUCache

from service.errors import GatewayError
from service.memos import faults
from service.memos.deadline import Deadline
from service.memos.faults import NotMemosError, TransientError
from service.memos.lanes import Lanes, Place
from service.memos.request import Request

if TYPE_CHECKING:
    from service.memos.wire import Wire

log = logging.getLogger(__name__)
T = TypeVar("T")


class Client:
    def __init__(self, url: str) -> None:
        self.url = url
        self.lanes = Lanes()
        self._throttled_until: TLRUCache[str | None, float] = TLRUCache(10_000, lambda _token, until, _now: until)
        self._failing = False

    @cached_property
    def wire(self) -> "Wire":
        from service.memos.wire import Wire

        return Wire(self.url)

    async def close(self) -> None:
        if "wire" in vars(self):
            await self.wire.close()

    async def read(self, request: Request[T], token: str | None, deadline: Deadline, place: Place) -> T:
        """Make a request that changes nothing, with a few tries."""
        for attempt in itertools.count(1):
            try:
                return await self.send(request, token, deadline, place)
            except TransientError as fault:
                await fault.pause(attempt, deadline)
        raise AssertionError("unreachable")

    async def send(
        self, request: Request[T], token: str | None, deadline: Deadline, place: Place, share: float = 1
    ) -> T:
        """Make a request once, giving it that share of the time left."""
        if until := self._throttled_until.get(token):
            raise faults.throttled(max(until - time.monotonic(), 0.01))
        async with place.lane.slot(place.user, deadline):
            try:
                body = await self.wire.exchange(request, token, deadline.left * share)
            except TransientError as fault:
                if fault.retry_after:
                    self._throttled_until[token] = time.monotonic() + fault.retry_after
                else:
                    self._note(fault)
                raise
        self._note(None)
        try:
            return request.parse(body)
        except (KeyError, TypeError, ValueError, AttributeError):
            raise NotMemosError("answers with JSON that is not in Memos' form") from None

    def _note(self, fault: GatewayError | None) -> None:
        """Log when Memos begins and ceases to fail, not each failure."""
        if fault and not self._failing:
            log.warning("%s", fault.message)
        elif self._failing and not fault:
            log.info("Memos answers again.")
        self._failing = fault is not None
