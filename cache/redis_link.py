"""One connection to Redis that all callers share, and that never makes one of them wait long.

Commands are pipelined and answered in order. At the first error or silence the link is down: every call fails at once
until a task in the background has connected again.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from redis import exceptions
from redis.asyncio import ConnectionPool
from redis.asyncio.connection import AbstractConnection

import metrics
from cache.store import StoreDownError

log = logging.getLogger(__name__)

PATIENCE = 0.2
"""Seconds of silence after which Redis counts as down."""
_TICK = 0.02
_CONNECT_SECONDS = 2
_RETRY_SECONDS = 0.2
_IDLE_SECONDS = 5

_SILENT = "it does not answer in time (as when it is frozen, or only one side speaks TLS)"
_CAUSES: dict[type[Exception], str] = {
    exceptions.AuthenticationError: "it refuses the user name or password",
    exceptions.NoPermissionError: "its user lacks a right; allow ~memos-gateway:* &memos-gateway:* +@all -@dangerous",
    exceptions.OutOfMemoryError: "it is full; set its maxmemory-policy to allkeys-lru",
    exceptions.ReadOnlyError: "it is a read-only replica; name the primary",
    exceptions.InvalidResponse: "what answers there is not Redis",
    exceptions.TimeoutError: _SILENT,
    TimeoutError: _SILENT,
}

Command = tuple[bytes | str | int, ...]
Send = Callable[..., Awaitable[Any]]


def _explain(error: BaseException) -> str:
    """Why Redis is down, in words that hold neither a password nor a command's data."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    for kind, cause in _CAUSES.items():
        if isinstance(error, kind):
            return cause
    if isinstance(error, exceptions.ResponseError):
        return "it has no such database" if "DB index" in str(error) else "it refuses a command"
    return f"it cannot be reached ({str(error)[:200].rstrip('.')})"


class Link:
    def __init__(
        self,
        url: str,
        name: str,
        loss: str,
        prepare: Callable[[Send], Awaitable[None]],
        on_message: Callable[[bytes, bytes], None] | None = None,
    ) -> None:
        """`loss` tells the log what an outage means. `prepare` runs on each new connection, before the link is up."""
        # The pool only reads the URL and makes connections of the right kind.
        self._pool = ConnectionPool.from_url(url, protocol=2, socket_timeout=None)
        self._name = name
        self._loss = loss
        self._prepare = prepare
        self._on_message = on_message
        self.up = False
        self.problem = ""
        self._unsent: list[Command] = []
        self._sendable = asyncio.Event()
        self._waiting: deque[asyncio.Future[Any]] = deque()
        self._busy = asyncio.Event()
        self._silent_ticks = 0
        self._tried = asyncio.Event()
        self._failures = metrics.REDIS_FAILURES.labels(name)
        metrics.REDIS_UP.labels(name).set_function(lambda: self.up)

    @asynccontextmanager
    async def running(self, wait: float = 0.5) -> AsyncIterator[None]:
        """Keep the link connected while inside. Entering waits a moment for the first attempt."""
        task = asyncio.create_task(self._keep_connected())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._tried.wait(), wait)
            yield
        finally:
            task.cancel()
            await asyncio.wait([task])

    async def call(self, *command: bytes | str | int) -> Any:
        return (await self.pipeline(command))[0]

    def tell(self, *command: bytes | str | int) -> None:
        """Send a command whose fate does not matter. Later ones still come after it."""
        if self.up:
            self._send(*command)

    async def pipeline(self, *commands: Command) -> list[Any]:
        """The replies to several commands, for one round trip."""
        if not self.up:
            raise StoreDownError
        started = time.perf_counter()
        futures = [self._send(*command) for command in commands]
        replies = [await future for future in futures]
        metrics.REDIS_SECONDS.observe(time.perf_counter() - started)
        if replies[-1] is StoreDownError:
            raise StoreDownError
        return replies

    def _send(self, *command: bytes | str | int) -> asyncio.Future[Any]:
        future = asyncio.get_running_loop().create_future()
        self._unsent.append(command)
        self._waiting.append(future)
        self._sendable.set()
        self._busy.set()
        return future

    async def _keep_connected(self) -> None:
        while True:
            connection: AbstractConnection = self._pool.make_connection()  # type: ignore[no-untyped-call]
            try:
                await self._serve(connection)
            except* (exceptions.RedisError, OSError) as errors:
                if self.up or not self.problem:
                    self._failures.inc()
                    log.warning("Redis (%s) is down: %s. %s", self._name, _explain(errors), self._loss)
                self.problem = _explain(errors)
            finally:
                self.up = False
                self._tried.set()
                self._unsent.clear()
                while self._waiting:
                    self._resolve(StoreDownError)
                with suppress(exceptions.RedisError, OSError):
                    await connection.disconnect(nowait=True)
            await asyncio.sleep(_RETRY_SECONDS)

    async def _serve(self, connection: AbstractConnection) -> None:
        async with asyncio.timeout(_CONNECT_SECONDS):
            await connection.connect()  # type: ignore[no-untyped-call]
        async with asyncio.TaskGroup() as group:
            group.create_task(self._write(connection))
            group.create_task(self._read(connection))
            group.create_task(self._watch())
            await self._prepare(self._send)
            self.up = True
            self._tried.set()
            if self.problem:
                log.info("Redis (%s) is back.", self._name)
            self.problem = ""

    async def _write(self, connection: AbstractConnection) -> None:
        while True:
            await self._sendable.wait()
            self._sendable.clear()
            commands, self._unsent = self._unsent, []
            if not connection.is_connected:  # redis-py would connect again by itself, without `prepare`
                raise exceptions.ConnectionError("the connection is closed")
            await connection.send_packed_command(connection.pack_commands(commands), check_health=False)

    async def _read(self, connection: AbstractConnection) -> None:
        while True:
            reply = await connection.read_response()
            self._silent_ticks = 0
            if self._on_message and isinstance(reply, list) and reply[0] == b"message":
                self._on_message(reply[1], reply[2])
            else:
                self._resolve(reply)

    def _resolve(self, reply: object) -> None:
        future = self._waiting.popleft()
        if not future.done():
            future.set_result(reply)

    async def _watch(self) -> None:
        """Counts silence in ticks, not seconds, so that a stall of this process is not taken for one of Redis."""
        while True:
            self._silent_ticks = 0
            while self._waiting:
                await asyncio.sleep(_TICK)
                self._silent_ticks += 1
                if self._waiting and self._silent_ticks >= PATIENCE / _TICK:
                    raise TimeoutError
            self._busy.clear()
            try:
                async with asyncio.timeout(_IDLE_SECONDS):
                    await self._busy.wait()
            except TimeoutError:
                self._send("PING")
