"""A lasting connection with one client, as stdio and legacy SSE have."""

import asyncio
from collections.abc import Awaitable, Callable

import anyio
from mcp.server.runner import serve_dual_era_loop
from mcp.shared.jsonrpc_dispatcher import cancelled_request_id_from_params
from mcp.shared.message import SessionMessage
from mcp_types import JSONRPCError, JSONRPCNotification, JSONRPCRequest, JSONRPCResponse, RequestId

from service.caller import Caller
from service.protocol import messages
from service.protocol.server import McpServer

MAX_UNANSWERED = 128


class Conversation:
    def __init__(self, server: McpServer, caller: Caller) -> None:
        self._server = server
        self.caller = caller
        self._inbox, self._received = anyio.create_memory_object_stream[SessionMessage | Exception](MAX_UNANSWERED)
        self._unanswered: set[RequestId] = set()
        self._answered = asyncio.Condition()

    async def run(self, send: Callable[[bytes], Awaitable[None]]) -> None:
        """Answer through `send` until `finish` is called."""
        outbox, replies = anyio.create_memory_object_stream[SessionMessage]()
        with self._inbox, replies:
            async with anyio.create_task_group() as group:
                group.start_soon(
                    lambda: serve_dual_era_loop(self._server, self._received, outbox, lifespan_state=self.caller)
                )
                async for reply in replies:
                    await send(reply.message.model_dump_json(by_alias=True, exclude_unset=True).encode())
                    if isinstance(reply.message, JSONRPCResponse | JSONRPCError):
                        await self._settle(reply.message.id)

    async def receive(self, raw: bytes) -> None:
        """Take one message, waiting while too many are unanswered.

        Raises MalformedError, or ConnectionError if the conversation is over.
        """
        message = messages.parse(raw)
        if isinstance(message, JSONRPCRequest):
            async with self._answered:
                await self._answered.wait_for(lambda: len(self._unanswered) < MAX_UNANSWERED)
            self._unanswered.add(message.id)
        elif isinstance(message, JSONRPCNotification) and message.method == "notifications/cancelled":
            await self._settle(cancelled_request_id_from_params(message.params))
        try:
            await self._inbox.send(SessionMessage(message))
        except (anyio.ClosedResourceError, anyio.BrokenResourceError):
            raise ConnectionError from None

    async def finish(self, patience: float) -> None:
        """End the conversation once all that was asked is answered. The SDK would cancel those requests."""
        with anyio.move_on_after(patience):
            async with self._answered:
                await self._answered.wait_for(lambda: not self._unanswered)
        self._inbox.close()

    async def _settle(self, request_id: RequestId | None) -> None:
        if request_id in self._unanswered:
            self._unanswered.remove(request_id)
            async with self._answered:
                self._answered.notify_all()
