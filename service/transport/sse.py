"""The legacy HTTP+SSE transport: replies go down a GET stream, and requests come as POSTs, maybe to another replica."""

import asyncio
import secrets
from contextlib import AsyncExitStack

from aiohttp import web

import metrics
from cache import StoreDownError
from service.caller import Caller
from service.gateway import Gateway
from service.protocol import messages
from service.protocol.conversation import MAX_UNANSWERED, Conversation
from service.transport.guards import Bodies, RefusedError, caller_of, json_response

MAX_SESSIONS = 1000
MAX_SESSIONS_PER_TOKEN = 20
_KEEP_ALIVE_SECONDS = 15
STREAM_HEADERS = {
    "Content-Type": "text/event-stream",
    "Cache-Control": "no-cache, no-transform",
    "X-Accel-Buffering": "no",
}


def event(message: bytes) -> bytes:
    return b"event: message\ndata: %b\n\n" % message


def _address(caller: Caller, session_id: str) -> str:
    """What a session is found by. With the token in it, no other token can reach the session."""
    return f"{caller.key}/{session_id}"


class _Session:
    def __init__(self, gateway: Gateway, caller: Caller) -> None:
        self.conversation = Conversation(gateway.server, caller, lambda message: self._write(event(message)))
        self.response = web.StreamResponse(headers=STREAM_HEADERS)
        self._patience = gateway.patience
        self._relayed: asyncio.Queue[bytes] = asyncio.Queue()

    def take_relayed(self, message: bytes) -> None:
        if self._relayed.qsize() <= MAX_UNANSWERED:
            self._relayed.put_nowait(message)

    async def run(self, request: web.Request, session_id: str) -> None:
        await self.response.prepare(request)
        await self._write(f"event: endpoint\ndata: /sse/messages?sessionId={session_id}\n\n".encode())
        async with asyncio.TaskGroup() as group:
            chores = [group.create_task(self._keep_alive()), group.create_task(self._pass_relayed())]
            await self.conversation.run()
            for chore in chores:
                chore.cancel()

    async def _write(self, data: bytes) -> None:
        async with asyncio.timeout(self._patience):  # a client that stops reading loses its session
            await self.response.write(data)

    async def _keep_alive(self) -> None:
        while True:
            await asyncio.sleep(_KEEP_ALIVE_SECONDS)
            await self._write(b": keep-alive\n\n")

    async def _pass_relayed(self) -> None:
        while self._relayed.qsize() <= MAX_UNANSWERED:
            await self.conversation.receive(await self._relayed.get())
        raise ConnectionError  # a message may have been dropped, and only the session's end can say so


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
        session, session_id = _Session(self._gateway, caller), secrets.token_hex(16)
        address = _address(caller, session_id)
        self._open[address] = session.conversation
        try:
            async with AsyncExitStack() as stack:
                if relay := self._gateway.relay:
                    await stack.enter_async_context(relay.listening(address, caller.secret, session.take_relayed))
                await session.run(request, session_id)
        except* (ConnectionError, TimeoutError):
            if request.transport:
                request.transport.abort()
        finally:
            del self._open[address]
        return session.response

    async def post(self, request: web.Request) -> web.Response:
        caller = caller_of(request)
        address = _address(caller, request.query.get("sessionId", ""))
        try:
            async with self._bodies.read(request) as body, asyncio.timeout(self._gateway.patience):
                if conversation := self._open.get(address):
                    await conversation.receive(body)
                else:
                    await self._relay(address, caller, body)
        except messages.MalformedError as malformed:
            return json_response(400, malformed.reply)
        except TimeoutError:
            raise RefusedError(429, "Too many of this session's requests are unanswered.") from None
        except ConnectionError:
            raise RefusedError(404, "This token has no such session. Open one with GET /sse.") from None
        except StoreDownError:
            raise RefusedError(503, "Redis is down, so this replica cannot reach the session. Use /mcp.") from None
        return web.Response(status=202)

    async def _relay(self, address: str, caller: Caller, body: bytes) -> None:
        relay = self._gateway.relay
        if relay is None:
            raise ConnectionError
        if len(body) > relay.MAX_BYTES:
            raise RefusedError(413, f"Between replicas an SSE message may be {relay.MAX_BYTES // 2**20} MB. Use /mcp.")
        messages.parse(body)  # only here can its sender be told
        if not await relay.send(address, caller.secret, body):
            raise ConnectionError
        metrics.SSE_RELAYED.inc()

    async def finish(self) -> None:
        """End every session once its requests are answered."""
        self._closing = True
        await asyncio.gather(*(conversation.finish(self._gateway.patience) for conversation in self._open.values()))
