"""`memos-gateway probe URL`: speaks MCP to a running gateway, as a client would, and asks after its dependencies."""

from typing import Any

import aiohttp
import orjson

from service import NAME, __version__
from service.check import say

_REVISION = "2025-11-25"
_ADVICE = "Run `memos-gateway check` with the server's settings, or read its log."


class _FailedError(Exception):
    pass


async def _json(response: aiohttp.ClientResponse) -> Any:
    if response.status != 200:
        raise _FailedError(f"{response.method} {response.url.path} gives HTTP {response.status}")
    return orjson.loads(await response.read())


async def _speak(http: aiohttp.ClientSession, site: str, token: str | None) -> None:
    # The handshake and the lists take any token.
    headers = {
        "Authorization": f"Bearer {token or 'probe'}",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": _REVISION,
    }

    async def ask(method: str, **params: object) -> Any:
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        async with http.post(f"{site}/mcp", json=body, headers=headers, allow_redirects=False) as response:
            return (await _json(response))["result"]

    client = {"name": f"{NAME} probe", "version": __version__}
    server = (await ask("initialize", protocolVersion=_REVISION, capabilities={}, clientInfo=client))["serverInfo"]
    tools = (await ask("tools/list"))["tools"]
    say("ok", "MCP", f"{server['name']} {server['version']} offers {len(tools)} tools")
    if token is None:
        say("skip", "call", "MEMOS_TOKEN is not set")
        return
    reads = [tool for tool in tools if tool["annotations"]["readOnlyHint"] and not tool["inputSchema"].get("required")]
    result = await ask("tools/call", name=reads[0]["name"], arguments={})
    if result.get("isError"):
        raise _FailedError(f"{reads[0]['name']} fails: {result['content'][0]['text']}")
    say("ok", "call", f"{reads[0]['name']} works with MEMOS_TOKEN")


async def _dependencies(http: aiohttp.ClientSession, site: str) -> bool:
    async with http.get(f"{site}/health", allow_redirects=False) as response:
        if response.status in (403, 404):
            say("skip", "health", "/health is not served at this address")
            return True
        states = (await _json(response))["dependencies"]
    down = {name for name, state in states.items() if state == "unavailable"}
    for name, state in states.items():
        verdict = "ok" if name not in down else "warn" if name == "feed" else "FAIL"
        say(verdict, name, f"{state}. {_ADVICE}" if name in down else state)
    return down <= {"feed"}


async def run(url: str, token: str | None) -> int:
    """The exit status: 0 if the gateway can serve its users."""
    site = url.removesuffix("/mcp")
    try:
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=40)) as http:
            await _speak(http, site, token)
            return 0 if await _dependencies(http, site) else 1
    except _FailedError as error:
        say("FAIL", "MCP", str(error))
    except (aiohttp.ClientError, TimeoutError) as error:
        say("FAIL", "MCP", f"{site} cannot be reached: {str(error) or 'no answer in time'}")
    except (ValueError, LookupError, TypeError):
        say("FAIL", "MCP", f"what answers at {site} is not {NAME}")
    return 1
