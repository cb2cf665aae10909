from collections.abc import Iterator
from datetime import date, datetime
from functools import partial
from typing import Annotated, Literal

import orjson
from pydantic import AfterValidator, Field

from service.errors import GatewayError, quoted
from service.memos.models import State, View
from service.memos.search import ANYONE, Search, Sort
from service.notebook import page_tokens
from service.notebook.notebook import Notebook
from service.notebook.reads import PageAsked
from service.notebook.search import MAX_RANKED, Found
from service.text import dates, words
from service.tools import render
from service.tools.arguments import Arguments
from service.tools.fields import Lower, PageSize, TagList, Upper, Visibility, Words, tag_conditions, tag_keys
from service.tools.tool import Reply, Tool

_STATES: dict[str, tuple[State, ...]] = {
    "NORMAL": ("NORMAL",),
    "ARCHIVED": ("ARCHIVED",),
    "ALL": ("NORMAL", "ARCHIVED"),
}
_MOST_DUE = 100
_STRICT = "In date order every word must be in the memo's own text as typed. Without sort, the search is wider."
_UNRANKED = "This search could not be ranked. These hold every word as typed, newest first: use a few keywords."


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
    author: str = Field("me", description="me (the default), anyone, or a user name, for memos that others share.")
    view: str | None = Field(None, description="The title of a saved view; account lists them.")
    full: bool = Field(False, description="Whole texts in place of snippets.")
    page_size: PageSize = 20
    page_token: str | None = Field(None, description="The last reply's nextPageToken; repeat the other arguments.")


def _author(notebook: Notebook, typed: str) -> str | None:
    name = typed.strip().removeprefix("@").removeprefix("users/")
    return None if name.lower() in ("me", notebook.user.lower()) else ANYONE if name.lower() == "anyone" else name


async def _view(notebook: Notebook, title: str) -> View:
    views = await notebook.reads.views()
    found = [view for view in views if view.title == title] or [
        v for v in views if words.fold(v.title) == words.fold(title)
    ]
    if len(set(found)) != 1:
        problem = "Several views are" if found else "No view is"
        raise GatewayError("invalid", f"{problem} called {quoted(title)}.", candidates=[view.title for view in views])
    return found[0]


def _one_day(notebook: Notebook, search: Search) -> date | None:
    if search.first is None or search.last is None or search.author not in (None, ANYONE):
        return None
    first, last = (datetime.fromtimestamp(at, notebook.zone).date() for at in (search.first, search.last))
    return first if first == last else None


def _search(notebook: Notebook, args: SearchArguments, view: View | None) -> Search:
    """The arguments in one spelling, so that equal searches share a cache entry."""
    try:
        first, last = dates.span(args.date, args.end_date, args.week, notebook.now())
        terms, (all_tags, no_tags) = words.terms(args.query), tag_conditions(args.tags)
        sort = args.sort if args.sort and args.sort != "relevance" else "relevance" if terms else "newest"
        return Search(
            terms=terms,
            all_tags=all_tags,
            no_tags=no_tags,
            any_tags=tag_keys(args.any_tags),
            author=_author(notebook, args.author),
            view=view,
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


def _cuts(notebook: Notebook, found: Found, full: bool) -> Iterator[str]:
    if full and any(hit.snippet is not None for hit in found.hits):
        yield "Not all whole texts fit in one reply. Use get for those with a snippet."
    if len(found.due) > _MOST_DUE or found.due_stopped_at is not None:
        yield "More tasks may be due that day; see tasks."
    if found.stopped_at is not None:
        yield f"Time ran out at the memos of {dates.iso(found.stopped_at, notebook.zone)}. Go on with nextPageToken."
    if found.lacks_comments:
        yield "Some comments are still being read, and were not searched."
    if found.ranking_cut:
        yield f"Only the best {MAX_RANKED:,} are ranked. Narrow the search, or sort by date."


def _page(notebook: Notebook, search: Search, full: bool, found: Found) -> bytes:
    ends = {"from": search.first, "to": search.last}
    optional = {
        "nextPageToken": found.next_token,
        "totalFound": found.total,
        "archivedFound": found.archived,
        "range": {end: dates.iso(at, notebook.zone) for end, at in ends.items() if at is not None} or None,
        "due": [render.task(notebook, item) for item in found.due[:_MOST_DUE]] or None,
        "corrected": found.corrected or None,
        "unranked": _UNRANKED if found.unranked else None,
        "hint": _STRICT if search.terms and search.sort != "relevance" and not found.hits else None,
        "incomplete": " ".join(_cuts(notebook, found, full)) or None,
    }
    memos = [render.brief(notebook, hit) for hit in found.hits]
    return orjson.dumps({"memos": memos} | {name: value for name, value in optional.items() if value is not None})


async def run(notebook: Notebook, args: SearchArguments) -> Reply:
    search = _search(notebook, args, await _view(notebook, args.view) if args.view else None)
    cursor = page_tokens.read(search, args.page_token) if args.page_token else None
    asked = PageAsked(search, args.page_size, cursor, args.full, None if cursor else _one_day(notebook, search))
    style = f"{notebook.zone} {asked.due_on and notebook.now().date()}"
    return await notebook.reads.search(asked, partial(_page, notebook, search, args.full), style)


TOOL = Tool(
    name="search",
    title="Search memos",
    description="Find the user's own memos by a question or keywords, dates, tags or flags; with none, the newest. "
    "A query also searches comments and file names; hits with only some of its words are marked partial, "
    "and totalFound counts those with all. A search for one day also gives the tasks due then.",
    arguments=SearchArguments,
    run=run,
    read_only=True,
    destructive=False,
    idempotent=True,
)
