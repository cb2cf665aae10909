"""Timing one job on several servers. Every reply is checked, so that an error never counts as speed."""

import asyncio
import statistics
import time
from collections import deque
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field

from bench.clients import WrongReplyError

IN_FLIGHT = 8
_FEWEST_ALONE, _MOST_ALONE = 5, 60
_MOST_PREPARED = 48


@dataclass
class Timing:
    seconds: list = field(default_factory=list)
    """Of each call made alone, as is `cpu`."""
    cpu: list = field(default_factory=list)
    sizes: list = field(default_factory=list)
    per_second: float | None = None
    failure: str | None = None

    @property
    def ms(self):
        return statistics.median(self.seconds) * 1000

    @property
    def cpu_ms(self):
        """Of the first call, which may have more to do, or the median if that is more."""
        return max(self.cpu[0], statistics.median(self.cpu)) * 1000

    @property
    def reply_bytes(self):
        """Of the first calls, which are the same for every server."""
        return statistics.mean(self.sizes[:_FEWEST_ALONE])

    @contextmanager
    def failing(self):
        try:
            yield
        except* WrongReplyError as wrong:
            self.failure = str(wrong.exceptions[0])


class Calls:
    """A job's calls for one server, from each account in turn."""

    def __init__(self, job, server, accounts):
        self._server = server
        self._turns = deque((account.user.token, job.calls(server.kind, account)) for account in accounts)
        self.timing = Timing()

    async def next(self):
        """A token and a Call, or None when they have run out."""
        while self._turns:
            token, calls = turn = self._turns.popleft()
            if call := await anext(calls, None):
                self._turns.append(turn)
                return token, call
        return None

    async def send(self, token, call):
        for step in call.first:
            await self._server.call(token, *step)
        text = await self._server.call(token, call.tool, call.arguments)
        try:
            right = call.check(text)
        except (ValueError, LookupError, TypeError):
            right = False
        if not right:
            raise WrongReplyError(f"{call.arguments} gave {text[:200]}")
        self.timing.sizes.append(len(text.encode()))
        self._last = call, text

    async def _read_back(self):
        call, text = self._last
        if call.stored and not await call.stored(text):
            raise WrongReplyError(f"{call.arguments} is not stored")

    async def alone(self):
        if self.timing.failure or (each := await self.next()) is None:
            return
        with self.timing.failing():
            for step in each[1].untimed:
                await self._server.call(each[0], *step)
            cpu, began = self._server.cpu_seconds(), time.perf_counter()
            await self.send(*each)
            self.timing.seconds.append(time.perf_counter() - began)
            self.timing.cpu.append(self._server.cpu_seconds() - cpu)
            if len(self.timing.seconds) == 1:
                await self._read_back()

    async def crowd(self, seconds, prepared):
        """IN_FLIGHT at a time, until the calls or the seconds run out. `prepared` calls are all made beforehand."""
        count = min(max(round(seconds * 1000 / self.timing.ms), IN_FLIGHT), _MOST_PREPARED) if prepared else 0
        ready = [await self.next() for _ in range(count)]

        async def worker():
            while each := (ready and ready.pop()) if prepared else time.perf_counter() < until and await self.next():
                await self.send(*each)

        before, began = len(self.timing.sizes), time.perf_counter()
        until = began + seconds
        with self.timing.failing():
            async with asyncio.TaskGroup() as group:
                for _ in range(IN_FLIGHT):
                    group.create_task(worker())
            self.timing.per_second = (len(self.timing.sizes) - before) / (time.perf_counter() - began) or None
            await self._read_back()


async def measure(job, servers, accounts, seconds, restored=None):
    """Calls alone, to each server in turn so that all meet the same noise; then crowds. Gives Timings by server.

    A job that writes has `restored`, a context that undoes what was added within it.
    """
    runs = {server.name: Calls(job, server, accounts) for server in servers if server.kind in job.kinds}
    most = min(_MOST_ALONE, len(accounts[0].corpus.notes) // 5)  # of a small corpus, most is left for the crowd
    until = time.perf_counter() + seconds * len(runs) * (1 if restored else 0.3 if job.crowd else 4)
    for round_ in range(most):
        if round_ >= _FEWEST_ALONE and time.perf_counter() > until:
            break
        with (restored or nullcontext)():
            order = list(runs.values())
            for run in accounts[0].corpus.random.sample(order, len(order)):
                await run.alone()
    for run in runs.values():
        if job.crowd and run.timing.seconds and not run.timing.failure:
            with (restored or nullcontext)():
                await run.crowd(seconds, prepared=bool(restored))
    return {name: run.timing for name, run in runs.items()}
