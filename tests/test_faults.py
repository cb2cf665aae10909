"""Memos, or the way to it, fails: nothing is lost or doubled, and no failure looks like an empty result."""

import asyncio

import orjson
import pytest
from aiohttp import web

from tests.harness.mcp import INITIALIZE, message
from tests.harness.processes import eventually, free_port
from tests.harness.proxy import ALWAYS, Gate, after_storing, drop, hang, reply

SPOILERS = {
    "stored, connection lost": after_storing(drop),
    "stored, busy database": after_storing(reply(500)),
    "stored, proxy timed out": after_storing(reply(504, "<html>")),
    "stored, no reply": after_storing(hang),
    "stored, garbled reply": after_storing(reply(200, "<html>")),
    "not stored, connection lost": drop,
    "not stored, busy database": reply(500),
    "not stored, throttled": reply(429, Retry_After="0"),
}


@pytest.mark.parametrize("fault", SPOILERS)
async def test_each_write_happens_exactly_once(start, ana, proxy, fault):
    mcp = await start(memos_fetch_timeout=2000)
    for method in ("POST", "PATCH", "DELETE"):
        proxy.on(f"{method} /memos.*", SPOILERS[fault])
    uid = (await mcp("create", content="one"))["uid"]
    assert [memo["name"] for memo in await ana.memos()] == [f"memos/{uid}"]
    assert (await mcp("update", id=uid, content="two"))["previous"] == "one"
    assert await ana.text(uid) == "two"
    assert (await mcp("delete", id=uid))["previous"]["content"] == "two"
    assert await ana.memos() == []


@pytest.mark.parametrize("fault", SPOILERS)
async def test_each_lesser_write_happens_exactly_once(start, ana, proxy, fault):
    mcp = await start(memos_fetch_timeout=1200)
    uid, target = await ana.add("one"), await ana.add("target")

    async def spoilt(request, tool, **arguments):
        proxy.on(request, SPOILERS[fault])
        await mcp(tool, id=uid, **arguments)
        memo = await ana.memo(uid)
        return memo["content"], *(len(memo[name]) for name in ("relations", "reactions", "attachments"))

    assert await spoilt("PATCH /memos/.*", "edit", action="append", text="two") == ("one\n\ntwo", 0, 0, 0)
    assert (await spoilt("POST /comments", "comment", content="c"))[1:] == (1, 0, 0)
    assert (await spoilt("PATCH /relations", "link", target=target))[1:] == (2, 0, 0)
    assert (await spoilt("POST /reactions", "react", emoji="👍"))[1:] == (2, 1, 0)
    assert (await spoilt("POST /attachments", "attach", filename="a.txt", text="a"))[1:] == (2, 1, 1)
    assert (await spoilt("DELETE /reactions/.*", "react", emoji="👍", remove=True))[1:] == (2, 0, 1)
    assert (await spoilt("DELETE /attachments/.*", "attach", filename="a.txt", remove=True))[1:] == (2, 0, 0)


async def test_a_create_that_lands_after_the_read_back_is_not_doubled(mcp, ana, proxy):
    async def land_both(request, forward):
        await forward()
        return await forward()

    proxy.on("POST /memos", drop)
    proxy.on("POST /memos", land_both)
    uid = (await mcp("create", content="one"))["uid"]
    assert [memo["name"] for memo in await ana.memos()] == [f"memos/{uid}"]


async def test_an_unknown_outcome_says_so_and_gives_the_uid(start, ana, proxy):
    mcp = await start(memos_fetch_timeout=1200)
    assert await mcp.found() == []
    proxy.on("POST /memos", after_storing(drop))
    proxy.on("GET /memos/.*", reply(502, "<html>"), ALWAYS)
    error = await mcp.fails("unavailable", "create", content="one")
    assert "unknown whether" in error["message"]
    assert await mcp.found() == [error["uid"]]


