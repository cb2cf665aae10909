"""The tasks across a caller's memos."""

import re
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from service.memos.models import Memo
from service.memos.scan import Position
from service.text.tasks import Task

_DONE = re.compile(r"\[[xX]\]")


class Item(NamedTuple):
    place: Position
    """Earliest due first, then the newest memo, then the order in the memo."""
    memo: Memo
    task: Task


def may_be_due(memo: Memo, day: date) -> bool:
    """A test that spares most memos the parser."""
    return (
        str(day.year) in memo.content
        and re.search(rf"{day.year}[-/]0?{day.month}[-/]0?{day.day}", memo.content) is not None
    )


def items(memos: Iterable[Memo], done: bool) -> list[Item]:
    found = [
        Item(((task.due or date.max).toordinal(), f"{10**12 - memo.created:013}-{memo.uid}-{number:05}"), memo, task)
        for memo in memos
        if (_DONE.search(memo.content) if done else memo.has_open_tasks)
        for number, task in enumerate(memo.tasks)
        if task.done == done and task.text
    ]
    return sorted(found, key=lambda item: item.place)
