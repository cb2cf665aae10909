from datetime import date, datetime

import orjson
from pydantic import Field

from service.errors import GatewayError
from service.memos.search import Search
from service.notebook import page_tokens
from service.notebook.agenda import Item
from service.notebook.notebook import Notebook
from service.text import dates, words
from service.tools import render
from service.tools.arguments import Arguments
from service.tools.fields import PageSize, TagList, tag_conditions
from service.tools.tool import Reply, Tool


class TasksArguments(Arguments):
    tags: TagList[str] = Field([], description="Tags that the memo needs; -tag excludes one.")
    query: str = Field("", description="Words in the task.")
    due_by: str | None = Field(None, description="Only tasks due by the end of this day or period, overdue ones too.")
    done: bool = Field(False, description="List finished tasks instead.")
    page_size: PageSize = 20
    page_token: str | None = None


async def run(notebook: Notebook, args: TasksArguments) -> Reply:
    try:
        all_tags, no_tags = tag_conditions(args.tags)
        terms, last = words.terms(args.query), dates.span(None, args.due_by, False, notebook.now())[1]
    except ValueError as error:
        raise GatewayError("invalid", str(error)) from None
    due_by = None if last is None else datetime.fromtimestamp(last, notebook.zone).date()
    search = Search(terms, all_tags, no_tags=no_tags, open_tasks=None if args.done else True)
    asked = (search, due_by, args.done)
    after = page_tokens.read_position(asked, args.page_token) if args.page_token else None

    def wanted(item: Item) -> bool:
        return (due_by is None or (item.task.due or date.max) <= due_by) and words.holds_all(item.task.text, terms)

    def page(items: list[Item], stopped_at: int | None) -> bytes:
        items = list(filter(wanted, items))
        rest = [item for item in items if after is None or item.place > after]
        reply: dict[str, object] = {"tasks": [render.task(notebook, item) for item in rest[: args.page_size]]}
        if len(rest) > args.page_size:
            reply["nextPageToken"] = page_tokens.write(asked, rest[args.page_size - 1].place)
        reply.update(render.cut_short(notebook, stopped_at) or {"totalFound": len(items)})
        return orjson.dumps(reply)

    style = repr((asked, after, args.page_size, notebook.now().date(), str(notebook.zone)))
    return await notebook.reads.tasks(search, args.done, page, style)


TOOL = Tool(
    name="tasks",
    title="List tasks",
    description="List the open tasks (- [ ] lines) in all the user's memos, earliest due first. "
    "A due date is written @2026-05-01. Tick one with edit.",
    arguments=TasksArguments,
    run=run,
    read_only=True,
    destructive=False,
    idempotent=True,
)
