"""Times every tool beside the peers, and prints tables. Memos is the program in MEMOS_BIN, or else the sandbox."""

import argparse
import asyncio
import os
import platform
import signal
import socket
import statistics
import sys
from collections import defaultdict

from yarl import URL

from bench import clients, report, targets, trial
from bench.servers import BARE_IMPORT, KINDS, NODE, NODE_STDIO, OURS, STDIO, Servers
from tests.harness.memos import REAL
from tests.harness.processes import environment, free_port


def _node(given):
    if "://" in given and URL(given).host not in ("127.0.0.1", "localhost", "::1"):
        raise argparse.ArgumentTypeError("load goes to loopback only")
    if "://" in given:
        try:
            socket.create_connection((URL(given).host, URL(given).port), 2).close()
        except OSError:
            raise argparse.ArgumentTypeError(f"nothing listens at {given}") from None
    elif not os.path.isfile(given):
        raise argparse.ArgumentTypeError(f"there is no file {given}")
    return given if "://" in given else os.path.abspath(given)


def _options():
    parser = argparse.ArgumentParser(description=__doc__)
    sizes = [100, 1000, 10_000, 100_000] if REAL else [100]
    parser.add_argument("--memos", type=int, nargs="+", default=sizes, help="sizes of the instance, 100 or more")
    parser.add_argument("--users", type=int, nargs="+", default=[1, 50], help="how many share those memos")
    parser.add_argument(
        "--node", type=_node, help="mcp-for-memos, its rate limit raised: dist/index.js, or its /mcp URL"
    )
    parser.add_argument("--memos-port", type=int, help="where Memos is to listen, for a peer that is given by URL")
    parser.add_argument("--seconds", type=float, default=0.5, help="how long a job runs on a server")
    parser.add_argument("--only", nargs="+", default=[""], help="the jobs whose names begin like this")
    parser.add_argument("--servers", nargs="+", choices=list(KINDS), help="these alone")
    parser.add_argument("--warm-only", action="store_true", help="leave out the first calls to new processes")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.node and "://" in options.node and not options.memos_port:
        parser.error("a peer's URL needs --memos-port, the port in that peer's MEMOS_URL")
    if min(options.memos) < 100 or not 1 <= min(options.users) <= max(options.users) <= min(options.memos) // 2:
        parser.error("it takes 100 memos, and two for each user")
    if REAL and not os.path.isfile(REAL):
        parser.error(f"MEMOS_BIN: there is no file {REAL}")
    if unknown := [only for only in options.only if not any(job.name.startswith(only) for job in trial.JOBS)]:
        parser.error(f"no job's name begins with {unknown[0]!r}")
    if not options.node and NODE in map(KINDS.get, options.servers or ()):
        parser.error("the Node server needs --node")
    if options.seconds <= 0:
        parser.error("--seconds must be more than 0")
    return options


async def _start_up(names, node):
    """Median seconds to the first line, of starts made in turn. That needs no Memos."""
    servers, seconds = Servers(f"http://127.0.0.1:{free_port()}", "token", node), defaultdict(list)
    for _ in range(11):
        async with clients.over_stdio(BARE_IMPORT, environment()) as (_, _, took):
            seconds["import"].append(took)
        for name in {STDIO, NODE_STDIO}.intersection(names):
            async with servers.running(name, toolsets="notes") as (server,):
                seconds[name].append(server.start_up)
    return {name: statistics.median(each) for name, each in seconds.items()}


async def main(options):
    task = asyncio.current_task()
    signal.signal(signal.SIGTERM, lambda *_: task.get_loop().call_soon_threadsafe(task.cancel))  # stops the servers too
    trials = []
    for users in options.users:
        for size in options.memos:
            trials.append(results := await trial.run(options, size, users))
            if len(trials) == 1:
                memos = f"Memos {results.version}" if REAL else "The sandbox, not real Memos"
                print(f"{memos}, Python {platform.python_version()}, {os.cpu_count()} cores.\n")
            print(report.figures(results), flush=True)
            for name, job, failure in results.failures(results.warm, results.cold):
                print(f"{name} fails at {job}: {failure}", file=sys.stderr)
    rows = [(f"{results.size:,}", row) for results in trials for row in targets.of(results)]
    if STDIO in (names := {name for results in trials for name in results.names}):
        rows.append(("", targets.of_start_up(await _start_up(names, options.node))))
    if rows:
        print(report.targets(rows))
    # A cold call may rightly be cut short by its deadline.
    return any(KINDS[name] == OURS for results in trials for name, _, _ in results.failures(results.warm))


try:
    sys.exit(asyncio.run(main(_options())))
except (KeyboardInterrupt, asyncio.CancelledError):
    sys.exit(130)
