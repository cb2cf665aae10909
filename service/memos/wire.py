"""HTTP with Memos. aiohttp takes a quarter of the start-up to load, so this module is loaded after the handshake."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import aiohttp
import orjson

import metrics
from service import NAME, __version__
from service.errors import GatewayError
from service.memos import faults
from service.memos.faults import Fate, TransientError
from service.memos.models import Json
from service.memos.request import Request


async def _body(response: aiohttp.ClientResponse, download: int) -> Json | None:
    if download and response.status == 200:
        data = bytearray()
        while len(data) < download and (chunk := await response.content.read(download - len(data))):
            data += chunk
        return {"bytes": bytes(data)}
    if download and 300 <= response.status < 400:
        raise GatewayError("unavailable", "Memos keeps this file elsewhere, where the token is not sent. Use its url.")
    try:
        body = orjson.loads(await response.read())
    except orjson.JSONDecodeError:
        return None
    return body if isinstance(body, dict) else None


def connect_problem(error: aiohttp.ClientConnectorError) -> str:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return "its TLS certificate is not trusted; for a private CA, set SSL_CERT_FILE"
    if isinstance(error, aiohttp.ClientSSLError):
        return "the TLS handshake failed; should the URL start with http://?"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "its host name does not resolve"
    return os.strerror(error.errno).lower() if error.errno else "no connection"


class Wire:
    def __init__(self, url: str) -> None:
        self._url = url
        self._session = aiohttp.ClientSession(
            # Lanes bound the connections, and a call's deadline bounds the time.
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(),
            # A cookie set for one caller must never be sent for another.
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": f"{NAME}/{__version__}", "Accept": "application/json"},
        )

    async def close(self) -> None:
        await self._session.close()

    @asynccontextmanager
    async def stream(self, path: str, token: str, seconds: float) -> AsyncIterator[aiohttp.ClientResponse]:
        """An event stream that opens within those seconds. Raises ConnectionError or TimeoutError."""
        headers = {"Authorization": f"Bearer {token}", "Accept": "text/event-stream", "Accept-Encoding": "identity"}
        try:
            async with asyncio.timeout(seconds):
                response = await self._session.get(f"{self._url}/api/v1{path}", headers=headers, allow_redirects=False)
            async with response:
                yield response
        except aiohttp.ClientError:
            raise ConnectionError from None

    async def exchange(self, request: Request[Any], token: str | None, seconds: float) -> Json:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        if request.body is not None:
            headers["Content-Type"] = "application/json"
        started, status = time.perf_counter(), "error"
        try:
            async with (
                asyncio.timeout(seconds),
                self._session.request(
                    request.method,
                    f"{self._url}{'/file' if request.download else '/api/v1'}{request.path}",
                    params=request.params,
                    data=None if request.body is None else orjson.dumps(request.body),
                    headers=headers,
                    allow_redirects=False,
                ) as response,
            ):
                body = await _body(response, request.download)
            status = str(response.status)
        except TimeoutError:
            status = "timeout"
            message = "Memos did not answer in time. Check that it is running, and try again."
            raise TransientError(message, Fate.UNKNOWN) from None
        except aiohttp.ClientConnectorError as error:
            message = f"Memos cannot be reached at MEMOS_URL ({connect_problem(error)}). Check that it is running."
            raise TransientError(message, Fate.NOT_RUN) from None
        except aiohttp.ClientError:
            raise TransientError("The connection to Memos broke. Try again shortly.", Fate.UNKNOWN) from None
        finally:
            metrics.MEMOS_SECONDS.labels(request.operation, status).observe(time.perf_counter() - started)
        if response.status != 200 or body is None:
            raise faults.of_reply(response.status, response.headers, body)
        return body
