"""The sandbox's change feed."""

import asyncio

import orjson
from aiohttp import web

from service.sandbox.data import Data

_HEARTBEAT_SECONDS = 30


async def stream(data: Data, viewer: str | None, request: web.Request) -> web.StreamResponse:
    if viewer is None:
        return web.json_response({"error": "sign in first"}, status=401)
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"})
    events: asyncio.Queue[dict[str, str]] = asyncio.Queue(1000)
    data.followers[events] = viewer
    try:
        await response.prepare(request)
        await response.write(b": connected\n\n")
        while True:
            try:
                event = await asyncio.wait_for(events.get(), _HEARTBEAT_SECONDS)
                await response.write(b"data: %b\n\n" % orjson.dumps(event))
            except TimeoutError:
                await response.write(b": heartbeat\n\n")
    except ConnectionError:
        return response
    finally:
        del data.followers[events]
