from typing import Annotated

from pydantic import Field, WithJsonSchema

from service.errors import GatewayError
from service.memos.models import Changes, State
from service.notebook.notebook import Notebook
from service.tools import render
from service.tools.arguments import Arguments
from service.tools.fields import MAX_LIST, Lower, MemoId, Upper, Visibility, Words, moment
from service.tools.tool import Reply, Tool


class UpdateArguments(Arguments):
    id: Annotated[Words[MemoId], WithJsonSchema({"type": "string"})] = Field(
        description=f"The memo's uid or URL. Without content, up to {MAX_LIST}, separated by commas."
    )
    content: str | None = Field(None, description="Replaces the whole text. Get the memo first, and keep the rest.")
    rev: Lower[str] | None = Field(None, description="The rev of the text that you read.")
    visibility: Visibility | None = None
    pinned: bool | None = None
    state: Upper[State] | None = Field(None, description="ARCHIVED hides the memo; NORMAL restores it.")
    create_time: str | None = Field(None, description="A date or date-time, in the user's zone.")
    update_time: str | None = Field(None, description="Like createTime.")
    preserve_update_time: bool = Field(False, description="Keep updateTime although the text changes.")


async def run(notebook: Notebook, args: UpdateArguments) -> Reply:
    changes = Changes(
        content=args.content,
        visibility=args.visibility,
        state=args.state,
        pinned=args.pinned,
        created=moment(notebook, "createTime", args.create_time),
        updated=moment(notebook, "updateTime", args.update_time),
    )
    if changes == Changes():
        raise GatewayError(
            "invalid",
            "Nothing to change: give content (not empty), visibility, pinned, state, createTime or updateTime.",
        )
    if len(args.id) == 1:
        memo, previous, _ = await notebook.writes.update(args.id[0], changes, args.rev, args.preserve_update_time)
        reply = render.whole(notebook, memo) | ({} if previous is None else {"previous": previous})
        return reply | (render.parts_left(memo) if args.visibility or args.state else {})
    if not args.id or args.content or args.rev:
        raise GatewayError("invalid", f"id names {len(args.id)} memos. Name one or more, and one with content or rev.")
    outcomes = await notebook.writes.update_each(list(dict.fromkeys(args.id)), changes)
    failures = [error for error in outcomes.values() if error]
    results = [{"uid": uid, **(error.reply() if error else {"updated": True})} for uid, error in outcomes.items()]
    if len(failures) == len(outcomes):
        raise GatewayError(failures[0].code, f"No memo was updated. {failures[0].message}", results=results)
    return {"updated": len(outcomes) - len(failures), "failed": len(failures), "results": results}


TOOL = Tool(
    name="update",
    title="Update a memo",
    description="Change a memo's text, visibility, pin or dates, or archive it. Only what you give changes. "
    "New text is refused, with the current one, if you have not read that. previous is the text replaced.",
    arguments=UpdateArguments,
    run=run,
    read_only=False,
    destructive=True,
    idempotent=True,
)
