import asyncio
import gc
import io
import tracemalloc
from dataclasses import replace

import orjson
import pytest
from prometheus_client.parser import text_string_to_metric_families

from service import __version__
from service.protocol.messages import MAX_BYTES
from tests.harness.mcp import message, tool_call
from tests.harness.services import running_nginx

PING = orjson.dumps(message("ping"))


async def request(mcp, method="POST", path="/mcp", data=PING, **headers):
    sent = mcp.headers | {"Content-Type": "application/json"} | {k.replace("_", "-"): v for k, v in headers.items()}
    sent = {name: value for name, value in sent.items() if value is not None}
    async with mcp.http.request(method, mcp.url + path, data=data if method == "POST" else None, headers=sent) as reply:
        if reply.content_type != "text/event-stream":
            reply.body = await reply.read()
        return reply


@pytest.mark.parametrize(
    "header",
    [None, "", "Bearer", "Bearer  ", "Bearer {{MEMOS_TOKEN}}", "Bearer ${TOKEN}", "Bearer {env:T}", "Basic YTpi"],
)
async def test_a_missing_token_is_401_and_never_the_servers_own(start, ana, proxy, header):
    mcp = await start(memos_token=ana.token)
    for method, path in (("POST", "/mcp"), ("GET", "/sse"), ("POST", "/sse/messages")):
        reply = await request(mcp, method, path, orjson.dumps(tool_call("search")), Authorization=header)
        assert (reply.status, "WWW-Authenticate" in reply.headers) == (401, False)
    assert proxy.requests == []


async def test_a_refused_token_is_a_tool_error(mcp, ana):
    for token in ("memos_pat_wrong", "two words", "тoken"):
        assert "Create a new one" in (await mcp.using(token).fails("unauthorized", "search"))["message"]
    await mcp.using(Authorization=f"bearer  {ana.token} ")("search")


async def test_what_clients_probe(mcp):
    probes = [("HEAD", "/mcp"), ("GET", "/mcp"), ("DELETE", "/mcp"), ("GET", "/.well-known/oauth-protected-resource")]
    assert [(await request(mcp, *probe, Authorization=None)).status for probe in probes] == [200, 405, 405, 404]
    assert (await request(mcp, path="/mcp/")).status == 200


@pytest.mark.parametrize(
    ("setting", "origin", "allowed"),
    [
        ("", "https://evil.example", False),
        ("", "null", False),
        ("", "http://localhost.evil.example", False),
        ("", "http://localhost:6274", True),
        ("", "http://[::1]:80", True),
        ("", "https://notes.example.org", True),
        ("", "http://notes.example.org", False),
        ("https://a.example, HTTPS://Chat.example:443/", "https://chat.example", True),
        ("https://chat.example", "https://chat.example:8443", False),
        ("*", "https://any.example", True),
    ],
)
async def test_origins(start, setting, origin, allowed):
    mcp = await start(cors_origin=setting, memos_public_url="https://notes.example.org/memos")
    asked = {"Access_Control_Request_Headers": "authorization,mcp-method", "Authorization": None}
    replies = [
        await request(mcp, Origin=origin),
        await request(mcp, "GET", "/sse", Origin=origin),
        await request(mcp, Origin=origin, Authorization=None),
        await request(mcp, "OPTIONS", Origin=origin, **asked),
    ]
    assert [reply.status for reply in replies] == ([200, 200, 401, 204] if allowed else [403] * 4)
    assert {reply.headers.get("Access-Control-Allow-Origin") for reply in replies} == {origin if allowed else None}
    assert not allowed or replies[3].headers["Access-Control-Allow-Headers"] == "authorization,mcp-method"
    assert (await request(mcp, "GET", "/ready", Origin=origin)).status == 200


async def test_malformed_requests_get_a_json_rpc_error(mcp):
    for status, code, how in [
        (400, -32700, {"data": b"{nope"}),
        (400, -32700, {"data": b""}),
        (400, -32700, {"data": b'{"a":"\xff"}'}),
        (400, -32700, {"data": b"[" * 5000}),
        (400, -32600, {"data": b"[%b]" % PING}),
        (400, -32600, {"data": b"{}"}),
        (400, -32600, {"data": orjson.dumps(message("ping", id=1.5))}),
        (415, -32600, {"Content_Type": "text/plain"}),
        (406, -32600, {"Accept": "text/html"}),
    ]:
        reply = await request(mcp, **how)
        assert (reply.status, orjson.loads(reply.body)["error"]["code"]) == (status, code), how


async def test_half_an_emoji_is_refused_under_the_requests_id(mcp):
    reply = await request(mcp, data=orjson.dumps(tool_call("create", "mine", content="?")).replace(b"?", rb"\ud83d"))
    assert (reply.status, orjson.loads(reply.body)["id"]) == (400, "mine")


