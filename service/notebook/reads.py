"""A caller's reads. All go through the cache; behind it the mirror answers if it can, and Memos if not."""

import hashlib
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import orjson

from cache import Cache, Filled, Slot
from service.caller import Caller
from service.memos.filters import Listing
from service.memos.models import Memo
from service.memos.reader import Reader
from service.memos.scan import OutOfTimeError, scan
from service.memos.search import Search
from service.memos.writer import not_found
from service.mirror import question
from service.mirror.mirrors import Answer, Mirrors
from service.mirror.records import Records
from service.notebook import page_tokens
from service.notebook.page_tokens import Cursor, Slice
from service.notebook.revisions import Revisions
from service.notebook.search import Found, listed, ranked, scanned
from service.text.tags import TagCount, tally

_FORMAT = 2
"""Part of every key: raise it when the shape of a cached value changes."""
_SHARED_SECONDS = 3
"""How long someone else's memo is kept. Memos does not tell a reader who loses access."""
_RANKING_SECONDS = 15 * 60
_RANKINGS = "the rankings"
"""The owner of kept rankings. It is no user's name, so no write outdates them."""


class Tags(NamedTuple):
    counts: list[TagCount]
    stopped_at: int | None
    """The creation time that the count had reached when it ran out of time."""


class Reads:
    def __init__(self, reader: Reader, cache: Cache, mirrors: Mirrors, caller: Caller, revisions: Revisions) -> None:
        self._reader = reader
        self._cache = cache
        self._mirrors = mirrors
        self._caller = caller
        self._revisions = revisions

    async def get(self, uid: str) -> Memo:
        """A memo whose whole text the caller is about to be shown."""

        async def fill() -> Filled:
            if mirrored := await self._mirrors.memo(self._reader, uid):
                return Filled(mirrored.value.pack(), mirrored.max_age)
            memo = await self._reader.get(uid)
            if memo is None:
                raise not_found()
            # Even one's own comment goes out of reach with the memo that it is on.
            own = memo.creator == self._reader.user and memo.parent is None
            return Filled(memo.pack()) if own else Filled(memo.pack(), _SHARED_SECONDS)

        memo = Memo.unpack(await self._cache.read(self._slot("get", uid), fill))
        await self._revisions.shown(memo)
        return memo

    async def search(
        self, search: Search, size: int, cursor: Cursor | None, render: Callable[[Found], bytes], style: str
    ) -> bytes:
        """A page as `render` writes it. `style` names all else that the rendering depends on."""

        async def fill() -> Filled:
            found, max_age = await self._find(search, size, cursor)
            return Filled(render(found), max_age)

        return await self._cache.read(self._slot("search", repr(search), size, repr(cursor), style), fill)

    async def _find(self, search: Search, size: int, cursor: Cursor | None) -> Answer[Found]:
        reader, mirrors = self._reader, self._mirrors
        # A search that a scan began goes on in date order.
        if isinstance(cursor, Slice) or (search.sort == "relevance" and cursor is None):
            if answer := await self._rank(search, size, cursor):
                return answer
            if cursor:
                raise page_tokens.expired()
        elif answer := await mirrors.ask(
            reader, lambda records, _: listed(records, search, size, cursor), slow=bool(search.terms)
        ):
            return answer
        # While a mirror is on its way, a scan's lesser reply is not kept.
        max_age = 0 if mirrors.could_serve(reader.user) else self._cache.ttl
        return Answer(await scanned(reader, search, size, cursor), max_age)

    async def _rank(self, search: Search, size: int, start: Slice | None) -> Answer[Found] | None:
        kept = await self._cache.peek(self._ranking_slot(start.ranking)) if start else None

        def rank(records: Records, lacks_comments: bool) -> Found:
            found = ranked(records, search, size, start, kept)
            found.lacks_comments = lacks_comments
            return found

        answer = await self._mirrors.ask(self._reader, rank, comments=True, slow=question.is_slow(search.question))
        if answer and answer.value.to_keep:
            name, order = answer.value.to_keep
            await self._cache.keep(self._ranking_slot(name), order, _RANKING_SECONDS)
        return answer

    async def tags(self) -> Tags:
        """Every tag on the caller's memos, archived ones aside."""

        async def fill() -> Filled:
            mirrored = await self._mirrors.ask(self._reader, lambda records, _: Tags(tally(records.tag_sets), None))
            tags, max_age = mirrored or (await self._scan_tags(), self._cache.ttl)
            return Filled(orjson.dumps(tags, default=tuple), max_age)

        counts, stopped_at = orjson.loads(await self._cache.read(self._slot("tags"), fill))
        return Tags(list(map(TagCount._make, counts)), stopped_at)

    async def _scan_tags(self) -> Tags:
        tag_sets: Counter[tuple[str, ...]] = Counter()
        reached = None
        try:
            async for memo in scan(self._reader, [Listing(self._reader.user, all_texts=("#",))]):
                tag_sets[memo.tags] += 1
                reached = memo.created
        except OutOfTimeError:
            return Tags(tally(tag_sets), reached)
        return Tags(tally(tag_sets), None)

    def _slot(self, *asked: object) -> Slot:
        """Entries belong to the token, as Memos' answers do, but are outdated with all of the user's."""
        named = orjson.dumps((_FORMAT, self._reader.instance.client.url, self._caller.key, asked))
        return Slot(self._reader.user, hashlib.blake2b(named, digest_size=20).hexdigest(), self._caller.secret)

    def _ranking_slot(self, name: str) -> Slot:
        return self._slot("ranking", name)._replace(owner=_RANKINGS)
