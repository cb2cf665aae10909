"""Streamable HTTP without sessions: any replica can answer any POST."""

from aiohttp import web

from service.gateway import Gateway
from service.protocol import exchange
from service.transport.guards import Bodies, RefusedError, caller_of, json_response


class Streamable:
    def __init__(self, gateway: Gateway, bodies: Bodies) -> None:
        self._server = gateway.server
        self._bodies = bodies

    async def post(self, request: web.Request) -> web.Response:
        caller = caller_of(request)
        accept = request.headers.get("Accept", "*/*").lower()
        if not any(kind in accept for kind in ("application/json", "application/*", "*/*")):
            raise RefusedError(406, "Replies are JSON: send Accept: application/json, text/event-stream.")
        async with self._bodies.read(request) as body:
            return json_response(*await exchange.answer(self._server, caller, body, request.headers))

    async def head(self, _: web.Request) -> web.Response:
        """Clients probe with HEAD, and LibreChat takes a refusal for an offer of OAuth."""
        return web.Response(content_type="application/json")
