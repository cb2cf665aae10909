from collections.abc import Iterable, Iterator
from functools import partial
from typing import Annotated, Literal

import orjson
from pydantic import AfterValidator, Field

from service.errors import GatewayError
from service.memos.models import State
from service.memos.search import Search, Sort
from service.notebook import page_tokens
from service.notebook.notebook import Notebook
from service.notebook.search import MAX_RANKED, Found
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
_STRICT = "In date order every word must be in the memo's own text as typed. Without sort, the search is wider."
_UNRANKED = "Ranking is not available now. These hold every word as typed, newest first, so use a few keywords."


def _wanted(typed: str) -> str:
    if typed.startswith("-"):
        raise ValueError("only tags can exclude a tag with -")
    return typed


class SearchArguments(Arguments):
    query: str = Field("", description='Keywords or a question. "Quoted text" and URLs match literally. No operators.')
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
    sort: Lower[Sort] | None = Field(
        None,
        description="Default: relevance with a query, else newest. The others need every word of the query as typed. "
        "With updated, the dates apply to the last edit.",
    )
    page_size: int = Field(20, description="1 to 100, default 20.")
    page_token: str | None = Field(None, description="The last reply's nextPageToken; repeat the other arguments.")


def _keys(typed: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({tags.sought(tag) for tag in typed}))


def _search(notebook: Notebook, args: SearchArguments) -> Search:
    """The arguments in one spelling, so that equal searches share a cache entry."""
    try:
        first, last = dates.span(args.date, args.end_date, args.week, notebook.now())
        terms = words.terms(args.query)
        sort = args.sort if args.sort and args.sort != "relevance" else "relevance" if terms else "newest"
        return Search(
            terms=terms,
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
            sort=sort,
            question=words.plain(args.query) if sort == "relevance" else "",
        )
    except ValueError as error:
        raise GatewayError("invalid", str(error)) from None


def _cuts(notebook: Notebook, found: Found) -> Iterator[str]:
    if found.stopped_at is not None:
        yield f"Time ran out at the memos of {dates.iso(found.stopped_at, notebook.zone)}. Go on with nextPageToken."
    if found.lacks_comments:
        yield "Some comments are still being read, and were not searched."
    if found.ranking_cut:
        yield f"Only the best {MAX_RANKED:,} are ranked. Narrow the search, or sort by date."


def _page(notebook: Notebook, search: Search, found: Found) -> bytes:
    ends = {"from": search.first, "to": search.last}
    optional = {
        "nextPageToken": found.next_token,
        "totalFound": found.total,
        "archivedFound": found.archived,
        "range": {end: dates.iso(at, notebook.zone) for end, at in ends.items() if at is not None} or None,
        "corrected": found.corrected or None,
        "unranked": _UNRANKED if found.unranked else None,
        "hint": _STRICT if search.terms and search.sort != "relevance" and not found.hits else None,
        "incomplete": " ".join(_cuts(notebook, found)) or None,
    }
    memos = [render.brief(notebook, hit) for hit in found.hits]
    return orjson.dumps({"memos": memos} | {name: value for name, value in optional.items() if value is not None})


async def run(notebook: Notebook, args: SearchArguments) -> Reply:
    search = _search(notebook, args)
    cursor = page_tokens.read(search, args.page_token) if args.page_token else None
    size = min(max(args.page_size, 1), 100)
    return await notebook.reads.search(search, size, cursor, partial(_page, notebook, search), str(notebook.zone))


TOOL = Tool(
    name="search",
    title="Search memos",
    description="Find the user's own memos by a question or keywords, dates, tags or flags; with none, the newest. "
    "A query also searches comments and file names; hits with only some of its words are marked partial, "
    "and totalFound counts those with all. Gives snippets: call get for a whole text.",
    arguments=SearchArguments,
    run=run,
    read_only=True,
    destructive=False,
    idempotent=True,
)
