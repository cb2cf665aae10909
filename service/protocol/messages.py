"""JSON-RPC messages, from and to bytes."""

import json
from typing import Any

import orjson
from mcp_types import (
    INVALID_REQUEST,
    PARSE_ERROR,
    ErrorData,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    RequestId,
    jsonrpc_message_adapter,
)
from pydantic import ValidationError

MAX_BYTES = 42 * 2**20
"""Enough for Memos' largest default upload, in base64."""
TOO_LARGE = f"The message is over the limit of {MAX_BYTES // 2**20} MB."
_MAX_STRUCTURE = 64 * 1024


def error_reply(request_id: RequestId | None, error: ErrorData) -> bytes:
    return orjson.dumps({"jsonrpc": "2.0", "id": request_id, "error": error.model_dump(mode="json", exclude_none=True)})


def refusal(message: str) -> bytes:
    """The body for a request that is turned away before it is read."""
    return error_reply(None, ErrorData(code=INVALID_REQUEST, message=message))


class MalformedError(Exception):
    def __init__(self, code: int, message: str, request_id: RequestId | None = None) -> None:
        super().__init__(message)
        self.reply = error_reply(request_id, ErrorData(code=code, message=message))


def _id_in(raw: bytes) -> RequestId | None:
    """The id of a bad message, so that its sender does not wait on. Half an emoji is enough to spoil one."""
    try:
        request_id = orjson.loads(orjson.dumps(json.loads(raw)["id"]))
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    return request_id if type(request_id) in (str, int) else None


def _too_many_values(raw: bytes) -> bool:
    """Only strings may make a message long: parsed, other values take fifty times their length in memory."""
    unescaped = raw.replace(b"\\\\", b"").replace(b'\\"', b"")
    if unescaped.count(b'"') > _MAX_STRUCTURE:
        return True
    return sum(len(outside.translate(None, b" \t\r\n")) for outside in unescaped.split(b'"')[::2]) > _MAX_STRUCTURE


def parse(raw: bytes) -> JSONRPCMessage:
    if len(raw) > _MAX_STRUCTURE and _too_many_values(raw):
        raise MalformedError(INVALID_REQUEST, f"Apart from its strings, a message may be {_MAX_STRUCTURE // 1024} KB.")
    try:
        data: Any = orjson.loads(raw)
    except orjson.JSONDecodeError as error:
        raise MalformedError(PARSE_ERROR, f"The message is not valid JSON: {error.msg}.", _id_in(raw)) from None
    try:
        if not isinstance(data, dict) or "method" not in data:
            return jsonrpc_message_adapter.validate_python(data, by_name=False)
        # By the key, not by which model fits: a request with a bad id is owed an error, and is no notification.
        return JSONRPCRequest.model_validate(data) if "id" in data else JSONRPCNotification.model_validate(data)
    except ValidationError:
        message = "The message must be one JSON-RPC 2.0 object, with a string or an integer as its id; not a batch."
        raise MalformedError(INVALID_REQUEST, message, _id_in(raw)) from None
