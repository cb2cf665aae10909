"""All jobs on all servers, for one size of Memos and one number of users."""

import asyncio
import shutil
import sys
import time
from collections import defaultdict
from dataclasses import dataclass, field

import aiohttp

from bench import reads, timing
from bench.accounts import accounts
from bench.servers import BUILT_IN, KINDS, NODE, NODE_STDIO, OURS, REDIS, STDIO, Servers
from bench.writes import WRITES
from tests.harness.memos import REAL, running_memos

JOBS = (*reads.TARGETED, *reads.OTHERS, *WRITES)
COLD = (OURS, STDIO, NODE)


@dataclass
class Results:
    size: int
    users: int
    version: str = ""
    names: list = field(default_factory=list)
    warm: dict = field(default_factory=lambda: defaultdict(dict))
    """Timings by job and server, as is `cold`."""
    cold: dict = field(default_factory=lambda: defaultdict(dict))
    peaks: dict = field(default_factory=dict)
    """Megabytes by server, after the targets' load."""
    builds: dict = field(default_factory=dict)
    """Seconds by gateway until it has every user's mirror."""

    @property
    def title(self):
        return f"{self.size:,} memos, {self.users} user{'s' * (self.users > 1)}"

    def failures(self, *tables):
        for table in tables:
            yield from ((name, job, each.failure) for job in table for name, each in table[job].items() if each.failure)


def _names(options, version, users):
    absent = {
        REDIS: not shutil.which("redis-server"),
        STDIO: users > 1,
        NODE: not options.node,
        NODE_STDIO: users > 1 or not options.node or "://" in options.node,
        BUILT_IN: not REAL or version.startswith("0.29"),
    }
    return [name for name in KINDS if not absent.get(name) and (not options.servers or name in options.servers)]


class Trial:
    def __init__(self, options, results, servers, people):
        self._options, self._results, self._servers, self._accounts = options, results, servers, people
        self._restored = people[0].corpus.restored

    def _chosen(self, jobs):
        return [job for job in jobs if any(job.name.startswith(only) for only in self._options.only)]

    async def _time(self, jobs, servers, restored=None):
        for job in self._chosen(jobs):
            if not (names := [server.name for server in servers if server.kind in job.kinds]):
                continue
            print(f"{self._results.title}: {job.name} ({', '.join(names)})", file=sys.stderr)
            self._results.warm[job.name] |= await timing.measure(
                job, servers, self._accounts, self._options.seconds, restored
            )

    async def _build_mirrors(self, server):
        async def ranked(account):
            async with turns:
                while "[comment by" not in await server.call(account.user.token, "search", {"query": "Noted"}):
                    pass

        began, turns = time.perf_counter(), asyncio.Semaphore(2)
        await asyncio.gather(*map(ranked, self._accounts))
        self._results.builds[server.name] = time.perf_counter() - began

    async def read(self, gateways):
        """The peers are timed while no gateway runs, as its listings would slow their Memos."""
        names = [name for name in self._results.names if (KINDS[name] == OURS) == gateways]
        with self._restored():
            async with self._servers.running(*names) as servers:
                for server in servers if gateways else ():
                    await self._build_mirrors(server)
                await self._time(reads.TARGETED, servers)
                self._results.peaks |= {server.name: server.peak_megabytes() for server in servers}
                await self._time(reads.OTHERS, servers)

    async def write(self):
        """One gateway at a time, as each would hear of the others' writes."""
        apart = [[name] for name in (REDIS, STDIO) if name in self._results.names]
        for names in ([name for name in self._results.names if [name] not in apart], *apart):
            async with self._servers.running(*names) as servers:
                await self._time(WRITES, servers, self._restored)

    async def cold(self):
        for job in self._chosen(JOBS):
            for name in self._results.names:
                if (
                    job.cold
                    and name in COLD
                    and KINDS[name] in job.kinds
                    and not (name == NODE and "://" in self._servers.node)
                ):
                    with self._restored():
                        async with self._servers.running(name) as (server,):
                            await (calls := timing.Calls(job, server, self._accounts)).alone()
                    self._results.cold[job.name][name] = calls.timing


async def run(options, size, users):
    results = Results(size, users)
    with running_memos(port=options.memos_port) as memos:
        async with aiohttp.ClientSession() as http:
            people = await accounts(http, memos, size, users, options.seed)
            results.version = people[0].version
            results.names = _names(options, results.version, users)
            trial = Trial(options, results, Servers(memos.url, people[0].user.token, options.node), people)
            await trial.read(gateways=False)
            await trial.read(gateways=True)
            await trial.write()
            if users == 1 and not options.warm_only:
                await trial.cold()
    return results
