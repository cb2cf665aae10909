"""A caller's reads, all through the cache."""

import hashlib
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import NamedTuple

import orjson

from cache import Cache, Filled, Slot
from service.caller import Caller
from service.memos.filters import Listing
from service.memos.models import Memo
from service.memos.reader import Reader
from service.memos.scan import OutOfTimeError, Position, scan
from service.memos.writer import not_found
from service.notebook.revisions import Revisions
from service.notebook.search import Found, Search, find
from service.text.tags import TagCount, tally

_FORMAT = 1
"""Part of every key: raise it when the shape of a cached value changes."""
_SHARED_SECONDS = 3
"""How long someone else's memo is kept. Memos does not tell a reader who loses access."""


class Tags(NamedTuple):
    counts: list[TagCount]
    stopped_at: int | None
    """The creation time that the count had reached when it ran out of time."""


class Reads:
    def __init__(self, reader: Reader, cache: Cache, caller: Caller, revisions: Revisions) -> None:
        self._reader = reader
        self._cache = cache
        self._caller = caller
        self._revisions = revisions

    async def get(self, uid: str) -> Memo:
        """A memo whose whole text the caller is about to be shown."""

        async def fill() -> Filled:
            memo = await self._reader.get(uid)
            if memo is None:
                raise not_found()
            # Even one's own comment goes out of reach with the memo that it is on.
            own = memo.creator == self._reader.user and memo.parent is None
            return Filled(memo.pack()) if own else Filled(memo.pack(), _SHARED_SECONDS)

        memo = Memo.unpack(await self._cached(("get", uid), fill))
        await self._revisions.shown(memo)
        return memo

    async def search(
        self, search: Search, size: int, after: Position | None, render: Callable[[Found], bytes], style: str
    ) -> bytes:
        """A page as `render` writes it. `style` names all else that the rendering depends on."""

        async def fill() -> Filled:
            return Filled(render(await find(self._reader, search, size, after)))

        return await self._cached(("search", search, size, after, style), fill)

    async def tags(self) -> Tags:
        """Every tag on the caller's memos, archived ones aside."""

        async def fill() -> Filled:
            tag_sets: Counter[tuple[str, ...]] = Counter()
            reached = None
            try:
                async for memo in scan(self._reader, [Listing(self._reader.user, all_texts=("#",))]):
                    tag_sets[memo.tags] += 1
                    reached = memo.created
                reached = None
            except OutOfTimeError:
                pass
            return Filled(orjson.dumps((tally(tag_sets), reached), default=tuple))

        counts, stopped_at = orjson.loads(await self._cached(("tags",), fill))
        return Tags(list(map(TagCount._make, counts)), stopped_at)

    async def _cached(self, question: tuple[object, ...], fill: Callable[[], Awaitable[Filled]]) -> bytes:
        # Entries belong to the token, as Memos' answers do, but are outdated with all of the user's.
        asked = orjson.dumps((_FORMAT, self._reader.instance.client.url, self._caller.key, question))
        key = hashlib.blake2b(asked, digest_size=20).hexdigest()
        return await self._cache.read(Slot(self._reader.user, key, self._caller.secret), fill)
