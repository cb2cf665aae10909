"""One user's memos and comments, and the index that follows them."""

import copy
import itertools
import sys
from collections import Counter
from collections.abc import Callable
from typing import get_args

from service.memos.models import Memo, State
from service.memos.search import Search
from service.mirror.index import Document, Index, admitted
from service.text import tags

# Measured: a mirror's fixed cost, and a memo's beyond its text, which is held once as it is and once in the index.
_BASE_BYTES = 60_000
_MEMO_BYTES = 650
_TEXT_FACTOR = 2
_TASK_BYTES = 200


def _weight(*memos: Memo) -> int:
    return sum(
        _MEMO_BYTES * (1 + len(memo.attachments))
        + _TEXT_FACTOR * sys.getsizeof(memo.content)
        + (_TASK_BYTES * memo.content.count("] ") if memo.has_open_tasks else 0)
        for memo in memos
    )


class Records:
    def __init__(self) -> None:
        self.index = Index()
        self.bytes = _BASE_BYTES
        """An estimate."""
        self.tag_uses: Counter[tags.Use] = Counter()
        """Archived memos aside."""
        self.numbers: dict[str, int] = {}
        self.memos: dict[int, Memo] = {}
        self.comments: dict[str, list[Memo]] = {}
        self.parents: dict[str, str] = {}
        """The memo of each comment."""
        self.unindexed: set[int] = set()
        self._indexed_below = 0
        self._next = itertools.count()

    def within(self, scope: tuple[str, ...]) -> "Records":
        """For searching under a tag scope. Not even a spelling correction may come from a memo outside it."""
        if not scope:
            return self
        view = copy.copy(self)
        view.index = self.index.within(admitted(Search(states=get_args(State), scope=scope)))
        return view

    def get(self, uid: str) -> Memo | None:
        return self.memos.get(self.numbers.get(uid, -1))

    def put(self, memo: Memo) -> None:
        old = self.get(memo.uid)
        if memo == old:
            return
        if old is None:
            self.numbers[memo.uid] = next(self._next)
        else:
            self._count(old, -1)
        self.memos[self.numbers[memo.uid]] = memo
        self._count(memo, 1)
        if memo.uid in self.comments:
            self.put_comments(memo.uid, [each for each in self.comments[memo.uid] if each.uid in memo.comments])

    def put_comments(self, uid: str, comments: list[Memo]) -> None:
        old = self.comments.pop(uid, [])
        if comments:
            self.comments[uid] = comments
        if comments != old:
            self.bytes += _weight(*comments) - _weight(*old)
            self.unindexed.add(self.numbers[uid])

    def remove(self, uid: str) -> None:
        if (memo := self.get(uid)) is not None:
            self.put_comments(uid, [])
            self._count(memo, -1)
            del self.memos[self.numbers.pop(uid)]

    def _count(self, memo: Memo, sign: int) -> None:
        """Account for a memo that comes (1) or goes (-1)."""
        self.bytes += sign * _weight(memo)
        self.unindexed.add(self.numbers[memo.uid])
        if memo.state == "NORMAL":
            for use in tags.uses(memo.tags):
                self.tag_uses[use] += sign
                if not self.tag_uses[use]:
                    del self.tag_uses[use]
        for comment in memo.comments:
            if sign > 0:
                self.parents[comment] = memo.uid
            else:
                self.parents.pop(comment, None)

    def text(self, memo: Memo) -> str:
        """All that a ranked search looks at."""
        if not (memo.comments or memo.attachments):
            return memo.content
        comments = (comment.content for comment in self.comments.get(memo.uid, ()))
        return "\n".join((memo.content, *comments, *(file.filename for file in memo.attachments)))

    def indexing(self) -> Callable[[], None]:
        """The blocking work that brings the index up to the records as they are now."""
        numbers, self.unindexed = sorted(self.unindexed), set()
        removed = [number for number in numbers if number < self._indexed_below]
        self._indexed_below = max(self._indexed_below, numbers[-1] + 1)
        added = [Document(number, memo, self.text(memo)) for number in numbers if (memo := self.memos.get(number))]

        def work() -> None:
            self.index.write(removed, added)
            for document in added:
                if document.memo.has_open_tasks:
                    document.memo.tasks  # noqa: B018 - parsed now, so that no call has to parse them all

        return work
