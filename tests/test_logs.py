"""A server's log: JSON lines, request ids, and the audit trail."""

import json
import sys

from tests.harness.mcp import Mcp, SseSession, message, metric, stdio_lines, tool_call
from tests.harness.processes import GATEWAY, environment, eventually, free_port, run, running_gateway, serving
from tests.harness.proxy import ALWAYS, hang, reply


def lines(server):
    return [json.loads(line) for line in server.output().splitlines()]


def audited(server):
    return [(line["user"], line["tool"], line["memo"], line["outcome"]) for line in lines(server) if line.get("audit")]


async def test_each_write_has_one_audit_line_at_any_level(http, ana, ben, proxy):
    theirs = await ben.add("shared", visibility="PROTECTED")
    with running_gateway(MEMOS_URL=proxy.url, LOG_LEVEL="error", TOOLSETS="notes,api") as server:
        mcp = Mcp(http, server.url, ana.token)
        uid = (await mcp("create", content="#old", pinned=True))["uid"]
        writes = [
            ("edit", {"id": uid, "action": "append", "text": "more"}, uid),
            ("update", {"id": uid, "visibility": "PUBLIC"}, uid),
            ("rename_tag", {"old": "old", "new": "new", "apply": True}, uid),
            ("comment", {"id": theirs, "content": "nice"}, theirs),
            ("react", {"id": theirs, "emoji": "👍"}, theirs),
            ("link", {"id": uid, "target": theirs}, uid),
            ("attach", {"id": uid, "filename": "a.txt", "text": "x"}, uid),
            ("memo_update_memo", {"memo": uid, "updateMask": "pinned", "body": {"pinned": False}}, uid),
            ("delete", {"id": uid, "force": True}, uid),
        ]
        await mcp("update", id=uid, pinned=True)  # nothing to write
        await mcp.fails("forbidden", "delete", id=theirs)
        await mcp("search")
        for tool, arguments, _ in writes:
            assert not (await mcp.raw(tool, **arguments))["isError"], tool
        wanted = [("create", uid), *((tool, memo) for tool, _, memo in writes)]
        assert audited(server) == [(ana.name, tool, memo, "ok") for tool, memo in wanted]
        assert len(lines(server)) == len(wanted)
        changes = [(line["fields"], line.get("visibility")) for line in lines(server)[1:3]]
        assert changes == [(["content"], None), (["visibility"], "PUBLIC")]


async def test_a_failed_write_is_audited_as_such(http, ana, proxy):
    with running_gateway(MEMOS_URL=proxy.url, MEMOS_FETCH_TIMEOUT=1500) as server:
        mcp = Mcp(http, server.url, ana.token)
        proxy.on("POST /memos", reply(400, {"code": 3, "message": "no"}))
        await mcp.fails("invalid", "create", content="x")
        proxy.on("POST /memos", hang, ALWAYS)
        uid = (await mcp.fails("unavailable", "create", content="x"))["uid"]
        refused, unknown = audited(server)
        assert (refused[3], unknown) == ("invalid", (ana.name, "create", uid, "unknown"))


async def test_a_scrape_notices_and_logs_once_that_memos_is_not_there(http, proxy):
    with running_gateway(MEMOS_URL=proxy.url, LOG_LEVEL="warn") as server:
        mcp = Mcp(http, server.url, "")
        assert await metric(mcp, "memos_gateway_memos_up") == 1
        proxy.on("GET .*", reply(404, "<html>"), ALWAYS)

        async def asked_twice():
            return await metric(mcp, "memos_gateway_memos_up") == 0 and len(proxy.requests) > 2

        await eventually(asked_twice)
        assert ["is not Memos" in line["message"] for line in lines(server)] == [True]


async def test_request_ids(http, ana, memos_url):
    with running_gateway(MEMOS_URL=memos_url, LOG_LEVEL="debug") as server:
        ids = []
        for given in ("from-the-proxy", "", "", 'no "id"', "x" * 65):
            headers = Mcp(http, "", ana.token, {"X-Request-ID": given}).headers
            async with http.post(f"{server.url}/mcp", json=tool_call("create", content="x"), headers=headers) as reply:
                ids.append(reply.headers["X-Request-ID"])
        log = lines(server)
    assert (ids[0], len(set(ids)), {len(made) for made in ids[1:]}) == ("from-the-proxy", 5, {16})
    assert [line["request_id"] for line in log if line.get("audit")] == ids
    assert [line["request_id"] for line in log if line["level"] == "debug"] == ids
    assert (set(log[0]), log[0]["time"][-1]) == ({"time", "level", "message"}, "Z")


async def test_stdio_has_plain_lines_and_no_audit_trail(ana, memos_url):
    env = environment(MEMOS_URL=memos_url, MEMOS_TOKEN=ana.token)
    done = await run(GATEWAY, env, stdin=stdio_lines(tool_call("create", content="x")))
    assert (len(await ana.memos()), done.stderr.count("\n"), " INFO " in done.stderr) == (1, 1, True)


async def test_logs_hold_no_token_and_no_text(http, ana, proxy):
    port = free_port()
    crashing = (
        "from service import cli; from service.text import tags; tags.tally = lambda sets: int(str(sets)); cli.main()"
    )
    env = environment(MEMOS_URL=proxy.url, LOG_LEVEL="debug", MIRROR_MEMORY_MB=0)
    with serving([sys.executable, "-c", crashing, "--http", "--port", port], port, env) as server:
        mcp = Mcp(http, f"http://127.0.0.1:{port}", ana.token)
        uid = (await mcp("create", content="#confidential"))["uid"]
        request_id = (await mcp.fails("internal", "tags"))["requestId"]
        await mcp.fails("conflict", "update", id=uid, content="confidential", rev="0")
        await mcp.send(message("confidential", {"confidential": 1}))
        proxy.on("GET /memos", reply(500, {"code": 13, "message": "SQL near confidential"}), ALWAYS)
        await mcp.fails("unavailable", "search", query="confidential")
        async with SseSession.open(mcp) as session:
            await session.post(message("tools/call", {"name": ["confidential"]}))
            await session.reply()
        async with http.get(f"{mcp.url}/sse", headers={"Authorization": f"Bearer {ana.token}{'x' * 9000}"}) as refused:
            assert refused.status == 400
        log = server.output()
        assert [line["level"] for line in lines(server) if line.get("request_id") == request_id] == ["error", "debug"]
    assert ["tools/call create: ok" in log, "The tool tags failed" in log, "ValueError" in log] == [True] * 3
    assert [secret for secret in ("confidential", ana.token) if secret in log] == []
