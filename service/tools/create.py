from pydantic import Field

from service.notebook.notebook import Notebook
from service.notebook.revisions import rev
from service.tools import render
from service.tools.arguments import Arguments
from service.tools.fields import NewTags, Visibility, moment
from service.tools.tool import Reply, Tool


class CreateArguments(Arguments):
    content: str = Field(description="Markdown. #tag and #parent/child make tags; - [ ] makes a task.")
    visibility: Visibility | None = Field(
        None, description="PROTECTED: all signed-in users. PUBLIC: anyone. Omit unless the user asks to share."
    )
    create_time: str | None = Field(None, description="To backdate: a date or date-time, in the user's zone.")
    tags: NewTags = Field([], description="Tags to add at the end of the text.")
    pinned: bool = False


async def run(notebook: Notebook, args: CreateArguments) -> Reply:
    created = moment(notebook, "createTime", args.create_time)
    visibility = args.visibility or notebook.settings.memos_default_visibility
    site = await notebook.site()
    parts = await notebook.writes.create(args.content, args.tags, visibility, created, args.pinned)
    first = parts[0]
    reply: dict[str, object] = {
        "name": f"memos/{first.uid}",
        "uid": first.uid,
        "url": render.url(site, first),
        "visibility": first.visibility,
        "rev": rev(first),
    }
    if len(parts) > 1:
        reply["parts"] = [part.uid for part in parts]
        reply["note"] = f"The text was too long, so it is stored in {len(parts)} numbered parts, each its own memo."
    return reply


TOOL = Tool(
    name="create",
    title="Create a memo",
    description="Save a new memo. Text too long for one is split into numbered parts that share its tags.",
    arguments=CreateArguments,
    run=run,
    read_only=False,
    destructive=False,
    idempotent=False,
)
