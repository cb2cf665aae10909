"""Memos' CEL filters, evaluated on one memo at a time."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

import celpy
from celpy import celtypes
from celpy.celparser import CELParseError
from celpy.evaluation import CELEvalError, operator_in

from service.sandbox.data import ApiError, Row

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def _timestamp(value: int | str) -> celtypes.TimestampType:
    return celtypes.TimestampType(value if isinstance(value, str) else _EPOCH + timedelta(seconds=int(value)))


def _contains(text: str, part: str) -> celtypes.BoolType:
    return celtypes.BoolType(part.casefold() in text.casefold())


def _in(item: Any, choices: Any) -> Any:
    if isinstance(item, celtypes.ListType):  # `tag`, which stands for any of a memo's tags or those above them
        return celtypes.BoolType(
            any(f"{tag!s}/".lower().startswith(f"{name}/".lower()) for tag in item for name in choices)
        )
    return operator_in(item, choices)


_FUNCTIONS: dict[str, Any] = {"timestamp": _timestamp, "contains": _contains, "_in_": _in}
_FIELDS: dict[str, Callable[[Row], Any]] = {
    "content": lambda row: celtypes.StringType(row.content),
    "creator": lambda row: celtypes.StringType(f"users/{row.creator}"),
    "visibility": lambda row: celtypes.StringType(row.visibility),
    "created_ts": lambda row: _timestamp(row.created),
    "updated_ts": lambda row: _timestamp(row.updated),
    "pinned": lambda row: celtypes.BoolType(row.pinned),
    "has_task_list": lambda row: celtypes.BoolType(bool(row.tasks)),
    "has_incomplete_tasks": lambda row: celtypes.BoolType(not all(row.tasks)),
    "tags": lambda row: celtypes.ListType(map(celtypes.StringType, row.tags)),
}
_FIELDS["tag"] = _FIELDS["tags"]
_BLANK = Row(0, "", "", 0, 0)


@cache
def _environment() -> celpy.Environment:
    return celpy.Environment()


def _conjuncts(tree: Any) -> list[Any]:
    """The operands of the outermost `&&`s."""
    if tree.data == "conditionaland" and len(tree.children) == 2:
        return [*_conjuncts(tree.children[0]), tree.children[1]]
    if tree.data in ("expr", "conditionalor", "conditionaland") and len(tree.children) == 1:
        return _conjuncts(tree.children[0])
    return [tree]


def _test(tree: Any) -> Callable[[Row], bool]:
    """One condition. The evaluator is slow, so it runs once for each set of values of the fields named."""
    program = _environment().program(tree, functions=_FUNCTIONS)
    fields = [name for name in _FIELDS if any(tree.scan_values(lambda token, name=name: token == name))]
    known: dict[str, bool] = {}

    def test(row: Row) -> bool:
        values = {name: _FIELDS[name](row) for name in fields}
        if (key := repr(values)) not in known:
            result = program.evaluate(values)
            if not isinstance(result, celtypes.BoolType):
                raise TypeError("not a condition")
            known[key] = bool(result)
        return known[key]

    return test


def compile_filter(text: str) -> Callable[[Row], bool]:
    try:
        tests = [_test(tree) for tree in _conjuncts(_environment().compile(text))] if text else []
        for test in tests:
            test(_BLANK)  # Memos checks types before it looks at any memo
    except (CELParseError, CELEvalError, TypeError) as error:
        raise ApiError(400, f"invalid filter: {type(error).__name__}") from None
    return lambda row: all(test(row) for test in tests)
