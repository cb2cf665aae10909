"""Opening a caller's notebook for one call."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar
from zoneinfo import ZoneInfo

from cache import Cache, Store
from service.caller import Caller
from service.errors import GatewayError
from service.memos.deadline import Deadline
from service.memos.instance import Instance
from service.memos.reader import Reader
from service.mirror.mirrors import Mirrors
from service.notebook.feeds import Feeds
from service.notebook.identity import Identities
from service.notebook.rate_limit import RateLimit
from service.notebook.reads import Reads
from service.notebook.revisions import Revisions
from service.notebook.writes import Writes
from service.settings import Settings
from service.text.dates import named_zone

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Notebook:
    user: str
    zone: ZoneInfo
    settings: Settings
    reads: Reads
    writes: Writes
    _reader: Reader

    def now(self) -> datetime:
        return datetime.now(self.zone)

    async def site(self) -> str:
        """The base of the links in replies."""
        return self.settings.memos_public_url or await self._reader.instance.site(self._reader.deadline)


class Notebooks:
    """All that callers share: the connection to Memos, the cache, and the record of tokens."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self.settings = settings
        self.instance = Instance(settings.memos_url)
        self.cache = Cache(store, settings.cache_ttl)
        self.feeds = Feeds(self.instance, self.cache)
        self._mirrors = Mirrors(self.cache, settings.mirror_memory_mb * 2**20, self.feeds.live_since)
        self._identities = Identities(self.instance)
        self._rate_limit = RateLimit(settings.rate_limit)

    async def use(self, caller: Caller, work: Callable[[Notebook], Awaitable[T]]) -> T:
        """Do one call's work in the caller's notebook, under one deadline."""
        try:
            return await work(await self._open(caller))
        except GatewayError as error:
            if error.code == "unauthorized":
                self._identities.forget(caller)
            raise

    async def _open(self, caller: Caller) -> Notebook:
        try:
            zone = named_zone(caller.zone) if caller.zone else self.settings.memos_timezone
        except ValueError as error:
            raise GatewayError("invalid", f"The X-Timezone header is wrong: {error}.") from None
        deadline = Deadline(self.settings.timeout)
        user = await self._identities.user(caller, deadline)
        self._rate_limit.spend(user)
        await self.feeds.follow(user, caller.token)
        reader = Reader(self.instance, caller.token, user, deadline)
        revisions = Revisions(self.cache.store, caller.key)
        reads = Reads(reader, self.cache, self._mirrors, caller, revisions)
        return Notebook(user, zone, self.settings, reads, Writes(reader, self.cache, revisions), reader)

    async def close(self) -> None:
        await self.feeds.close()
        await self._identities.close()
        await self.cache.close()
        await self._mirrors.close()
        await self.instance.client.close()
