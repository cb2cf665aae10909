"""Which texts a token knows, so that it never overwrites one that it has not seen."""

import hashlib

from cache import Store
from service.errors import GatewayError
from service.memos.models import Memo


def rev(memo: Memo) -> str:
    """A hash of the memo's text."""
    return hashlib.blake2b(memo.content.encode(), digest_size=6).hexdigest()


class Revisions:
    def __init__(self, store: Store, caller_key: str) -> None:
        self._store = store
        self._caller_key = caller_key

    def _key(self, memo: Memo) -> str:
        return hashlib.blake2b(f"{self._caller_key} {memo.uid} {rev(memo)}".encode(), digest_size=16).hexdigest()

    async def shown(self, memo: Memo) -> None:
        """Record that the token was given, or itself sent, this whole text."""
        await self._store.mark(self._key(memo))

    async def knows(self, memo: Memo) -> bool:
        return await self._store.is_marked(self._key(memo))

    async def require(self, current: Memo, claimed: str | None) -> None:
        """Refuse unless the caller knows the current text: by its `rev` if they give one, else by the record."""
        if claimed is not None:
            if claimed == rev(current):
                return
            problem = "The memo's text has changed since that rev."
        elif await self.knows(current):
            return
        else:
            problem = "The memo holds text that you have not read in full."
        await self.shown(current)
        raise GatewayError(
            "conflict",
            f"{problem} Nothing was changed. Merge your change into the content given here, "
            "and update again with this rev.",
            content=current.content,
            rev=rev(current),
        )
