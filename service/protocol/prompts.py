"""The prompts. They only word a request for the model, so none needs Memos."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

import orjson
from pydantic import AfterValidator, Field

from service.text import dates
from service.tools.arguments import Arguments
from service.tools.fields import Lower, NewTags, Visibility

A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True)
class Prompt(Generic[A]):
    name: str
    description: str
    arguments: type[A]
    text: Callable[[A], str]
    writes: bool = False


def _call(tool: str, **arguments: object) -> str:
    """A tool call for the model to make. As JSON, a caller's text stays a value."""
    return f"{tool} with {orjson.dumps(arguments).decode()}"


class Capture(Arguments):
    content: str = Field(description="What to save.")
    tags: NewTags = Field([], description="Tags, separated by commas.")
    visibility: Visibility = Field("PRIVATE", description="PRIVATE (the default), PROTECTED or PUBLIC.")


def _capture(args: Capture) -> str:
    call = _call("create", **args.model_dump(exclude=None if args.tags else {"tags"}))
    return f"Save this as a memo, word for word, and give me its link. Call {call}"


class Review(Arguments):
    period: Lower[Literal["today", "week", "month", "year"]] = Field(
        "week", description="today, week (the default), month or year."
    )


def _review(args: Review) -> str:
    date = "today" if args.period == "today" else f"this_{args.period}"
    return (
        f"Review my memos of {date.replace('_', ' ')}. Call {_call('search', date=date, sort='oldest', pageSize=100)} "
        f"for those written then, and {_call('search', date=date, sort='updated', pageSize=100)} for those edited; "
        "follow nextPageToken to the end, and use get where a snippet is not enough. Then call "
        f"{_call('tasks', dueBy=date)} for what is due. Sum up the themes, decisions and open tasks. Change nothing."
    )


def _readable_date(typed: str) -> str:
    dates.moment(typed, datetime.now(UTC))
    return typed.strip()


class OnDay(Arguments):
    date: Annotated[str, AfterValidator(_readable_date)] = Field(
        description="A day, such as 2025-06-15, yesterday or next_monday."
    )


def _on_day(args: OnDay) -> str:
    return (
        f"Tell me what happened or is planned on this day. Call {_call('search', date=args.date, sort='oldest')} "
        "for the memos written then and, under due, the tasks due then. Use get where a snippet is not enough. "
        f"Call {_call('tasks', dueBy=args.date)} for what is still open from before. Answer in order of time."
    )


def _tag_overview(_: Arguments) -> str:
    return (
        f"Look over my tags. Call {_call('tags', recursive=True)} and show them as a tree with their counts. "
        "Point out near duplicates, tags used once, and tags that belong under another. Change nothing."
    )


PROMPTS: tuple[Prompt[Any], ...] = (
    Prompt("capture", "Save a thought, task or idea as a memo.", Capture, _capture, writes=True),
    Prompt("review", "Sum up the memos of a period.", Review, _review),
    Prompt("on_day", "Tell what happened or is planned on a day.", OnDay, _on_day),
    Prompt("tag_overview", "Show the tags in use and suggest a tidier set.", Arguments, _tag_overview),
)
