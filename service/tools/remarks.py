"""comment, react and link."""

from typing import Annotated

from pydantic import AfterValidator, Field

from service.errors import quoted
from service.notebook.notebook import Notebook
from service.notebook.revisions import rev
from service.tools.arguments import Arguments
from service.tools.fields import MemoId
from service.tools.tool import Reply, Tool

_NAMES = {"+1": "👍", "thumbsup": "👍", "-1": "👎", "thumbsdown": "👎", "heart": "❤️", "tada": "🎉", "smile": "😄"}


def _emoji(typed: str) -> str:
    emoji = _NAMES.get("".join(typed.lower().replace("_", "").split()).strip(":"), typed.strip())
    if emoji.isascii() or len(emoji) > 16:
        raise ValueError(f"{quoted(typed)} is no emoji; give the character itself, such as 👍")
    return emoji


class CommentArguments(Arguments):
    id: MemoId
    content: str


class ReactArguments(Arguments):
    id: MemoId
    emoji: Annotated[str, AfterValidator(_emoji)]
    remove: bool = False


class LinkArguments(Arguments):
    id: MemoId
    target: MemoId = Field(description="The memo to link to.")
    remove: bool = False


async def _comment(notebook: Notebook, args: CommentArguments) -> Reply:
    comment = await notebook.extras.comment(args.id, args.content)
    return {"uid": comment.uid, "parent": args.id, "visibility": comment.visibility, "rev": rev(comment)}


async def _react(notebook: Notebook, args: ReactArguments) -> Reply:
    changed = await notebook.extras.react(args.id, args.emoji, args.remove)
    return {"uid": args.id, "emoji": args.emoji, "present": not args.remove, "changed": changed}


async def _link(notebook: Notebook, args: LinkArguments) -> Reply:
    changed = await notebook.extras.link(args.id, args.target, args.remove)
    return {"uid": args.id, "target": args.target, "present": not args.remove, "changed": changed}


COMMENT = Tool(
    name="comment",
    title="Comment on a memo",
    description="Comment on any memo that the user can see. All who see the memo see the comment.",
    arguments=CommentArguments,
    run=_comment,
    read_only=False,
    destructive=False,
    idempotent=False,
)
REACT = Tool(
    name="react",
    title="React to a memo",
    description="Add the user's emoji reaction to a memo, or remove it.",
    arguments=ReactArguments,
    run=_react,
    read_only=False,
    destructive=False,
    idempotent=True,
)
LINK = Tool(
    name="link",
    title="Link two memos",
    description="Link one of the user's memos to another memo, or remove that link.",
    arguments=LinkArguments,
    run=_link,
    read_only=False,
    destructive=False,
    idempotent=True,
)
