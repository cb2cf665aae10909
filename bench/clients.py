"""The lightest clients that will do, so that the server is what is measured.

Each is an async function of a token, a tool and its arguments. It gives the reply's text, or raises WrongReplyError.
"""

import asyncio
import itertools
import time
from contextlib import asynccontextmanager
from urllib.parse import urlencode

import orjson
from yarl import URL

from service.tools.api_table import OPERATIONS
from tests.harness.mcp import ACCEPT, stdio_lines, tool_call
from tests.harness.processes import ROOT

_IDLE_SECONDS = 2  # servers close idle connections, Node after 5 s


class WrongReplyError(Exception):
    pass


class Connections:
    """HTTP/1.1 with keep-alive. aiohttp's client takes more time for a call than the gateway does."""

    def __init__(self, url):
        self.url = URL(url)
        self._head = f"Host: {self.url.authority}\r\nAccept: {ACCEPT}\r\nContent-Type: application/json\r\n"
        self._idle = []

    async def request(self, line, token, body):
        if self._idle and self._idle[-1][2] < time.monotonic() - _IDLE_SECONDS:
            self.close()
        reader, writer, *_ = (
            self._idle.pop() if self._idle else await asyncio.open_connection(self.url.host, self.url.port)
        )
        more = f"MCP-Protocol-Version: 2025-11-25\r\nAuthorization: Bearer {token}\r\nContent-Length: {len(body)}\r\n"
        writer.write(f"{line} HTTP/1.1\r\n{self._head}{more}\r\n".encode() + body)
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        if length := head.partition(b"\r\ncontent-length:")[2].partition(b"\r")[0]:
            reply = await reader.readexactly(int(length))
        else:
            reply, size = b"", None
            while size != 0:
                size = int(await reader.readline(), 16)
                reply += (await reader.readexactly(size + 2))[:-2]
        self._idle.append((reader, writer, time.monotonic()))
        if head[9:12] != b"200":
            raise WrongReplyError(f"HTTP {head[9:12].decode()} {reply[:150].decode(errors='replace')}")
        return reply

    def close(self):
        while self._idle:
            self._idle.pop()[1].close()


def _text(reply):
    result = reply.get("result")
    if not result or result.get("isError"):
        raise WrongReplyError(str(reply)[:300])
    return result["content"][0]["text"]


def over_http(connections):
    line = f"POST {connections.url.path}"

    async def call(token, tool, arguments):
        body = await connections.request(line, token, orjson.dumps(tool_call(tool, **arguments)))
        return _text(orjson.loads(body if body[:1] == b"{" else body.partition(b"data: ")[2]))

    return call


def over_rest(connections):
    """The request behind a tool of the toolset `api`, straight to Memos."""

    async def call(token, tool, arguments):
        operation = OPERATIONS[tool]
        query = urlencode({name: arguments[name] for name in operation.query if name in arguments})
        line = f"{operation.call.format_map(arguments).replace(' ', ' /api/v1')}?{query}"
        return (
            await connections.request(line, token, orjson.dumps(arguments["body"]) if operation.body else b"")
        ).decode()

    return call


@asynccontextmanager
async def over_stdio(command, env):
    """Gives the client, the process id, and the seconds from starting the process to its first line."""
    pipe, began = asyncio.subprocess.PIPE, time.perf_counter()
    process = await asyncio.create_subprocess_exec(*command, env=env, cwd=ROOT, stdin=pipe, stdout=pipe, limit=2**24)
    process.stdin.write(stdio_lines().encode())
    if not await process.stdout.readline():
        raise WrongReplyError(f"{command} gave no reply")
    start_up = time.perf_counter() - began
    waiting, ids = {}, itertools.count(1)

    async def listen():
        async for line in process.stdout:
            reply = orjson.loads(line)
            waiting.pop(reply["id"]).set_result(reply)

    async def call(_token, tool, arguments):
        id = next(ids)
        answer = waiting[id] = asyncio.get_running_loop().create_future()
        process.stdin.write(orjson.dumps(tool_call(tool, id, **arguments)) + b"\n")
        return _text(await answer)

    listener = asyncio.create_task(listen())
    try:
        yield call, process.pid, start_up
    finally:
        listener.cancel()
        process.kill()
        await process.wait()
