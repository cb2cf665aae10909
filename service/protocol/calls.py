"""Running a tool, and turning whatever comes of it into a reply."""

import logging
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, get_args

import orjson

import metrics
from cache import Flights
from service import logs
from service.caller import Caller
from service.errors import Code, GatewayError
from service.notebook.notebook import Notebooks
from service.notebook.renames import Progress
from service.tools.tool import Blocks, Tool

log = logging.getLogger(__name__)

_FAULTS: dict[Code, str] = dict.fromkeys(get_args(Code), "caller") | {"unavailable": "upstream", "internal": "gateway"}


class Calls:
    def __init__(self, notebooks: Notebooks, tools: Iterable[Tool[Any]]) -> None:
        self.notebooks = notebooks
        self._writes: Flights[dict[str, Any]] = Flights()
        self.tools = {tool.name: tool for tool in tools}
        self.offered = [tool.name for tool in self.allowed(Caller(""))]
        for name in self.offered:  # a rate misses a series' first count unless it began at zero
            metrics.TOOL_CALLS.labels(name)
            for code, fault in _FAULTS.items():
                metrics.TOOL_ERRORS.labels(name, code, fault)

    def allowed(self, caller: Caller) -> list[Tool[Any]]:
        access = self.notebooks.access(caller)
        return [tool for tool in self.tools.values() if not access.refusal(tool.toolset, not tool.read_only)]

    async def run(
        self, tool: Tool[Any], caller: Caller, arguments: Mapping[str, object] | None, progress: Progress
    ) -> dict[str, Any]:
        """The result of `tools/call`."""
        work = partial(self._run, tool, caller, arguments, progress)
        # A write that has begun goes on, with its invalidation, when its caller cancels or hangs up.
        return await (work() if tool.read_only else self._writes.run(object(), work))

    async def finish(self) -> None:
        await self._writes.finish()

    async def _run(
        self, tool: Tool[Any], caller: Caller, arguments: Mapping[str, object] | None, progress: Progress
    ) -> dict[str, Any]:
        logs.TOOL.set(tool.name)
        try:
            if refusal := self.notebooks.access(caller).refusal(tool.toolset, not tool.read_only):
                raise refusal
            args = tool.arguments.read(arguments)
            reply = await self.notebooks.use(caller, lambda notebook: tool.run(notebook, args), progress)
            if not isinstance(reply, Blocks):
                reply = Blocks(reply if isinstance(reply, bytes) else orjson.dumps(reply))
        except GatewayError as error:
            reply = Blocks(orjson.dumps(error.reply()), failure=error.code)
            error.__traceback__ = None  # a cycle, which would keep the arguments until the next collection
        except Exception:
            log.exception("The tool %s failed.", tool.name)
            where = {"requestId": request_id} if (request_id := logs.REQUEST_ID.get()) else {}
            message = "The gateway itself failed. Its log has the place; please report it."
            fault = GatewayError("internal", message, **where)
            reply = Blocks(orjson.dumps(fault.reply()), failure=fault.code)
        metrics.TOOL_CALLS.labels(tool.name).inc()
        if reply.failure:
            metrics.TOOL_ERRORS.labels(tool.name, reply.failure, _FAULTS[reply.failure]).inc()
        content = [{"type": "text", "text": reply.text.decode()}, *reply.more]
        result = {"content": content, "isError": bool(reply.failure), "resultType": "complete"}
        return result | {"structuredContent": orjson.loads(reply.text)} if reply.structured else result
