"""The HTTP server: its routes, CORS, and an orderly end."""

import asyncio
import random
import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

import metrics
from service.gateway import Gateway
from service.logs import REQUEST_ID
from service.settings import SettingsError
from service.transport.closing import stop_listening
from service.transport.guards import Bodies, Origins, RefusedError
from service.transport.probes import Probes
from service.transport.sse import Sessions
from service.transport.streamable import Streamable

_MCP_PATHS = ("/mcp", "/mcp/", "/sse", "/sse/messages")
_REQUEST_ID = re.compile(r"[A-Za-z0-9._:=-]{1,64}")


async def _preflight(request: web.Request) -> web.Response:
    headers = {
        "Access-Control-Allow-Methods": "GET, POST, OPTIONS",
        "Access-Control-Allow-Headers": request.headers.get("Access-Control-Request-Headers", ""),
        "Access-Control-Max-Age": "3600",
    }
    return web.Response(status=204, headers=headers)


class _Site:
    def __init__(self, gateway: Gateway) -> None:
        bodies = Bodies()
        streamable = Streamable(gateway, bodies)
        self._origins = Origins(gateway.settings)
        self._sessions = Sessions(gateway, bodies)
        self._probes = Probes(gateway, self._sessions.count)
        self._posts: set[asyncio.Future[None]] = set()
        self.app = web.Application(middlewares=[self._guard])
        self.app.on_response_prepare.append(self._add_headers)
        self.app.add_routes(
            [
                *(web.post(path, streamable.post) for path in ("/mcp", "/mcp/")),
                *(web.head(path, streamable.head) for path in ("/mcp", "/mcp/")),
                *(web.options(path, _preflight) for path in _MCP_PATHS),
                web.get("/sse", self._sessions.stream, allow_head=False),
                web.post("/sse/messages", self._sessions.post),
                web.get("/health", self._probes.health),
                web.get("/ready", self._probes.ready),
                web.get("/metrics", self._probes.metrics),
            ]
        )

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        started, status = time.perf_counter(), 500
        given = request.headers.get("X-Request-ID", "")
        REQUEST_ID.set(given if _REQUEST_ID.fullmatch(given) else f"{random.getrandbits(64):016x}")
        done = asyncio.get_running_loop().create_future()
        if request.method == "POST":
            self._posts.add(done)
        try:
            origin = request.headers.get("Origin")
            if origin is not None and request.path in _MCP_PATHS and not self._origins.allow(origin):
                raise RefusedError(403, "This Origin may not call the server. Its operator can add it to CORS_ORIGIN.")
            response = await handler(request)
            status = response.status
        except RefusedError as refusal:
            response = refusal.response
            status = response.status
        except web.HTTPException as unrouted:
            status = unrouted.status
            raise
        except asyncio.CancelledError:
            status = 499  # nginx's code for a client that hung up
            raise
        finally:
            done.set_result(None)
            self._posts.discard(done)
            _observe(request, status, time.perf_counter() - started)
        if self._probes.draining:
            response.force_close()
        return response

    async def _add_headers(self, request: web.Request, response: web.StreamResponse) -> None:
        if request_id := REQUEST_ID.get():
            response.headers["X-Request-ID"] = request_id
        origin = request.headers.get("Origin")
        if origin is not None and request.path in _MCP_PATHS:
            response.headers["Vary"] = "Origin"
            if self._origins.allow(origin):
                response.headers["Access-Control-Allow-Origin"] = origin

    async def drain(self, patience: float, linger: float) -> None:
        """Fail /ready, and go on listening for `linger` seconds and until the calls now in flight are answered."""
        self._probes.draining = True
        endings = [asyncio.create_task(ending) for ending in (self._sessions.finish(), asyncio.sleep(linger))]
        await asyncio.wait([*endings, *self._posts], timeout=patience + 1)


def _observe(request: web.Request, status: int, seconds: float) -> None:
    resource = request.match_info.route.resource
    route = resource.canonical if resource else request.path if request.path in _MCP_PATHS else "other"
    if route == "/sse" and status in (200, 499):
        return  # a stream's length is no latency
    method = request.method if request.method in hdrs.METH_ALL else "other"
    metrics.HTTP_SECONDS.labels(method, route, str(status)).observe(seconds)


@asynccontextmanager
async def listening(gateway: Gateway, linger: float = 1) -> AsyncIterator[None]:
    """Serve HTTP while inside. On the way out, finish the calls in flight and give proxies time to look elsewhere."""
    site = _Site(gateway)
    host, port = gateway.settings.http_host, gateway.settings.http_port
    runner = web.AppRunner(site.app, handler_cancellation=True, access_log=None, shutdown_timeout=gateway.patience)
    await runner.setup()
    assert runner.server is not None
    try:
        try:
            server = await asyncio.get_running_loop().create_server(runner.server, host, port, backlog=1024)
        except (OSError, UnicodeError) as error:
            raise SettingsError(f"HTTP_HOST, HTTP_PORT: cannot listen on {host!r}, port {port}: {error}") from None
        with closing(server):
            yield
            await site.drain(gateway.patience, linger)
            await stop_listening(server, settle=linger / 4)
    finally:
        await runner.cleanup()
