"""A proxy in front of a server that records requests and can spoil them."""

import asyncio
import re
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web
from aiohttp.test_utils import RawTestServer

_HOP_HEADERS = {"content-length", "transfer-encoding", "connection"}


@dataclass
class Proxy:
    url: str = ""
    requests: list = field(default_factory=list)
    """Each as "GET /api/v1/memos", with its query and headers."""
    feed: bool = False
    """Whether Memos' change feed is let through. Requests for it are kept in `streams`, not in `requests`."""
    streams: list = field(default_factory=list)
    _rules: list = field(default_factory=list)

    def on(self, pattern, action, times=1, skip=0):
        """Lets `action(request, forward)` answer requests whose "METHOD /path" ends as `pattern` says."""
        method, _, path = pattern.partition(" ")
        self._rules.append({"line": f"{method} .*{path}", "action": action, "times": times, "skip": skip})

    def heal(self):
        self._rules.clear()

    def open_streams(self):
        return [request for request in self.streams if request.transport]

    def seen(self, pattern):
        method, _, path = pattern.partition(" ")
        return [request for request in self.requests if re.fullmatch(f"{method} .*{path}", request.line)]

    async def answer(self, request, forward):
        line = f"{request.method} {request.path}"
        if not line.endswith("/api/v1/sse"):
            self.requests.append(Seen(line, dict(request.query), request.headers))
        elif self.feed:
            self.streams.append(request)
        else:
            return web.Response(status=403)
        for rule in self._rules:
            if rule["times"] and re.fullmatch(rule["line"], line):
                if rule["skip"]:
                    rule["skip"] -= 1
                    continue
                rule["times"] -= 1
                return await rule["action"](request, forward)
        return await forward()


@dataclass
class Seen:
    line: str
    query: dict
    headers: dict


ALWAYS = float("inf")


@asynccontextmanager
async def proxying(http, target, prefix="", add_headers=None):
    proxy = Proxy()

    async def handle(request):
        body = await request.read()

        async def forward():
            headers = [(name, value) for name, value in request.headers.items() if name.lower() not in _HOP_HEADERS]
            headers += (add_headers or {}).items()
            url = target + request.raw_path.removeprefix(prefix)
            async with http.request(request.method, url, data=body, headers=headers) as reply:
                kept = {name: value for name, value in reply.headers.items() if name.lower() not in _HOP_HEADERS}
                if reply.content_type != "text/event-stream":
                    return web.Response(status=reply.status, body=await reply.read(), headers=kept)
                response = web.StreamResponse(headers=kept)
                await response.prepare(request)
                async for chunk in reply.content.iter_any():
                    await response.write(chunk)
                return response

        return await proxy.answer(request, forward)

    async with RawTestServer(handle, host="127.0.0.1") as server:
        proxy.url = f"http://127.0.0.1:{server.port}{prefix}"
        yield proxy


def reply(status, body=None, **headers):
    """Answers without asking the server."""

    async def action(request, forward):
        sent = {name.replace("_", "-"): value for name, value in headers.items()}
        if isinstance(body, str):
            return web.Response(status=status, text=body, content_type="text/html", headers=sent)
        return web.json_response(body or {"code": 13, "message": "database is locked"}, status=status, headers=sent)

    return action


async def drop(request, forward):
    request.transport.abort()
    return web.Response()


async def hang(request, forward):
    await asyncio.Event().wait()


def after_storing(action):
    """Lets the server do the work, then answers as `action` does."""

    async def spoil(request, forward):
        await forward()
        return await action(request, forward)

    return spoil


class Gate:
    """Holds a request, or with `late` its reply, until `open` is set."""

    def __init__(self, late=False):
        self.late = late
        self.reached = asyncio.Event()
        self.open = asyncio.Event()

    async def __call__(self, request, forward):
        response = await forward() if self.late else None
        self.reached.set()
        await self.open.wait()
        return response if self.late else await forward()
