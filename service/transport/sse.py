"""The legacy HTTP+SSE transport: replies go down a GET stream, and requests come as POSTs."""

import asyncio
import hmac
import secrets

from aiohttp import web

import metrics
from service.gateway import Gateway
from service.protocol.conversation import Conversation
from service.protocol.messages import MalformedError
from service.transport.guards import Bodies, RefusedError, caller_of, json_response

MAX_SESSIONS = 1000
MAX_SESSIONS_PER_TOKEN = 20
_KEEP_ALIVE_SECONDS = 15
_HEADERS = {"Content-Type": "text/event-stream", "Cache-Control": "no-cache, no-transform", "X-Accel-Buffering": "no"}


class Sessions:
    def __init__(self, gateway: Gateway, bodies: Bodies) -> None:
        self._gateway = gateway
        self._bodies = bodies
        self._open: dict[str, Conversation] = {}
        self._closing = False
        metrics.SSE_SESSIONS.set_function(self.count)

    def count(self) -> int:
        return len(self._open)

    async def stream(self, request: web.Request) -> web.StreamResponse:
        caller = caller_of(request)
        if self._closing:
            raise RefusedError(503, "This server is shutting down. Connect again.")
        own = sum(other.caller.key == caller.key for other in self._open.values())
        if own >= MAX_SESSIONS_PER_TOKEN or len(self._open) >= MAX_SESSIONS:
            raise RefusedError(429, "Too many SSE sessions are open. Close some, or use /mcp, which needs none.")
        session_id = secrets.token_hex(16)
        conversation = self._open[session_id] = Conversation(self._gateway.server, caller)
        response = web.StreamResponse(headers=_HEADERS)

        async def write(data: bytes) -> None:
            async with asyncio.timeout(self._gateway.patience):  # a client that stops reading loses its session
                await response.write(data)

        async def keep_alive() -> None:
            while True:
                await asyncio.sleep(_KEEP_ALIVE_SECONDS)
                await write(b": keep-alive\n\n")

        try:
            await response.prepare(request)
            await write(f"event: endpoint\ndata: /sse/messages?sessionId={session_id}\n\n".encode())
            async with asyncio.TaskGroup() as group:
                pings = group.create_task(keep_alive())
                await conversation.run(lambda message: write(b"event: message\ndata: %b\n\n" % message))
                pings.cancel()
        except* (ConnectionError, TimeoutError):
            if request.transport:
                request.transport.abort()
        finally:
            del self._open[session_id]
        return response

    async def post(self, request: web.Request) -> web.Response:
        caller = caller_of(request)
        conversation = self._open.get(request.query.get("sessionId", ""))
        try:
            if conversation is None or not hmac.compare_digest(conversation.caller.key, caller.key):
                raise ConnectionError
            async with self._bodies.read(request) as body, asyncio.timeout(self._gateway.patience):
                await conversation.receive(body)
        except MalformedError as malformed:
            return json_response(400, malformed.reply)
        except TimeoutError:
            raise RefusedError(429, "Too many of this session's requests are unanswered.") from None
        except ConnectionError:
            raise RefusedError(404, "This token has no such session. Open one with GET /sse.") from None
        return web.Response(status=202)

    async def finish(self) -> None:
        """End every session once its requests are answered."""
        self._closing = True
        await asyncio.gather(*(conversation.finish(self._gateway.patience) for conversation in self._open.values()))
