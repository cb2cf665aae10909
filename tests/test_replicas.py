"""Replicas as processes, behind nginx, with Redis: they act as one server, through faults too."""

import asyncio

import pytest

from tests.harness import trials
from tests.harness.cluster import REDIS_FAULTS, load, running_cluster
from tests.harness.mcp import SseSession, message, metric, tool_call, tool_reply
from tests.harness.proxy import ALWAYS


async def test_no_stale_read_across_replicas_and_tokens_without_the_feed():
    async with running_cluster(3, feed=False) as cluster:
        assert await trials.stale_reads(cluster, 240) == 0


async def test_the_trial_does_find_stale_reads_without_redis():
    async with running_cluster(feed=False) as cluster:
        for replica in cluster.replicas:
            del replica.env["REDIS_URL"]
            replica.kill()
            replica.start()
        assert await trials.stale_reads(cluster, 24) > 0


async def test_edits_in_memos_and_revocations_reach_every_replica():
    async with running_cluster(CACHE_TTL=3600) as cluster:
        assert len(await trials.edit_delays(cluster, 20)) == 20
        user = await cluster.user()
        token, revoke = await user.new_token()
        clients = [cluster.client(token, n) for n in range(2)]
        for client in clients:
            await client("search")
        await revoke()
        await asyncio.sleep(4)
        for client in clients:
            await client.fails("unauthorized", "search")


@pytest.mark.parametrize("mirror_mb", [0, 256])
async def test_equal_misses_make_one_list_call_for_each_replica_at_most(mirror_mb):
    async def slowly(request, forward):
        await asyncio.sleep(0.3)
        return await forward()

    async with running_cluster(MIRROR_MEMORY_MB=mirror_mb) as cluster:
        user = await cluster.user()
        uid = await user.add("x")
        for n in range(2):
            await cluster.client(user.token, n)("search", query=str(n))
        await cluster.until("feed")
        cluster.proxy.requests.clear()
        cluster.proxy.on("GET /memos", slowly, ALWAYS)
        assert await asyncio.gather(*(cluster.client(user.token).found() for _ in range(200))) == [[uid]] * 200
        assert len(cluster.proxy.seen("GET /memos")) <= 2


async def test_reads_survive_each_redis_fault_and_nothing_stale_follows():
    async with running_cluster(feed=False) as cluster:
        for fault in REDIS_FAULTS:
            assert len(await trials.read_times_through(cluster, fault)) > 20
        replica = cluster.client("", 0)
        assert await metric(replica, "memos_gateway_redis_failures_total", link="cache") >= 3
        assert await metric(replica, "memos_gateway_cache_lookups_total", result="bypass") > 0


async def test_memos_frozen_or_stopped_is_unavailable_and_then_recovers():
    async with running_cluster(proxied=False, MEMOS_FETCH_TIMEOUT=1500) as cluster:
        user = await cluster.user()
        uid, mcp = await user.add("#t"), cluster.client(user.token)

        async def all_unavailable():
            calls = [("search", {}), ("tags", {}), ("get", {"id": uid}), ("create", {"content": "x"})] * 2
            await asyncio.gather(*(mcp.fails("unavailable", tool, **arguments) for tool, arguments in calls))

        with cluster.memos.frozen():
            await all_unavailable()
        assert await mcp.found() == await mcp.found() == [uid]
        cluster.memos.kill()
        await asyncio.sleep(3)
        await all_unavailable()
        await asyncio.to_thread(cluster.memos.start)
        mcp = cluster.client((await cluster.user()).token)  # the sandbox has forgotten the first
        assert [(await mcp("create", content="x"))["uid"]] == await mcp.found()


@pytest.mark.parametrize("keep_alive", [False, True])
async def test_a_rolling_restart_under_load_fails_no_call(keep_alive):
    async with running_cluster(proxied=False, keep_alive=keep_alive) as cluster:
        reader, writer, made = cluster.client((await cluster.user()).token), await cluster.user(), []

        async def write():
            made.append((await cluster.client(writer.token)("create", content="x"))["name"])
            await asyncio.sleep(0.05)

        async with load(write, *[reader.found] * 8):
            await cluster.restart_replicas()
        assert sorted(memo["name"] for memo in await writer.memos()) == sorted(made)


async def test_the_lock_and_the_record_of_texts_seen_are_shared():
    async with running_cluster(feed=False) as cluster:
        user = await cluster.user()
        uid, mcp = await user.add("log"), cluster.client(user.token)
        await cluster.client(user.token, 0)("get", id=uid)
        await cluster.client(user.token, 1)("update", id=uid, content="start")
        await trials.append_by_updates(mcp, uid, 20)
        assert sorted((await user.text(uid)).split()[1:], key=int) == list(map(str, range(20)))


async def test_a_hundred_appends_through_two_replicas_all_appear_once():
    async with running_cluster(proxied=False) as cluster:
        user = await cluster.user()
        uid, mcp = await user.add("- start"), cluster.client(user.token)
        await asyncio.gather(*(mcp("edit", id=uid, action="append", text=f"- {n}") for n in range(100)))
        assert sorted((await user.text(uid)).split("\n- ")[1:], key=int) == list(map(str, range(100)))


async def test_sse_messages_find_their_session_from_any_replica():
    async with running_cluster(3) as cluster:
        user = await cluster.user()
        async with SseSession.open(cluster.client(user.token)) as session:
            for after_restart in (False, True):
                for n in range(6):
                    assert await session.post(tool_call("create", n, content="x")) == 202
                    reply = await session.reply()
                    assert (reply["id"], tool_reply(reply["result"])[0]) == (n, False)
                if not after_restart:
                    await cluster.kill_redis(0)
                    await asyncio.sleep(1)
            stranger = cluster.client((await cluster.user()).token)
            assert [await session.post(message("ping"), stranger) for _ in range(3)] == [404] * 3
            assert [await session.post([]) for _ in range(3)] == [400] * 3
        assert len(await user.memos()) == 12
        assert sum([await metric(cluster.client("", n), "memos_gateway_sse_relayed_total") for n in range(3)]) >= 8


async def test_twenty_people_through_every_fault():
    async with running_cluster(proxied=False, MEMOS_FETCH_TIMEOUT=2000) as cluster:
        outcomes = await trials.model(cluster, 1, lambda: trials.each_fault_once(cluster, 1))
        assert outcomes["ok"] > 1000
        assert outcomes["unavailable"] > 0
