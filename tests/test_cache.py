import asyncio
import tracemalloc

import orjson
import pytest

from cache import EVERYTHING, Cache, Filled, MemoryStore, Slot
from cache.redis_store import RedisStore
from cache.store import LOG_LENGTH, MAX_NAMES
from tests.harness.services import running_redis

ANA, BEN = Slot("ana", "a", b"a" * 32), Slot("ben", "b", b"b" * 32)


class Source:
    def __init__(self, max_age=60):
        self.calls = 0
        self.max_age = max_age
        self.open = asyncio.Event()
        self.open.set()

    async def __call__(self, generation):
        self.calls += 1
        value = b"%d" % self.calls
        await self.open.wait()
        return Filled(value, self.max_age)

    async def called(self, times):
        while self.calls < times:  # noqa: ASYNC110
            await asyncio.sleep(0.001)


@pytest.fixture(params=["memory", "redis-server", "valkey-server"])
async def store(request):
    if request.param == "memory":
        yield MemoryStore()
        return
    with running_redis(program=request.param) as redis:
        shared = RedisStore(redis.url)
        async with shared.link.running(wait=10):
            yield shared


@pytest.fixture
def cache(store):
    return Cache(store, ttl=60)


async def test_invalidation_outdates_one_owner(cache):
    ana, ben = Source(), Source()
    for _ in range(2):
        assert (await cache.read(ANA, ana), await cache.read(BEN, ben)) == (b"1", b"1")
    await cache.invalidate("ana", ["x"])
    assert (await cache.read(ANA, ana), await cache.read(BEN, ben)) == (b"2", b"1")


async def test_equal_misses_share_a_fill_that_outlives_its_first_caller(cache):
    source = Source()
    source.open.clear()
    first, *others = (asyncio.create_task(cache.read(ANA, source)) for _ in range(20))
    await source.called(1)
    first.cancel()
    source.open.set()
    assert await asyncio.gather(*others) == [b"1"] * 19


async def test_a_fill_that_races_a_write_is_neither_joined_nor_served(cache):
    source = Source()
    source.open.clear()
    before = asyncio.create_task(cache.read(ANA, source))
    await source.called(1)
    await cache.invalidate("ana", ["x"])
    after = asyncio.create_task(cache.read(ANA, source))
    await source.called(2)
    source.open.set()
    assert (await before, await after) == (b"1", b"2")
    assert await cache.read(ANA, source) != b"1"


async def test_failures_are_not_kept(cache):
    async def broken(generation):
        raise OSError

    with pytest.raises(OSError):  # noqa: PT011
        await cache.read(ANA, broken)
    assert await cache.read(ANA, Source()) == b"1"


@pytest.mark.parametrize(("ttl", "max_age"), [(0.05, 60), (60, 0.05), (0, 60)])
async def test_entries_expire(store, ttl, max_age):
    cache, source = Cache(store, ttl), Source(max_age)
    await cache.read(ANA, source)
    await asyncio.sleep(0.08)
    assert await cache.read(ANA, source) == b"2"


async def test_age_counts_from_the_start_of_the_fill(cache):
    async def slow(generation):
        await asyncio.sleep(0.08)
        return Filled(b"old", 0.05)

    await cache.read(ANA, slow)
    assert await cache.read(ANA, Source()) == b"1"


async def test_the_change_log_names_what_changed_or_says_that_anything_may_have(store):
    first, unknown = await store.changes("ana", b"")
    assert (unknown, await store.changes("ana", first)) == ({EVERYTHING}, (first, set()))
    await store.invalidate("ana", ["a", "b"])
    second, _ = await store.read(ANA)
    for owner, names in (("ana", []), ("ben", ["his"]), ("ana", ["c"])):
        await store.invalidate(owner, names)
    third, names = await store.changes("ana", first)
    assert (names, await store.changes("ana", second)) == ({"a", "b", "c"}, (third, {"c"}))
    await store.invalidate("ana", [str(n) for n in range(MAX_NAMES + 1)])
    fourth, names = await store.changes("ana", third)
    assert names == {EVERYTHING}
    for expected in ({"d"}, {EVERYTHING}):
        for _ in range(LOG_LENGTH - 1):
            await store.invalidate("ana", ["d"])
        assert (await store.changes("ana", fourth))[1] == expected


async def test_marks_outlast_invalidation(store):
    await store.mark("seen")
    await store.invalidate("ana", ["x"])
    assert (await store.is_marked("seen"), await store.is_marked("other")) == (True, False)


async def test_a_lock_excludes_only_its_own_name_until_released(store):
    def soon():
        return asyncio.get_running_loop().time() + 0.3

    async with store.lock("a", soon()), store.lock("b", soon()):
        with pytest.raises(TimeoutError):
            async with store.lock("a", soon()):
                pass
    async with store.lock("a", soon()):
        pass


async def test_the_memory_store_is_bounded_in_bytes():
    store = MemoryStore(max_bytes=100_000)
    generation, _ = await store.read(ANA)
    slots = [ANA._replace(key=str(key)) for key in range(101)]
    for slot in slots:
        store.write(slot, generation, bytes(200_000 if slot is slots[-1] else 10_000), 60)
    assert [slot for slot in slots if (await store.read(slot))[1]] == slots[91:100]


async def test_the_bound_holds_for_the_memory_really_used():
    store = MemoryStore(max_bytes=2**20)
    generation, _ = await store.read(ANA)
    tracemalloc.start()
    try:
        for key in range(2000):
            store.write(ANA._replace(key=f"{key:040}"), generation, orjson.dumps(["x" * 600]), 60)
        used, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert used < 1.2 * 2**20
