"""One self-contained request and its reply, as stateless Streamable HTTP has them, in every protocol revision."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import anyio
import orjson
from mcp.server.connection import Connection
from mcp.server.runner import modern_error_data, serve_one
from mcp.shared import inbound
from mcp.shared.dispatcher import CallOptions
from mcp.shared.exceptions import NoBackChannelError
from mcp.shared.jsonrpc_dispatcher import progress_token_from_params
from mcp.shared.transport_context import TransportContext
from mcp_types import (
    DEFAULT_NEGOTIATED_VERSION,
    HEADER_MISMATCH,
    INVALID_PARAMS,
    ErrorData,
    JSONRPCRequest,
    RequestId,
    RequestParams,
)
from mcp_types.methods import validate_client_request
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic import ValidationError

from service.caller import Caller
from service.protocol import messages
from service.protocol.server import McpServer

Send = Callable[[bytes], Awaitable[None]]
_TRANSPORT = TransportContext(kind="streamable-http", can_send_request=False)


class Answer(NamedTuple):
    status: int
    body: bytes = b""


@dataclass(slots=True)
class _Dispatch:
    """The SDK's DispatchContext for a request that can be sent notifications, but not asked anything."""

    request_id: RequestId
    params: Mapping[str, Any] | None
    send: Send
    transport: TransportContext = _TRANSPORT
    can_send_request: bool = False
    message_metadata: None = None
    cancel_requested: anyio.Event = field(default_factory=anyio.Event)

    async def send_raw_request(
        self, method: str, params: Mapping[str, Any] | None, opts: CallOptions | None = None
    ) -> dict[str, Any]:
        raise NoBackChannelError(method)

    async def notify(self, method: str, params: Mapping[str, Any] | None, opts: CallOptions | None = None) -> None:
        await self.send(orjson.dumps({"jsonrpc": "2.0", "method": method, "params": params}))

    async def progress(self, progress: float, total: float | None = None, message: str | None = None) -> None:
        if (token := progress_token_from_params(self.params)) is not None:
            await self.notify("notifications/progress", {"progressToken": token, "progress": progress, "total": total})


def _rejected(request_id: RequestId | None, rejection: inbound.InboundLadderRejection) -> Answer:
    error = ErrorData(code=rejection.code, message=rejection.message, data=rejection.data)
    return Answer(inbound.ERROR_CODE_HTTP_STATUS[rejection.code], messages.error_reply(request_id, error))


def _route(
    request: JSONRPCRequest, headers: Mapping[str, str]
) -> inbound.InboundModernRoute | inbound.InboundLadderRejection:
    if repeated := inbound.find_duplicated_routing_header(headers.items()):
        return inbound.InboundLadderRejection(code=HEADER_MISMATCH, message=f"The {repeated} header is repeated.")
    return inbound.classify_inbound_request({"method": request.method, "params": request.params}, headers=headers)


def _modern_status(error: ErrorData, request: JSONRPCRequest, version: str) -> int:
    """From 2026-07-28 an error sets the HTTP status, but invalid params do so only if the `_meta` is at fault."""
    if error.code != INVALID_PARAMS:
        return inbound.ERROR_CODE_HTTP_STATUS.get(error.code, 200)
    try:
        validate_client_request("server/discover", version, request.params)
        RequestParams.model_validate(request.params, by_name=False)
    except ValidationError:
        return 400
    return 200


async def answer(server: McpServer, caller: Caller, raw: bytes, headers: Mapping[str, str], send: Send) -> Answer:
    """Answer one POST. `headers` must find names in any case; `send` takes notifications on the way."""
    try:
        request = messages.parse(raw)
    except messages.MalformedError as malformed:
        return Answer(400, malformed.reply)
    version = headers.get(inbound.MCP_PROTOCOL_VERSION_HEADER, DEFAULT_NEGOTIATED_VERSION)
    modern = version not in HANDSHAKE_PROTOCOL_VERSIONS
    if not isinstance(request, JSONRPCRequest):
        # Without a session, a notification has nothing to act on.
        unsupported = inbound.unsupported_protocol_version_rejection(version) if modern else None
        return _rejected(None, unsupported) if unsupported else Answer(202)
    if modern:
        route = _route(request, headers)
        if isinstance(route, inbound.InboundLadderRejection):
            return _rejected(request.id, route)
        connection = Connection.from_envelope(version, route.client_info, route.client_capabilities)
    else:
        connection = Connection.from_envelope(version, None, None)
    dispatch = _Dispatch(request.id, request.params, send)
    try:
        result = await serve_one(
            server, dispatch, request.method, request.params, connection=connection, lifespan_state=caller
        )
    except Exception as failure:
        error = modern_error_data(failure)
        return Answer(
            _modern_status(error, request, version) if modern else 200, messages.error_reply(request.id, error)
        )
    return Answer(200, orjson.dumps({"jsonrpc": "2.0", "id": request.id, "result": result}))
