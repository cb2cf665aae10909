"""Unranked searches on the mirror, in the same order as a scan of Memos."""

from collections.abc import Iterable, Iterator
from operator import attrgetter

from service.memos.models import Memo
from service.memos.search import Search
from service.mirror.index import admitted, all_of, between
from service.mirror.records import Records
from service.text import words

_GROWTH = 8


def _in_order(records: Records, search: Search, numbers: Iterable[int]) -> list[Memo]:
    """Of memos that the index has admitted, those that hold the terms."""
    memos = [memo for memo in map(records.memos.__getitem__, numbers) if words.holds_all(memo.content, search.terms)]
    return sorted(memos, key=attrgetter(search.by, "uid"), reverse=search.order.descending)


def gradually(records: Records, search: Search, start: int | None, size: int) -> Iterator[Memo]:
    """The matches from that second on. As in a scan, a second is handed out only when all of it is at hand."""
    index, descending, query = records.index, search.order.descending, admitted(search)
    while True:
        rest = between(search.by, *((None, start) if descending else (start, None)))
        hits = index.by_time(all_of(query, rest), search.by, descending, size)
        edge = int(hits[-1][0]) if len(hits) == size else None
        yield from _in_order(records, search, (number for at, number in hits if at != edge))
        if edge is None:
            return
        yield from _in_order(records, search, index.every(all_of(query, between(search.by, edge, edge))))
        start, size = edge + (-1 if descending else 1), size * _GROWTH


def every(records: Records, search: Search) -> list[Memo]:
    """All matches at once, which is quicker than a page at a time where most memos' texts must be read anyway."""
    return _in_order(records, search, records.index.every(admitted(search)))


def count(records: Records, search: Search) -> int:
    return len(every(records, search)) if search.terms else records.index.count(admitted(search))
