"""Memos' change feed makes edits show at once, and its absence makes nothing wrong."""

import asyncio

import pytest
from aiohttp import web

from service.memos import feed
from service.notebook import feeds
from tests.harness.mcp import dependencies, metric, stdio_lines, stdio_replies, tool_call, tool_reply
from tests.harness.processes import GATEWAY, ROOT, environment, eventually, run
from tests.harness.proxy import ALWAYS, hang


@pytest.fixture(autouse=True)
def _feed_let_through(proxy):
    proxy.feed = True


async def live(mcp):
    return (await dependencies(mcp))["feed"] == "ok"


class MadeUpFeed:
    """Sends what the test puts in `lines`, in place of Memos' feed."""

    def __init__(self):
        self.lines = asyncio.Queue()

    async def __call__(self, request, forward):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        await response.write(b": connected\n\n")
        while True:
            await response.write(await self.lines.get())


@pytest.mark.both_stores
async def test_what_is_done_in_memos_shows_without_the_ttl(start, ana, ben):
    mcp = await start(cache_ttl=3600)
    assert await mcp.found() == []
    await eventually(lambda: live(mcp))

    async def shows(expected):
        async def check():
            memos = (await mcp("search"))["memos"]
            return [(memo["snippet"], memo.get("comments")) for memo in memos] == expected

        await eventually(check)

    uid = await ana.add("one", visibility="PROTECTED")
    await shows([("one", None)])
    await ana.change(uid, content="two")
    await shows([("two", None)])
    comment = await ben.comment(uid, "hello")
    await shows([("two", 1)])
    await ben.remove(comment)
    await shows([("two", None)])
    await ana.remove(uid)
    await shows([])


async def test_it_works_on_stdio(ana, memos_url):
    env, pipe = environment(MEMOS_URL=memos_url, MEMOS_TOKEN=ana.token, CACHE_TTL=3600), asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*GATEWAY, env=env, cwd=ROOT, stdin=pipe, stdout=pipe)
    *opening, search = stdio_lines(tool_call("search")).encode().splitlines(keepends=True)
    process.stdin.writelines(opening)
    await process.stdout.readline()

    async def found():
        process.stdin.write(search)
        return tool_reply(stdio_replies((await process.stdout.readline()).decode())[1]["result"])[1]["memos"]

    assert await found() == []
    uid = await ana.add("x")
    assert (await eventually(found))[0]["uid"] == uid
    process.stdin.close()
    assert await process.wait() == 0


@pytest.mark.parametrize(
    "event",
    [
        [b'data: {"type":"memo.changed"}\n\n'],
        [b'data: {"type":"space.moved","name":"spaces/1"}\r\n\r\n'],
        [b"data: not json\n\n"],
        [b': heartbeat\n\ndata: {"ty', b'pe":"memo.updated"}\n\n'],
    ],
)
async def test_an_event_that_names_no_memo_outdates_everything(start, ana, proxy, event):
    made_up, mcp = MadeUpFeed(), await start(cache_ttl=3600)
    proxy.on("GET /sse", made_up)
    await mcp("tags")
    await eventually(lambda: live(mcp))
    assert await mcp.found() == []
    uid = await ana.add("x")
    made_up.lines.put_nowait(b": heartbeat\n\n")
    await asyncio.sleep(0.1)
    assert await mcp.found() == []
    for piece in event:
        made_up.lines.put_nowait(piece)
        await asyncio.sleep(0.02)
    assert await eventually(mcp.found) == [uid]


@pytest.mark.parametrize("fault", ["cut", "silent"])
async def test_what_was_missed_shows_after_a_reconnect(start, ana, proxy, fault, monkeypatch):
    monkeypatch.setattr(feed, "SILENCE_SECONDS", 0.5 if fault == "silent" else 60)
    mcp = await start(cache_ttl=3600)
    proxy.on("GET /sse", MadeUpFeed())
    assert await mcp.found() == []
    failures, uid = await metric(mcp, "memos_gateway_feed_failures_total"), await ana.add("x")
    if fault == "cut":
        proxy.streams[0].transport.abort()
    assert await eventually(mcp.found) == [uid]
    assert await metric(mcp, "memos_gateway_feed_failures_total") > failures


async def test_a_proxy_that_buffers_the_feed_leaves_the_ttl_in_charge(start, ana, proxy):
    proxy.on("GET /sse", hang, ALWAYS)
    mcp = await start(cache_ttl=0.5)
    assert await mcp.found() == []
    uid = await ana.add("x")
    await asyncio.sleep(0.5)
    assert (await mcp.found(), (await dependencies(mcp))["feed"]) == ([uid], "unavailable")


async def test_check_warns_of_a_blocked_feed(ana, proxy):
    proxy.feed = False
    done = await run([*GATEWAY, "check"], environment(MEMOS_URL=proxy.url, MEMOS_TOKEN=ana.token))
    assert (done.returncode, "warn feed it is answered with HTTP 403" in " ".join(done.stdout.split())) == (0, True)


async def test_there_is_one_stream_for_a_user_and_a_bound_on_all(mcp, ana, ben, proxy, monkeypatch):
    monkeypatch.setattr(feeds, "MAX_STREAMS", 1)
    for token in (ana.token, (await ana.new_token())[0], ben.token):
        await mcp.using(token)("search")
    await eventually(lambda: live(mcp))
    assert len(proxy.streams) == await metric(mcp, "memos_gateway_feed_streams") == 1


@pytest.mark.parametrize("why", ["idle", "revoked"])
async def test_streams_that_are_no_longer_wanted_close(mcp, ana, proxy, why, monkeypatch):
    monkeypatch.setattr(feeds, "CHECK_SECONDS", 0.7)
    monkeypatch.setattr(feeds, "IDLE_SECONDS", 1 if why == "idle" else 600)
    token, revoke = await ana.new_token()
    await mcp.using(token)("search")
    await eventually(proxy.open_streams)
    if why == "revoked":
        await revoke()
    await eventually(lambda: not proxy.open_streams())
    assert (await dependencies(mcp))["feed"] == "idle"


async def test_without_a_cache_there_is_no_feed(start, proxy):
    await (await start(cache_ttl=0))("search")
    assert proxy.streams == []
