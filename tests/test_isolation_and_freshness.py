import asyncio

import pytest

from service.notebook import identity, reads, sources
from tests.harness.processes import eventually
from tests.harness.proxy import ALWAYS, Gate, reply

pytestmark = pytest.mark.both_stores


async def test_each_user_gets_their_own(mcp, ana, ben):
    hers = await ana.add("#hers")
    await ben.add("#his")
    await ben.add("#shared", visibility="PUBLIC")
    for _ in range(2):
        assert [tag["name"] for tag in (await mcp("tags"))["tags"]] == ["hers"]
        assert [tag["name"] for tag in (await mcp.using(ben.token)("tags"))["tags"]] == ["his", "shared"]
        assert await mcp.found() == [(await mcp("get", id=hers))["uid"]]
        assert hers not in await mcp.using(ben.token).found()
        await mcp.using(ben.token).fails("not_found", "get", id=hers)


async def test_a_revoked_token_loses_even_cached_replies_within_five_seconds(mcp, ana):
    token, revoke = await ana.new_token()
    uid, mcp = await ana.add("#open", visibility="PUBLIC"), mcp.using(token)
    calls = [("search", {}), ("tags", {}), ("get", {"id": uid})]
    for tool, arguments in calls:
        await mcp(tool, **arguments)
    await revoke()
    await asyncio.sleep(4)
    for tool, arguments in [*calls, ("create", {"content": "x"})]:
        await mcp.fails("unauthorized", tool, **arguments)


@pytest.mark.parametrize("call", ["search", "archived", "tags", "get", "get archived", "delete"])
async def test_what_memos_shows_a_stranger_is_never_taken_for_the_users(scanning, ana, call, monkeypatch):
    monkeypatch.setattr(identity, "HOLD_SECONDS", 60)
    token, revoke = await ana.new_token()
    public, archived = await ana.add("#open", visibility="PUBLIC"), await ana.add("x", state="ARCHIVED")
    mcp = scanning.using(token)
    await mcp("search", query="cached")
    await revoke()
    tool, arguments = {
        "archived": ("search", {"state": "ARCHIVED"}),
        "get": ("get", {"id": public}),
        "get archived": ("get", {"id": archived}),
        "delete": ("delete", {"id": public}),
    }.get(call, (call, {}))
    await mcp.fails("unauthorized", tool, **arguments)
    await mcp.fails("unauthorized", "search", query="cached")


async def test_a_refused_token_is_remembered_only_briefly(mcp, proxy):
    proxy.on("GET /auth/me", reply(401))
    for _ in range(5):
        await mcp.fails("unauthorized", "tags")
    assert len(proxy.seen("GET /auth/me")) == 1

    async def accepted():
        return not (await mcp.attempt("tags"))[0]

    assert await eventually(accepted)


async def test_a_flood_of_unknown_tokens_does_not_hold_up_a_known_one(mcp, proxy, monkeypatch):
    monkeypatch.setattr(identity, "HOLD_SECONDS", 0)
    await mcp("tags")
    gate = Gate()

    async def hold_strangers(request, forward):
        return await (gate(request, forward) if "stranger" in request.headers["Authorization"] else forward())

    proxy.on("GET /auth/me", hold_strangers, ALWAYS)
    flood = asyncio.gather(*(mcp.using(f"stranger{n}").fails("unauthorized", "tags") for n in range(30)))
    await gate.reached.wait()
    await mcp("search")
    assert sum("stranger" in request.headers["Authorization"] for request in proxy.seen("GET /auth/me")) <= 2
    gate.open.set()
    await flood


async def test_someone_elses_memo_is_cached_only_briefly(mcp, ana, ben, monkeypatch):
    assert reads.SHARED_SECONDS <= 3
    for module in (reads, sources):
        monkeypatch.setattr(module, "SHARED_SECONDS", 0.2)
    his = await ben.add("for now", visibility="PROTECTED")
    uids = [his, await ana.comment(his, "hers, on his")]
    for uid in uids:
        await mcp("get", id=uid)
    await ben.change(his, visibility="PRIVATE")
    await asyncio.sleep(0.3)
    for uid in uids:
        await mcp.fails("not_found", "get", id=uid)


async def test_cookies_are_never_passed_on(start, proxy, ben):
    async def with_cookie(request, forward):
        response = await forward()
        response.set_cookie("session", "ana")
        return response

    proxy.on("GET .*", with_cookie, ALWAYS)
    mcp = await start(memos_url=proxy.url.replace("127.0.0.1", "localhost"))
    await mcp("search")
    await mcp.using(ben.token)("search")
    assert [request.headers.get("Cookie") for request in proxy.requests if "Cookie" in request.headers] == []


async def test_repeated_reads_come_from_the_cache(scanning, ana, proxy):
    mcp = scanning
    uid = await ana.add("Alpha beta #a/b")
    for query, parent in (("alpha beta", None), ("BETA  Alpha", "a")):
        assert await mcp.found(query=query, sort="newest") == [uid]
        await mcp("get", id=uid)
        await mcp("tags", parent=parent)
    assert len(proxy.seen("GET /memos.*")) == 3


async def test_equal_concurrent_misses_make_one_call(scanning, ana, proxy):
    uid = await ana.add("x")
    assert await asyncio.gather(*(scanning.found() for _ in range(50))) == [[uid]] * 50
    assert [request.line for request in proxy.requests] == ["GET /api/v1/auth/me", "GET /api/v1/memos"]


async def test_a_write_shows_at_once_to_all_of_the_users_tokens(mcp, ana):
    other = mcp.using((await ana.new_token())[0])

    async def view():
        snippets = [memo["snippet"] for memo in (await other("search"))["memos"]]
        return snippets, [tag["name"] for tag in (await other("tags"))["tags"]]

    assert await view() == ([], [])
    uid = (await mcp("create", content="#one"))["uid"]
    assert (await view(), (await other("get", id=uid))["content"]) == ((["#one"], ["one"]), "#one")
    await mcp("update", id=uid, content="#two")
    assert (await view(), (await other("get", id=uid))["content"]) == ((["#two"], ["two"]), "#two")
    await mcp("delete", id=uid)
    assert await view() == ([], [])
    await other.fails("not_found", "get", id=uid)


async def test_a_slow_read_from_before_a_write_is_not_served_after_it(scanning, proxy):
    mcp, gate = scanning, Gate(late=True)
    proxy.on("GET /memos", gate)
    slow = asyncio.create_task(mcp.found())
    await gate.reached.wait()
    uid = (await mcp("create", content="x"))["uid"]
    assert await mcp.found() == [uid]
    gate.open.set()
    assert (await slow, await mcp.found()) == ([], [uid])


@pytest.mark.parametrize("cache_ttl", [0, 0.3])
async def test_an_edit_in_memos_shows_within_the_ttl(start, ana, cache_ttl):
    mcp, uid = await start(cache_ttl=cache_ttl), await ana.add("old")
    assert await mcp.found(query="new") == []
    await ana.change(uid, content="new")
    await asyncio.sleep(cache_ttl)
    assert await mcp.found(query="new") == [uid]


async def test_the_rate_limit_is_per_user(start, ana, ben):
    mcp = await start(rate_limit=3)
    for _ in range(3):
        await mcp("tags")
    error = await mcp.using((await ana.new_token())[0]).fails("rate_limited", "tags")
    assert "Over 3 calls a minute" in error["message"]
    await mcp.using(ben.token)("tags")
