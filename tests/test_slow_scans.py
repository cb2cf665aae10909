"""A scan that cannot finish in time says how far it got."""

import asyncio

from service.memos import scan
from tests.harness.proxy import ALWAYS

T = 1_700_000_000


async def slowly(request, forward):
    await asyncio.sleep(0.35)
    return await forward()


async def test_a_scan_that_runs_out_of_time_says_so_and_can_go_on(start, ana, proxy, monkeypatch):
    monkeypatch.setattr(scan, "MAX_PAGE", 12)
    mcp = await start(memos_fetch_timeout=2400, mirror_memory_mb=0)
    uids = [await ana.add("#t дом" if n in (0, 69) else "#t", at=T + n) for n in range(70)]

    proxy.on("GET /memos", slowly, ALWAYS)
    page = await mcp("search", query="дом", pageSize=2)
    assert [memo["uid"] for memo in page["memos"]] == [uids[69]]
    assert "Time ran out" in page["incomplete"]
    proxy.heal()
    assert await mcp.found(query="дом", pageToken=page["nextPageToken"]) == [uids[0]]


async def test_a_count_that_runs_out_of_time_says_so(start, ana, proxy, monkeypatch):
    monkeypatch.setattr(scan, "MAX_PAGE", 10)
    mcp = await start(memos_fetch_timeout=2400, mirror_memory_mb=0)
    for n in range(70):
        await ana.add("#t", at=T + n)

    proxy.on("GET /memos", slowly, ALWAYS)
    reply = await mcp("tags")
    assert 0 < reply["tags"][0]["count"] < 70
    assert "are left out" in reply["incomplete"]
