"""Unranked searches on the mirror, in the same order as a scan of Memos."""

from collections.abc import Iterator
from dataclasses import replace

from service.memos.models import Memo
from service.memos.scan import Position, follows, position
from service.memos.search import Search
from service.mirror.index import admitted, all_of, between
from service.mirror.records import Records
from service.text import words

_GROWTH = 8


def matching(records: Records, search: Search, after: Position | None, size: int) -> Iterator[Memo]:
    """The matches past `after`. As in a scan, a second is handed out only when all of it is at hand."""
    index, order, query = records.index, search.listings("")[0], admitted(search)
    start = after[0] if after else None
    while True:
        rest = between(search.by, *((None, start) if order.descending else (start, None)))
        hits = index.by_time(all_of(query, rest), search.by, order.descending, size)
        numbers = {number for _, number in hits}
        if len(hits) == size:
            edge = int(hits[-1][0])
            numbers.update(index.every(all_of(query, between(search.by, edge, edge))))
            start = edge + (-1 if order.descending else 1)
        memos = filter(search.matches, map(records.memos.__getitem__, numbers))
        for memo in sorted(memos, key=lambda memo: position(order, memo), reverse=order.descending):
            if after is None or follows(order, position(order, memo), after):
                yield memo
        if len(hits) < size:
            return
        size *= _GROWTH


def count(records: Records, search: Search, *, archived: bool = False) -> int:
    query = admitted(replace(search, states=("ARCHIVED",)) if archived else search)
    if not search.terms:
        return records.index.count(query)
    return sum(words.holds_all(records.memos[number].content, search.terms) for number in records.index.every(query))
