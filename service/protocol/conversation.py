"""A lasting connection with one client, as stdio and legacy SSE have."""

import asyncio
from contextlib import suppress
from contextvars import copy_context

from mcp.shared import inbound
from mcp.shared.jsonrpc_dispatcher import cancelled_request_id_from_params
from mcp_types import (
    DEFAULT_NEGOTIATED_VERSION,
    PROTOCOL_VERSION_META_KEY,
    ErrorData,
    JSONRPCNotification,
    JSONRPCRequest,
    RequestId,
)

from service.caller import Caller
from service.protocol import dispatch, messages
from service.protocol.server import McpServer

MAX_UNANSWERED = 128


class Conversation:
    def __init__(self, server: McpServer, caller: Caller, send: dispatch.Send) -> None:
        """`send` raises ConnectionError or TimeoutError when the client is gone."""
        self._server = server
        self.caller = caller
        self._send = send
        self._context = copy_context()
        self._version = DEFAULT_NEGOTIATED_VERSION
        self._unanswered: dict[asyncio.Task[None], RequestId] = {}
        self._room = asyncio.Semaphore(MAX_UNANSWERED)
        self._over = asyncio.Event()
        self._broken = False

    async def run(self) -> None:
        """Returns after `finish`, and raises ConnectionError if the client goes first."""
        try:
            await self._over.wait()
        finally:
            self._over.set()
            for task in self._unanswered:
                task.cancel()
        if self._broken:
            raise ConnectionError

    async def receive(self, raw: bytes) -> None:
        """Take one message, waiting while too many are unanswered.

        Raises MalformedError, or ConnectionError if the conversation is over.
        """
        message = messages.parse(raw)
        if isinstance(message, JSONRPCRequest):
            await self._room.acquire()
            if self._over.is_set():
                self._room.release()
                raise ConnectionError
            task = asyncio.create_task(self._answer(message), context=self._context.copy())
            self._unanswered[task] = message.id
            task.add_done_callback(self._settle)
            if message.method == "initialize":  # which sets the revision of those that follow
                await asyncio.wait([task])
        elif isinstance(message, JSONRPCNotification) and message.method == "notifications/cancelled":
            cancelled = cancelled_request_id_from_params(message.params)
            for task, request_id in self._unanswered.items():
                if request_id == cancelled:
                    task.cancel()

    async def finish(self, patience: float) -> None:
        """End the conversation once all that was asked is answered."""
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                while self._unanswered:
                    await asyncio.wait(list(self._unanswered))
        self._over.set()

    def _settle(self, task: asyncio.Task[None]) -> None:
        del self._unanswered[task]
        self._room.release()

    async def _answer(self, request: JSONRPCRequest) -> None:
        await self._tell(dispatch.reply(request.id, await self._outcome(request)))

    async def _outcome(self, request: JSONRPCRequest) -> dispatch.Outcome:
        route: dispatch.Route | inbound.InboundLadderRejection = self._version
        meta, opening = (request.params or {}).get("_meta"), request.method == "initialize"
        if isinstance(meta, dict) and PROTOCOL_VERSION_META_KEY in meta and not opening:
            route = inbound.classify_inbound_request({"method": request.method, "params": request.params})
        if isinstance(route, inbound.InboundLadderRejection):
            return dispatch.error_of(route)
        task = asyncio.current_task()

        async def notify(message: bytes) -> None:
            if task in self._unanswered:  # a write goes on when it is cancelled, but is no more heard of
                await self._tell(message)

        outcome = await dispatch.outcome(self._server, self.caller, request, route, notify)
        if opening and not isinstance(outcome, ErrorData):
            self._version = outcome["protocolVersion"]
        return outcome

    async def _tell(self, message: bytes) -> None:
        """A write goes on when its caller has left, so this never fails."""
        try:
            if not self._over.is_set():
                await self._send(message)
        except (ConnectionError, TimeoutError):
            self._broken = True
            self._over.set()
