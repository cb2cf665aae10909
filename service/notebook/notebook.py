"""Opening a caller's notebook for one call."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar
from zoneinfo import ZoneInfo

from cache import Cache, Store
from service.access import Access, narrowed
from service.caller import Caller
from service.errors import GatewayError
from service.memos.deadline import Deadline
from service.memos.instance import Instance
from service.memos.reader import Reader
from service.mirror.mirrors import Mirrors
from service.notebook.extras import Extras
from service.notebook.feeds import Feeds
from service.notebook.gate import Gate
from service.notebook.identity import Identities
from service.notebook.rate_limit import RateLimit
from service.notebook.reads import Reads
from service.notebook.renames import Progress, Renaming, rename_tag
from service.notebook.rest import Rest
from service.notebook.revisions import Revisions
from service.notebook.writes import Writes
from service.settings import Settings
from service.text.dates import named_zone

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Notebook:
    zone: ZoneInfo
    settings: Settings
    reads: Reads
    _gate: Gate
    _revisions: Revisions
    _progress: Progress

    @property
    def user(self) -> str:
        return self._gate.reader.user

    @property
    def access(self) -> Access:
        return self._gate.access

    @property
    def writes(self) -> Writes:
        return Writes(self._gate, self._revisions)

    @property
    def extras(self) -> Extras:
        return Extras(self._gate, self._revisions)

    @property
    def rest(self) -> Rest:
        return Rest(self._gate, self.reads)

    async def rename_tag(self, old: str, new: str) -> Renaming:
        return await rename_tag(self._gate, self.writes, old, new, self._progress)

    def now(self) -> datetime:
        return datetime.now(self.zone)

    async def site(self) -> str:
        """The base of the links in replies."""
        reader = self._gate.reader
        return self.settings.memos_public_url or await reader.instance.site(reader.deadline)


async def _untold(_done: float, _total: float) -> None:
    """For a call whose progress nobody hears."""


class Notebooks:
    """All that callers share: the connection to Memos, the cache, and the record of tokens."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self.settings = settings
        self.instance = Instance(settings.memos_url)
        self.cache = Cache(store, settings.cache_ttl)
        self.feeds = Feeds(self.instance, self.cache)
        self._mirrors = Mirrors(self.cache, settings.mirror_memory_mb * 2**20, self.feeds.live_since)
        self._identities = Identities(self.instance)
        self._allowed = Access(settings.toolsets, settings.read_only, settings.tag_scope)
        self._rate_limit = RateLimit(settings.rate_limit)

    def access(self, caller: Caller) -> Access:
        return narrowed(self._allowed, *caller.narrowing)

    async def use(self, caller: Caller, work: Callable[[Notebook], Awaitable[T]], progress: Progress = _untold) -> T:
        """Do one call's work in the caller's notebook, under one deadline."""
        try:
            return await work(await self._open(caller, progress))
        except GatewayError as error:
            if error.code == "unauthorized":
                self._identities.forget(caller)
            raise

    async def _open(self, caller: Caller, progress: Progress) -> Notebook:
        try:
            zone = named_zone(caller.zone) if caller.zone else self.settings.memos_timezone
        except ValueError as error:
            raise GatewayError("invalid", f"The X-Timezone header is wrong: {error}.") from None
        access = self.access(caller)
        deadline = Deadline(self.settings.timeout)
        user = await self._identities.user(caller, deadline)
        self._rate_limit.spend(user)
        await self.feeds.follow(user, caller.token)
        gate = Gate(Reader(self.instance, caller.token, user, deadline), self.cache, access)
        revisions = Revisions(self.cache.store, caller.key)
        return Notebook(zone, self.settings, Reads(gate, self._mirrors, caller, revisions), gate, revisions, progress)

    async def close(self) -> None:
        await self.feeds.close()
        await self._identities.close()
        await self.cache.close()
        await self._mirrors.close()
        await self.instance.client.close()
