"""/health, /ready and /metrics. None fails because Memos does: that would take every replica out at once."""

import logging
import time
from collections.abc import Callable

import orjson
import psutil
from aiohttp import web

import metrics
from cache import Flights
from service import __version__
from service.errors import GatewayError
from service.gateway import Gateway
from service.memos.deadline import Deadline
from service.memos.faults import TransientError
from service.transport.guards import json_response

log = logging.getLogger(__name__)

_PROBE_SECONDS = 0.8  # under the second that Kubernetes gives a probe
_PROBE_INTERVAL = 2


class Probes:
    def __init__(self, gateway: Gateway, sessions: Callable[[], int]) -> None:
        self.draining = False
        self._gateway = gateway
        self._sessions = sessions
        self._started = time.monotonic()
        self._memos = ""
        self._memos_expires = 0.0
        self._checks: Flights[None] = Flights()

    async def health(self, _: web.Request) -> web.Response:
        await self._look_at_memos()
        report = {
            "status": "draining" if self.draining else "ok",
            "version": __version__,
            "uptime": int(time.monotonic() - self._started),
            "memory": {"rss": psutil.Process().memory_info().rss // 2**20},
            "activeSessions": self._sessions(),
            "dependencies": {"memos": self._memos, **self._others()},
        }
        return json_response(200, orjson.dumps(report))

    async def ready(self, _: web.Request) -> web.Response:
        status, word = (503, "draining") if self.draining else (200, "ready")
        return json_response(status, orjson.dumps({"status": word}))

    async def metrics(self, _: web.Request) -> web.Response:
        await self._look_at_memos()
        return web.Response(body=metrics.exposition(), headers={"Content-Type": metrics.CONTENT_TYPE})

    def _others(self) -> dict[str, str]:
        feeds, store = self._gateway.notebooks.feeds, self._gateway.notebooks.cache.store
        states = {"feed": "ok" if feeds.count(live=True) else "unavailable" if feeds.count(live=False) else "idle"}
        if relay := self._gateway.relay:
            states["redis"] = "ok" if store.available and relay.link.up else "unavailable"
        return states

    async def _look_at_memos(self) -> None:
        if time.monotonic() >= self._memos_expires:
            await self._checks.run("memos", self._check_memos)

    async def _check_memos(self) -> None:
        try:
            await self._gateway.notebooks.instance.profile(Deadline(_PROBE_SECONDS))
            self._memos = "ok"
        except GatewayError as error:
            if self._memos != "unavailable" and not isinstance(error, TransientError):  # which the client logs
                log.warning("What answers at MEMOS_URL is not Memos. `memos-gateway check` says more.")
            self._memos = "unavailable"
        metrics.MEMOS_UP.set(self._memos == "ok")
        self._memos_expires = time.monotonic() + _PROBE_INTERVAL
