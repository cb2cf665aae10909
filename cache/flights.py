"""One computation for all who ask the same thing at the same time."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Flights(Generic[T]):
    """Work in progress, by key. It runs to its end even if those who wait for it are cancelled."""

    def __init__(self) -> None:
        self._flights: dict[Hashable, tuple[asyncio.Task[None], list[asyncio.Future[T]]]] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._flights

    async def run(self, key: Hashable, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        if key not in self._flights:
            self._flights[key] = asyncio.create_task(self._fly(key, work)), []
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._flights[key][1].append(outcome)
        return await outcome

    async def _fly(self, key: Hashable, work: Callable[[], Coroutine[Any, Any, T]]) -> None:
        """It keeps a failure that nobody waits for to itself, as asyncio would log it, message and all."""
        waiting = self._flights[key][1]
        try:
            value = await work()
            for outcome in waiting:
                if not outcome.done():
                    outcome.set_result(value)
        except Exception as failure:
            for outcome in waiting:
                if not outcome.done():
                    outcome.set_exception(failure)
                    outcome.exception()
        finally:
            del self._flights[key]
            for outcome in waiting:
                outcome.cancel()

    async def finish(self) -> None:
        """Wait for all that is in progress."""
        while self._flights:
            await asyncio.wait([task for task, _ in self._flights.values()])

    async def abandon(self) -> None:
        """Cancel all that is in progress."""
        await asyncio.sleep(0)  # a task that has not begun would not clean up after itself
        tasks = [task for task, _ in self._flights.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
