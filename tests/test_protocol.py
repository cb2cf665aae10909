"""What clients and models read: the tool list, the prompts, and each protocol revision."""

import re
from contextlib import nullcontext

import httpx2
import orjson
import pytest
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS

from service import gateway, settings
from service.caller import Caller
from service.notebook.reads import Reads
from tests.harness.mcp import ACCEPT, INITIALIZE, SseSession, message, metric, tool_call
from tests.harness.proxy import Gate

MODERN = "2026-07-28"
META = {"io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {}}


async def test_every_tool_is_flat_described_and_hinted(start):
    mcp = await start(toolsets="notes,books")
    notes = await mcp.using(X_MCP_Toolsets="notes").tools()
    assert len(orjson.dumps({"tools": notes})) <= 12_000
    for tool in await mcp.tools():
        assert re.fullmatch("[a-z_]{1,21}", tool["name"])
        assert 40 < len(tool["description"]) < 1024
        schema = tool["inputSchema"]
        assert schema["type"] == "object"
        assert {"type", "properties"} <= set(schema) <= {"type", "properties", "required"}
        for field in schema["properties"].values():
            assert set(field) <= {"type", "description", "enum", "items"}
            assert field["type"] in ("string", "boolean", "integer", "array")
            if field["type"] == "array":
                assert set(field["items"]) <= {"type", "enum"}
                assert field["items"]["type"] == "string"
        assert set(tool["annotations"]) == {"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"}


async def test_a_memo_as_a_resource(mcp, ana, ben):
    uid, hidden = await ana.add("# Text"), await ben.add("his")
    (template,) = (await mcp.send(message("resources/templates/list")))["result"]["resourceTemplates"]
    uri = template["uriTemplate"].format(uid=uid)
    contents = (await mcp.send(message("resources/read", {"uri": uri})))["result"]["contents"]
    assert contents == [{"uri": f"memo://memos/{uid}", "mimeType": "text/markdown", "text": "# Text"}]
    for wrong in (f"memo://memos/{hidden}", "memo://memos/../users", uid):
        assert (await mcp.send(message("resources/read", {"uri": wrong})))["error"]["code"] == -32602


async def test_completion(mcp, ana):
    async def suggested(name, argument, value):
        asked = {"ref": {"type": "ref/prompt", "name": name}, "argument": {"name": argument, "value": value}}
        return (await mcp.send(message("completion/complete", asked)))["result"]["completion"]["values"]

    await ana.add("#Work/a #home")
    assert await suggested("capture", "tags", "home, #wo") == ["home,Work", "home,Work/a"]
    assert await suggested("on_day", "date", "Next T") == ["next_tuesday", "next_thursday"]
    assert await suggested("review", "period", "m") == ["month"]
    assert await suggested("review", "tags", "") == await suggested("nothing", "date", "") == []


async def prompt(mcp, name, **arguments):
    return await mcp.send(message("prompts/get", {"name": name, "arguments": arguments}))


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("capture", {"content": 'a "b"\nc'}, {"content": 'a "b"\nc', "visibility": "PRIVATE"}),
        (
            "capture",
            {"content": "x", "tags": "#a,b", "visibility": "public"},
            {"content": "x", "tags": ["a", "b"], "visibility": "PUBLIC"},
        ),
        ("review", {"period": ""}, {"date": "this_week", "sort": "oldest", "pageSize": 100}),
        ("review", {"period": "Year"}, {"date": "this_year", "sort": "oldest", "pageSize": 100}),
        ("review", {"period": "today"}, {"date": "today", "sort": "oldest", "pageSize": 100}),
        ("on_day", {"date": "next monday"}, {"date": "next monday", "sort": "oldest"}),
        ("tag_overview", {"input": "invented"}, {"recursive": True}),
    ],
)
async def test_each_prompt_asks_for_a_call_that_works(mcp, name, arguments, expected):
    (said,) = (await prompt(mcp, name, **arguments))["result"]["messages"]
    calls = re.findall(r"(\w+) with (\{.*?\})", said["content"]["text"])
    assert orjson.loads(calls[0][1]) == expected
    for tool, asked in calls:
        await mcp(tool, **orjson.loads(asked))
    assert ("tasks" in dict(calls)) == (name in ("review", "on_day"))


