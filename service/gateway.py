"""The parts of one running gateway, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import metrics
from service import __version__
from service.notebook.notebook import Notebooks
from service.protocol import server
from service.protocol.calls import Calls
from service.settings import Settings
from service.tools import NOTES


@dataclass(frozen=True)
class Gateway:
    settings: Settings
    notebooks: Notebooks
    server: server.McpServer

    @property
    def patience(self) -> float:
        """How long a shutdown waits for calls in flight: each ends by its deadline."""
        return self.settings.timeout + 1


@asynccontextmanager
async def running(settings: Settings) -> AsyncIterator[Gateway]:
    metrics.BUILD_INFO.labels(__version__).set(1)
    notebooks = Notebooks(settings)
    calls = Calls(notebooks, NOTES)
    try:
        yield Gateway(settings, notebooks, server.build(calls))
    finally:
        await calls.finish()
        await notebooks.close()
