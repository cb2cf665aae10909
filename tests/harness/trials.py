"""Trials of a cluster. The tests run them briefly, and the benchmark at length and with a clock."""

import asyncio
import itertools
import random
import time
from collections import Counter

from tests.harness.cluster import REDIS_FAULTS, Cluster, load


async def stale_reads(cluster, pairs, users=4):
    """How many of that many writes did not show in a cached read, with another token, through the next replica."""

    async def one_user():
        user = await cluster.user()
        tokens, stale = [user.token, (await user.new_token())[0]], 0
        made = await cluster.client(tokens[0])("create", content="#v0")
        uid, rev = made["uid"], made["rev"]
        reads = [("get", {"id": uid}), ("search", {}), ("tags", {})]
        for n in range(1, pairs // users + 1):
            replica = n % len(cluster.replicas)
            writer, reader = (
                cluster.client(tokens[n // 2 % 2], replica - 1),
                cluster.client(tokens[n // 2 % 2 - 1], replica),
            )
            tool, arguments = reads[n % 3]
            await reader(tool, **arguments)
            rev = (await writer("update", id=uid, content=f"#v{n}", rev=rev))["rev"]
            stale += f"'v{n}'" not in str(await reader(tool, **arguments))
        return stale

    return sum(await asyncio.gather(*(one_user() for _ in range(users))))


async def append_by_updates(mcp, uid, count):
    """Adds that many numbers at once, each by a read and an update that is merged and repeated on a conflict."""

    async def append(n):
        memo, failed = await mcp("get", id=uid), True
        while failed:
            failed, memo = await mcp.attempt("update", id=uid, content=f"{memo['content']} {n}", rev=memo["rev"])
            assert memo.get("error", "conflict") == "conflict"

    await asyncio.gather(*map(append, range(count)))


async def edit_delays(cluster, edits):
    """For each edit made in Memos, the seconds until every replica showed it in a search that it had cached."""
    user = await cluster.user()
    uid, delays = await user.add("v0"), []
    clients = [cluster.client(user.token, n) for n in range(len(cluster.replicas))]
    for client in clients:
        await client("search")
    await cluster.until("feed")
    for n in range(1, edits + 1):
        await user.change(uid, content=f"v{n}")
        began = time.perf_counter()
        async with asyncio.timeout(10):
            for client in clients:
                while (await client("search"))["memos"][0]["snippet"] != f"v{n}":
                    pass
        delays.append(time.perf_counter() - began)
    return delays


async def read_times_through(cluster, fault, seconds=1.5):
    """The time of each read, all of which must succeed, around one Redis fault; and a write made during the fault."""
    user = await cluster.user()
    uid, times = await user.add("#kept"), []
    first, second = (cluster.client(user.token, n) for n in range(2))

    async def read():
        began = time.perf_counter()
        assert uid in await cluster.client(user.token).found(tags=["kept"])
        times.append(time.perf_counter() - began)

    async def write_meanwhile():
        await asyncio.sleep(seconds / 2)
        return (await first("create", content="#new"))["uid"]

    await read()
    assert await second.found(tags=["new"]) == []
    async with load(*[read] * 4):
        await asyncio.sleep(0.2)
        made, _ = await asyncio.gather(write_meanwhile(), fault(cluster, seconds))
        await asyncio.sleep(1)
        assert await second.found(tags=["new"]) == await first.found(tags=["new"]) == [made]
    await cluster.until("redis")
    return times


class Person:
    """Works at random on their own memos, and remembers each write that was acknowledged."""

    def __init__(self, cluster, user, everyone, seed):
        self.user, self.everyone, self.random = user, everyone, random.Random(seed)
        self.mcp = cluster.client(user.token)
        self.texts, self.deleted, self.outcomes = {}, set(), Counter()
        self._words = (f"w{n}" for n in itertools.count())

    async def _call(self, tool, expected=(), **arguments):
        failed, reply = await self.mcp.attempt(tool, **arguments)
        shown = str(reply)
        assert not [other for other in self.everyone if other is not self and other.user.name in shown], shown
        self.outcomes[reply["error"] if failed else "ok"] += 1
        if failed:
            assert reply["error"] in ("unavailable", *expected), reply
            self.texts.pop(reply.get("uid"), None)  # the gateway has said that the outcome is unknown
        return None if failed else reply

    async def step(self):
        await asyncio.sleep(self.random.uniform(0, 0.1))
        roll, uid = self.random.random(), self.random.choice(list(self.texts) or [None])
        if uid is None or (roll < 0.15 and len(self.texts) < 10):
            text = f"#{self.user.name} {next(self._words)}"
            if made := await self._call("create", content=text):
                self.texts[made["uid"]] = text
        elif roll < 0.45:
            if memo := await self._call("get", id=uid):
                word = next(self._words)
                change = {"id": uid, "content": f"{memo['content']} {word}", "rev": memo["rev"]}
                if await self._call("update", ["conflict"], **change):
                    self.texts[uid] += f" {word}"
        elif roll < 0.55:
            if await self._call("delete", id=uid):
                del self.texts[uid]
                self.deleted = {uid, *list(self.deleted)[:20]}
        elif roll < 0.65:
            other = self.random.choice(self.everyone)
            if other is not self and other.texts:
                assert await self._call("get", ["not_found"], id=next(iter(other.texts))) is None
        else:
            await self._call(*self.random.choice([("tags",), ("search",)]))
            await self._call("search", query=f"w{self.random.randrange(50)}")

    async def check_nothing_is_lost(self):
        stored = {memo["name"].removeprefix("memos/"): memo["content"] for memo in await self.user.memos()}
        assert self.texts.items() <= stored.items()
        assert not self.deleted & stored.keys()
        assert len(set(stored.values())) == len(stored), "a create was doubled"
        assert set(await self.mcp.all_found()) == stored.keys()


FAULTS = [*REDIS_FAULTS, Cluster.freeze_memos, Cluster.restart_replicas]


async def model(cluster, seed, weather, users=20):
    """People at work while the async function `weather` runs. Gives how their calls ended."""
    everyone = []
    for n in range(users):
        everyone.append(Person(cluster, await cluster.user(), everyone, f"{seed}/{n}"))
    async with load(*(person.step for person in everyone)):
        await weather()
    await asyncio.sleep(1)
    for person in everyone:
        await person.check_nothing_is_lost()
    return sum((person.outcomes for person in everyone), Counter())


async def each_fault_once(cluster, seed):
    rng = random.Random(seed)
    for fault in rng.sample(FAULTS, len(FAULTS)):
        await asyncio.sleep(rng.uniform(0.5, 1.5))
        await fault(cluster, rng.uniform(0.5, 2.5))
