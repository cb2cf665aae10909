"""The pooled HTTP connection to one Memos, shared by all callers."""

import asyncio
import itertools
import logging
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import aiohttp
import orjson
from cachetools import TLRUCache

import metrics
from service import NAME, __version__
from service.errors import GatewayError
from service.memos import faults
from service.memos.deadline import Deadline
from service.memos.faults import Fate, NotMemosError, TransientError
from service.memos.lanes import Lanes, Place
from service.memos.models import Json

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Request(Generic[T]):
    operation: str
    """The label in metrics."""
    method: str
    path: str
    parse: Callable[[Json], T]
    params: dict[str, str] | None = None
    body: Json | None = None
    download: int = 0
    """For a file, the most bytes to read. They reach `parse` under the key "bytes"."""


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


def _connect_problem(error: aiohttp.ClientConnectorError) -> str:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return "its TLS certificate is not trusted; for a private CA, set SSL_CERT_FILE"
    if isinstance(error, aiohttp.ClientSSLError):
        return "the TLS handshake failed; should the URL start with http://?"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "its host name does not resolve"
    return os.strerror(error.errno).lower() if error.errno else "no connection"


class Client:
    def __init__(self, url: str) -> None:
        self.url = url
        self.lanes = Lanes()
        self._session = aiohttp.ClientSession(
            # Lanes bound the connections, and a call's deadline bounds the time.
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(),
            # A cookie set for one caller must never be sent for another.
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": f"{NAME}/{__version__}", "Accept": "application/json"},
        )
        self._throttled_until: TLRUCache[str | None, float] = TLRUCache(10_000, lambda _token, until, _now: until)
        self._failing = False

    async def close(self) -> None:
        await self._session.close()

    async def read(self, request: Request[T], token: str | None, deadline: Deadline, place: Place) -> T:
        """Make a request that changes nothing, with a few tries."""
        for attempt in itertools.count(1):
            try:
                return await self.send(request, token, deadline, place)
            except TransientError as fault:
                await fault.pause(attempt, deadline)
        raise AssertionError("unreachable")

    async def send(
        self, request: Request[T], token: str | None, deadline: Deadline, place: Place, share: float = 1
    ) -> T:
        """Make a request once, giving it that share of the time left."""
        if until := self._throttled_until.get(token):
            raise faults.throttled(max(until - time.monotonic(), 0.01))
        async with place.lane.slot(place.user, deadline):
            try:
                body = await self._exchange(request, token, deadline, share)
            except TransientError as fault:
                if fault.retry_after:
                    self._throttled_until[token] = time.monotonic() + fault.retry_after
                else:
                    self._note(fault)
                raise
        self._note(None)
        try:
            return request.parse(body)
        except (KeyError, TypeError, ValueError, AttributeError):
            raise NotMemosError("answers with JSON that is not in Memos' form") from None

    async def stream(self, path: str, token: str) -> aiohttp.ClientResponse:
        """Open an event stream. It takes no slot, as it costs Memos nothing while it waits."""
        headers = {"Authorization": f"Bearer {token}", "Accept": "text/event-stream", "Accept-Encoding": "identity"}
        return await self._session.get(f"{self.url}/api/v1{path}", headers=headers, allow_redirects=False)

    def _note(self, fault: GatewayError | None) -> None:
        """Log when Memos begins and ceases to fail, not each failure."""
        if fault and not self._failing:
            log.warning("%s", fault.message)
        elif self._failing and not fault:
            log.info("Memos answers again.")
        self._failing = fault is not None

    async def _exchange(self, request: Request[T], token: str | None, deadline: Deadline, share: float) -> Json:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        if request.body is not None:
            headers["Content-Type"] = "application/json"
        started, status = time.perf_counter(), "error"
        try:
            async with (
                asyncio.timeout(deadline.left * share),
                self._session.request(
                    request.method,
                    f"{self.url}{'/file' if request.download else '/api/v1'}{request.path}",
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
            message = f"Memos cannot be reached at MEMOS_URL ({_connect_problem(error)}). Check that it is running."
            raise TransientError(message, Fate.NOT_RUN) from None
        except aiohttp.ClientError:
            raise TransientError("The connection to Memos broke. Try again shortly.", Fate.UNKNOWN) from None
        finally:
            metrics.MEMOS_SECONDS.labels(request.operation, status).observe(time.perf_counter() - started)
        if response.status != 200 or body is None:
            raise faults.of_reply(response.status, response.headers, body)
        return body
