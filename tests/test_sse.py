import asyncio

import orjson

from service.transport import sse
from tests.harness.mcp import INITIALIZE, SseSession, message, tool_call, tool_reply
from tests.harness.processes import eventually
from tests.harness.proxy import Gate


async def sessions(mcp):
    return orjson.loads((await mcp.page("/health"))[1])["activeSessions"]


async def test_a_session_is_tied_to_its_token(mcp, ana, ben):
    await ana.add("#hers")
    async with SseSession.open(mcp) as session:
        second, _ = await ana.new_token()
        for token in (ben.token, second):
            assert await session.post(tool_call("tags", 7), mcp.using(token)) == 404
        assert await session.post(tool_call("tags", 8)) == 202
        reply = await session.reply()
        assert (reply["id"], tool_reply(reply["result"])[1]["tags"][0]["name"]) == (8, "hers")


async def test_a_session_ends_with_its_stream(mcp):
    async with SseSession.open(mcp) as session:
        assert await sessions(mcp) == 1

    async def closed():
        return await sessions(mcp) == 0

    await eventually(closed)
    assert await session.post(message("ping")) == 404


async def test_a_slow_call_holds_up_no_other_and_a_bad_message_ends_nothing(mcp, proxy):
    gate = Gate()
    proxy.on("GET /memos", gate)
    async with SseSession.open(mcp) as session:
        await session.post(tool_call("search", "slow"))
        assert await session.post([message("initialize", INITIALIZE)]) == 400
        await session.post(message("ping", id="quick"))
        assert (await session.reply())["id"] == "quick"
        gate.open.set()
        assert (await session.reply())["id"] == "slow"


async def test_a_cancelled_write_still_completes(mcp, ana, proxy):
    gate = Gate()
    proxy.on("POST /memos", gate)
    async with SseSession.open(mcp) as session:
        await session.post(tool_call("create", 5, content="x", pinned=True))
        await gate.reached.wait()
        await session.post({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 5}})
        await session.post(message("ping", id=6))
        while (await session.reply())["id"] != 6:
            pass
        gate.open.set()
        assert await eventually(lambda: mcp.found(pinned=True))


async def test_an_idle_stream_gets_keep_alives(mcp, monkeypatch):
    monkeypatch.setattr(sse, "_KEEP_ALIVE_SECONDS", 0.01)
    async with mcp.http.get(f"{mcp.url}/sse", headers=mcp.headers) as stream:
        assert stream.headers["X-Accel-Buffering"] == "no"
        assert await stream.content.readuntil(b": keep-alive\n\n")


async def test_one_token_cannot_take_all_sessions(mcp, ben):
    def connect(client):
        return mcp.http.get(f"{mcp.url}/sse", headers=client.headers)

    streams = await asyncio.gather(*(connect(mcp) for _ in range(sse.MAX_SESSIONS_PER_TOKEN + 1)))
    streams.append(await connect(mcp.using(ben.token)))
    assert sorted(stream.status for stream in streams) == [200] * (sse.MAX_SESSIONS_PER_TOKEN + 1) + [429]
    for stream in streams:
        stream.close()


async def test_a_cancelled_rename_goes_on_without_a_word(mcp, ana, proxy):
    uids, gate = [await ana.add("#old") for _ in range(3)], Gate()
    proxy.on("PATCH /memos/.*", gate)
    call = tool_call("rename_tag", 7, old="old", new="new", apply=True)
    call["params"]["_meta"] = {"progressToken": "p"}

    async def renamed():
        return [await ana.text(uid) for uid in uids] == ["#new"] * 3

    async with SseSession.open(mcp) as session:
        await session.post(call)
        await gate.reached.wait()
        await session.post({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}})
        gate.open.set()
        await eventually(renamed)
        await session.post(message("ping", id=8))
        assert (await session.reply())["id"] == 8
