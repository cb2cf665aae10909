"""Replicas behind nginx, with Redis and a Memos of their own, and the faults that can befall them."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import aiohttp

from tests.harness.mcp import Mcp, dependencies
from tests.harness.memos import User, running_memos
from tests.harness.processes import Server, eventually, running_gateway
from tests.harness.proxy import Proxy, proxying
from tests.harness.services import running_nginx, running_redis


@dataclass
class Cluster:
    http: aiohttp.ClientSession
    memos: Server
    proxy: Proxy
    redis: Server
    replicas: list
    nginx: Server

    async def user(self):
        return await User.register(self.http, self.memos.url)

    def client(self, token, replica=None):
        """Through nginx, or straight to the replica of that number."""
        return Mcp(self.http, (self.nginx if replica is None else self.replicas[replica]).url, token)

    async def until(self, dependency, state="ok"):
        async def everywhere():
            states = [await dependencies(self.client("", n)) for n in range(len(self.replicas))]
            return all(each[dependency] == state for each in states)

        await eventually(everywhere)

    async def kill_redis(self, seconds):
        self.redis.kill()
        await asyncio.sleep(seconds)
        await asyncio.to_thread(self.redis.start)

    async def freeze_redis(self, seconds):
        with self.redis.frozen():
            await asyncio.sleep(seconds)

    async def flush_redis(self, _):
        self.redis.client.flushall()

    async def roll_back_redis(self, seconds):
        """Restarts it from a snapshot that is that old."""
        self.redis.client.save()
        await asyncio.sleep(seconds)
        await self.kill_redis(0)

    async def freeze_memos(self, seconds):
        with self.memos.frozen():
            await asyncio.sleep(seconds)

    async def restart_replicas(self, _=None):
        for replica in self.replicas:
            assert await asyncio.to_thread(replica.stop) == 0
            await asyncio.to_thread(replica.start)
            await asyncio.sleep(2.1)  # until nginx tries it again


REDIS_FAULTS = [Cluster.kill_redis, Cluster.freeze_redis, Cluster.flush_redis, Cluster.roll_back_redis]


@asynccontextmanager
async def running_cluster(count=2, feed=True, proxied=True, keep_alive=False, **settings):
    """`proxied` puts the recording proxy before Memos; only it can block the `feed`."""
    async with AsyncExitStack() as stack:
        http = await stack.enter_async_context(aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)))
        memos, redis = stack.enter_context(running_memos()), stack.enter_context(running_redis())
        await User.register(http, memos.url)  # the first is an admin, who hears of everyone's changes
        proxy = await stack.enter_async_context(proxying(http, memos.url))
        proxy.feed = feed
        settings = {"MEMOS_URL": (proxy if proxied else memos).url, "REDIS_URL": redis.url, "RATE_LIMIT": 0} | settings
        replicas = [stack.enter_context(running_gateway(**settings)) for _ in range(count)]
        nginx = stack.enter_context(running_nginx([replica.url for replica in replicas], keep_alive))
        cluster = Cluster(http, memos, proxy, redis, replicas, nginx)
        await cluster.until("redis")
        yield cluster
        for replica in replicas:
            assert "Traceback" not in replica.output(), replica.output()


@asynccontextmanager
async def load(*steps):
    """Repeats each async function while inside, and raises what any of them does."""
    going = True

    async def repeat(step):
        while going:
            await step()

    async with asyncio.TaskGroup() as group:
        for step in steps:
            group.create_task(repeat(step))
        try:
            yield
        finally:
            going = False
