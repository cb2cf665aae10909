"""The parts of one running gateway, put together."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import metrics
from cache import MemoryStore, Store
from service import __version__
from service.notebook.notebook import Notebooks
from service.protocol import server
from service.protocol.calls import Calls
from service.settings import Settings
from service.tools import TOOLS

if TYPE_CHECKING:
    from cache.redis_relay import Relay

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Gateway:
    settings: Settings
    notebooks: Notebooks
    server: server.McpServer
    relay: "Relay | None"
    """The way to other replicas, if there can be any."""

    @property
    def patience(self) -> float:
        """How long a shutdown waits for calls in flight: each ends by its deadline."""
        return self.settings.timeout + 1


@asynccontextmanager
async def running(settings: Settings) -> AsyncIterator[Gateway]:
    metrics.BUILD_INFO.labels(__version__).set(1)
    async with AsyncExitStack() as stack:
        store: Store
        relay = None
        if settings.redis_url:
            from cache.redis_relay import Relay
            from cache.redis_store import RedisStore

            log.info("The cache is shared through Redis at %s.", settings.redis_place)
            store = shared = RedisStore(settings.redis_url)
            relay = Relay(settings.redis_url, shared.link)
            for link in (shared.link, relay.link):
                await stack.enter_async_context(link.running())
        else:
            store = MemoryStore()
        notebooks = Notebooks(settings, store)
        stack.push_async_callback(notebooks.close)
        calls = Calls(notebooks, TOOLS)
        stack.push_async_callback(calls.finish)
        yield Gateway(settings, notebooks, server.build(calls), relay)
