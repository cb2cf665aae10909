"""Handing one request to the SDK server. Every transport goes through here."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import anyio
import orjson
from mcp.server.connection import Connection
from mcp.server.runner import ServerRunner, modern_error_data
from mcp.shared import inbound
from mcp.shared.dispatcher import CallOptions
from mcp.shared.exceptions import NoBackChannelError
from mcp.shared.jsonrpc_dispatcher import progress_token_from_params
from mcp.shared.transport_context import TransportContext
from mcp_types import ErrorData, JSONRPCRequest, RequestId

from service.caller import Caller
from service.protocol import messages
from service.protocol.server import McpServer

Send = Callable[[bytes], Awaitable[None]]
Outcome = dict[str, Any] | ErrorData
Route = str | inbound.InboundModernRoute
"""A revision that has a handshake, or what a later revision's request says of itself."""


@dataclass(slots=True)
class _Context:
    """The SDK's DispatchContext for a request that can be sent notifications, but not asked anything."""

    request_id: RequestId
    params: Mapping[str, Any] | None
    send: Send
    transport = TransportContext(kind="memos-gateway", can_send_request=False)
    can_send_request = False
    message_metadata = None

    @property
    def cancel_requested(self) -> anyio.Event:
        """Never set: a request is cancelled through its task."""
        return anyio.Event()

    async def send_raw_request(
        self, method: str, params: Mapping[str, Any] | None, opts: CallOptions | None = None
    ) -> dict[str, Any]:
        raise NoBackChannelError(method)

    async def notify(self, method: str, params: Mapping[str, Any] | None, opts: CallOptions | None = None) -> None:
        await self.send(orjson.dumps({"jsonrpc": "2.0", "method": method, "params": params}))

    async def progress(self, progress: float, total: float | None = None, message: str | None = None) -> None:
        if (token := progress_token_from_params(self.params)) is not None:
            await self.notify("notifications/progress", {"progressToken": token, "progress": progress, "total": total})


@cache
def _anonymous(version: str) -> Connection:
    """Shared by all callers: no handler keeps anything on a connection."""
    return Connection.from_envelope(version, None, None)


def _connection(route: Route, method: str) -> Connection:
    if not isinstance(route, str):
        return Connection.from_envelope(route.protocol_version, route.client_info, route.client_capabilities)
    return Connection.from_envelope(route, None, None) if method == "initialize" else _anonymous(route)


def error_of(rejection: inbound.InboundLadderRejection) -> ErrorData:
    return ErrorData(code=rejection.code, message=rejection.message, data=rejection.data)


async def outcome(server: McpServer, caller: Caller, request: JSONRPCRequest, route: Route, send: Send) -> Outcome:
    """`send` takes the notifications on the way."""
    runner = ServerRunner(server, _connection(route, request.method), caller)
    try:
        return await runner.on_request(_Context(request.id, request.params, send), request.method, request.params)
    except Exception as failure:
        return modern_error_data(failure)


def reply(request_id: RequestId, outcome: Outcome) -> bytes:
    if isinstance(outcome, ErrorData):
        return messages.error_reply(request_id, outcome)
    return orjson.dumps({"jsonrpc": "2.0", "id": request_id, "result": outcome})
