"""A caller's comments, reactions, links and files. None of these writes drops what is there."""

from service.errors import GatewayError, quoted
from service.memos import extras
from service.memos.models import Attachment, Memo
from service.notebook.gate import Gate
from service.notebook.revisions import Revisions
from service.text.words import fold


def file_named(memo: Memo, name: str | None) -> Attachment:
    """One of a memo's files, by its name or id. Without either, its only one."""
    wanted = (name or "").strip().removeprefix("attachments/")
    files = memo.attachments
    found = [file for file in files if wanted in ("", file.uid, file.filename)] or [
        file for file in files if fold(wanted) == fold(file.filename)
    ]
    if len(found) == 1:
        return found[0]
    listed = [{"id": file.uid, "filename": file.filename, "size": file.size} for file in found or files]
    if found:
        raise GatewayError("invalid", f"{len(found)} files fit. Give one's name or id as filename.", candidates=listed)
    raise GatewayError("not_found", f"The memo has no file{f' {quoted(wanted)}' if files else 's'}.", candidates=listed)


class Extras:
    def __init__(self, gate: Gate, revisions: Revisions) -> None:
        self._gate = gate
        self._revisions = revisions

    async def comment(self, uid: str, content: str) -> Memo:
        await self._gate.require_fit(content)
        parent = await self._gate.visible(uid)
        async with self._gate.changing(parent.creator) as writer:
            comment = await extras.comment(writer, parent, content)
        await self._revisions.shown(comment)
        return comment

    async def react(self, uid: str, emoji: str, remove: bool) -> bool:
        """Whether anything changed."""
        memo = await self._gate.visible(uid)
        present = memo.reactions_by(self._gate.reader.user, emoji)
        if bool(present) != remove:
            return False
        async with self._gate.changing(memo.creator) as writer:
            for reaction in present:
                await extras.unreact(writer, uid, reaction)
            if not remove:
                await extras.react(writer, uid, emoji)
        return True

    async def link(self, uid: str, target: str, remove: bool) -> bool:
        """Whether anything changed."""
        if uid == target:
            raise GatewayError("invalid", "A memo cannot link to itself.")
        async with self._gate.locked(uid):
            memo = await self._gate.own(uid)
            await self._gate.visible(target)
            if (target in memo.links) != remove:
                return False
            links = [other for other in memo.links if other != target] + ([] if remove else [target])
            async with self._gate.changing() as writer:
                try:
                    await extras.set_links(writer, uid, links)
                except GatewayError as error:
                    warning = "Memos removes a memo's links before it sets them, so check them with get."
                    before = {} if self._gate.access.scope else {"linksBefore": memo.links}
                    raise GatewayError(error.code, f"{error.message} {warning}", **error.details, **before) from None
        return True

    async def attach(self, uid: str, filename: str, kind: str, base64: str) -> str:
        """The new file's id."""
        await self._gate.own(uid)
        async with self._gate.changing() as writer:
            return await extras.upload(writer, uid, filename, kind, base64)

    async def detach(self, uid: str, name: str) -> Attachment:
        file = file_named(await self._gate.own(uid), name)
        async with self._gate.changing() as writer:
            await extras.delete_file(writer, uid, file.uid)
        return file
