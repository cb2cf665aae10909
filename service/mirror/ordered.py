"""Unranked searches on the mirror, in the same order as a scan of Memos."""

from collections.abc import Iterable, Iterator
from functools import partial

from service.memos.models import Memo
from service.memos.scan import position
from service.memos.search import Search
from service.mirror.index import admitted, all_of, between
from service.mirror.records import Records
from service.text import words

_GROWTH = 8


def _holding(records: Records, search: Search, numbers: Iterable[int]) -> list[Memo]:
    return [memo for memo in map(records.memos.__getitem__, numbers) if words.holds_all(memo.content, search.terms)]


def _in_order(search: Search, memos: list[Memo]) -> Iterator[Memo]:
    """The index only narrows the candidates: each is checked as it is handed out."""
    order = search.order
    return filter(search.admits, sorted(memos, key=partial(position, order), reverse=order.descending))


def _gradually(records: Records, search: Search, start: int | None, size: int) -> Iterator[Memo]:
    """The matches from that second on. As in a scan, a second is handed out only when all of it is at hand."""
    index, descending, query = records.index, search.order.descending, admitted(search)
    while True:
        rest = between(search.by, *((None, start) if descending else (start, None)))
        hits = index.by_time(all_of(query, rest), search.by, descending, size)
        edge = int(hits[-1][0]) if len(hits) == size else None
        yield from _in_order(search, _holding(records, search, (number for at, number in hits if at != edge)))
        if edge is None:
            return
        second = index.every(all_of(query, between(search.by, edge, edge)))
        yield from _in_order(search, _holding(records, search, second))
        start, size = edge + (-1 if descending else 1), size * _GROWTH


def _all_holding(records: Records, search: Search) -> list[Memo]:
    return _holding(records, search, records.index.every(admitted(search)))


def every(records: Records, search: Search) -> Iterator[Memo]:
    return _in_order(search, _all_holding(records, search))


def counted(records: Records, search: Search, start: int | None, size: int) -> tuple[int, Iterator[Memo]]:
    """How many match, and at least those from that second on, of which about `size` are wanted."""
    if not search.terms:
        return records.index.count(admitted(search)), _gradually(records, search, start, size)
    memos = _all_holding(records, search)  # counting must read them all anyway
    return len(memos), _in_order(search, memos)
