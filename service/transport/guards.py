"""What an HTTP request must pass before it reaches the MCP server: origin, token and size."""

import asyncio
import gc
import ipaddress
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from yarl import URL

from service.caller import Caller, clean_token
from service.protocol import messages
from service.settings import Settings, origin_of

_SMALL_BODY = 2**20
_LARGE_BODIES = 4
_BODY_SECONDS = 120


class RefusedError(Exception):
    """Ends a request with that HTTP status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.response = json_response(status, messages.refusal(message))


def json_response(status: int, body: bytes) -> web.Response:
    return web.Response(status=status, body=body, headers={"Content-Type": "application/json"} if body else None)


def caller_of(request: web.Request) -> Caller:
    header = request.headers.get("Authorization", "")
    token = clean_token(header) if header[:7].lower() == "bearer " else None
    if token is None:
        # No WWW-Authenticate: LibreChat takes a Bearer challenge for an offer of OAuth.
        raise RefusedError(401, "Send your Memos access token in the header Authorization: Bearer <token>.")
    zone, toolsets, read_only, scope = (
        ",".join(request.headers.getall(name, ())).strip()
        for name in ("X-Timezone", "X-MCP-Toolsets", "X-MCP-Readonly", "X-MCP-Tags")
    )
    return Caller(token, zone or None, (toolsets, read_only, scope))


class Origins:
    """Which web pages may call. Host is not checked: a proxy sets it, and every call needs a token anyway."""

    def __init__(self, settings: Settings) -> None:
        sites = filter(None, (settings.memos_url, settings.memos_public_url))
        self._allowed = settings.cors_origin | set(map(origin_of, sites))

    def allow(self, origin: str) -> bool:
        if "*" in self._allowed:
            return True
        try:
            host = URL(origin).host or ""
            return origin_of(origin) in self._allowed or host == "localhost" or ipaddress.ip_address(host).is_loopback
        except ValueError:
            return False


class Bodies:
    """Reads request bodies. Large ones take turns, as anyone can send them before their token is checked."""

    def __init__(self) -> None:
        self._large = 0

    @asynccontextmanager
    async def read(self, request: web.Request) -> AsyncIterator[bytes]:
        if request.content_type != "application/json":
            raise RefusedError(415, "Send the message with Content-Type: application/json.")
        if (request.content_length or 0) > messages.MAX_BYTES:
            raise RefusedError(413, messages.TOO_LARGE)
        body = bytearray()
        await self._fill(request, body, _SMALL_BODY)
        if len(body) <= _SMALL_BODY:
            yield bytes(body)
            return
        if self._large >= _LARGE_BODIES:
            raise RefusedError(503, "Too many large requests at once. Try again shortly.")
        self._large += 1
        gc.collect(1)  # a failed upload may linger in a cycle, and the collector counts objects, not bytes
        try:
            await self._fill(request, body, messages.MAX_BYTES)
            if len(body) > messages.MAX_BYTES:
                raise RefusedError(413, messages.TOO_LARGE)
            whole = bytes(body)
            del body
            yield whole
        finally:
            self._large -= 1

    @staticmethod
    async def _fill(request: web.Request, body: bytearray, limit: int) -> None:
        """Read until the body ends or is over the limit."""
        try:
            body += request.content.read_nowait()
            if not request.content.at_eof():
                async with asyncio.timeout(_BODY_SECONDS):
                    while len(body) <= limit and (chunk := await request.content.readany()):
                        body += chunk
        except TimeoutError:
            raise RefusedError(408, f"The message did not arrive within {_BODY_SECONDS} s.") from None
        except web.RequestPayloadError:
            raise RefusedError(400, "The request's body is not encoded as its headers say.") from None
