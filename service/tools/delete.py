from pydantic import Field

from service.notebook.notebook import Notebook
from service.tools import render
from service.tools.arguments import Arguments
from service.tools.fields import MemoId
from service.tools.tool import Reply, Tool


class DeleteArguments(Arguments):
    id: MemoId = Field(description="The memo's uid or URL.")
    force: bool = Field(False, description="Also destroy its files and everyone's comments on it. Ask the user first.")


async def run(notebook: Notebook, args: DeleteArguments) -> Reply:
    memo = await notebook.writes.delete(args.id, args.force)
    return {
        "deleted": True,
        "name": f"memos/{memo.uid}",
        "previous": render.whole(notebook, memo),
        **render.parts_left(memo),
    }


TOOL = Tool(
    name="delete",
    title="Delete a memo",
    description="Delete a memo for good, and return what it held. Archiving with update can be undone; this cannot.",
    arguments=DeleteArguments,
    run=run,
    read_only=False,
    destructive=True,
    idempotent=True,
)
