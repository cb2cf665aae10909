"""Writing what hangs on a memo: comments, reactions, links and files. Like all writes, each happens once."""

from collections.abc import Sequence
from functools import partial

from service.memos.models import Json, Memo, Reaction, new_uid
from service.memos.request import Request
from service.memos.writer import Writer


def _done(_: Json) -> bool:
    return True


async def comment(writer: Writer, parent: Memo, content: str) -> Memo:
    uid, body = new_uid(), {"content": content, "visibility": parent.visibility}
    writer.touched.add(parent.uid)
    request = Request(
        "create_comment", "POST", f"/memos/{parent.uid}/comments", Memo.from_api, {"commentId": uid}, body
    )
    return await writer.once(uid, request, lambda memo: memo, touches=False)


async def react(writer: Writer, uid: str, emoji: str) -> None:
    # Up to 0.30 the body picks the memo; later the path does.
    body = {"reaction": {"contentId": f"memos/{uid}", "reactionType": emoji}}
    request = Request("add_reaction", "POST", f"/memos/{uid}/reactions", _done, body=body)
    await writer.until(uid, request, lambda memo: bool(memo.reactions_by(writer.reader.user, emoji)))


async def unreact(writer: Writer, uid: str, reaction: Reaction) -> None:
    request = Request("delete_reaction", "DELETE", f"/memos/{uid}/reactions/{reaction.id}", _done)
    await writer.until(uid, request, lambda memo: reaction not in memo.reactions)


async def set_links(writer: Writer, uid: str, targets: Sequence[str]) -> None:
    """Memos replaces all of a memo's links, and loses them all if one target is missing."""
    body = {"relations": [{"relatedMemo": {"name": f"memos/{target}"}, "type": "REFERENCE"} for target in targets]}
    request = Request("set_relations", "PATCH", f"/memos/{uid}/relations", _done, body=body)
    await writer.until(uid, request, lambda memo: set(memo.links) == set(targets))


def _has_file(file_uid: str, memo: Memo) -> bool:
    return any(file.uid == file_uid for file in memo.attachments)


async def upload(writer: Writer, uid: str, filename: str, kind: str, base64: str) -> str:
    """Adds a file and gives its uid. Setting a memo's list of files would destroy those left out."""
    file_uid, body = new_uid(), {"filename": filename, "type": kind, "content": base64, "memo": f"memos/{uid}"}
    request = Request("create_attachment", "POST", "/attachments", _done, {"attachmentId": file_uid}, body)
    await writer.until(uid, request, partial(_has_file, file_uid))
    return file_uid


async def delete_file(writer: Writer, uid: str, file_uid: str) -> None:
    request = Request("delete_attachment", "DELETE", f"/attachments/{file_uid}", _done)
    await writer.until(uid, request, lambda memo: not _has_file(file_uid, memo))
