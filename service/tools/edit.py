from pydantic import Field

from service.errors import GatewayError
from service.notebook.notebook import Notebook
from service.notebook.revisions import rev
from service.text import edits
from service.tools.arguments import Arguments
from service.tools.fields import Lower, MemoId
from service.tools.tool import Reply, Tool


class EditArguments(Arguments):
    may_be_blank = ("text",)

    id: MemoId
    action: Lower[edits.Action]
    text: str | None = Field(None, description='The new text. With replace, "" removes the old.')
    find: str = Field(
        "",
        description="replace: the old text. section: a heading, or Parent > Child. "
        "append, prepend: a heading to go under, if any. check, uncheck: the task's text.",
    )


async def run(notebook: Notebook, args: EditArguments) -> Reply:
    ticks = args.action in ("check", "uncheck")
    find, text = args.find or (args.text or "" if ticks else ""), args.text or ""
    if not find.strip() and args.action not in ("append", "prepend"):
        raise GatewayError("invalid", f"{args.action} needs find.")
    if not ticks and (args.text is None or (not text.strip() and args.action != "replace")):
        raise GatewayError("invalid", f"{args.action} needs text.")
    change: dict[str, object] = {}

    def rewrite(content: str) -> str:
        try:
            splice = edits.splice(content, args.action, text, find)
        except edits.UnclearPlaceError as unclear:
            raise GatewayError("invalid", f"{unclear} Nothing was changed.", candidates=unclear.candidates) from None
        edited = splice.apply(content)
        if not edited.strip():
            raise GatewayError("invalid", "That would leave the memo empty. Archive or delete it instead.")
        change["line"] = content.count("\n", 0, splice.start) + 1 + len(splice.text) - len(splice.text.lstrip("\n"))
        if ticks:
            change["task"] = edited[splice.start - 1 :].splitlines()[0]
        elif splice.end > splice.start:
            change["previous"] = content[splice.start : splice.end]
        return edited

    await notebook.writes.require_fit(text)
    edited = await notebook.writes.rewrite(args.id, rewrite)
    known = {"rev": rev(edited.memo)} if edited.known else {}
    return {"uid": args.id, "changed": edited.previous is not None, **change, **known}


TOOL = Tool(
    name="edit",
    title="Edit part of a memo",
    description="Add text, replace a passage or a section, or tick a task, leaving the rest as it is. Needs no get.",
    arguments=EditArguments,
    run=run,
    read_only=False,
    destructive=True,
    idempotent=False,
)
