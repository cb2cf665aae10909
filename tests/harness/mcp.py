"""A bare MCP client over HTTP, which holds every tool reply to the design's rules."""

from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

import aiohttp
import orjson
from prometheus_client.parser import text_string_to_metric_families

ACCEPT = "application/json, text/event-stream"
INITIALIZE = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def message(method, params=None, id=1):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params or {}}


def tool_call(name, id=1, /, **arguments):
    return message("tools/call", {"name": name, "arguments": arguments}, id)


def stdio_lines(*messages):
    """A handshake and then the messages, as a stdio client sends them."""
    opening = [message("initialize", INITIALIZE, 0), {"jsonrpc": "2.0", "method": "notifications/initialized"}]
    return "".join(orjson.dumps(line).decode() + "\n" for line in (*opening, *messages))


def stdio_replies(output):
    """The replies that a server printed, by id."""
    return {reply["id"]: reply for reply in map(orjson.loads, output.strip().split("\n"))}


def tool_reply(result):
    """Whether a `tools/call` result is a failure, and its JSON object."""
    (block,) = result["content"]
    reply = orjson.loads(block["text"])
    assert isinstance(reply, dict)
    assert block["text"] == orjson.dumps(reply).decode(), "replies are compact, with non-ASCII unescaped"
    return result.get("isError", False), reply


@dataclass
class Mcp:
    http: aiohttp.ClientSession
    url: str
    token: str
    extra: dict = field(default_factory=dict)

    @property
    def headers(self):
        return {"Authorization": f"Bearer {self.token}", "Accept": ACCEPT} | self.extra

    def using(self, token=None, **headers):
        return replace(self, token=token or self.token, extra={k.replace("_", "-"): v for k, v in headers.items()})

    async def send(self, body):
        async with self.http.post(f"{self.url}/mcp", json=body, headers=self.headers) as response:
            assert response.status == 200, await response.text()
            return await response.json()

    async def attempt(self, tool, /, **arguments):
        return tool_reply(await self.raw(tool, **arguments))

    async def __call__(self, tool, /, **arguments):
        failed, reply = await self.attempt(tool, **arguments)
        assert not failed, reply
        return reply

    async def fails(self, code, tool, /, **arguments):
        failed, reply = await self.attempt(tool, **arguments)
        assert failed, reply
        assert reply["error"] == code, reply
        return reply

    async def tools(self):
        return (await self.send(message("tools/list")))["result"]["tools"]

    async def raw(self, tool, /, **arguments):
        return (await self.send(tool_call(tool, **arguments)))["result"]

    async def found(self, **arguments):
        """The uids on one page of a search."""
        return [memo["uid"] for memo in (await self("search", **arguments))["memos"]]

    async def pages(self, **arguments):
        """Each page of a search, as uids."""
        while True:
            page = await self("search", **arguments)
            yield [memo["uid"] for memo in page["memos"]]
            if "nextPageToken" not in page:
                return
            arguments["pageToken"] = page["nextPageToken"]

    async def all_found(self, **arguments):
        return [uid async for page in self.pages(**arguments) for uid in page]

    async def page(self, path):
        async with self.http.get(self.url + path) as response:
            return response.status, await response.text()


async def metric(mcp, name, **labels):
    """The sum of a gateway's samples with that name and those labels."""
    families = text_string_to_metric_families((await mcp.page("/metrics"))[1])
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    assert samples, name
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


async def dependencies(mcp):
    return orjson.loads((await mcp.page("/health"))[1])["dependencies"]


@dataclass
class SseSession:
    """A session of the legacy SSE transport."""

    mcp: Mcp
    stream: aiohttp.ClientResponse
    endpoint: str = ""

    @classmethod
    @asynccontextmanager
    async def open(cls, mcp):
        async with mcp.http.get(f"{mcp.url}/sse", headers=mcp.headers) as stream:
            session = cls(mcp, stream)
            session.endpoint = await session._next("endpoint")
            await session.post(message("initialize", INITIALIZE))
            await session.reply()
            await session.post({"jsonrpc": "2.0", "method": "notifications/initialized"})
            yield session

    async def post(self, body, mcp=None):
        mcp = mcp or self.mcp
        async with mcp.http.post(mcp.url + self.endpoint, json=body, headers=mcp.headers) as response:
            return response.status

    async def reply(self):
        return orjson.loads(await self._next("message"))

    async def _next(self, kind):
        while (event := (await self.stream.content.readuntil(b"\n\n")).decode()).startswith(":"):
            pass
        assert event.startswith(f"event: {kind}\ndata: "), event
        return event.partition("data: ")[2].strip()
