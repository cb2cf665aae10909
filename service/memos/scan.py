"""Walking through a listing in a total order: by time, then by uid.

Memos pages by offset, which skips a memo whenever an earlier one is deleted. A scan instead narrows the time range
from one request to the next, and hands out a second only when it has all of that second's memos.
"""

from collections.abc import AsyncIterator, Sequence
from dataclasses import replace

from service.memos.filters import Listing
from service.memos.models import Memo
from service.memos.reader import Reader

MAX_PAGE = 1000
_GROWTH = 8

Position = tuple[int, str]


class OutOfTimeError(Exception):
    """The scan stopped early enough for its call to answer with what it has. All up to the last memo was seen."""


def position(listing: Listing, memo: Memo) -> Position:
    return listing.time_of(memo), memo.uid


def follows(listing: Listing, this: Position, other: Position) -> bool:
    return this < other if listing.descending else this > other


def _from(listing: Listing, second: int) -> Listing:
    """What is left of the listing from that second on."""
    if listing.descending:
        return replace(listing, last=second if listing.last is None else min(second, listing.last))
    return replace(listing, first=second if listing.first is None else max(second, listing.first))


async def _crowded_second(reader: Reader, listing: Listing, second: int) -> list[Memo]:
    """All of a second that holds more than a page, for which offsets are the only way.

    A pass skips a memo only if one that it has already read goes, so it is whole if the next pass still has them all.
    """
    listing = replace(listing, first=second, last=second)
    earlier: dict[str, Memo] | None = None
    while True:
        found: dict[str, Memo] = {}
        token = ""
        while True:
            memos, token = await reader.page(listing, MAX_PAGE, token)
            found.update((memo.uid, memo) for memo in memos)
            if not token:
                break
        if earlier is not None and earlier.keys() <= found.keys():
            return list(found.values())
        earlier = found


async def _walk(reader: Reader, listing: Listing, after: Position | None, size: int) -> AsyncIterator[Memo]:
    if after:
        listing = _from(listing, after[0])
    advanced = False
    while True:
        if advanced and reader.deadline.left < reader.deadline.seconds / 3:
            raise OutOfTimeError
        memos, more = await reader.page(listing, size)
        while more and not memos:  # Memos drops the memos of deleted users after it has cut the page
            memos, more = await reader.page(listing, size, more)
        if more:
            edge = listing.time_of(memos[-1])
            memos = [memo for memo in memos if listing.time_of(memo) != edge]
            if not memos and size == MAX_PAGE:
                memos = await _crowded_second(reader, listing, edge)
                edge += -1 if listing.descending else 1
            size = min(size * _GROWTH, MAX_PAGE) if memos else MAX_PAGE
            listing = _from(listing, edge)
        for memo in sorted(memos, key=lambda memo: position(listing, memo), reverse=listing.descending):
            if after is None or follows(listing, position(listing, memo), after):
                advanced = True
                yield memo
        if not more:
            return


async def scan(
    reader: Reader, listings: Sequence[Listing], after: Position | None = None, size: int | None = None
) -> AsyncIterator[Memo]:
    """The memos of listings that share an order, merged, each once, from just past `after`.

    `size` is how many to ask for at first, if not the most. Raises OutOfTimeError as the deadline nears.
    """
    order = listings[0]
    pick = max if order.descending else min
    walks = [_walk(reader, listing, after, min(size or MAX_PAGE, MAX_PAGE)) for listing in listings]
    heads = {walk: memo for walk in walks if (memo := await anext(walk, None))}
    seen: set[str] = set()  # a memo that is archived or redated during the scan comes up again
    while heads:
        walk = pick(heads, key=lambda walk: position(order, heads[walk]))
        memo = heads.pop(walk)
        if memo.uid not in seen and order.creator in (None, memo.creator):
            seen.add(memo.uid)
            yield memo
        if following := await anext(walk, None):
            heads[walk] = following
