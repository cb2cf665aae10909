"""Where a search's answer comes from when the cache has none: the mirror if it can, and Memos if not."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import orjson

from cache import Filled, Slot
from service.memos.models import Memo
from service.memos.search import Search
from service.memos.writer import not_found
from service.mirror import ordered, question
from service.mirror.mirrors import Answer, Mirrors
from service.mirror.records import Records
from service.notebook import page_tokens
from service.notebook.gate import Gate
from service.notebook.page_tokens import Cursor, Slice
from service.notebook.search import Found, listed, ranked, scan_all, scanned
from service.text import tags

SHARED_SECONDS = 3
"""How long a reply that could hold other people's memos is kept. Memos does not tell a reader who loses access."""
_RANKING_SECONDS = 15 * 60
_RANKINGS = "the rankings"
"""The owner of kept rankings. It is no user's name, so no write outdates them."""

T = TypeVar("T")


@dataclass(frozen=True)
class Sources:
    gate: Gate
    mirrors: Mirrors
    slot: Callable[..., Slot]
    generation: bytes | None
    """The caller's, as the cache has just read it."""

    async def _ask(
        self, question: Callable[[Records, bool], T], *, comments: bool = False, slow: bool
    ) -> Answer[T] | None:
        return await self.mirrors.ask(self.gate.reader, self.generation, question, comments=comments, slow=slow)

    async def memo(self, uid: str) -> Answer[Memo]:
        if mirrored := await self.mirrors.memo(self.gate.reader, self.generation, uid):
            if not self.gate.access.covers(mirrored.value.tags):
                raise not_found()
            return mirrored
        memo = await self.gate.visible(uid)
        # Even one's own comment goes out of reach with the memo that it is on.
        own = memo.creator == self.gate.reader.user and memo.parent is None
        return Answer(memo, self.gate.cache.ttl if own else SHARED_SECONDS)

    def _scoped(self, search: Search) -> Search:
        return replace(search, scope=self.gate.access.scope_keys) if self.gate.access.scope else search

    def _scan_age(self, search: Search) -> float:
        if not search.is_own:
            return SHARED_SECONDS
        # While a mirror is on its way, a scan's lesser reply is not kept.
        return 0 if self.mirrors.could_serve(self.gate.reader.user) else self.gate.cache.ttl

    async def page(self, search: Search, size: int, cursor: Cursor | None) -> Answer[Found]:
        reader, search = self.gate.reader, self._scoped(search)
        # A search that a scan began goes on in date order.
        if isinstance(cursor, Slice) or (search.sort == "relevance" and cursor is None):
            if search.is_own and (answer := await self._rank(search, size, cursor)):
                return answer
            if cursor:
                raise page_tokens.expired()
        elif search.is_own and (
            answer := await self._ask(lambda records, _: listed(records, search, size, cursor), slow=bool(search.terms))
        ):
            return answer
        max_age = self._scan_age(search)
        return Answer(await scanned(reader, search, size, cursor), max_age)

    async def _rank(self, search: Search, size: int, start: Slice | None) -> Answer[Found] | None:
        kept = await self.gate.cache.peek(self._ranking_slot(start.ranking)) if start else None

        def rank(records: Records, lacks_comments: bool) -> Found:
            found = ranked(records, search, size, start, kept)
            found.lacks_comments = lacks_comments
            return found

        answer = await self._ask(rank, comments=True, slow=question.is_slow(search.question))
        if answer and answer.value.to_keep:
            name, order = answer.value.to_keep
            await self.gate.cache.keep(self._ranking_slot(name), order, _RANKING_SECONDS)
        return answer

    def _ranking_slot(self, name: str) -> Slot:
        return self.slot("ranking", name)._replace(owner=_RANKINGS)

    async def every(self, search: Search) -> Answer[tuple[list[Memo], int | None]]:
        """Every match, newest first; and the time that a scan had reached, if it ran out of time."""
        search, memos = self._scoped(search), list[Memo]()

        def mirrored(records: Records, _: bool) -> tuple[list[Memo], int | None]:
            return list(ordered.every(records, search)), None

        if search.is_own and (answer := await self._ask(mirrored, slow=True)):
            return answer
        max_age = self._scan_age(search)
        return Answer((memos, await scan_all(self.gate.reader, search, memos.append)), max_age)

    async def tag_uses(self) -> Answer[tuple[Counter[tags.Use], int | None]]:
        """Likewise, how many memos have each tag."""
        search, used = self._scoped(Search()), Counter[tags.Use]()

        def count(memo: Memo) -> None:
            used.update(tags.uses(memo.tags))

        def mirrored(records: Records, _: bool) -> tuple[Counter[tags.Use], int | None]:
            if not search.scope:
                return records.tag_uses, None
            for memo in ordered.every(records, search):
                count(memo)
            return used, None

        async def scan(_: bytes | None) -> Filled:
            stopped_at = await scan_all(self.gate.reader, replace(search, terms=("#",)), count)
            return Filled(orjson.dumps((list(used.items()), stopped_at)))

        if answer := await self._ask(mirrored, slow=bool(search.scope)):
            return answer
        # One scan serves every view of the tags. These are then not kept, or the two ages would add up.
        counts, stopped_at = orjson.loads(await self.gate.cache.read(self.slot("tag uses"), scan))
        return Answer((Counter({(tag, name): memos for (tag, name), memos in counts}), stopped_at), 0)