async def test_the_body_limit(mcp):
    async def chunks():
        for _ in range(43):
            yield b" " * 2**20

    assert (await request(mcp, data=io.BytesIO(PING.ljust(MAX_BYTES)))).status == 200
    assert (await request(mcp, data=io.BytesIO(PING.ljust(MAX_BYTES + 1)))).status == 413
    assert (await request(mcp, data=chunks())).status == 413
    await mcp.fails("too_large", "create", content="x" * 2**21)


async def test_large_bodies_take_turns_and_small_ones_do_not_wait(mcp):
    finish = asyncio.Event()

    async def stalling():
        yield b" " * 2**21
        await finish.wait()
        yield PING

    uploads = [asyncio.create_task(request(mcp, data=stalling())) for _ in range(5)]
    await asyncio.wait(uploads, return_when=asyncio.FIRST_COMPLETED)
    assert (await request(mcp)).status == 200
    finish.set()
    assert sorted(reply.status for reply in await asyncio.gather(*uploads)) == [200, 200, 200, 200, 503]


async def test_any_host_name_through_nginx(mcp):
    with running_nginx([mcp.url]) as nginx:
        fronted = replace(mcp.using(Host="notes.example.org"), url=nginx.url)
        uid = (await fronted("create", content="x"))["uid"]
        assert await fronted.found() == [uid]


async def test_health(mcp):
    status, text = await mcp.page("/health")
    health = orjson.loads(text)
    assert (status, health["status"], health["version"], health["activeSessions"]) == (200, "ok", __version__, 0)
    assert health["dependencies"]["memos"] == "ok"
    assert health["uptime"] >= 0 < health["memory"]["rss"]


async def test_metrics_count_what_happens_and_name_nobody(mcp, ana):
    async def scrape():
        text = (await mcp.page("/metrics"))[1]
        return text, [sample for family in text_string_to_metric_families(text) for sample in family.samples]

    def total(samples, name, **labels):
        return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())

    uid = await ana.add("confidential")
    _, before = await scrape()
    for _ in range(3):
        await mcp("search", query="confidential")
    await mcp("get", id=uid)
    await mcp.fails("not_found", "get", id="nope")
    await mcp.using("memos_pat_wrong").fails("unauthorized", "tags")
    await mcp.send(tool_call("confidential"))
    await mcp.send(message("confidential"))
    await mcp.page("/confidential")
    text, after = await scrape()
    operations = "mcp_server_operation_duration_seconds_count"
    for name, labels, increase in [
        (operations, {"mcp_method_name": "tools/call", "gen_ai_tool_name": "search", "error_type": ""}, 3),
        (operations, {"gen_ai_tool_name": "get", "error_type": "tool_error", "mcp_protocol_version": "2025-03-26"}, 1),
        (operations, {"gen_ai_tool_name": "other", "error_type": "-32602"}, 1),
        (operations, {"mcp_method_name": "other", "error_type": "-32601"}, 1),
        ("http_server_request_duration_seconds_count", {"http_route": "/mcp", "http_response_status_code": "200"}, 8),
        ("http_server_request_duration_seconds_count", {"http_route": "other", "http_response_status_code": "404"}, 1),
        ("memos_gateway_tool_errors_total", {"tool": "get", "code": "not_found", "fault": "caller"}, 1),
        ("memos_gateway_cache_lookups_total", {"backend": "memory", "result": "hit"}, 2),
        ("memos_gateway_memos_request_duration_seconds_count", {"operation": "list_memos", "status": "200"}, 2),
        ("memos_gateway_refused_tokens_total", {}, 1),
    ]:
        assert total(after, name, **labels) - total(before, name, **labels) == increase, (name, labels)
    assert total(after, "memos_gateway_build_info", version=__version__) == 1
    assert [secret for secret in ("confidential", ana.name, ana.token, uid) if secret in text] == []


async def test_only_strings_may_make_a_message_long(mcp, ana):
    for crowd in ([{}] * 30_000, [""] * 40_000, ["\\", *[0] * 40_000, "\\"]):
        async with mcp.http.post(f"{mcp.url}/mcp", json=tool_call("tags", x=crowd), headers=mcp.headers) as response:
            assert (response.status, "may be 64 KB" in await response.text()) == (400, True)
    text, uid = '{"a": [1, "\\"]}, ' * 20_000, await ana.add("data")
    assert (await mcp("attach", id=uid, filename="a.json", text=text))["attached"]["size"] == len(text)


async def test_refused_calls_leave_their_arguments_behind_nowhere(mcp):
    gc.disable()
    tracemalloc.start()
    try:
        for n in range(20):
            await mcp.using(f"wrong{n}").fails("unauthorized", "create", content="x" * 900_000)
        assert tracemalloc.get_traced_memory()[0] < 9_000_000
    finally:
        tracemalloc.stop()
        gc.enable()
