"""Renaming a tag on all of a caller's memos. What one run leaves undone, the next one does."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from service.errors import GatewayError
from service.memos.models import Memo
from service.memos.search import Search
from service.notebook.gate import Gate
from service.notebook.search import all_matching
from service.notebook.writes import STOPPING, Writes
from service.text import edits, tags

Progress = Callable[[float, float], Awaitable[None]]


class Renaming(NamedTuple):
    affected: list[Memo]
    all_listed: bool
    changed: int
    failed: dict[str, GatewayError]


async def _affected(gate: Gate, old: str, new: str) -> tuple[list[Memo], bool]:
    search = Search(all_tags=(tags.key(old),), states=("NORMAL", "ARCHIVED"), scope=gate.access.scope_keys)
    memos, stopped_at = await all_matching(gate.reader, search)
    return [memo for memo in memos if _has_old(memo, old, new)], stopped_at is None


def _has_old(memo: Memo, old: str, new: str) -> bool:
    return any(edits.renamed_tag(name, old, new) != name for name in memo.tags)


async def rename_tag(gate: Gate, writes: Writes, old: str, new: str, apply: bool, progress: Progress) -> Renaming:
    def rewrite(content: str) -> str:
        try:
            return edits.rename_tag(content, old, new)
        except ValueError as error:
            raise GatewayError("invalid", f"Not changed: {error}.") from None

    (affected, all_listed), deadline = await _affected(gate, old, new), gate.reader.deadline
    changed, failed = 0, {}
    for done, memo in enumerate(affected if apply else (), 1):
        if deadline.left < deadline.seconds / 6:
            break
        try:
            if _has_old((await writes.rewrite(memo.uid, rewrite, keep_time=True)).memo, old, new):
                raise GatewayError("conflict", "The tag is renamed but for a link or path that holds it. Use edit.")
            changed += 1
        except GatewayError as error:
            failed[memo.uid] = error
            if error.code in STOPPING:
                break
        await progress(done, len(affected))
    return Renaming(affected, all_listed, changed, failed)
