"""Streamable HTTP without sessions: any replica can answer any POST."""

from contextlib import suppress

from aiohttp import web

from service.gateway import Gateway
from service.protocol import exchange
from service.transport.guards import Bodies, RefusedError, caller_of, json_response
from service.transport.sse import STREAM_HEADERS, event


class Streamable:
    def __init__(self, gateway: Gateway, bodies: Bodies) -> None:
        self._server = gateway.server
        self._bodies = bodies

    async def post(self, request: web.Request) -> web.StreamResponse:
        caller = caller_of(request)
        accept = request.headers.get("Accept", "*/*").lower()
        if not any(kind in accept for kind in ("application/json", "application/*", "*/*")):
            raise RefusedError(406, "Replies are JSON: send Accept: application/json, text/event-stream.")
        stream: web.StreamResponse | None = None

        async def send(message: bytes) -> None:
            """The first notification turns the reply into a stream. A write goes on when its caller has left."""
            nonlocal stream
            if "text/event-stream" in accept:
                with suppress(ConnectionError):
                    if stream is None:
                        stream = web.StreamResponse(headers=STREAM_HEADERS)
                        await stream.prepare(request)
                    await stream.write(event(message))

        async with self._bodies.read(request) as body:
            answer = await exchange.answer(self._server, caller, body, request.headers, send)
        if stream is None:
            return json_response(*answer)
        await send(answer.body)
        return stream

    async def head(self, _: web.Request) -> web.Response:
        """Clients probe with HEAD, and LibreChat takes a refusal for an offer of OAuth."""
        return web.Response(content_type="application/json")
