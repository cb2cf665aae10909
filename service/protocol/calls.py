"""Running a tool, and turning whatever comes of it into a reply."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any, get_args

import orjson

import metrics
from cache import Flights
from service.caller import Caller
from service.errors import Code, GatewayError
from service.notebook.notebook import Notebooks
from service.tools.tool import Reply, Tool

log = logging.getLogger(__name__)

_FAULTS: dict[Code, str] = dict.fromkeys(get_args(Code), "caller") | {"unavailable": "upstream", "internal": "gateway"}


class Calls:
    def __init__(self, notebooks: Notebooks, tools: Iterable[Tool[Any]]) -> None:
        self._notebooks = notebooks
        self._writes: Flights[dict[str, Any]] = Flights()
        self.tools = {tool.name: tool for tool in tools}
        for name in self.tools:
            for code, fault in _FAULTS.items():
                metrics.TOOL_ERRORS.labels(name, code, fault)

    async def run(self, tool: Tool[Any], caller: Caller, arguments: Mapping[str, object] | None) -> dict[str, Any]:
        """The result of `tools/call`."""
        if tool.read_only:
            return await self._run(tool, caller, arguments)
        # A write that has begun goes on, with its invalidation, when its caller cancels or hangs up.
        return await self._writes.run(object(), lambda: self._run(tool, caller, arguments))

    async def finish(self) -> None:
        await self._writes.finish()

    async def _run(self, tool: Tool[Any], caller: Caller, arguments: Mapping[str, object] | None) -> dict[str, Any]:
        try:
            args = tool.arguments.read(arguments)
            return _result(await self._notebooks.use(caller, lambda notebook: tool.run(notebook, args)), failed=False)
        except GatewayError as error:
            failure = error
        except Exception:
            log.exception("The tool %s failed.", tool.name)
            failure = GatewayError("internal", "The gateway itself failed. Its log has the place; please report it.")
        metrics.TOOL_ERRORS.labels(tool.name, failure.code, _FAULTS[failure.code]).inc()
        return _result(failure.reply(), failed=True)


def _result(reply: Reply, *, failed: bool) -> dict[str, Any]:
    text = (reply if isinstance(reply, bytes) else orjson.dumps(reply)).decode()
    return {"content": [{"type": "text", "text": text}], "isError": failed, "resultType": "complete"}
