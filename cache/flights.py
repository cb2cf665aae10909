"""One computation for all who ask the same thing at the same time."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Flights(Generic[T]):
    """Work in progress, by key. It runs to its end even if those who wait for it are cancelled."""

    def __init__(self) -> None:
        self._tasks: dict[Hashable, asyncio.Task[T]] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._tasks

    async def run(self, key: Hashable, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        task = self._tasks.get(key)
        if task is None:
            task = self._tasks[key] = asyncio.create_task(self._fly(key, work))
            # Nobody may be left to hear of a failure, and asyncio would log it, message and all.
            task.add_done_callback(lambda done: done.cancelled() or done.exception())
        # Unlike shield(), wait() does not log the outcome of a task that its waiter has left.
        await asyncio.wait([task])
        return task.result()

    async def _fly(self, key: Hashable, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        try:
            return await work()
        finally:
            del self._tasks[key]

    async def finish(self) -> None:
        """Wait for all that is in progress."""
        while self._tasks:
            await asyncio.wait(list(self._tasks.values()))

    async def abandon(self) -> None:
        """Cancel all that is in progress."""
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
