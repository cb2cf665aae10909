"""A caller's writes. Each starts from an uncached read, touches only their own memos, and outdates their cache."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from service.errors import GatewayError
from service.memos.models import MIN_SIZE_LIMIT, Changes, Memo, Visibility, new_uid, part_uids
from service.notebook.gate import Gate
from service.notebook.revisions import Revisions
from service.text import compose
from service.text.excerpt import excerpt
from service.text.markdown import find_tags

MAX_SPLIT = 256 * 1024
STOPPING = ("unauthorized", "unavailable", "rate_limited")
"""Failures after which work on further memos is pointless."""
_NAMED = 20  # files and comments that a refused delete lists


class Updated(NamedTuple):
    memo: Memo
    previous: str | None
    """The text that was replaced."""
    known: bool = True
    """Whether the caller knows all of the new text."""


class Writes:
    def __init__(self, gate: Gate, revisions: Revisions) -> None:
        self._gate = gate
        self._revisions = revisions
        self.require_fit = gate.require_fit

    async def create(
        self, content: str, tags: Sequence[str], visibility: Visibility, created: int | None, pinned: bool
    ) -> list[Memo]:
        """Store the text, in several memos if it is too long for one. Only the first is pinned."""
        texts = await self._parts(content, [*tags, *await self._scope_tag(content, tags)])
        for text in texts:
            self._gate.require_in_scope(text)
        stored: list[Memo] = []
        try:
            async with self._gate.changing() as writer:
                for uid, text in zip(part_uids(new_uid(), len(texts)), texts, strict=True):
                    stored.append(await writer.create(uid, Changes(text, visibility, created=created)))
                    await self._revisions.shown(stored[-1])
                if pinned:  # Memos ignores it in a create
                    stored[0] = await writer.update(stored[0], Changes(pinned=True))
        except GatewayError as error:
            if not stored:
                raise
            if len(stored) == len(texts):
                done = f"The text is stored, so do not create it again, but pinning {stored[0].uid} failed."
            else:
                done = f"Only {len(stored)} of {len(texts)} parts are known to be stored; they are listed in parts."
            details = {**error.details, "parts": [memo.uid for memo in stored]}
            raise GatewayError(error.code, f"{done} {error.message}", **details) from None
        return stored

    async def update(self, uid: str, changes: Changes, rev: str | None = None, keep_time: bool = False) -> Updated:
        """Change a memo whose whole text the caller is about to be shown."""
        if changes.content is None:
            old = await self._gate.own(uid)
            if rev is not None:
                await self._require_known(old, rev)
            updated = Updated(await self._apply(old, changes), None)
        else:
            await self._gate.require_fit(changes.content)
            async with self._gate.locked(uid):
                old = await self._gate.own(uid)
                if changes.content == old.content:
                    updated = Updated(await self._apply(old, replace(changes, content=None)), None)
                else:
                    await self._require_known(old, rev)
                    updated = Updated(await self._apply(old, changes, touch=not keep_time), old.content)
        await self._revisions.shown(updated.memo)
        return updated

    async def rewrite(self, uid: str, rewrite: Callable[[str], str], *, keep_time: bool = False) -> Updated:
        """Change a memo's text by a function of the current one, which the caller need not have seen."""
        async with self._gate.locked(uid):
            old = await self._gate.own(uid)
            content, known = rewrite(old.content), await self._revisions.knows(old)
            await self._gate.require_fit(content)
            new = await self._apply(old, Changes(content), touch=not keep_time)
        if known := known and new.content == content:
            await self._revisions.shown(new)
        return Updated(new, None if content == old.content else old.content, known)

    async def update_each(self, uids: Sequence[str], changes: Changes) -> dict[str, GatewayError | None]:
        """Apply changes that leave the text alone to several memos, and give each one's failure, if any."""
        outcomes: dict[str, GatewayError | None] = {}
        stop: GatewayError | None = None
        for uid in uids:
            outcomes[uid] = stop
            try:
                if stop is None:
                    await self._apply(await self._gate.own(uid), changes)
            except GatewayError as error:
                outcomes[uid] = error
                if error.code in STOPPING:
                    stop = GatewayError(error.code, "Not tried, after the failure above.")
        return outcomes

    async def delete(self, uid: str, force: bool) -> Memo:
        async with self._gate.locked(uid, required=False):
            memo = await self._gate.own(uid)
            if (memo.attachments or memo.comments) and not force:
                raise await self._would_lose(memo)
            async with self._gate.changing() as writer:
                await writer.delete(uid)
        return memo

    async def _require_known(self, memo: Memo, rev: str | None) -> None:
        try:
            await self._revisions.require(memo, rev)
        except GatewayError:
            await self._outdate(memo)
            raise

    async def _outdate(self, memo: Memo) -> None:
        """The cache may lag behind what was just read, and must not give the caller the old state again."""
        await self._gate.cache.invalidate(self._gate.reader.user, [memo.uid])

    async def _apply(self, old: Memo, changes: Changes, *, touch: bool = False) -> Memo:
        if old.parent and changes.visibility:
            raise GatewayError("invalid", f"A comment takes its visibility from its memo, {old.parent}. Change that.")
        if changes.content is not None and not old.parent:
            self._gate.require_in_scope(changes.content)
        if not changes.missing_from(old):
            await self._outdate(old)
            return old
        async with self._gate.changing() as writer:
            new = await writer.update(old, changes, touch=touch)
        # The text may already be someone's later edit; any other difference is a field that Memos passed over.
        if ignored := replace(changes, content=None).missing_from(new):
            raise GatewayError("conflict", f"Memos took the update, but did not keep: {', '.join(ignored)}.")
        return new

    async def _scope_tag(self, content: str, tags: Sequence[str]) -> list[str]:
        """The tag that keeps each part of a new memo in scope: one of its own, or the scope's if that is just one."""
        access = self._gate.access
        if access.covers(list(tags)):
            return []
        own = [name for name in await asyncio.to_thread(find_tags, content[:MAX_SPLIT]) if access.covers([name])]
        return own[:1] or (list(access.scope) if len(access.scope) == 1 else [])

    async def _parts(self, content: str, tags: Sequence[str]) -> list[str]:
        size = compose.size(content)
        most = compose.most_bytes(content, tags)
        limit = await self._gate.limit(most)
        if size > max(limit, MAX_SPLIT):
            raise GatewayError(
                "too_large",
                f"The text is {size:,} bytes, and create takes {max(limit, MAX_SPLIT):,} at most. "
                "Nothing was stored. Send it in several calls.",
            )
        try:
            if most <= MIN_SIZE_LIMIT:
                return compose.parts(content, tags, limit)
            return await asyncio.to_thread(compose.parts, content, tags, limit)  # long enough to hold up others
        except ValueError as error:
            raise GatewayError("too_large", f"The text must be split, but {error}. Use fewer tags.") from None

    async def _would_lose(self, memo: Memo) -> GatewayError:
        comments = (await self._gate.reader.comments(memo.uid))[:_NAMED] if memo.comments else []
        files = [file.filename for file in memo.attachments[:_NAMED]]
        losses = [
            f"{count} {noun}{'s' if count > 1 else ''} ({', '.join(dict.fromkeys(names))})"
            for count, noun, names in (
                (len(memo.attachments), "file", files),
                (len(memo.comments), "comment", [f"by {comment.creator}" for comment in comments]),
            )
            if count
        ]
        return GatewayError(
            "conflict",
            f"Deleting this memo would also destroy {' and '.join(losses)}. Nothing was removed. "
            "Archive it with update(state=ARCHIVED), or, if the user wants all of it gone, delete with force=true.",
            files=files,
            comments=[{"creator": comment.creator, "snippet": excerpt(comment.content)} for comment in comments],
        )
