"""What a cache needs from the place that holds its data."""

from collections.abc import Collection, Iterable
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

EVERYTHING = "*"
"""Among the names of what changed: anything may have."""
LOG_LENGTH = 256
MAX_NAMES = 64
MARK_SECONDS = 24 * 3600


class StoreDownError(Exception):
    """A shared store cannot be reached."""


class Slot(NamedTuple):
    """Where an entry goes."""

    owner: str
    key: str
    secret: bytes
    """32 bytes that only those who may read the entry know."""


class Change(NamedTuple):
    """A line of an owner's change log."""

    before: bytes
    after: bytes
    names: Collection[str]


def logged(names: Collection[str]) -> Collection[str]:
    return tuple(names) if len(names) <= MAX_NAMES else (EVERYTHING,)


def changed_between(log: Iterable[Change], since: bytes, current: bytes) -> set[str]:
    """What changed from one generation to another: EVERYTHING unless the log leads there without a gap."""
    names: set[str] = set()
    for change in log:
        if change.before == since:
            since = change.after
            names.update(change.names)
    return names if since == current else {EVERYTHING}


class Store(Protocol):
    """Entries, marks and locks. Any of its data may be evicted at any time.

    Each owner has a generation: a random value, never a counter, so that a lost one cannot come back.
    An entry counts only while the generation that it was filled under is the owner's current one.
    """

    name: str

    @property
    def available(self) -> bool: ...

    async def read(self, slot: Slot) -> tuple[bytes, bytes | None]:
        """The owner's generation, and the entry if it is current. Raises StoreDownError."""

    def write(self, slot: Slot, generation: bytes, value: bytes, ttl: float) -> None:
        """Keep, if possible and without waiting, a value that was computed after `read` gave this generation."""

    async def invalidate(self, owner: str, names: Collection[str]) -> None:
        """Replace the owner's generation and log what changed. A store that is down makes up for it on its return."""

    async def changes(self, owner: str, since: bytes) -> tuple[bytes, set[str]]:
        """The owner's generation, and what changed since an earlier one. Raises StoreDownError."""

    async def mark(self, key: str) -> None:
        """Remember a fact, if possible, for about a day, whatever is invalidated."""

    async def is_marked(self, key: str) -> bool:
        """Raises StoreDownError."""

    def lock(self, name: str, deadline: float) -> AbstractAsyncContextManager[None]:
        """Exclusive use of a name. Raises StoreDownError, or TimeoutError at `deadline` in the event loop's time."""
