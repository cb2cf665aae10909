"""Each user's allowance of tool calls. Nothing is limited by address, which a whole team may share."""

import math
import time

from cachetools import LRUCache

import metrics
from service.errors import GatewayError


class RateLimit:
    """A minute's calls may come at once; the allowance then refills evenly."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._full_at: LRUCache[str, float] = LRUCache(10_000)

    def spend(self, user: str) -> None:
        if not self._per_minute:
            return
        now = time.monotonic()
        owed = max(self._full_at.get(user, now) - now, 0) + 60 / self._per_minute
        if owed > 60:
            metrics.THROTTLED.labels("rate_limit").inc()
            wait = math.ceil(owed - 60)
            raise GatewayError("rate_limited", f"Over {self._per_minute} calls a minute. Try again in {wait} s.")
        self._full_at[user] = now + owed
