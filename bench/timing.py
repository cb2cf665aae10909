"""Timing one job on one server."""

import asyncio
import statistics
import time
from typing import NamedTuple

IN_FLIGHT = 8
_ALONE = 30


class WrongReplyError(Exception):
    pass


class Timing(NamedTuple):
    per_second: float
    ms_alone: float
    reply_bytes: float

    def __str__(self):
        return f"{self.per_second:,.{self.per_second < 10:d}f} ({self.ms_alone:.1f} ms)"


async def measure(call, calls, seconds):
    """One call to warm up, a few one at a time, then IN_FLIGHT at a time until the calls or the seconds run out."""
    sizes = []

    async def timed(tool, arguments, check):
        began = time.perf_counter()
        result = await call(tool, arguments)
        took = time.perf_counter() - began
        text = result["content"][0]["text"]
        if result.get("isError") or not check(text):
            raise WrongReplyError(text[:200])
        sizes.append(len(text.encode()))
        return took

    async def worker(until):
        while time.perf_counter() < until and (each := next(calls, None)):
            await timed(*each)

    await timed(*next(calls))
    alone = []
    while len(alone) < _ALONE and sum(alone) < seconds / 3 and (each := next(calls, None)):
        alone.append(await timed(*each))
    before, began = len(sizes), time.perf_counter()
    await asyncio.gather(*(worker(began + seconds) for _ in range(IN_FLIGHT)))
    rate = (len(sizes) - before) / (time.perf_counter() - began)
    return Timing(rate, statistics.median(alone) * 1000, statistics.mean(sizes))
