from pydantic import Field

from service.notebook.notebook import Notebook
from service.tools import render
from service.tools.arguments import Arguments
from service.tools.fields import MemoId
from service.tools.tool import Reply, Tool


class GetArguments(Arguments):
    id: MemoId = Field(description="The memo's uid or URL.")


async def run(notebook: Notebook, args: GetArguments) -> Reply:
    return render.whole(notebook, await notebook.reads.get(args.id), await notebook.site())


TOOL = Tool(
    name="get",
    title="Read a memo",
    description="Read one memo: its whole text, link and files, and the rev to pass to update.",
    arguments=GetArguments,
    run=run,
    read_only=True,
    destructive=False,
    idempotent=True,
)
