"""Passing a message to the one replica that listens for it."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from cache.redis_link import Link, Send
from cache.sealing import key_for, seal, unseal
from cache.store import StoreDownError


class Relay:
    MAX_BYTES = 4 * 2**20

    def __init__(self, url: str, commands: Link) -> None:
        # A connection that subscribes can do nothing else.
        self.link = Link(
            url, "relay", "SSE messages cannot pass between replicas.", self._subscribe_again, self._deliver
        )
        self._commands = commands
        self._listeners: dict[bytes, tuple[bytes, Callable[[bytes], None]]] = {}

    async def _subscribe_again(self, send: Send) -> None:
        await send("SUBSCRIBE", key_for("relay", ""))  # shows at once whether subscribing is allowed
        done: set[bytes] = set()
        while channels := self._listeners.keys() - done:
            done |= channels
            for reply in [send("SUBSCRIBE", channel) for channel in channels]:
                await reply

    def _deliver(self, channel: bytes, sealed: bytes) -> None:
        if channel in self._listeners:
            secret, receive = self._listeners[channel]
            if (message := unseal(secret, sealed, channel)) is not None:
                receive(message)

    @asynccontextmanager
    async def listening(self, name: str, secret: bytes, receive: Callable[[bytes], None]) -> AsyncIterator[None]:
        channel = key_for("relay", name)
        self._listeners[channel] = secret, receive
        try:
            with suppress(StoreDownError):
                await self.link.call("SUBSCRIBE", channel)
            yield
        finally:
            del self._listeners[channel]
            with suppress(StoreDownError):
                await self.link.call("UNSUBSCRIBE", channel)

    async def send(self, name: str, secret: bytes, message: bytes) -> bool:
        """Whether a replica listens for that name. Raises StoreDownError."""
        channel = key_for("relay", name)
        return bool(await self._commands.call("PUBLISH", channel, seal(secret, message, channel)))
