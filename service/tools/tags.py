from functools import partial
from typing import Annotated

import orjson
from pydantic import AfterValidator, Field

from service.notebook.notebook import Notebook
from service.text import tags
from service.tools import render
from service.tools.arguments import Arguments
from service.tools.tool import Reply, Tool

MAX_TAGS = 1000


class TagsArguments(Arguments):
    parent: Annotated[str, AfterValidator(tags.bare)] = Field("", description="List the tags under this one.")
    recursive: bool = Field(False, description="List every level, not just one.")


def _page(notebook: Notebook, args: TagsArguments, counts: list[tags.TagCount], stopped_at: int | None) -> bytes:
    top = tags.key(args.parent)
    if not args.recursive:
        counts = [tag for tag in counts if tags.parent(tag.key) == top]
    elif top:
        counts = [tag for tag in counts if tag.key.startswith(f"{top}/")]
    reply: dict[str, object] = {
        "tags": [{"name": tag.name, "count": tag.memos, "hasChildren": tag.has_children} for tag in counts[:MAX_TAGS]]
    }
    if len(counts) > MAX_TAGS:
        reply["incomplete"] = f"These are the {MAX_TAGS:,} most used of {len(counts):,} tags. Narrow them with parent."
    return orjson.dumps(reply | render.cut_short(notebook, stopped_at))


async def run(notebook: Notebook, args: TagsArguments) -> Reply:
    return await notebook.reads.tags(partial(_page, notebook, args), f"{args.recursive} {notebook.zone} {args.parent}")


TOOL = Tool(
    name="tags",
    title="List tags",
    description="List the user's tags, most used first. count is the number of memos at or under a tag, "
    "archived ones aside. Look here before inventing a new tag.",
    arguments=TagsArguments,
    run=run,
    read_only=True,
    destructive=False,
    idempotent=True,
)
