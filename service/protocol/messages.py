"""JSON-RPC messages, from and to bytes."""

import json
import re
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
END_BYTES = 256
_ID, _PLAIN = rb'("id"\s*:\s*(?:"[^"]*"|\d+))', rb'"\w+"\s*:\s*"[^"]*"'
_ID_FIRST = re.compile(rb"\s*\{\s*(?:%b\s*,\s*)*?%b\s*," % (_PLAIN, _ID))
_ID_LAST = re.compile(rb",\s*%b(?:\s*,\s*%b)*\s*\}\s*$" % (_ID, _PLAIN))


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


def _id_at_an_end(raw: bytes) -> RequestId | None:
    """Of a message too large to parse. Clients write the id before the params, or after them."""
    found = _ID_FIRST.match(raw[:END_BYTES]) or _ID_LAST.search(raw[-END_BYTES:])
    return _id_in(b"{%b}" % found[1]) if found else None


def _too_many_values(raw: bytes) -> bool:
    """Only strings may make a message long: parsed, other values take fifty times their length in memory."""
    unescaped = raw.replace(b"\\\\", b"").replace(b'\\"', b"")
    if unescaped.count(b'"') > _MAX_STRUCTURE:
        return True
    return sum(len(outside.translate(None, b" \t\r\n")) for outside in unescaped.split(b'"')[::2]) > _MAX_STRUCTURE


def parse(raw: bytes) -> JSONRPCMessage:
    if len(raw) > MAX_BYTES:
        raise MalformedError(INVALID_REQUEST, TOO_LARGE, _id_at_an_end(raw))
    if len(raw) > _MAX_STRUCTURE and _too_many_values(raw):
        message = f"Apart from its strings, a message may be {_MAX_STRUCTURE // 1024} KB."
        raise MalformedError(INVALID_REQUEST, message, _id_at_an_end(raw))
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
