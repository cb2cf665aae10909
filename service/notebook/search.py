"""One page of a search: ranked or in date order from the mirror, or in date order from a scan of Memos."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple, Self

import orjson

from service.memos.models import Memo
from service.memos.reader import Reader
from service.memos.scan import OutOfTimeError, Position, follows, position, scan
from service.memos.search import Search
from service.mirror import ordered, question
from service.mirror.passages import Passages
from service.mirror.ranking import Ranked, Ranking
from service.mirror.records import Records
from service.notebook import page_tokens
from service.notebook.agenda import Item
from service.notebook.page_tokens import Slice
from service.text.excerpt import excerpt

MAX_RANKED = 10_000
_FIRST_DEPTH = 120  # more than any one page
_SLACK = 10  # beyond the page, so that one request usually also shows where its last second ends


class Hit(NamedTuple):
    memo: Memo
    snippet: str | None
    """None where the whole text is to be shown."""
    partial: bool = False


class Order(NamedTuple):
    """A ranking as far as it has been worked out. Later pages slice it, whatever has changed since."""

    ranked: list[Ranked]
    complete: bool

    def pack(self) -> bytes:
        return orjson.dumps([list(map(tuple, self.ranked)), self.complete])

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        ranked, complete = orjson.loads(packed)
        return cls(list(map(Ranked._make, ranked)), complete)


@dataclass
class Found:
    hits: list[Hit]
    next_token: str | None = None
    total: int | None = None
    archived: int | None = None
    corrected: dict[str, list[str]] = field(default_factory=dict)
    unranked: bool = False
    """Whether relevance was asked for, and date order given."""
    stopped_at: int | None = None
    """The time that a scan had reached when it ran out of time."""
    lacks_comments: bool = False
    ranking_cut: bool = False
    due: list[Item] = field(default_factory=list)
    due_stopped_at: int | None = None
    to_keep: tuple[str, bytes] | None = None
    """The name and form of the Order that `next_token` points into."""


def _in_date_order(search: Search, memos: list[Memo], size: int) -> Found:
    """`memos` has one more than the page if there is a next one."""
    found = Found([Hit(memo, excerpt(memo.content, search.terms)) for memo in memos[:size]])
    found.unranked = search.sort == "relevance"
    if len(memos) > size:
        found.next_token = page_tokens.write(search, position(search.order, memos[size - 1]))
    return found


async def scanned(reader: Reader, search: Search, size: int, after: Position | None) -> Found:
    listings = search.listings(reader.user)
    memos: list[Memo] = []
    try:
        async for memo in scan(reader, listings, after, size + _SLACK):
            after = position(listings[0], memo)
            if search.matches(memo):
                memos.append(memo)
                if len(memos) > size:
                    break
    except OutOfTimeError:
        assert after is not None
        found = _in_date_order(search, memos, size)
        found.next_token, found.stopped_at = page_tokens.write(search, after), after[0]
        return found
    return _in_date_order(search, memos, size)


async def scan_all(reader: Reader, search: Search, take: Callable[[Memo], object]) -> int | None:
    """Gives `take` every match. Returns the time that the scan had reached, if it ran out of time."""
    reached = None
    try:
        async for memo in scan(reader, search.listings(reader.user)):
            reached = getattr(memo, search.by)
            if search.matches(memo):
                take(memo)
    except OutOfTimeError:
        return reached
    return None


def listed(records: Records, search: Search, size: int, after: Position | None) -> Found:
    order = search.order
    total, matches = ordered.counted(records, search, after[0] if after else None, size + 3)
    rest = (memo for memo in matches if after is None or follows(order, position(order, memo), after))
    found = _in_date_order(search, list(islice(rest, size + 1)), size)
    found.total = total
    if "ARCHIVED" not in search.states:
        found.archived = ordered.counted(records, replace(search, states=("ARCHIVED",)), None, size)[0]
    return found


def _name(packed: bytes) -> str:
    return hashlib.blake2b(packed, digest_size=6).hexdigest()


def _deepened(order: Order, ranking: Ranking, depth: int) -> Order:
    known, top = {each.uid for each in order.ranked}, ranking.top(depth)
    return Order(order.ranked + [each for each in top if each.uid not in known], len(top) < depth)


def ranked(records: Records, search: Search, size: int, start: Slice | None, kept: bytes | None) -> Found:
    """`kept` is the Order that `start` points into, if it has not expired."""
    records = records.within(search.scope)
    asked = question.read(search.question, records)
    ranking = Ranking(records, search, asked)
    order = Order.unpack(kept) if kept else _deepened(Order([], False), ranking, _FIRST_DEPTH)
    if start and not kept and _name(order.pack()) != start.ranking:
        raise page_tokens.expired()
    offset = start.offset if start else 0
    if offset + size >= len(order.ranked) and not order.complete and len(order.ranked) < MAX_RANKED:
        order = _deepened(order, ranking, min(8 * len(order.ranked), MAX_RANKED))
    passages = Passages(records, asked)
    found = Found([], total=ranking.count(), corrected=asked.corrected)
    while offset < len(order.ranked) and len(found.hits) < size:
        hit = ranking.recheck(order.ranked[offset].uid) if kept else order.ranked[offset]
        offset += 1
        if hit and (memo := records.get(hit.uid)) and search.admits(memo):
            found.hits.append(Hit(memo, passages.snippet(memo), hit.partial))
    if offset < len(order.ranked):
        found.to_keep = _name(packed := order.pack()), packed
        found.next_token = page_tokens.write(search, Slice(found.to_keep[0], offset))
    else:
        found.ranking_cut = not order.complete
    if "ARCHIVED" not in search.states:
        found.archived = ranking.count(archived=True)
    return found
