"""The sandbox over HTTP."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

import orjson
from aiohttp import web

from service.memos.models import Json
from service.sandbox import accounts, extras, feed, memos
from service.sandbox.call import Call
from service.sandbox.data import ApiError, Data

_PAGE = "<!doctype html><title>Sandbox</title><p>This sandbox has Memos' API but no web app. Read notes with get."


def _unrouted(_: Call) -> Json:
    raise ApiError(404, "no such route")


def _viewer(data: Data, request: web.Request) -> str | None:
    return data.tokens.get(request.headers.get("Authorization", "").removeprefix("Bearer "))


async def _feed(data: Data, request: web.Request) -> web.StreamResponse:
    return await feed.stream(data, _viewer(data, request), request)


async def _api(data: Data, handler: Callable[[Call], Json], request: web.Request) -> web.Response:
    viewer = _viewer(data, request)
    try:
        try:
            body = orjson.loads(await request.read() or b"{}")
            status, reply = 200, handler(Call(data, viewer, request.match_info, request.query, body))
        except (KeyError, ValueError) as malformed:
            raise ApiError(400, f"malformed request: {type(malformed).__name__}") from None
    except ApiError as error:
        status, reply = error.status, error.body
    return web.Response(status=status, body=orjson.dumps(reply), content_type="application/json")


async def _download(data: Data, request: web.Request) -> web.Response:
    try:
        file = extras.readable_file(Call(data, _viewer(data, request), request.match_info, {}, {}))
    except ApiError as error:
        return web.json_response(error.body, status=error.status)
    return web.Response(body=file.data)


async def _web_app(_: web.Request) -> web.Response:
    return web.Response(text=_PAGE, content_type="text/html")


@asynccontextmanager
async def listening(data: Data, host: str, port: int) -> AsyncIterator[str]:
    """Serves the data, and gives its URL. Port 0 takes any free one."""
    app = web.Application(client_max_size=64 * 2**20)
    app.router.add_get("/api/v1/sse", partial(_feed, data))
    for (method, path), handler in (
        accounts.ROUTES | memos.ROUTES | extras.ROUTES | {("*", "/{rest:.*}"): _unrouted}
    ).items():
        app.router.add_route(method, f"/api/v1{path}", partial(_api, data, handler))
    app.router.add_get("/file/attachments/{file}/{name}", partial(_download, data))
    app.router.add_get("/{rest:.*}", _web_app)
    runner = web.AppRunner(app, handler_cancellation=True, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port).start()
        yield f"http://{host}:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()
