"""Paging returns each memo that matches throughout exactly once."""

import random

import pytest

from service.memos import scan
from service.text.dates import iso
from tests.harness.proxy import ALWAYS

pytestmark = pytest.mark.both_sources
T = 1_700_000_000


async def test_a_rare_match_is_on_the_first_page(mcp, ana):
    uids = [await ana.add(f"memo {n}", at=T + n) for n in range(300)]
    await ana.attach(uids[0], "a.txt")
    page = await mcp("search", hasAttachments=True)
    assert ([memo["uid"] for memo in page["memos"]], "nextPageToken" in page) == ([uids[0]], False)
    assert [len(await mcp.found(pageSize=size)) for size in (None, 0, -3, "7", 5000)] == [20, 1, 1, 7, 100]
    assert [len(page) async for page in mcp.pages(pageSize=100)] == [100, 100, 100]
    assert await mcp.all_found(pageSize=70, sort="oldest") == uids


async def test_hundreds_of_memos_in_one_second(mcp, ana):
    before = await ana.add("дом", at=T - 1)
    crowd = {await ana.add("дом" if n % 3 else "сад", at=T): n for n in range(400)}
    after = await ana.add("дом", at=T + 1)
    newest = await mcp.all_found(pageSize=37, query="дом", sort="newest")
    assert (newest[0], newest[-1]) == (after, before)
    assert sorted(newest[1:-1]) == sorted(uid for uid, n in crowd.items() if n % 3)
    assert await mcp.all_found(pageSize=100, query="дом", sort="oldest") == newest[::-1]


async def test_more_in_one_second_than_memos_lists_at_once(mcp, ana):
    uids = [await ana.add("#t дом" if n % 50 == 0 else "#t", at=T) for n in range(1050)]
    assert sorted(await mcp.all_found(query="дом", pageSize=15)) == sorted(uids[::50])
    assert (await mcp("tags"))["tags"] == [{"name": "t", "count": 1050, "hasChildren": False}]


async def test_a_delete_in_the_middle_of_a_crowded_second_skips_nothing(mcp, ana, proxy, monkeypatch):
    monkeypatch.setattr(scan, "MAX_PAGE", 40)
    uids = [await ana.add("x", at=T) for _ in range(90)]
    doomed = uids[-2:]

    async def delete_one_already_read(request, forward):
        if request.query["pageToken"] and doomed:
            await ana.remove(doomed.pop())
        return await forward()

    proxy.on("GET /memos", delete_one_already_read, ALWAYS)
    assert sorted(await mcp.all_found(pageSize=25)) == sorted(uids[:-2])
    assert doomed == []


@pytest.mark.parametrize("seed", range(6))
async def test_memos_come_and_go_between_pages(start, ana, seed, monkeypatch):
    monkeypatch.setattr(scan, "MAX_PAGE", 25)
    mcp, rng = await start(), random.Random(seed)
    sort, size = ["newest", "oldest", "updated"][seed % 3], rng.randint(3, 12)
    present, order = {}, {}

    async def add():
        created, updated = (T + rng.choice([0, 0, 0, rng.randint(-20, 20)]) for _ in range(2))
        wanted, state = rng.random() < 0.6, rng.choice(["NORMAL", "NORMAL", "ARCHIVED"])
        uid = await ana.add("Дом" if wanted else "#skip дом", at=created)
        await mcp("update", id=uid, state=state, updateTime=iso(updated))
        present[uid], order[uid] = wanted, updated if sort == "updated" else created

    for _ in range(100):
        await add()
    throughout = {uid for uid, wanted in present.items() if wanted}
    seen = []
    async for page in mcp.pages(query="дом", tags=["-skip"], state="ALL", sort=sort, pageSize=size):
        assert all(present[uid] for uid in page)
        seen += page
        for uid in {*page[-1:], *rng.sample(sorted(present), 2)}:
            await mcp("delete", id=uid)
            del present[uid]
            if uid not in seen:
                throughout.discard(uid)
        for _ in range(2):
            await add()
    assert len(seen) == len(set(seen))
    assert throughout <= set(seen)
    assert [order[uid] for uid in seen] == sorted((order[uid] for uid in seen), reverse=sort != "oldest")


async def test_a_token_belongs_to_its_search(mcp, ana):
    uids = [await ana.add("x", at=T + n) for n in range(4)]
    token = (await mcp("search", query="x", pageSize=1))["nextPageToken"]
    assert await mcp.found(query="X ", pageSize=2, pageToken=f" {token}\n") == [uids[2], uids[1]]
    for arguments in ({}, {"query": "x", "sort": "oldest"}, {"query": "x", "pageToken": token[:-2]}):
        error = await mcp.fails("invalid", "search", **{"pageToken": token} | arguments)
        assert "same other arguments" in error["message"]
