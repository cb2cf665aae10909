"""A search as one value, and what it means for a memo to match it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from service.memos.filters import Listing
from service.memos.models import Memo, State, View
from service.text import tags, words

ANYONE = "*"
Sort = Literal["relevance", "newest", "oldest", "updated"]


def labels(memo: Memo) -> set[str]:
    """All that a search can ask of a memo, apart from its times and its text."""
    held = {f"#{tag}" for tag in tags.keys_with_ancestors(memo.tags)}
    held.update((f"state:{memo.state}", f"visibility:{memo.visibility}"))
    if memo.pinned:
        held.add("pinned")
    if memo.has_open_tasks:
        held.add("tasks")
    if memo.attachments:
        held.add("files")
    return held


class Clause(NamedTuple):
    """That a memo has one of these labels, or that it has none."""

    wanted: bool
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Search:
    """Conditions, all of which must hold, and an order. Terms are folded and tags are keys; None is "either"."""

    terms: tuple[str, ...] = ()
    all_tags: tuple[str, ...] = ()
    any_tags: tuple[str, ...] = ()
    no_tags: tuple[str, ...] = ()
    first: int | None = None
    last: int | None = None
    visibility: tuple[str, ...] = ()
    states: tuple[State, ...] = ("NORMAL",)
    pinned: bool | None = None
    open_tasks: bool | None = None
    files: bool | None = None
    sort: Sort = "newest"
    question: str = ""
    """The query as typed, when the order is by relevance. A ranking goes by this in place of `terms`."""
    scope: tuple[str, ...] = field(default=(), repr=False)  # no part of a page token: the cache key has it
    """Tags, one of which a memo needs to exist at all for this caller."""
    author: str | None = None
    """Another user, or ANYONE. None is the caller."""
    view: View | None = None
    """A condition that only Memos can test."""

    @property
    def is_own(self) -> bool:
        """Whether a mirror of the caller's memos can answer it."""
        return self.author is None and self.view is None

    @property
    def by(self) -> Literal["created", "updated"]:
        return "updated" if self.sort == "updated" else "created"

    @property
    def order(self) -> Listing:
        return Listing(None, by=self.by, descending=self.sort != "oldest")

    @cached_property
    def clauses(self) -> list[Clause]:
        flags = {"pinned": self.pinned, "tasks": self.open_tasks, "files": self.files}
        clauses = [
            Clause(True, tuple(f"state:{state}" for state in self.states)),
            Clause(True, tuple(f"visibility:{visibility}" for visibility in self.visibility)),
            *(Clause(wanted, (label,)) for label, wanted in flags.items() if wanted is not None),
            *(Clause(True, (f"#{tag}",)) for tag in self.all_tags),
            Clause(True, tuple(f"#{tag}" for tag in self.any_tags)),
            Clause(True, tuple(f"#{tag}" for tag in self.scope)),
            Clause(False, tuple(f"#{tag}" for tag in self.no_tags)),
        ]
        return [clause for clause in clauses if clause.labels]

    def admits(self, memo: Memo) -> bool:
        """Whether the memo meets every condition but the query."""
        at, held = getattr(memo, self.by), labels(memo)
        return (
            (self.first is None or at >= self.first)
            and (self.last is None or at <= self.last)
            and all(wanted != held.isdisjoint(some) for wanted, some in self.clauses)
        )

    def matches(self, memo: Memo) -> bool:
        """The only test of an unranked result. What Memos or an index is asked just narrows the candidates."""
        return words.holds_all(memo.content, self.terms) and self.admits(memo)

    def listings(self, user: str) -> list[Listing]:
        listing = replace(
            self.order,
            creator=None if self.author == ANYONE else self.author or user,
            view=self.view,
            first=self.first,
            last=self.last,
            visibility=self.visibility,
            only_pinned=self.pinned is True,
            only_open_tasks=self.open_tasks is True,
            all_texts=(*self.terms, *(f"#{tag}" for tag in self.all_tags)),
            any_texts=tuple(f"#{tag}" for tag in self.any_tags or self.scope),
        )
        return [replace(listing, state=state) for state in self.states]
