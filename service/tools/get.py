from typing import Literal

from pydantic import Field

from service.memos.models import Memo
from service.notebook.notebook import Notebook
from service.notebook.search import Hit
from service.text.excerpt import excerpt
from service.tools import render
from service.tools.arguments import Arguments
from service.tools.fields import Lower, MemoId, Words
from service.tools.tool import Reply, Tool

_MOST = 100


class GetArguments(Arguments):
    id: MemoId = Field(description="The memo's uid or URL, here as in every tool.")
    include: Words[Lower[Literal["comments", "links", "reactions"]]] = Field([])


def _reactions(memo: Memo) -> dict[str, list[str]]:
    users: dict[str, list[str]] = {}
    for reaction in memo.reactions:
        users.setdefault(reaction.emoji, []).append(reaction.creator)
    return users


async def run(notebook: Notebook, args: GetArguments) -> Reply:
    reads, cuts = notebook.reads, []
    memo = await reads.get(args.id, with_others=bool(args.include))
    reply = render.whole(notebook, memo, await notebook.site())
    if "comments" in args.include:
        comments = await reads.comments(memo)
        hits = await reads.in_full([Hit(comment, excerpt(comment.content)) for comment in comments[:_MOST]])
        reply["comments"] = [render.brief(notebook, hit) for hit in reversed(hits)]
        if len(comments) > _MOST:
            cuts.append(f"These are the newest {_MOST} of {len(comments)} comments.")
    if "links" in args.include:
        for name, uids in (("links", memo.links), ("backlinks", memo.backlinks)):
            linked = await reads.those_visible(uids[:_MOST])
            reply[name] = [render.brief(notebook, Hit(other, excerpt(other.content))) for other in linked]
            if len(uids) > _MOST:
                cuts.append(f"At most {_MOST} {name} are shown.")
    if "reactions" in args.include:
        reply["reactions"] = _reactions(memo)
    return reply | ({"incomplete": " ".join(cuts)} if cuts else {})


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
