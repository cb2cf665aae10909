"""The trials of the replica tests, at length and with a clock. Needs redis-server and nginx."""

import argparse
import asyncio
import statistics
import time

import psutil

from tests.harness import trials
from tests.harness.cluster import REDIS_FAULTS, running_cluster
from tests.harness.processes import eventually


def say(what, figure):
    print(f"| {what} | {figure} |", flush=True)


def ms(seconds):
    return f"{seconds * 1000:.0f} ms"


async def freshness(pairs):
    async with running_cluster(3, feed=False) as cluster:
        say(f"Stale reads in {pairs:,} write-then-read pairs, feed blocked", await trials.stale_reads(cluster, pairs))
    async with running_cluster(3, proxied=False) as cluster:
        delays = await trials.edit_delays(cluster, 500)
        figure = f"{ms(statistics.median(delays))}, {ms(statistics.quantiles(delays, n=100)[-1])}"
        say("An edit in Memos shows on all replicas: median, p99 of 500", figure)
        user = await cluster.user()
        token, revoke = await user.new_token()
        clients = [cluster.client(token, n) for n in range(3)]

        async def refused():
            return all([(await client.attempt("search"))[0] for client in clients])

        await refused()
        began = time.perf_counter()
        await revoke()
        await eventually(refused)
        say("A token just used, then revoked, is refused on all replicas after", f"{time.perf_counter() - began:.1f} s")


async def outages():
    async with running_cluster(3, proxied=False) as cluster:
        for fault in REDIS_FAULTS:
            times = await trials.read_times_through(cluster, fault, seconds=3)
            say(f"Slowest of {len(times):,} reads, none failed: {fault.__name__.replace('_', ' ')}", ms(max(times)))


async def soak(minutes):
    async with running_cluster(proxied=False, MEMOS_FETCH_TIMEOUT=2000) as cluster:
        processes = [psutil.Process(replica.process.pid) for replica in cluster.replicas]
        samples = []

        async def weather():
            faults = [*REDIS_FAULTS, type(cluster).freeze_memos]
            for minute in range(minutes):
                await asyncio.gather(faults[minute % len(faults)](cluster, 2), asyncio.sleep(60))
                samples.append([(each.memory_info().rss // 2**20, each.num_fds()) for each in processes])

        outcomes = await trials.model(cluster, 2, weather)
        say(f"Soak of {minutes} minutes, 20 users, a fault a minute", f"{outcomes.total():,} calls, no leak, no loss")
        for column, name in enumerate(("MB", "File descriptors")):
            figures = (str(max(each[column] for each in sample)) for sample in samples)
            say(f"{name} of the larger replica, each minute", " ".join(figures))


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=10_000)
    parser.add_argument("--minutes", type=int, default=10, help="length of the soak; 0 leaves it out")
    options = parser.parse_args()
    say("Trial", "Result")
    say("---", "---")
    await freshness(options.pairs)
    await outages()
    if options.minutes:
        await soak(options.minutes)


if __name__ == "__main__":
    asyncio.run(main())
