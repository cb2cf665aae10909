"""Toolset `api`: one handler for the whole table. Results and errors have the form that Memos' own endpoint gives."""

import re
from collections.abc import Mapping
from functools import cached_property, partial
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

from service.errors import GatewayError
from service.memos.models import Json
from service.notebook.notebook import Notebook
from service.notebook.rest import RestCall
from service.tools.api_table import OPERATIONS, Operation
from service.tools.tool import Blocks, Reply, Tool

if TYPE_CHECKING:
    from jsonschema import Draft202012Validator

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_SEGMENT = re.compile(r"(?!\.+$)[\w.@-]+", re.ASCII)


class _Parameters:
    """An operation's schema. Its arguments are checked by the handler, which words the errors as Memos does."""

    def __init__(self, operation: Operation) -> None:
        names = _PLACEHOLDER.findall(operation.call)
        body = {"body": operation.body} if operation.body else {}
        properties = {name: {"type": "string", "description": "Its id or full name."} for name in names}
        self._schema = {
            "type": "object",
            "properties": properties | operation.query | body,
            "additionalProperties": False,
        }
        if names or body:
            self._schema["required"] = [*names, *body]

    @cached_property
    def validator(self) -> "Draft202012Validator":
        from jsonschema import Draft202012Validator  # slow to load

        return Draft202012Validator(self._schema)

    def flat_schema(self) -> Json:
        return self._schema

    def read(self, given: Mapping[str, object] | None) -> Json:
        return dict(given or {})


def _mistake(parameters: _Parameters, arguments: Json) -> str | None:
    schema = parameters.flat_schema()
    for error in parameters.validator.iter_errors(arguments):
        place = [str(step) for step in error.absolute_path]
        given: Any = error.instance
        wanted: Any = error.validator_value
        if error.validator == "additionalProperties":
            return f'unknown argument "{min(given.keys() - schema["properties"].keys())[:60]}"'
        if error.validator == "required":
            missing = next(name for name in wanted if name not in given)
            return f'missing required argument "{".".join([*place, missing])}"'
        rule = {"type": wanted, "enum": f"one of {wanted}"}.get(str(error.validator), "an object with a field")
        return f'argument "{".".join(place)}" must be {rule}'
    return None


def _path(template: str, arguments: Json) -> str | None:
    """None if an argument is no single segment, and so would lead to another route."""
    path = ""
    for segment in template.split("/")[1:]:
        if placeholder := _PLACEHOLDER.fullmatch(segment):
            segment = arguments[placeholder[1]].removeprefix(f"{path[1:]}/")
            if not _SEGMENT.fullmatch(segment):
                return None
        path += f"/{segment}"
    return path


def _failure(text: str) -> Blocks:
    return Blocks(text.encode(), failure="invalid")


async def _run(operation: Operation, parameters: _Parameters, notebook: Notebook, arguments: Json) -> Reply:
    method, template = operation.call.split()
    if mistake := _mistake(parameters, arguments):
        return _failure(mistake)
    if empty := [name for name in _PLACEHOLDER.findall(template) if not arguments[name]]:
        return _failure(f'missing required path parameter "{empty[0]}"')
    if (path := _path(template, arguments)) is None:
        return _failure("404 Not Found: Not Found")
    given = {name: arguments[name] for name in operation.query if name in arguments}
    params = {
        name: value if isinstance(value, str) else str(value).lower().removesuffix(".0")
        for name, value in given.items()
    }
    try:
        return Blocks(await notebook.rest.call(RestCall(method, path, params, arguments.get("body"))), structured=True)
    except GatewayError as error:
        if error.said is None or error.code == "unauthorized":
            raise
        status, reason = error.said
        return Blocks(f"{status} {HTTPStatus(status).phrase}: {reason}".encode(), failure=error.code)


def _tool(name: str, operation: Operation) -> Tool[Json]:
    method, parameters = operation.call.split()[0], _Parameters(operation)
    return Tool(
        name=name,
        title=name.partition("_")[2].replace("_", " ").capitalize(),
        description=operation.description,
        arguments=parameters,
        run=partial(_run, operation, parameters),
        toolset="api",
        read_only=method == "GET",
        destructive=method in ("PATCH", "DELETE"),
        idempotent=method != "POST",
    )


TOOLS = tuple(_tool(name, operation) for name, operation in OPERATIONS.items())
