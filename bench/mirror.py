"""What a mirror costs: time to build, memory, and delay to other users meanwhile. Needs MEMOS_BIN."""

import argparse
import asyncio
import statistics
import time
from datetime import datetime
from functools import partial

import aiohttp
import orjson
import psutil

from bench.corpus import Corpus
from bench.replicas import ms, say
from service.memos.filters import Listing
from tests.harness.cluster import load
from tests.harness.mcp import Mcp, metric
from tests.harness.memos import User, running_memos
from tests.harness.processes import running_gateway


def megabytes(gateway):
    return psutil.Process(gateway.process.pid).memory_info().rss / 2**20


async def bare_listing(user):
    """Seconds for the quickest way through an account: oldest first, from the last time seen."""
    first = 0
    typed = (await user.request("GET", "/memos", filter="created_ts > timestamp(0)", pageSize=1))[0] == 200
    began = time.perf_counter()
    while True:
        params = Listing(user.name, first=first).params(typed) | {"pageSize": "1000"}
        headers = {"Authorization": f"Bearer {user.token}"}
        async with user.http.get(f"{user.url}/api/v1/memos", params=params, headers=headers) as response:
            page = orjson.loads(await response.read())
        if not page["nextPageToken"]:
            return time.perf_counter() - began
        first = int(datetime.fromisoformat(page["memos"][-1]["createTime"]).timestamp())


async def built(mcp):
    """Seconds until a search is ranked. It waits on the metrics, as a search that waited would scan meanwhile."""
    began, name = time.perf_counter(), "memos_gateway_mirror_listing_duration_seconds_count"
    before = await metric(mcp, name, kind="build")
    await mcp.attempt("get", id="starts-the-build")
    while await metric(mcp, name, kind="build") == before:  # noqa: ASYNC110
        await asyncio.sleep(0.1)
    assert "totalFound" in await mcp("search", query="word")
    return time.perf_counter() - began


async def one_account(http, size, edits):
    with running_memos() as memos:
        user, other = await User.register(http, memos.url), await User.register(http, memos.url)
        corpus = Corpus(memos, size, 1)
        await corpus.store(corpus.notes, [user])
        await other.add("small #account")
        bare = min([await bare_listing(user) for _ in range(3 if size <= 10_000 else 1)])
        for watched in (False, True):
            with running_gateway(MEMOS_URL=memos.url, RATE_LIMIT=0) as gateway:
                mcp, bystander, times = Mcp(http, gateway.url, user.token), Mcp(http, gateway.url, other.token), []
                await bystander("search", query="small")
                before = megabytes(gateway)
                if watched:
                    async with load(partial(timed_call, bystander, times)):
                        await built(mcp)
                    p99 = statistics.quantiles(times, n=100)[-1]
                    say(f"{size:,} memos: another user's cached calls meanwhile, p99 of {len(times):,}", ms(p99))
                    continue
                say(f"{size:,} memos: build, and the fastest bare listing", f"{await built(mcp):.2f} s, {bare:.2f} s")
                for n, note in enumerate(corpus.random.choices(corpus.notes, k=edits)):
                    await user.change(note.uid, content=corpus.note().content)
                    if size <= 10_000 or n % 10 == 9:
                        await mcp("search", query=note.tags[0])
                estimate = await metric(mcp, "memos_gateway_mirror_bytes") / 2**20
                say(
                    f"{size:,} memos: MB after {edits:,} edits, and as estimated",
                    f"{megabytes(gateway) - before:.0f}, {estimate:.0f}",
                )


async def timed_call(mcp, times):
    began = time.perf_counter()
    await mcp("search", query="small")
    times.append(time.perf_counter() - began)
    await asyncio.sleep(0.01)


async def many_accounts(http, count=200, size=200):
    with running_memos() as memos:
        users = [await User.register(http, memos.url) for _ in range(count + 1)]
        corpus = Corpus(memos, count * size, 1)
        await corpus.store(corpus.notes, users[1:])
        with running_gateway(MEMOS_URL=memos.url, RATE_LIMIT=0) as gateway:
            process = psutil.Process(gateway.process.pid)
            await Mcp(http, gateway.url, users[0].token)("search")
            before, threads = megabytes(gateway), process.num_threads()
            for user in users[1:]:
                assert (await Mcp(http, gateway.url, user.token)("search"))["totalFound"] == size
            await asyncio.sleep(0.5)
            figure = f"{megabytes(gateway) - before:.0f}, {process.num_threads() - threads}"
            say(f"{count} users of {size} memos: more MB, more threads", figure)


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memos", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--edits", type=int, default=1000, help="made before memory is measured")
    parser.add_argument("--users", type=int, default=200, help="0 leaves that trial out")
    options = parser.parse_args()
    say("Trial", "Result")
    say("---", "---")
    async with aiohttp.ClientSession() as http:
        for size in options.memos:
            await one_account(http, size, options.edits)
        if options.users:
            await many_accounts(http, options.users)


if __name__ == "__main__":
    asyncio.run(main())
