import asyncio

import pytest

from cache import Cache, Filled, MemoryStore


class Source:
    def __init__(self, max_age=60):
        self.calls = 0
        self.max_age = max_age
        self.open = asyncio.Event()
        self.open.set()

    async def __call__(self):
        self.calls += 1
        value = b"%d" % self.calls
        await self.open.wait()
        return Filled(value, self.max_age)

    async def called(self, times):
        while self.calls < times:  # noqa: ASYNC110
            await asyncio.sleep(0.001)


@pytest.fixture
def store():
    return MemoryStore()


@pytest.fixture
def cache(store):
    return Cache(store, ttl=60)


async def test_invalidation_outdates_one_owner(cache):
    ana, ben = Source(), Source()
    for _ in range(2):
        assert (await cache.read("ana", "a", ana), await cache.read("ben", "b", ben)) == (b"1", b"1")
    await cache.invalidate("ana")
    assert (await cache.read("ana", "a", ana), await cache.read("ben", "b", ben)) == (b"2", b"1")


async def test_equal_misses_share_a_fill_that_outlives_its_first_caller(cache):
    source = Source()
    source.open.clear()
    first, *others = (asyncio.create_task(cache.read("ana", "a", source)) for _ in range(20))
    await source.called(1)
    first.cancel()
    source.open.set()
    assert await asyncio.gather(*others) == [b"1"] * 19


async def test_a_fill_that_races_a_write_is_neither_joined_nor_served(cache):
    source = Source()
    source.open.clear()
    before = asyncio.create_task(cache.read("ana", "a", source))
    await source.called(1)
    await cache.invalidate("ana")
    after = asyncio.create_task(cache.read("ana", "a", source))
    await source.called(2)
    source.open.set()
    assert (await before, await after) == (b"1", b"2")
    assert await cache.read("ana", "a", source) != b"1"


async def test_failures_are_not_kept(cache):
    async def broken():
        raise OSError

    with pytest.raises(OSError):  # noqa: PT011
        await cache.read("ana", "a", broken)
    assert await cache.read("ana", "a", Source()) == b"1"


@pytest.mark.parametrize(("ttl", "max_age"), [(0.05, 60), (60, 0.05), (0, 60)])
async def test_entries_expire(store, ttl, max_age):
    cache, source = Cache(store, ttl), Source(max_age)
    await cache.read("ana", "a", source)
    await asyncio.sleep(0.08)
    assert await cache.read("ana", "a", source) == b"2"


async def test_age_counts_from_the_start_of_the_fill(cache):
    async def slow():
        await asyncio.sleep(0.08)
        return Filled(b"old", 0.05)

    await cache.read("ana", "a", slow)
    assert await cache.read("ana", "a", Source()) == b"1"


async def test_marks_outlast_invalidation(store):
    await store.mark("seen")
    await store.invalidate("ana")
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
    generation, _ = await store.read("ana", "")
    for key in range(100):
        await store.write(str(key), generation, bytes(10_000), 60)
    await store.write("huge", generation, bytes(200_000), 60)
    kept = [key for key in (*map(str, range(100)), "huge") if (await store.read("ana", key))[1]]
    assert kept == [str(key) for key in range(91, 100)]
