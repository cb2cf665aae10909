"""Filters for Memos' list call, made only of forms that no version or database gets wrong.

A filter may let too much through, never too little: what Memos returns is checked again.
"""

import re
from dataclasses import dataclass
from typing import Literal

import orjson

from service.memos.models import Memo, State, View

# Case rules for anything but ASCII vary by database, % _ and \ can be wildcards, and only some fold ß to ss.
_UNSAFE = re.compile(r"[^a-z0-9#/.:@=+-]+|ss+")
# Proxies often refuse URLs over 8 KB.
_MAX_NEEDLE = 40
_MAX_NEEDLES = 8
_MAX_CHOICES = 16


def has_constant(cel: str) -> bool:
    """Whether a filter has `|| true` or the like, for which Memos shifts its SQL parameters and gives wrong rows."""
    code = re.sub(r"\"(?:\\.|[^\"\\])*\"|'(?:\\.|[^'\\])*'|\s+", "", cel[:100_000])
    return re.search(r"(?:\|\||&&)[(!]*(?:true|false)\b|(?<![\w=])(?:true|false)\)*(?:\|\||&&)", code) is not None


def _literal(value: object) -> str:
    return orjson.dumps(value).decode()


def _needle(folded: str) -> str:
    return max(_UNSAFE.split(folded), key=len)[:_MAX_NEEDLE]


def _contains(needle: str) -> str:
    return f"content.contains({_literal(needle)})"


@dataclass(frozen=True, slots=True)
class Listing:
    """Some of one user's memos, or of all that the caller sees, in the order of one of their times."""

    creator: str | None
    state: State = "NORMAL"
    by: Literal["created", "updated"] = "created"
    descending: bool = False
    first: int | None = None
    last: int | None = None
    """With `first`, the range of that time, inclusive."""
    visibility: tuple[str, ...] = ()
    only_pinned: bool = False
    only_open_tasks: bool = False
    all_texts: tuple[str, ...] = ()
    any_texts: tuple[str, ...] = ()
    """Like `all_texts`, case-folded."""
    view: View | None = None

    def time_of(self, memo: Memo) -> int:
        return memo.created if self.by == "created" else memo.updated

    @property
    def has_range(self) -> bool:
        return self.first is not None or self.last is not None

    def params(self, typed_times: bool) -> dict[str, str]:
        clauses = [f"creator == {_literal('users/' + self.creator)}"] if self.creator else []
        for comparison, bound in ((">=", self.first), ("<=", self.last)):
            if bound is not None:
                clauses.append(f"{self.by}_ts {comparison} {f'timestamp({bound})' if typed_times else bound}")
        if self.visibility:
            clauses.append(f"visibility in {_literal(self.visibility)}")
        if self.only_pinned:
            clauses.append("pinned")
        if self.only_open_tasks:
            clauses.append("has_incomplete_tasks")
        needles = sorted(filter(None, map(_needle, self.all_texts)), key=len, reverse=True)
        clauses += map(_contains, needles[:_MAX_NEEDLES])
        choices = list(map(_needle, self.any_texts))
        if 0 < len(choices) <= _MAX_CHOICES and all(choices):
            clauses.append(f"({' || '.join(map(_contains, choices))})")
        if self.view:
            clauses.append(f"({self.view.filter}\n)")  # it may end in a comment
        order = f"{'create_time' if self.by == 'created' else 'update_time'} {'desc' if self.descending else 'asc'}"
        return {"filter": " && ".join(clauses), "orderBy": order, "state": self.state}
