"""One self-contained request and its reply, as stateless Streamable HTTP has them, in every protocol revision."""

from collections.abc import Mapping
from typing import NamedTuple

from mcp.shared import inbound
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
from service.protocol import dispatch, messages
from service.protocol.dispatch import Send
from service.protocol.server import McpServer


class Answer(NamedTuple):
    status: int
    body: bytes = b""


def _rejected(request_id: RequestId | None, rejection: inbound.InboundLadderRejection) -> Answer:
    error = dispatch.error_of(rejection)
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
    route = _route(request, headers) if modern else version
    if isinstance(route, inbound.InboundLadderRejection):
        return _rejected(request.id, route)
    outcome = await dispatch.outcome(server, caller, request, route, send)
    status = _modern_status(outcome, request, version) if modern and isinstance(outcome, ErrorData) else 200
    return Answer(status, dispatch.reply(request.id, outcome))
