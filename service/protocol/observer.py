"""Metrics and a log line for every MCP request, on any transport."""

import asyncio
import logging
import time
from collections.abc import Collection
from typing import Any

from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.shared.jsonrpc_dispatcher import handler_exception_to_error_data
from mcp_types import INTERNAL_ERROR
from mcp_types.methods import SPEC_CLIENT_METHODS
from mcp_types.version import LATEST_HANDSHAKE_VERSION, LATEST_MODERN_VERSION

import metrics

log = logging.getLogger(__name__)


class Observer:
    """SDK middleware. Names that a caller made up are folded into `other`, so that labels stay few."""

    def __init__(self, tools: Collection[str], offered: Collection[str]) -> None:
        self._tools = tools
        self._running = 0
        metrics.IN_FLIGHT.set_function(lambda: self._running)
        for tool in offered:
            for version in (LATEST_HANDSHAKE_VERSION, LATEST_MODERN_VERSION):
                metrics.OPERATION_SECONDS.labels("tools/call", tool, "", version)

    async def __call__(self, ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
        if ctx.request_id is None:
            return await call_next(ctx)
        method = ctx.method if ctx.method in SPEC_CLIENT_METHODS else "other"
        tool = error = ""
        if method == "tools/call":
            name = (ctx.params or {}).get("name")
            tool = name if isinstance(name, str) and name in self._tools else "other"
        started = time.perf_counter()
        self._running += 1
        try:
            result = await call_next(ctx)
            if isinstance(result, dict) and result.get("isError"):
                error = "tool_error"
            return result
        except asyncio.CancelledError:
            error = "cancelled"
            raise
        except Exception as failure:
            known = handler_exception_to_error_data(failure)
            error = str(known.code if known else INTERNAL_ERROR)
            raise
        finally:
            self._running -= 1
            seconds = time.perf_counter() - started
            metrics.OPERATION_SECONDS.labels(method, tool, error, ctx.protocol_version).observe(seconds)
            log.debug("%s %s: %s in %.1f ms", method, tool, error or "ok", seconds * 1000)
