"""The checks that no tool may miss: tag scope, ownership, read-only mode, locks and invalidation."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass

import metrics
from cache import EVERYTHING, Cache, StoreDownError
from service import logs
from service.access import Access, read_only_error
from service.errors import GatewayError
from service.memos.models import MIN_SIZE_LIMIT, Memo
from service.memos.reader import Reader
from service.memos.writer import UnknownOutcomeError, Writer, not_found
from service.text import compose
from service.text.markdown import find_tags


@dataclass(frozen=True, slots=True)
class Gate:
    reader: Reader
    cache: Cache
    access: Access

    async def visible(self, uid: str) -> Memo:
        """The memo, uncached. A comment is in scope when the memo that it is on is."""
        memo = top = await self.reader.get(uid)
        while top and top.parent and self.access.scope:
            top = await self.reader.get(top.parent)
        if memo is None or top is None or not self.access.covers(top.tags):
            raise not_found()
        return memo

    async def own(self, uid: str) -> Memo:
        memo = await self.visible(uid)
        if memo.creator != self.reader.user:  # Memos would let an admin through
            raise GatewayError("forbidden", f"That memo is {memo.creator}'s. Only your own memos can be changed.")
        return memo

    def require_in_scope(self, content: str) -> None:
        if self.access.scope and not self.access.covers(find_tags(content)):
            wanted = " or ".join(f"#{name}" for name in self.access.scope)
            raise GatewayError("forbidden", f"On this connection a memo must have the tag {wanted}, or one below it.")

    @asynccontextmanager
    async def changing(self, owner: str | None = None) -> AsyncIterator[Writer]:
        """The only way to a Writer. Even a failed write may have changed something, for the memo's `owner` too."""
        if self.access.read_only:
            raise read_only_error()
        writer, outcome = Writer(self.reader), "internal"
        try:
            yield writer
            outcome = "ok"
        except GatewayError as error:
            outcome = "unknown" if isinstance(error, UnknownOutcomeError) else error.code
            raise
        finally:
            logs.audit(self.reader.user, sorted(writer.touched - {EVERYTHING}) or [None], writer.sent, outcome)
            for user in {self.reader.user, owner or self.reader.user}:
                await self.cache.invalidate(user, writer.touched)

    @asynccontextmanager
    async def locked(self, uid: str, *, required: bool = True) -> AsyncIterator[None]:
        """Alone with the memo, on all replicas. Unless that is `required`, the work goes ahead while Redis is down."""
        # With the user in the name, nobody can hold up writes to a memo that is not theirs.
        lock = self.cache.store.lock(f"{self.reader.user}/{uid}", self.reader.deadline.at)
        try:
            async with AsyncExitStack() as held:
                with metrics.LOCK_SECONDS.time(), suppress(*(() if required else (StoreDownError,))):
                    await held.enter_async_context(lock)
                yield
        except TimeoutError:
            message = "Other writes to this memo used up this call's time. Nothing was changed; try again."
            raise GatewayError("unavailable", message) from None
        except StoreDownError:
            message = "Redis is down, and without it this change is not safe. Nothing was changed; try later."
            raise GatewayError("unavailable", message) from None

    async def limit(self, size: int) -> int:
        """The instance's size limit, as far as it matters for that many bytes."""
        if size <= MIN_SIZE_LIMIT:
            return MIN_SIZE_LIMIT
        return await self.reader.instance.size_limit(self.reader.token, self.reader.deadline)

    async def require_fit(self, content: str) -> None:
        size = compose.size(content)
        if size > (limit := await self.limit(size)):
            raise GatewayError(
                "too_large",
                f"The text would be {size:,} bytes, and this Memos allows {limit:,} in a memo. Nothing was changed. "
                "Shorten it, or put the rest in a new memo with create, which splits long text.",
            )
