"""Where a search's answer comes from when the cache has none: the mirror if it can, and Memos if not."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from cache import Slot
from service.memos.models import Memo
from service.memos.search import Search
from service.mirror import ordered, question
from service.mirror.mirrors import Answer, Mirrors
from service.mirror.records import Records
from service.notebook import page_tokens
from service.notebook.gate import Gate
from service.notebook.page_tokens import Cursor, Slice
from service.notebook.search import Found, all_matching, listed, ranked, scanned

SHARED_SECONDS = 3
"""How long a reply that could hold other people's memos is kept. Memos does not tell a reader who loses access."""
_RANKING_SECONDS = 15 * 60
_RANKINGS = "the rankings"
"""The owner of kept rankings. It is no user's name, so no write outdates them."""
_BATCH = 500


@dataclass(frozen=True)
class Sources:
    gate: Gate
    mirrors: Mirrors
    slot: Callable[..., Slot]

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
            answer := await self.mirrors.ask(
                reader, lambda records, _: listed(records, search, size, cursor), slow=bool(search.terms)
            )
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

        answer = await self.mirrors.ask(self.gate.reader, rank, comments=True, slow=question.is_slow(search.question))
        if answer and answer.value.to_keep:
            name, order = answer.value.to_keep
            await self.gate.cache.keep(self._ranking_slot(name), order, _RANKING_SECONDS)
        return answer

    def _ranking_slot(self, name: str) -> Slot:
        return self.slot("ranking", name)._replace(owner=_RANKINGS)

    async def every(self, search: Search) -> Answer[tuple[list[Memo], int | None]]:
        """Every match, newest first; and the time that a scan had reached, if it ran out of time."""
        search = self._scoped(search)

        def mirrored(records: Records, _: bool) -> tuple[list[Memo], int | None]:
            return list(ordered.matching(records, search, None, _BATCH)), None

        if search.is_own and (answer := await self.mirrors.ask(self.gate.reader, mirrored, slow=True)):
            return answer
        max_age = self._scan_age(search)
        return Answer(await all_matching(self.gate.reader, search), max_age)

    async def tag_sets(self) -> Answer[tuple[Counter[tuple[str, ...]], int | None]]:
        """How many memos, in scope or not, have each set of tags."""
        if answer := await self.mirrors.ask(self.gate.reader, lambda records, _: records.tag_sets):
            return Answer((answer.value, None), answer.max_age)
        memos, stopped_at = await all_matching(self.gate.reader, Search(terms=("#",)))
        return Answer((Counter(memo.tags for memo in memos), stopped_at), self.gate.cache.ttl)
