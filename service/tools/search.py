from collections.abc import Iterable
from typing import Annotated, Literal

import orjson
from pydantic import AfterValidator, Field

from service.errors import GatewayError
from service.memos.models import State
from service.notebook.notebook import Notebook
from service.notebook.search import Found, Search
from service.text import dates, tags, words
from service.tools import render
from service.tools.arguments import Arguments
from service.tools.fields import Lower, TagList, Upper, Visibility, Words
from service.tools.tool import Reply, Tool

_STATES: dict[str, tuple[State, ...]] = {
    "NORMAL": ("NORMAL",),
    "ARCHIVED": ("ARCHIVED",),
    "ALL": ("NORMAL", "ARCHIVED"),
}


def _wanted(typed: str) -> str:
    if typed.startswith("-"):
        raise ValueError("only tags can exclude a tag with -")
    return typed


class SearchArguments(Arguments):
    query: str = Field("", description='Words that must all occur, in any order and case. "Quoted text" is literal.')
    date: str | None = Field(
        None,
        description="A day or period: 2025-06-15, 2025-06, today, yesterday, this_week, last_month, next_monday, "
        "3_days_ago, last_7_days. With endDate, the start of the range.",
    )
    end_date: str | None = Field(None, description="End of the range, inclusive. Alone: all up to then.")
    week: bool = Field(False, description="Widen the date to its week, Monday to Sunday.")
    tags: TagList[str] = Field([], description="Needs all of these, or tags below them; -tag excludes one.")
    any_tags: TagList[Annotated[str, AfterValidator(_wanted)]] = Field([], description="Needs one of these.")
    visibility: Words[Visibility] = Field([], description="Needs one of these.")
    pinned: bool | None = Field(None, description="true: only pinned; false: only unpinned. Omit for both.")
    state: Upper[Literal["NORMAL", "ARCHIVED", "ALL"]] = Field("NORMAL", description="Default NORMAL.")
    has_incomplete_tasks: bool | None = Field(None, description="true: only with; false: only without.")
    has_attachments: bool | None = Field(None, description="true: only with; false: only without.")
    sort: Lower[Literal["newest", "oldest", "updated"]] = Field(
        "newest", description="Default newest. With updated, the dates apply to the last edit."
    )
    page_size: int = Field(20, description="1 to 100, default 20.")
    page_token: str | None = Field(None, description="The last reply's nextPageToken; repeat the other arguments.")


def _keys(typed: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({tags.sought(tag) for tag in typed}))


def _search(notebook: Notebook, args: SearchArguments) -> Search:
    """The arguments in one spelling, so that equal searches share a cache entry."""
    try:
        first, last = dates.span(args.date, args.end_date, args.week, notebook.now())
        return Search(
            terms=words.terms(args.query),
            all_tags=_keys(tag for tag in args.tags if not tag.startswith("-")),
            no_tags=_keys(tag[1:] for tag in args.tags if tag.startswith("-")),
            any_tags=_keys(args.any_tags),
            first=first,
            last=last,
            visibility=tuple(sorted(set(args.visibility))),
            states=_STATES[args.state],
            pinned=args.pinned,
            open_tasks=args.has_incomplete_tasks,
            files=args.has_attachments,
            sort=args.sort,
        )
    except ValueError as error:
        raise GatewayError("invalid", str(error)) from None


async def run(notebook: Notebook, args: SearchArguments) -> Reply:
    search = _search(notebook, args)
    after = search.position_in(args.page_token) if args.page_token else None

    def page(found: Found) -> bytes:
        reply: dict[str, object] = {"memos": [render.brief(notebook, memo, search.terms) for memo in found.memos]}
        if found.next_token:
            reply["nextPageToken"] = found.next_token
        ends = {"from": search.first, "to": search.last}
        if used := {end: dates.iso(at, notebook.zone) for end, at in ends.items() if at is not None}:
            reply["range"] = used
        if found.stopped_at is not None:
            reached = dates.iso(found.stopped_at, notebook.zone)
            reply["incomplete"] = f"Time ran out at the memos of {reached}. Go on with nextPageToken."
        return orjson.dumps(reply)

    return await notebook.reads.search(search, min(max(args.page_size, 1), 100), after, page, str(notebook.zone))


TOOL = Tool(
    name="search",
    title="Search memos",
    description="Find the user's own memos by words, dates, tags or flags. All conditions must hold; with none, lists "
    "the newest. Use a few keywords, not a sentence. Gives snippets: call get for a whole text.",
    arguments=SearchArguments,
    run=run,
    read_only=True,
    destructive=False,
    idempotent=True,
)
