"""`memos-gateway probe URL`: speaks MCP to a running gateway, as a client would, and asks after its dependencies."""

from typing import Any

import aiohttp
import orjson

from service import NAME, __version__
from service.check import say
from service.memos.wire import connect_problem

_REVISION = "2025-11-25"
_ADVICE = "Run `memos-gateway check` with the server's settings, or read its log."


class _FailedError(Exception):
    pass


async def _json(response: aiohttp.ClientResponse) -> Any:
    if response.status != 200:
        raise _FailedError(f"{response.method} {response.url.path} gives HTTP {response.status}")
    return orjson.loads(await response.read())


async def _speak(http: aiohttp.ClientSession, site: str, token: str | None) -> bool:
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
    if server["name"] != NAME:
        raise ValueError
    tools = (await ask("tools/list"))["tools"]
    say("ok", "MCP", f"{server['name']} {server['version']} offers {len(tools)} tools")
    reads = [tool for tool in tools if tool["annotations"]["readOnlyHint"] and not tool["inputSchema"].get("required")]
    name = reads[0]["name"]
    result = await ask("tools/call", name=name, arguments={})
    failure = result["content"][0]["text"] if result.get("isError") else None
    if token is None and failure and '"unauthorized"' in failure:
        say("ok", "call", "Memos refuses a made-up token. Set MEMOS_TOKEN to try a real one")
        return True
    say("FAIL" if failure else "ok", "call", f"{name}: {failure or 'works with MEMOS_TOKEN'}")
    return not failure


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
    site = url.removesuffix("/mcp").removesuffix("/sse")
    try:
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=40)) as http:
            return 0 if await _speak(http, site, token) & await _dependencies(http, site) else 1
    except _FailedError as error:
        say("FAIL", "MCP", str(error))
    except aiohttp.ClientConnectorError as error:
        say("FAIL", "MCP", f"{site} cannot be reached: {connect_problem(error)}")
    except (aiohttp.ClientError, TimeoutError):
        say("FAIL", "MCP", f"{site} gives no whole answer")
    except (ValueError, LookupError, TypeError):
        say("FAIL", "MCP", f"what answers at {site} is not {NAME}")
    return 1