async def test_a_write_that_surely_failed_says_so_after_a_few_tries(mcp, ana, proxy):
    proxy.on("POST /memos", reply(500), ALWAYS)
    assert "was not stored" in (await mcp.fails("unavailable", "create", content="one"))["message"]
    assert (len(proxy.seen("POST /memos")), await ana.memos()) == (3, [])


async def test_a_retry_does_not_overwrite_an_edit_made_meanwhile(mcp, ana, proxy):
    uid = (await mcp("create", content="one"))["uid"]

    async def edit_and_drop(request, forward):
        await ana.change(uid, content="hers")
        return await drop(request, forward)

    proxy.on("PATCH /memos/.*", edit_and_drop)
    await mcp.fails("conflict", "update", id=uid, content="two")
    assert await ana.text(uid) == "hers"


async def test_a_failed_split_lists_the_parts_stored(mcp, ana, proxy):
    proxy.on("POST /memos", reply(500), ALWAYS, skip=2)
    error = await mcp.fails("unavailable", "create", content="word " * 5500)
    assert "Only 2 of 4 parts" in error["message"]
    assert {f"memos/{uid}" for uid in error["parts"]} == {memo["name"] for memo in await ana.memos()}


async def test_a_failed_pin_does_not_invite_a_second_create(mcp, ana, proxy):
    proxy.on("PATCH /memos/.*", reply(500), ALWAYS)
    error = await mcp.fails("unavailable", "create", content="one", pinned=True)
    assert "do not create it again" in error["message"]
    assert await ana.text(error["parts"][0]) == "one"


async def test_an_outage_stops_a_bulk_update_and_is_reported(mcp, ana, proxy):
    uids = [await ana.add("x") for _ in range(3)]
    proxy.on("PATCH /memos/.*", reply(500), ALWAYS, skip=1)
    results = (await mcp("update", id=",".join(uids), pinned=True))["results"]
    assert [result.get("error") for result in results] == [None, "unavailable", "unavailable"]
    assert "Not tried" in results[2]["message"]


async def test_a_write_and_its_invalidation_outlive_a_client_that_hangs_up(mcp, proxy):
    gate = Gate()
    proxy.on("POST /memos", gate)
    call = asyncio.create_task(mcp("create", content="one", pinned=True))
    await gate.reached.wait()
    call.cancel()
    assert await mcp.found(pinned=True) == []
    gate.open.set()
    assert await eventually(lambda: mcp.found(pinned=True))


BROKEN = {
    "frozen": hang,
    "dropping": drop,
    "500": reply(500),
    "502": reply(502, "<html>"),
    "html": reply(200, "<html>"),
    "html 404": reply(404, "<html>"),
    "other json": reply(200, {"hello": 1}),
}


@pytest.mark.both_sources
@pytest.mark.parametrize("fault", BROKEN)
async def test_a_failure_is_never_an_empty_result_and_is_not_kept(start, ana, proxy, fault):
    mcp, uid = await start(memos_fetch_timeout=700), await ana.add("#t")
    proxy.on("GET /memos.*", BROKEN[fault], ALWAYS)
    calls = [("search", {}), ("tags", {}), ("get", {"id": uid}), ("delete", {"id": uid})]
    await asyncio.gather(*(mcp.fails("unavailable", tool, **arguments) for tool, arguments in calls))
    proxy.heal()
    assert (await mcp.found(), (await mcp("tags"))["tags"]) == (
        [uid],
        [{"name": "t", "count": 1, "hasChildren": False}],
    )


async def test_reads_are_retried(mcp, ana, proxy):
    uid = await ana.add("x")
    proxy.on("GET /memos", reply(503, "<html>"), times=2)
    assert await mcp.found() == [uid]


async def test_one_deadline_covers_all_of_a_calls_requests(start, ana, proxy):
    async def slowly(request, forward):
        await asyncio.sleep(0.4)
        return await forward()

    mcp = await start(memos_fetch_timeout=1000)
    proxy.on("GET .*", slowly, ALWAYS)
    assert "did not answer in time" in (await mcp.fails("unavailable", "search", state="ALL"))["message"]


