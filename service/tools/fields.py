"""Kinds of argument that several tools share, read as people and models type them."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Annotated, TypeVar

import orjson
from pydantic import AfterValidator, BeforeValidator, Field

from service.errors import GatewayError, quoted
from service.memos import models
from service.notebook.notebook import Notebook
from service.text import dates, tags

MAX_LIST = 100
_MAX_TYPED = 20_000
_ID = re.compile(rf"(?:https?://[^?#\s]+/(?:memos|m)/|/?memos/)?({models.UID.pattern})/?(?:[?#]\S*)?", re.IGNORECASE)

T = TypeVar("T")


def uid_of(typed: str) -> str:
    """The uid in a uid, a name such as memos/<uid>, or a memo's URL."""
    text = typed.strip()
    match = _ID.fullmatch(text) if len(text) <= 2000 and text.isascii() else None
    if match is None or ("://" not in text and not text.rstrip("/").endswith(match[1])):
        raise ValueError(f"{quoted(typed)} is not a memo's id; give its uid, memos/<uid> or its URL")
    return match[1]


def listed(value: object, split: Callable[[str], list[str]]) -> object:
    """A list of strings, also from one string that holds several or a JSON array."""
    if isinstance(value, str) and len(value) <= _MAX_TYPED and value.lstrip().startswith("["):
        with suppress(orjson.JSONDecodeError):
            value = orjson.loads(value)
    items = value if isinstance(value, list) else [value]
    if len(items) > MAX_LIST or any(isinstance(item, str) and len(item) > _MAX_TYPED for item in items):
        raise ValueError(f"too long; the limit is {MAX_LIST} values")
    parts = [part for item in items if item is not None for part in (split(item) if isinstance(item, str) else [item])]
    if len(parts) > MAX_LIST:
        raise ValueError(f"has {len(parts)} values; the limit is {MAX_LIST}")
    return parts


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _recased(case: Callable[[str], str]) -> BeforeValidator:
    return BeforeValidator(lambda value: case(value.strip()) if isinstance(value, str) else value)


Upper = Annotated[T, _recased(str.upper)]
Lower = Annotated[T, _recased(str.lower)]
Words = Annotated[list[T], BeforeValidator(lambda value: listed(value, _words))]
TagList = Annotated[list[T], BeforeValidator(lambda value: listed(value, tags.split_typed))]

MemoId = Annotated[str, AfterValidator(uid_of)]
Visibility = Upper[models.Visibility]
NewTags = TagList[Annotated[str, AfterValidator(tags.writable)]]
PageSize = Annotated[
    int, AfterValidator(lambda size: min(max(size, 1), 100)), Field(description="1 to 100, default 20.")
]


def tag_keys(typed: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(map(tags.sought, typed))))


def tag_conditions(typed: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The keys of the tags needed, and of those excluded with a minus."""
    return tag_keys(tag for tag in typed if tag[:1] != "-"), tag_keys(tag[1:] for tag in typed if tag[:1] == "-")


def moment(notebook: Notebook, name: str, typed: str | None) -> int | None:
    """The time in the argument called `name`, in epoch seconds."""
    try:
        seconds = None if typed is None else dates.moment(typed, notebook.now())
    except ValueError as error:
        raise GatewayError("invalid", f"{name}: {error}") from None
    if seconds == 0:
        raise GatewayError("invalid", f"{name}: Memos takes 1970-01-01T00:00:00Z for no time at all. Use another.")
    return seconds
