"""Times every tool over HTTP and stdio, and prints tables. Memos is the program in MEMOS_BIN, or the sandbox."""

import argparse
import asyncio
import os
import platform
import sys
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

import aiohttp
import psutil

from bench import clients
from bench.corpus import Corpus
from bench.jobs import BuiltIn, Tools, jobs
from bench.timing import IN_FLIGHT, WrongReplyError, measure
from tests.harness.memos import REAL, User, running_memos
from tests.harness.processes import GATEWAY, environment, free_port, serving


@dataclass
class Server:
    name: str
    call: object
    dialect: object
    pid: int | None = None
    start_up: float | None = None
    results: dict = field(default_factory=dict)


async def start_servers(stack, http, user, version, options):
    commands = {"gateway": GATEWAY} | ({"Node": ["node", os.path.abspath(options.node)]} if options.node else {})  # noqa: ASYNC240
    settings = {"MEMOS_URL": user.url, "RATE_LIMIT": 0, "LOG_LEVEL": "warn"}
    servers = []
    for name, command in commands.items():
        port = free_port()
        server = stack.enter_context(serving([*command, "--http", "--port", port], port, environment(**settings)))
        call = clients.over_http(http, f"http://127.0.0.1:{port}/mcp", user.token)
        servers.append(Server(f"{name}, HTTP", call, Tools(name == "gateway"), server.process.pid))
    if REAL and version.startswith("0.30"):
        servers.append(
            Server("built-in, HTTP", clients.over_http(http, f"{user.url}/mcp", user.token), BuiltIn(user.name))
        )
    for name, command in commands.items():
        stdio = clients.over_stdio(command, environment(MEMOS_TOKEN=user.token, **settings))
        call, pid, start_up = await stack.enter_async_context(stdio)
        servers.append(Server(f"{name}, stdio", call, Tools(name == "gateway"), pid, start_up))
    return servers


async def warm_up(servers):
    """Waits for each gateway's mirror. bench.mirror times that."""
    for server in servers:
        while server.name.startswith("gateway") and "totalFound" not in str(await server.call("search", {})):
            pass


async def run_jobs(servers, corpus, options):
    """Job by job, so that the figures in a row are taken close together. Gives whether the gateway was always right."""
    right = True
    plans = [jobs(server.dialect, corpus) for server in servers]
    for job in plans[0]:
        for server, plan in zip(servers, plans, strict=True):
            if not plan.get(job) or options.only not in job:
                continue
            try:
                server.results[job] = await measure(server.call, plan[job], options.seconds)
            except WrongReplyError as wrong:
                print(f"{server.name}, {job}: {wrong}", file=sys.stderr)
                server.results[job] = "fails"
                right &= not server.name.startswith("gateway")
    return right


def report(size, servers):
    def row(title, cell):
        print(f"| {title} | {' | '.join(str(cell(server) or '') for server in servers)} |")

    def page_bytes(server):
        timing = server.results.get("search, repeated")
        return timing and timing != "fails" and f"{timing.reply_bytes:,.0f}"

    print()
    row(f"{size:,} memos", lambda server: server.name)
    row("---", lambda _: "--:")
    for job in servers[0].results:
        row(job, lambda server, job=job: server.results.get(job))
    row("bytes in a page", page_bytes)
    row("memory at the end, MB", lambda server: server.pid and psutil.Process(server.pid).memory_info().rss // 2**20)
    row("first reply, ms", lambda server: server.start_up and round(server.start_up * 1000))


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memos", type=int, nargs="+", default=[1000], help="account sizes, 100 or more")
    parser.add_argument("--node", help="path of mcp-for-memos' dist/index.js, with its rate limit raised")
    parser.add_argument("--seconds", type=float, default=3, help="the most that one job runs on one server")
    parser.add_argument("--only", default="", help="run the reading jobs whose name holds this text")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    right = True
    for size in options.memos:
        async with AsyncExitStack() as stack:
            http = await stack.enter_async_context(aiohttp.ClientSession())
            memos = stack.enter_context(running_memos())
            user = await User.register(http, memos.url)
            version = (await user.ok("GET", "/instance/profile"))["version"]
            if size == options.memos[0]:
                print(f"Memos {version}, Python {platform.python_version()}, {os.cpu_count()} cores.")
                print(f"Calls a second with {IN_FLIGHT} in flight (median time of a call alone).")
            corpus = Corpus(size, options.seed)
            await corpus.load(user, memos)
            servers = await start_servers(stack, http, user, version, options)
            await warm_up(servers)
            right &= await run_jobs(servers, corpus, options)
            report(size, servers)
    return 0 if right else 1


sys.exit(asyncio.run(main()))
