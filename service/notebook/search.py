"""A search as one value, and the page that answers it."""

import base64
import hashlib
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import orjson

from service.errors import GatewayError
from service.memos.filters import Listing
from service.memos.models import Memo, State
from service.memos.reader import Reader
from service.memos.scan import OutOfTimeError, Position, position, scan
from service.text import tags, words

_SLACK = 10  # beyond the page, so that one request usually also shows where its last second ends


@dataclass(frozen=True, slots=True)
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
    sort: Literal["newest", "oldest", "updated"] = "newest"

    def matches(self, memo: Memo) -> bool:
        """The only test of a result. What Memos is asked just narrows the candidates."""
        at = memo.updated if self.sort == "updated" else memo.created
        return (
            memo.state in self.states
            and (self.first is None or at >= self.first)
            and (self.last is None or at <= self.last)
            and (not self.visibility or memo.visibility in self.visibility)
            and self.pinned in (None, memo.pinned)
            and self.open_tasks in (None, memo.has_open_tasks)
            and self.files in (None, bool(memo.attachments))
            and self._matches_tags(memo)
            and (not self.terms or words.holds_all(memo.content, self.terms))
        )

    def _matches_tags(self, memo: Memo) -> bool:
        if not (self.all_tags or self.any_tags or self.no_tags):
            return True
        held = tags.keys_with_ancestors(memo.tags)
        return (
            held.issuperset(self.all_tags)
            and held.isdisjoint(self.no_tags)
            and not (self.any_tags and held.isdisjoint(self.any_tags))
        )

    def listings(self, user: str) -> list[Listing]:
        listing = Listing(
            creator=user,
            by="updated" if self.sort == "updated" else "created",
            descending=self.sort != "oldest",
            first=self.first,
            last=self.last,
            visibility=self.visibility,
            only_pinned=self.pinned is True,
            only_open_tasks=self.open_tasks is True,
            all_texts=(*self.terms, *(f"#{tag}" for tag in self.all_tags)),
            any_texts=tuple(f"#{tag}" for tag in self.any_tags),
        )
        return [replace(listing, state=state) for state in self.states]

    def page_token(self, after: Position) -> str:
        """Names the last memo dealt with, and so stays right when others come and go."""
        place = f"{after[0]}:{after[1]}".encode()
        check = hashlib.blake2b(orjson.dumps(self) + place, digest_size=3).digest()
        return base64.urlsafe_b64encode(check + place).decode().rstrip("=")

    def position_in(self, token: str) -> Position:
        token = token.strip().rstrip("=")
        try:
            second, uid = base64.urlsafe_b64decode(token + "==")[3:].decode().split(":")
            if self.page_token(after := (int(second), uid)) == token:
                return after
        except ValueError:
            pass
        raise GatewayError(
            "invalid",
            "pageToken does not belong to this search. Send the nextPageToken exactly as given, "
            "with the same other arguments, or leave it out to start again.",
        )


class Found(NamedTuple):
    memos: list[Memo]
    next_token: str | None
    stopped_at: int | None = None
    """The time that the search had reached when it ran out of time."""


async def find(reader: Reader, search: Search, size: int, after: Position | None) -> Found:
    """One page of a search, by scanning Memos."""
    listings = search.listings(reader.user)
    memos: list[Memo] = []
    try:
        async for memo in scan(reader, listings, after, size + _SLACK):
            if search.matches(memo):
                if len(memos) == size:
                    return Found(memos, search.page_token(position(listings[0], memos[-1])))
                memos.append(memo)
            after = position(listings[0], memo)
    except OutOfTimeError:
        assert after is not None
        return Found(memos, search.page_token(after), after[0])
    return Found(memos, None)
