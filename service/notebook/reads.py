"""A caller's reads. All go through the cache and keep to the tag scope."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import replace
from datetime import date
from typing import Any, NamedTuple

import orjson

from cache import Filled, Slot
from service.caller import Caller
from service.errors import GatewayError, quoted
from service.memos.filters import has_constant
from service.memos.models import Attachment, Memo, View
from service.memos.search import ANYONE, Search
from service.mirror.mirrors import Mirrors
from service.notebook import agenda, files
from service.notebook.agenda import Item
from service.notebook.extras import file_named
from service.notebook.gate import Gate
from service.notebook.page_tokens import Cursor
from service.notebook.revisions import Revisions
from service.notebook.search import Found, Hit
from service.notebook.sources import SHARED_SECONDS, Sources
from service.text.compose import size
from service.text.tags import TagCount, tally

_FORMAT = 4
"""Part of every key: raise it when the shape of a cached value changes."""
FULL_BYTES = 48 * 1024
"""For the whole texts in one reply."""
_PARSED_AT_ONCE = 50


class PageAsked(NamedTuple):
    search: Search
    size: int
    cursor: Cursor | None
    full: bool
    due_on: date | None


class Reads:
    def __init__(self, gate: Gate, mirrors: Mirrors, caller: Caller, revisions: Revisions) -> None:
        self._gate = gate
        self._reader = gate.reader
        self._mirrors = mirrors
        self._caller = caller
        self._revisions = revisions

    def _slot(self, *asked: object) -> Slot:
        """Entries belong to a token and its scope, but are outdated with all of the user's."""
        whose = (_FORMAT, self._reader.instance.client.url, self._caller.key, self._gate.access.scope)
        key = hashlib.blake2b(repr((whose, asked)).encode(), digest_size=20).hexdigest()
        return Slot(self._reader.user, key, self._caller.secret)

    async def cached(self, fill: Callable[[Sources], Awaitable[Filled]], *asked: object) -> bytes:
        return await self._gate.cache.read(
            self._slot(*asked), lambda generation: fill(Sources(self._gate, self._mirrors, self._slot, generation))
        )

    async def _briefly(self, fetch: Callable[[], Awaitable[object]], *asked: object) -> Any:
        """As JSON values: what can change without the caller being told."""

        async def fill(_: Sources) -> Filled:
            return Filled(orjson.dumps(await fetch()), SHARED_SECONDS)

        return orjson.loads(await self.cached(fill, *asked))

    async def _memo(self, uid: str) -> Memo:
        async def fill(sources: Sources) -> Filled:
            memo, max_age = await sources.memo(uid)
            return Filled(orjson.dumps(memo), max_age)

        return Memo.from_cached(orjson.loads(await self.cached(fill, "get", uid)))

    async def _recent(self, uid: str) -> Memo:
        """Memos announces neither a new file nor a link from elsewhere, so for those the mirror will not do."""
        return Memo.from_cached(await self._briefly(lambda: self._gate.visible(uid), "recent", uid))

    async def get(self, uid: str, *, with_others: bool = False) -> Memo:
        """A memo whose whole text the caller is about to be shown; `with_others`, also what hangs on it."""
        memo = await (self._recent(uid) if with_others else self._memo(uid))
        await self._revisions.shown(memo)
        return memo

    async def those_visible(self, uids: Sequence[str]) -> list[Memo]:
        async def one(uid: str) -> Memo | None:
            try:
                return await self._memo(uid)
            except GatewayError as error:
                if error.code != "not_found":
                    raise
                return None

        return list(filter(None, await asyncio.gather(*map(one, uids))))

    async def comments(self, memo: Memo) -> list[Memo]:
        """Those on a memo that the caller can see, newest first."""
        found = (
            await self._briefly(lambda: self._reader.comments(memo.uid), "comments", memo.uid) if memo.comments else ()
        )
        return list(map(Memo.from_cached, found))

    async def in_full(self, hits: list[Hit]) -> list[Hit]:
        """The hits with their whole texts, as many as fit, which the caller is about to be shown."""
        room, shown = FULL_BYTES, []
        for hit in hits:
            if (room := room - size(hit.memo.content)) >= 0:
                await self._revisions.shown(hit.memo)
            shown.append(hit._replace(snippet=None) if room >= 0 else hit)
        return shown

    async def file(self, uid: str, name: str | None) -> tuple[Attachment, files.Content]:
        file = file_named(await self._recent(uid), name)

        async def fill(_: Sources) -> Filled:
            return Filled((await files.read(self._reader, file)).pack())

        return file, files.Content.unpack(await self.cached(fill, "file", file))

    async def search(self, asked: PageAsked, render: Callable[[Found], bytes], style: str) -> bytes:
        """A page as `render` writes it. `style` names all else that the rendering depends on."""
        search, day = asked.search, asked.due_on

        async def fill(sources: Sources) -> Filled:
            if search.view and has_constant(search.view.filter):
                problem = "has a bare true or false, for which Memos gives wrong rows. Edit it in Memos."
                raise GatewayError("invalid", f"The filter of the view {quoted(search.view.title)} {problem}")
            found, max_age = await sources.page(search, asked.size, asked.cursor)
            if (
                not found.hits
                and search.author
                and search.author != ANYONE
                and not await self.display_names([search.author])
            ):
                raise GatewayError("invalid", f"There is no user {quoted(search.author)}. Letter case counts in names.")
            if asked.full:
                found.hits = await self.in_full(found.hits)
            if day:
                (memos, found.due_stopped_at), due_age = await sources.every(
                    Search((str(day.year),), search.all_tags, search.any_tags, search.no_tags, open_tasks=True)
                )
                items = await _items([memo for memo in memos if agenda.may_be_due(memo, day)], done=False)
                found.due, max_age = [item for item in items if item.task.due == day], min(max_age, due_age)
            return Filled(render(found), max_age)

        return await self.cached(fill, "search", asked, style)

    async def tasks(
        self, search: Search, done: bool, render: Callable[[list[Item], int | None], bytes], style: str
    ) -> bytes:
        """The tasks in the memos that match, as `render` writes them. `style` names the search and all else."""

        async def fill(sources: Sources) -> Filled:
            # In a task that goes on over lines, markup may stand between a phrase's words.
            terms = (*" ".join(search.terms).split(), *(["[x]"] if done else []))
            (memos, stopped_at), max_age = await sources.every(replace(search, terms=terms))
            return Filled(render(await _items(memos, done), stopped_at), max_age)

        return await self.cached(fill, "tasks", style)

    async def every(self, search: Search, render: Callable[[list[Memo], int | None], bytes], style: str) -> bytes:
        """What `render` makes of every match, and of the time that a scan had reached if it ran out of time."""

        async def fill(sources: Sources) -> Filled:
            found, max_age = await sources.every(search)
            return Filled(render(*found), max_age)

        return await self.cached(fill, "every", search, style)

    async def memos(self, search: Search) -> tuple[list[Memo], int | None]:
        memos, stopped_at = orjson.loads(await self.every(search, lambda *found: orjson.dumps(found), "memos"))
        return list(map(Memo.from_cached, memos)), stopped_at

    async def tags(self, render: Callable[[list[TagCount], int | None], bytes], style: str) -> bytes:
        """Likewise, of every tag on the caller's memos, archived ones aside."""

        async def fill(sources: Sources) -> Filled:
            (used, stopped_at), max_age = await sources.tag_uses()
            return Filled(render(tally(used), stopped_at), max_age)

        return await self.cached(fill, "tags", style)

    async def views(self) -> list[View]:
        """None under a tag scope: their titles and filters tell of what is outside it."""
        if self._gate.access.scope:
            return []
        return [View(**view) for view in await self._briefly(self._reader.views, "views")]

    async def display_names(self, users: Collection[str]) -> dict[str, str]:
        """Of those that exist."""
        names: dict[str, str] = await self._briefly(
            lambda: self._reader.display_names(sorted(users)), "users", sorted(users)
        )
        return names

    async def instance(self) -> tuple[str, int]:
        """Memos' version, and its size limit."""
        instance, deadline = self._reader.instance, self._reader.deadline

        async def fill(_: Sources) -> Filled:
            facts = (await instance.profile(deadline)).version, await instance.size_limit(self._reader.token, deadline)
            return Filled(orjson.dumps(facts))

        version, limit = orjson.loads(await self.cached(fill, "instance"))
        return version, limit


async def _items(memos: list[Memo], done: bool) -> list[Item]:
    if sum(not memo.is_parsed for memo in memos) <= _PARSED_AT_ONCE:
        return agenda.items(memos, done)
    return await asyncio.to_thread(agenda.items, memos, done)
