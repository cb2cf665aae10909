"""Long work off the event loop, on threads that end with it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


class Threads:
    def __init__(self, most: int) -> None:
        self._slots = asyncio.Semaphore(most)

    async def run(self, work: Callable[[], T]) -> T:
        async with self._slots:
            executor = ThreadPoolExecutor(1)
            try:
                return await asyncio.get_running_loop().run_in_executor(executor, work)
            finally:
                executor.shutdown(wait=False)
