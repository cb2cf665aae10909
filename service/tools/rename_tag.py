from typing import Annotated

from pydantic import AfterValidator, Field

from service.notebook.notebook import Notebook
from service.text import tags
from service.text.tasks import title
from service.tools.arguments import Arguments
from service.tools.tool import Reply, Tool

_SHOWN = 20
_Tag = Annotated[str, AfterValidator(tags.writable)]


class RenameTagArguments(Arguments):
    old: _Tag
    new: _Tag
    apply: bool = Field(False, description="Without it, only a preview.")


async def run(notebook: Notebook, args: RenameTagArguments) -> Reply:
    affected, all_listed, changed, failed = await notebook.rename_tag(args.old, args.new, args.apply)
    reply: dict[str, object] = {"affected": len(affected), "changed": changed, "failed": len(failed)}
    if not args.apply:
        reply["memos"] = [{"uid": memo.uid, "title": title(memo.content)} for memo in affected[:_SHOWN]]
        reply["note"] = f"A preview, with at most {_SHOWN} of the memos. Call again with apply=true to rename."
    if failed:
        reply["failures"] = [{"uid": uid, **error.reply()} for uid, error in list(failed.items())[:_SHOWN]]
    if not all_listed or (args.apply and changed + len(failed) < len(affected)):
        reply["incomplete"] = "Not all memos were reached. With apply, make the same call again to go on."
    return reply


TOOL = Tool(
    name="rename_tag",
    title="Rename a tag",
    description="Rename a tag and those below it in all the user's memos, or merge it into another. Safe to repeat.",
    arguments=RenameTagArguments,
    run=run,
    read_only=False,
    destructive=True,
    idempotent=True,
)
