"""Toolset `books`: curated collections. A book is the tag #book/<slug>, and its owner's pinned memo is its cover."""

from functools import partial
from typing import Annotated

from pydantic import AfterValidator, Field

from service.errors import GatewayError
from service.memos.models import Memo
from service.memos.search import ANYONE, Search
from service.notebook.notebook import Notebook
from service.text import markdown, tags
from service.text.dates import iso
from service.text.tasks import title
from service.tools import render
from service.tools.arguments import Arguments
from service.tools.tool import Reply, Tool

_PREFIX = "book/"
_APPROVAL = "👍"
_MAX_TEXT = 2000


class BookArguments(Arguments):
    slug: Annotated[str, AfterValidator(lambda typed: tags.key(tags.bare(typed)).removeprefix(_PREFIX))] = Field(
        description="From list_books."
    )


class SubmissionsArguments(BookArguments):
    limit: Annotated[int, AfterValidator(lambda limit: min(max(limit, 1), 200))] = Field(
        50, description="1 to 200, default 50."
    )


async def _covers(notebook: Notebook) -> dict[str, Memo]:
    """By slug. Of several, one that is not archived counts, and then the oldest."""
    search = Search(all_tags=("book",), pinned=True, states=("NORMAL", "ARCHIVED"))
    memos, stopped_at = await notebook.reads.memos(search)
    if stopped_at is not None:
        raise GatewayError("unavailable", "Memos is too slow to list the books in time. Try again.")
    memos = sorted(memos, key=lambda memo: (memo.state == "NORMAL", -memo.created, memo.uid))
    keys = ((tags.key(tag), memo) for memo in memos for tag in memo.tags)
    return {key.removeprefix(_PREFIX): memo for key, memo in keys if key.startswith(_PREFIX)}


async def _cover(notebook: Notebook, slug: str) -> Memo:
    if cover := (await _covers(notebook)).get(slug):
        return cover
    raise GatewayError("not_found", "You have no book with that slug. See list_books.")


def _book(slug: str, cover: Memo) -> dict[str, object]:
    state = "active" if cover.state == "NORMAL" else "archived"
    name = title(cover.content, 200) or slug
    return {"slug": slug, "title": name, "lifecycle_state": state, "visibility": cover.visibility}


async def _list_books(notebook: Notebook, _: Arguments) -> Reply:
    return {"books": [_book(slug, cover) for slug, cover in sorted((await _covers(notebook)).items())]}


async def _get_book(notebook: Notebook, args: BookArguments) -> Reply:
    cover = await _cover(notebook, args.slug)
    _, *rest = markdown.without_tags(cover.content).strip().splitlines() or [""]
    return _book(args.slug, cover) | {"description": "\n".join(rest).strip()}


async def _list_submissions(notebook: Notebook, args: SubmissionsArguments) -> Reply:
    cover, tag = await _cover(notebook, args.slug), _PREFIX + args.slug
    memos, stopped_at = await notebook.reads.memos(Search(all_tags=(tag,), author=ANYONE))
    accepted = [
        memo
        for memo in memos
        if tag in map(tags.key, memo.tags)
        and memo.uid != cover.uid
        and (memo.creator == notebook.user or memo.reactions_by(notebook.user, _APPROVAL))
    ]
    shown = accepted[: args.limit]
    names = await notebook.reads.display_names({memo.creator for memo in shown})
    submissions = [
        {
            "id": memo.uid,
            "contributor_name": names.get(memo.creator) or memo.creator,
            "created_at": iso(memo.created, notebook.zone),
            "text": memo.content[:_MAX_TEXT],
        }
        | ({"incomplete": f"Cut at {_MAX_TEXT:,} characters."} if len(memo.content) > _MAX_TEXT else {})
        for memo in shown
    ]
    more = {"incomplete": f"These are the newest {len(shown)} of {len(accepted)}."} if shown != accepted else {}
    return {"submissions": submissions, **more, **render.cut_short(notebook, stopped_at)}


_tool = partial(Tool, toolset="books", read_only=True, destructive=False, idempotent=True)
TOOLS = (
    _tool(
        name="list_books",
        title="List books",
        description="List the user's books: collections of memos that share the tag #book/<slug>.",
        arguments=Arguments,
        run=_list_books,
    ),
    _tool(
        name="get_book",
        title="Read a book's cover",
        description="Give the title, description, state and visibility of one of the user's books.",
        arguments=BookArguments,
        run=_get_book,
    ),
    _tool(
        name="list_submissions",
        title="List a book's entries",
        description="List a book's entries, newest first: the user's own, and others' that the user approved with 👍.",
        arguments=SubmissionsArguments,
        run=_list_submissions,
    ),
)
