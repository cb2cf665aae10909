"""Renaming a tag on all of a caller's memos. What one run leaves undone, the next one does."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import NamedTuple

from service.errors import GatewayError
from service.memos.models import Memo
from service.memos.search import Search
from service.notebook.gate import Gate
from service.notebook.search import scan_all
from service.notebook.writes import STOPPING, Writes
from service.text import edits, tags

Progress = Callable[[float, float], Awaitable[None]]


class Renaming(NamedTuple):
    affected: int
    all_listed: bool
    changed: int
    failed: dict[str, GatewayError]


def tagged(old: str) -> Search:
    return Search(all_tags=(tags.key(old),), states=("NORMAL", "ARCHIVED"))


def changes(memo: Memo, old: str, new: str) -> bool:
    return any(edits.renamed_tag(name, old, new) != name for name in memo.tags)


async def rename_tag(gate: Gate, writes: Writes, old: str, new: str, progress: Progress) -> Renaming:
    """The memos are listed by Memos, as the mirror may lack one that was tagged unannounced."""

    def rewrite(content: str) -> str:
        try:
            return edits.rename_tag(content, old, new)
        except ValueError as error:
            raise GatewayError("invalid", f"Not changed: {error}.") from None

    def take(memo: Memo) -> None:
        if changes(memo, old, new):
            affected.append(memo.uid)

    affected, deadline = list[str](), gate.reader.deadline
    all_listed = await scan_all(gate.reader, replace(tagged(old), scope=gate.access.scope_keys), take) is None
    changed, failed = 0, {}
    for done, uid in enumerate(affected, 1):
        if deadline.left < deadline.seconds / 6:
            break
        try:
            if changes((await writes.rewrite(uid, rewrite, keep_time=True)).memo, old, new):
                raise GatewayError("conflict", "The tag is renamed but for a link or path that holds it. Use edit.")
            changed += 1
        except GatewayError as error:
            failed[uid] = error
            if error.code in STOPPING:
                break
        await progress(done, len(affected))
    return Renaming(len(affected), all_listed, changed, failed)