async def test_wrong_names_and_prompt_arguments_are_explained(mcp):
    errors = [
        (await mcp.send(tool_call("find")))["error"],
        (await prompt(mcp, "daily"))["error"],
        (await prompt(mcp, "capture"))["error"],
        (await prompt(mcp, "on_day", date="03/04/2025"))["error"],
    ]
    causes = ["use search, get", "use capture, review", "content is required", "ambiguous"]
    for error, cause in zip(errors, causes, strict=True):
        assert (error["code"], cause in error["message"]) == (-32602, True)


async def test_a_fault_of_our_own_tells_the_caller_nothing(mcp, monkeypatch):
    async def broken(self):
        raise RuntimeError("secret")

    monkeypatch.setattr(Reads, "tags", broken)
    assert "secret" not in (await mcp.fails("internal", "tags"))["message"]


@pytest.mark.parametrize("version", HANDSHAKE_PROTOCOL_VERSIONS)
async def test_each_revision_with_a_handshake(mcp, version):
    result = (await mcp.send(message("initialize", INITIALIZE | {"protocolVersion": version})))["result"]
    assert result["protocolVersion"] == version
    assert len(result["instructions"]) < 2048
    assert await mcp.using(MCP_Protocol_Version=version)("tags") == {"tags": []}


def modern(method, headers=None, **params):
    usual = {"MCP-Protocol-Version": MODERN, "Mcp-Method": method, "Mcp-Name": params.get("name", "")}
    return message(method, {"_meta": META} | params), usual | (headers or {})


EXCHANGES = [
    (message("initialize", INITIALIZE), {}),
    (message("ping", id="a"), {"MCP-Protocol-Version": "2025-06-18"}),
    (message("tools/list"), {}),
    (message("nothing/here"), {}),
    (message("tools/call"), {}),
    (message("prompts/get", {"name": "review"}), {"MCP-Protocol-Version": "2024-11-05"}),
    (message("tools/list"), {"MCP-Protocol-Version": "1999-01-01"}),
    ({"jsonrpc": "2.0", "method": "notifications/initialized"}, {}),
    ({"jsonrpc": "2.0", "method": "notifications/cancelled"}, {"MCP-Protocol-Version": MODERN}),
    ({"jsonrpc": "2.0", "method": "notifications/cancelled"}, {"MCP-Protocol-Version": "1999-01-01"}),
    ([message("ping")], {"MCP-Protocol-Version": MODERN}),
    (message("ping", id=None), {"MCP-Protocol-Version": MODERN}),
    modern("server/discover"),
    modern("tools/list"),
    modern("prompts/list"),
    modern("ping"),
    modern("prompts/get", name="nothing"),
    modern("tools/call", {"Mcp-Name": "other"}, name="tags"),
    modern("tools/list", {"Mcp-Method": "prompts/list"}),
    modern("tools/list", _meta={}),
    modern("tools/list", _meta=META | {"progressToken": []}),
]


async def test_replies_equal_those_of_the_sdks_own_http_app(mcp, http):
    def gist(status, body):
        reply = orjson.loads(body or "{}")
        return status, reply.get("result"), reply.get("error", {}).get("code")

    async with gateway.running(settings.load({"memos_url": "http://127.0.0.1:1"})) as twin:
        twin.server.lifespan = lambda _: nullcontext(Caller("unused"))
        app = twin.server.streamable_http_app(json_response=True, stateless_http=True)
        async with twin.server.session_manager.run(), httpx2.AsyncClient(transport=httpx2.ASGITransport(app)) as sdk:
            for body, headers in EXCHANGES:
                theirs = await sdk.post("http://127.0.0.1:1/mcp", json=body, headers=headers | {"Accept": ACCEPT})
                async with http.post(f"{mcp.url}/mcp", json=body, headers=headers | mcp.headers) as ours:
                    assert gist(ours.status, await ours.read()) == gist(theirs.status_code, theirs.content), body
                    assert "Mcp-Session-Id" not in ours.headers


async def test_a_conversation_keeps_its_revision_and_drops_a_cancelled_request(scanning, proxy):
    gate = Gate()
    async with SseSession.open(scanning) as session:
        proxy.on("GET /memos", gate)
        await session.post(tool_call("search", "slow"))
        await gate.reached.wait()
        await session.post({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "slow"}})
        gate.open.set()
        await session.post(tool_call("search", "next"))
        assert (await session.reply())["id"] == "next"
    counts = "mcp_server_operation_duration_seconds_count"
    assert await metric(scanning, counts, error_type="cancelled", mcp_protocol_version="2025-11-25") > 0
