from functools import partial
from typing import Annotated

import orjson
from pydantic import AfterValidator, Field

from service.access import Access
from service.memos.models import Memo
from service.notebook import renames
from service.notebook.notebook import Notebook
from service.text import edits, tags
from service.text.tasks import title
from service.tools.arguments import Arguments
from service.tools.tool import Reply, Tool

_SHOWN = 20
_UNFINISHED = "Not all memos were reached. With apply, make the same call again to go on."
_Tag = Annotated[str, AfterValidator(tags.writable)]


class RenameTagArguments(Arguments):
    old: _Tag
    new: _Tag
    apply: bool = Field(False, description="Without it, only a preview.")


def _preview(access: Access, args: RenameTagArguments, memos: list[Memo], stopped_at: int | None) -> bytes:
    affected = [memo for memo in memos if renames.changes(memo, args.old, args.new)]
    reply = {
        "affected": len(affected),
        "changed": 0,
        "failed": 0,
        "memos": [{"uid": memo.uid, "title": title(memo.content)} for memo in affected[:_SHOWN]],
        "note": f"A preview, with at most {_SHOWN} of the memos. Call again with apply=true to rename.",
    }
    renamed = ([edits.renamed_tag(name, args.old, args.new) for name in memo.tags] for memo in affected if access.scope)
    if leaving := sum(not access.covers(names) for names in renamed):
        reply["warning"] = f"{leaving} would leave this connection's tag scope, and so will not be changed."
    return orjson.dumps(reply if stopped_at is None else reply | {"incomplete": _UNFINISHED})


async def run(notebook: Notebook, args: RenameTagArguments) -> Reply:
    if not args.apply:
        return await notebook.reads.every(
            renames.tagged(args.old), partial(_preview, notebook.access, args), repr(args)
        )
    affected, all_listed, changed, failed = await notebook.rename_tag(args.old, args.new)
    reply: dict[str, object] = {"affected": affected, "changed": changed, "failed": len(failed)}
    if failed:
        reply["failures"] = [{"uid": uid, **error.reply()} for uid, error in list(failed.items())[:_SHOWN]]
    if not all_listed or changed + len(failed) < affected:
        reply["incomplete"] = _UNFINISHED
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
