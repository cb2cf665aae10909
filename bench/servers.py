"""The servers that are compared, and starting them."""

import sys
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing
from pathlib import Path
from typing import NamedTuple

from bench import clients
from tests.harness.processes import GATEWAY, environment, free_port, serving
from tests.harness.services import running_redis

OURS, REDIS, STDIO = "gateway", "with Redis", "on stdio"
NODE, NODE_STDIO, BUILT_IN, REST = "Node", "Node on stdio", "built-in", "REST"
KINDS = {OURS: OURS, REDIS: OURS, STDIO: OURS, NODE: NODE, NODE_STDIO: NODE, BUILT_IN: BUILT_IN, REST: REST}
BARE_IMPORT = [sys.executable, "-c", "import mcp, time; print(flush=True); time.sleep(9)"]


class Server(NamedTuple):
    name: str
    call: Callable
    pid: int | None = None
    start_up: float = 0

    @property
    def kind(self):
        return KINDS[self.name]

    def cpu_seconds(self):
        """Of all the process' threads, to the nanosecond. This is the number of Linux's clock for it."""
        return time.clock_gettime(~self.pid << 3 | 2) if self.pid and sys.platform == "linux" else 0

    def peak_megabytes(self):
        if self.pid and sys.platform == "linux":
            return int(Path(f"/proc/{self.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
        return None


class Servers(NamedTuple):
    memos_url: str
    token: str
    """For stdio."""
    node: str | None
    """A path, or the URL of a running one."""

    @asynccontextmanager
    async def running(self, *names, toolsets="notes,api,books"):
        async with AsyncExitStack() as stack:
            yield [await self._start(stack, name, toolsets) for name in names]

    async def _start(self, stack, name, toolsets):
        def connections(url):
            return stack.enter_context(closing(clients.Connections(url)))

        if name == REST:
            return Server(name, clients.over_rest(connections(self.memos_url)))
        if name == BUILT_IN or (name == NODE and "://" in self.node):
            return Server(name, clients.over_http(connections(self.node if name == NODE else f"{self.memos_url}/mcp")))
        command = ["node", self.node] if KINDS[name] == NODE else GATEWAY
        settings = {"MEMOS_URL": self.memos_url, "RATE_LIMIT": 0, "LOG_LEVEL": "warn", "TOOLSETS": toolsets}
        if name in (STDIO, NODE_STDIO):
            stdio = clients.over_stdio(command, environment(MEMOS_TOKEN=self.token, **settings))
            return Server(name, *await stack.enter_async_context(stdio))
        if name == REDIS:
            settings["REDIS_URL"] = stack.enter_context(running_redis()).url
        port = free_port()
        server = stack.enter_context(serving([*command, "--http", "--port", port], port, environment(**settings)))
        return Server(name, clients.over_http(connections(f"{server.url}/mcp")), server.process.pid)
