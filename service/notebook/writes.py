"""A caller's writes. Each starts from an uncached read, touches only their own memos, and outdates their cache."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

import metrics
from cache import Cache, StoreDownError
from service.errors import GatewayError
from service.memos.models import MIN_SIZE_LIMIT, Changes, Memo, Visibility, new_uid, part_uids
from service.memos.reader import Reader
from service.memos.writer import Writer, not_found
from service.notebook.revisions import Revisions
from service.text import compose
from service.text.excerpt import excerpt

MAX_SPLIT = 256 * 1024
_NAMED = 20  # files and comments that a refused delete lists


class Updated(NamedTuple):
    memo: Memo
    previous: str | None
    """The text that was replaced."""


class Writes:
    def __init__(self, reader: Reader, cache: Cache, revisions: Revisions) -> None:
        self._reader = reader
        self._cache = cache
        self._revisions = revisions

    async def create(
        self, content: str, tags: Sequence[str], visibility: Visibility, created: int | None, pinned: bool
    ) -> list[Memo]:
        """Store the text, in several memos if it is too long for one. Only the first is pinned."""
        texts = await self._parts(content, tags)
        stored: list[Memo] = []
        try:
            async with self._changing() as writer:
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
            old = await self._own(uid)
            if rev is not None:
                await self._require_known(old, rev)
            updated = Updated(await self._apply(old, changes), None)
        else:
            await self._require_fit(changes.content)
            async with self._locked(uid):
                old = await self._own(uid)
                if changes.content == old.content:
                    updated = Updated(await self._apply(old, replace(changes, content=None)), None)
                else:
                    await self._require_known(old, rev)
                    updated = Updated(await self._apply(old, changes, touch=not keep_time), old.content)
        await self._revisions.shown(updated.memo)
        return updated

    async def update_each(self, uids: Sequence[str], changes: Changes) -> dict[str, GatewayError | None]:
        """Apply changes that leave the text alone to several memos, and give each one's failure, if any."""
        outcomes: dict[str, GatewayError | None] = {}
        stop: GatewayError | None = None
        for uid in uids:
            outcomes[uid] = stop
            try:
                if stop is None:
                    await self._apply(await self._own(uid), changes)
            except GatewayError as error:
                outcomes[uid] = error
                if error.code in ("unauthorized", "unavailable", "rate_limited"):
                    stop = GatewayError(error.code, "Not tried, after the failure above.")
        return outcomes

    async def delete(self, uid: str, force: bool) -> Memo:
        async with self._locked(uid, required=False):
            memo = await self._own(uid)
            if (memo.attachments or memo.comments) and not force:
                raise await self._would_lose(memo)
            async with self._changing() as writer:
                await writer.delete(uid)
        return memo

    async def _own(self, uid: str) -> Memo:
        memo = await self._reader.get(uid)
        if memo is None:
            raise not_found()
        if memo.creator != self._reader.user:  # Memos would let an admin through
            raise GatewayError("forbidden", f"That memo is {memo.creator}'s. Only your own memos can be changed.")
        return memo

    async def _require_known(self, memo: Memo, rev: str | None) -> None:
        try:
            await self._revisions.require(memo, rev)
        except GatewayError:
            # The caller may have had the old text from the cache, and must not get it again.
            await self._cache.invalidate(self._reader.user, [memo.uid])
            raise

    async def _apply(self, old: Memo, changes: Changes, *, touch: bool = False) -> Memo:
        if old.parent and changes.visibility:
            raise GatewayError("invalid", f"A comment takes its visibility from its memo, {old.parent}. Change that.")
        async with self._changing() as writer:
            if not changes.missing_from(old):
                writer.touched.add(old.uid)  # the cache may lag behind what was just read
                return old
            new = await writer.update(old, changes, touch=touch)
        # The text may already be someone's later edit; any other difference is a field that Memos passed over.
        if ignored := replace(changes, content=None).missing_from(new):
            raise GatewayError("conflict", f"Memos took the update, but did not keep: {', '.join(ignored)}.")
        return new

    @asynccontextmanager
    async def _changing(self) -> AsyncIterator[Writer]:
        """The only way to a Writer. Even a failed write may have changed something."""
        writer = Writer(self._reader)
        try:
            yield writer
        finally:
            await self._cache.invalidate(self._reader.user, writer.touched)

    @asynccontextmanager
    async def _locked(self, uid: str, *, required: bool = True) -> AsyncIterator[None]:
        """Alone with the memo, on all replicas. Unless that is `required`, the work goes ahead while Redis is down."""
        # With the user in the name, nobody can hold up writes to a memo that is not theirs.
        lock = self._cache.store.lock(f"{self._reader.user}/{uid}", self._reader.deadline.at)
        try:
            async with AsyncExitStack() as held:
                with metrics.LOCK_SECONDS.time(), suppress(*(() if required else (StoreDownError,))):
                    await held.enter_async_context(lock)
                yield
        except TimeoutError:
            message = "Other writes to this memo used up this call's time. Nothing was changed; try again."
            raise GatewayError("unavailable", message) from None
        except StoreDownError:
            message = "Redis is down, and without it text cannot be replaced safely. Nothing was changed; try later."
            raise GatewayError("unavailable", message) from None

    async def _limit(self, size: int) -> int:
        """The instance's size limit, as far as it matters for that many bytes."""
        if size <= MIN_SIZE_LIMIT:
            return MIN_SIZE_LIMIT
        return await self._reader.instance.size_limit(self._reader.token, self._reader.deadline)

    async def _require_fit(self, content: str) -> None:
        size = compose.size(content)
        if size > (limit := await self._limit(size)):
            raise GatewayError(
                "too_large",
                f"The text is {size:,} bytes, and this Memos allows {limit:,} in a memo. Nothing was changed. "
                "Shorten it, or put the rest in a new memo with create, which splits long text.",
            )

    async def _parts(self, content: str, tags: Sequence[str]) -> list[str]:
        size = compose.size(content)
        most = compose.most_bytes(content, tags)
        limit = await self._limit(most)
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
        comments = (await self._reader.comments(memo.uid))[:_NAMED] if memo.comments else []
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
