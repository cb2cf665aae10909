"""Limits on the requests in flight to Memos, which slows down for everyone when given many at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from service.errors import GatewayError
from service.memos.deadline import Deadline


class Lane:
    def __init__(self, slots: int, queue: int) -> None:
        self._slots = asyncio.Semaphore(slots)
        self._room = queue

    @asynccontextmanager
    async def slot(self, deadline: Deadline) -> AsyncIterator[None]:
        if not self._room:
            raise GatewayError("unavailable", "Too many requests are waiting for Memos. Try again in a few seconds.")
        self._room -= 1
        try:
            async with asyncio.timeout_at(deadline.at):
                await self._slots.acquire()
        except TimeoutError:
            raise GatewayError(
                "unavailable", "Memos is too slow: earlier requests used up this call's time. Try again later."
            ) from None
        finally:
            self._room += 1
        try:
            yield
        finally:
            self._slots.release()


class Lanes:
    """Kept apart so that slow scans, locked writes or a flood of bad tokens hold up nothing else."""

    def __init__(self) -> None:
        self.reads = Lane(4, 1024)
        self.writes = Lane(4, 1024)
        self.identity = Lane(4, 1024)
        self.strangers = Lane(2, 256)
