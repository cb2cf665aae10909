"""The lightest clients that will do, so that the server is what is measured. Each call gives a `tools/call` result."""

import asyncio
import itertools
import time
from contextlib import asynccontextmanager

import orjson

from tests.harness.mcp import ACCEPT, stdio_lines, tool_call
from tests.harness.processes import ROOT


def over_http(http, url, token):
    headers = {
        "Authorization": f"Bearer {token}",
        "Accept": ACCEPT,
        "Content-Type": "application/json",
        "MCP-Protocol-Version": "2025-11-25",
    }

    async def call(tool, arguments):
        async with http.post(url, data=orjson.dumps(tool_call(tool, **arguments)), headers=headers) as response:
            body = await response.read()
        if response.status != 200:
            return {"isError": True, "content": [{"text": f"HTTP {response.status}"}]}
        if response.content_type == "text/event-stream":
            body = body.partition(b"data: ")[2]
        return _result(orjson.loads(body))

    return call


def _result(reply):
    return reply.get("result") or {"isError": True, "content": [{"text": str(reply)}]}


@asynccontextmanager
async def over_stdio(command, env):
    """Gives the call function, the process id, and the seconds from starting the process to its first reply."""
    pipe, began = asyncio.subprocess.PIPE, time.perf_counter()
    process = await asyncio.create_subprocess_exec(*command, env=env, cwd=ROOT, stdin=pipe, stdout=pipe, limit=2**24)
    process.stdin.write(stdio_lines().encode())
    await process.stdout.readline()
    start_up = time.perf_counter() - began
    waiting, ids = {}, itertools.count(1)

    async def listen():
        async for line in process.stdout:
            reply = orjson.loads(line)
            waiting.pop(reply["id"]).set_result(_result(reply))

    async def call(tool, arguments):
        id = next(ids)
        answer = waiting[id] = asyncio.get_running_loop().create_future()
        process.stdin.write(orjson.dumps(tool_call(tool, id, **arguments)) + b"\n")
        return await answer

    listener = asyncio.create_task(listen())
    try:
        yield call, process.pid, start_up
    finally:
        listener.cancel()
        process.terminate()
        await process.wait()
