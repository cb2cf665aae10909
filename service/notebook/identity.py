"""Whose token it is. Every call needs the answer, even one that the cache could serve."""

import time
from typing import NamedTuple

from cachetools import LRUCache, TTLCache

from cache import Flights
from service.caller import Caller
from service.errors import GatewayError
from service.memos import faults
from service.memos.deadline import Deadline
from service.memos.instance import Instance

HOLD_SECONDS = 3.0
_REFUSAL_SECONDS = 2.0  # brief, because a passing database fault also makes Memos refuse a token
_MAX_TOKENS = 10_000


class _Accepted(NamedTuple):
    user: str
    until: float


class Identities:
    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._accepted: LRUCache[str, _Accepted] = LRUCache(_MAX_TOKENS)
        self._refused: TTLCache[str, bool] = TTLCache(_MAX_TOKENS, _REFUSAL_SECONDS)
        self._checks: Flights[str] = Flights()

    async def user(self, caller: Caller, deadline: Deadline) -> str:
        accepted = self._accepted.get(caller.key)
        if accepted and time.monotonic() < accepted.until:
            return accepted.user
        if caller.key in self._refused:
            raise faults.token_refused()
        return await self._checks.run(caller.key, lambda: self._check(caller, deadline, known=accepted is not None))

    def forget(self, caller: Caller) -> None:
        """Memos has refused a token that was held as good."""
        self._accepted.pop(caller.key, None)

    async def _check(self, caller: Caller, deadline: Deadline, *, known: bool) -> str:
        asked = time.monotonic()
        try:
            user = await self._instance.whose(caller.token, deadline, known=known)
        except GatewayError as error:
            if error.code == "unauthorized":
                self._refused[caller.key] = True
            raise
        self._accepted[caller.key] = _Accepted(user, asked + HOLD_SECONDS)
        return user

    async def close(self) -> None:
        await self._checks.abandon()