async def test_429_is_honoured_for_that_token_alone(mcp, ben, proxy):
    proxy.on("GET /memos", reply(429, Retry_After="120"))
    for query in ("a", "b"):
        assert "Try again in 1" in (await mcp.fails("rate_limited", "search", query=query))["message"]
    assert len(proxy.seen("GET /memos")) == 1
    await mcp.using(ben.token)("search")


async def test_with_memos_down_all_but_tool_calls_work(start):
    mcp = await start(memos_url=f"http://127.0.0.1:{free_port()}")
    for method in ("initialize", "ping", "tools/list", "prompts/list"):
        assert "result" in await mcp.send(message(method, INITIALIZE if method == "initialize" else {}))
    assert "result" in await mcp.send(message("prompts/get", {"name": "review"}))
    assert "cannot be reached" in (await mcp.fails("unavailable", "search"))["message"]
    status, health = await mcp.page("/health")
    assert (status, orjson.loads(health)["dependencies"]["memos"]) == (200, "unavailable")
    assert (await mcp.page("/ready"))[0] == 200


async def test_a_url_that_gives_html(start, memos_url):
    mcp = await start(memos_url=f"{memos_url}/explore")
    message = (await mcp.fails("unavailable", "search"))["message"]
    assert "MEMOS_URL answers with an HTML page" in message
    assert "No Memos version was found there; Memos 0.29.1 and 0.30.0 are supported" in message


@pytest.mark.parametrize(
    ("me", "profile"),
    [
        (reply(200, {"user": {"name": "users/1", "username": "ana"}}), "/instance/profile"),
        (reply(404, {"code": 5, "message": "Not Found"}), "/workspace/profile"),
    ],
)
async def test_a_memos_too_old_to_serve(mcp, proxy, me, profile):
    proxy.on("GET /auth/me", me)
    proxy.on(f"GET {profile}", reply(200, {"version": "0.24.4"}))
    proxy.on("GET /profile", reply(404, {"code": 5, "message": "Not Found"}))
    message = (await mcp.fails("unavailable", "create", content="x"))["message"]
    assert "too old" in message
    assert "Found Memos 0.24.4; Memos 0.29.1 and 0.30.0 are supported" in message


async def test_a_redirect_is_not_followed(mcp, proxy):
    proxy.on("GET /auth/me", reply(302, "", Location=f"{proxy.url}/elsewhere"))
    assert "redirects to" in (await mcp.fails("unavailable", "search"))["message"]
    assert proxy.seen("GET /elsewhere") == []


async def test_a_newer_memos_with_unknown_fields_and_values(mcp, ana, proxy):
    async def from_the_future(request, forward):
        page = orjson.loads((await forward()).body)
        for memo in page["memos"]:
            memo.update(visibility="SPACE", space={"name": "spaces/1"}, property=None)
            memo["relations"] = [{"type": "QUOTE"}]
            del memo["attachments"], memo["pinned"]
        return web.json_response(page)

    await ana.add("x")
    proxy.on("GET /memos", from_the_future)
    proxy.on("GET /instance/profile", reply(200, {"version": "canary"}), ALWAYS)
    assert (await mcp("search"))["memos"][0]["visibility"] == "SPACE"


async def test_the_time_syntax_is_learnt_once(scanning, proxy):
    mcp = scanning
    await mcp("search", date="this_year")
    learning = len(proxy.seen("GET /memos"))
    await mcp("search", date="last_year")
    assert len(proxy.seen("GET /memos")) == learning + 1


@pytest.mark.real_memos
async def test_a_renamed_user_gets_no_empty_result(mcp, ana):
    uid = await ana.add("x")
    await mcp("tags")
    await ana.ok("PATCH", f"/users/{ana.name}", {"username": f"{ana.name}x"}, updateMask="username")

    async def answered():
        failed, page = await mcp.attempt("search")
        return None if failed else page

    assert [memo["uid"] for memo in (await eventually(answered))["memos"]] == [uid]
