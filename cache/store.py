"""What a cache needs from the place that holds its data."""

from contextlib import AbstractAsyncContextManager
from typing import Protocol


class Store(Protocol):
    """Entries, marks and locks. Any entry, mark or generation may be evicted at any time.

    Each owner has a generation: a random value, never a counter, so that a lost one cannot come back.
    An entry counts only while the generation that it was filled under is the owner's current one.
    """

    name: str

    async def read(self, owner: str, key: str) -> tuple[bytes, bytes | None]:
        """The owner's generation, and the entry if it is current."""

    async def write(self, key: str, generation: bytes, value: bytes, ttl: float) -> None:
        """Keep a value that was computed after `read` gave this generation."""

    async def invalidate(self, owner: str) -> None:
        """Replace the owner's generation."""

    async def mark(self, key: str) -> None:
        """Remember a fact for about a day, whatever is invalidated."""

    async def is_marked(self, key: str) -> bool: ...

    def lock(self, name: str, deadline: float) -> AbstractAsyncContextManager[None]:
        """Exclusive use of a name. Raises TimeoutError if it is not free by `deadline`, in the event loop's time."""
