"""Uncached reads for one token during one call."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar
from urllib.parse import quote

from service.errors import GatewayError, quoted
from service.memos.deadline import Deadline
from service.memos.faults import RefusedError, renamed
from service.memos.filters import Listing
from service.memos.instance import TOO_OLD, Instance
from service.memos.lanes import Lane, Place
from service.memos.models import Attachment, Json, Memo, View
from service.memos.request import Request

T = TypeVar("T")


class Page(NamedTuple):
    memos: list[Memo]
    next_token: str


def _page(body: Json) -> Page:
    return Page([Memo.from_api(memo) for memo in body["memos"]], body.get("nextPageToken", ""))


def _views(key: str, body: Json) -> list[View]:
    return [View(view["title"], view["filter"]) for view in body.get(key, ())]


def _display_names(body: Json) -> dict[str, str]:
    return {user["username"]: user.get("displayName", "") for user in body["users"]}


@dataclass(frozen=True, slots=True, repr=False)
class Reader:
    instance: Instance
    token: str
    user: str
    deadline: Deadline
    lane: Lane | None = None
    """In place of the lane for callers' reads."""

    async def get(self, uid: str) -> Memo | None:
        """The memo, or None if it is missing or hidden from this token."""
        try:
            memo = await self.read(Request("get_memo", "GET", f"/memos/{uid}", Memo.from_api))
        except RefusedError as refusal:
            if refusal.status not in (403, 404):
                raise
            memo = None
        await self.confirm([memo] if memo else [])
        return memo

    async def page(self, listing: Listing, size: int, token: str = "") -> Page:
        # No way to write a time suits every Memos. Trying the other on a refusal also follows an upgrade.
        usual = self.instance.typed_times
        for typed in (usual, not usual) if listing.has_range else (usual,):
            params = {**listing.params(typed), "pageSize": str(size), "pageToken": token}
            try:
                page = await self.read(Request("list_memos", "GET", "/memos", _page, params))
            except RefusedError as refusal:
                if refusal.status != 400:
                    raise
                continue
            if listing.has_range:
                self.instance.typed_times = typed
            await self.confirm(page.memos)
            return page
        if listing.view:
            advice = "It may have been saved before an upgrade; edit it in Memos."
            raise GatewayError(
                "invalid", f"Memos refuses the filter of the view {quoted(listing.view.title)}. {advice}"
            )
        raise await self.instance.unusable(f"refuses the gateway's filters: it {TOO_OLD}", self.deadline)

    async def comments(self, uid: str) -> list[Memo]:
        """A memo's comments, newest first."""
        comments: list[Memo] = []
        params = {"pageSize": "1000", "pageToken": ""}
        while True:
            page = await self.read(Request("list_comments", "GET", f"/memos/{uid}/comments", _page, params))
            await self.confirm(page.memos)
            comments += page.memos
            if not page.next_token:
                return comments
            params["pageToken"] = page.next_token

    async def views(self) -> list[View]:
        for route, key in (("shortcuts", "shortcuts"), ("views", "memoViews")):  # the second from Memos 0.31
            try:
                return await self.read(
                    Request("list_views", "GET", f"/users/{quote(self.user)}/{route}", partial(_views, key))
                )
            except RefusedError as refusal:
                await self.confirm()
                if refusal.status != 404:
                    raise
        return []

    async def display_names(self, usernames: Sequence[str]) -> dict[str, str]:
        """Of those of the users that exist."""
        names: dict[str, str] = {}
        for start in range(0, len(usernames), 100):
            body = {"usernames": usernames[start : start + 100]}
            names |= await self.read(Request("get_users", "POST", "/users:batchGet", _display_names, body=body))
        return names

    async def download(self, file: Attachment, most: int) -> bytes:
        """The first `most` bytes of a file."""
        path = f"/attachments/{quote(file.uid, safe='')}/file"  # Memos wants a name there, but any will do
        return await self.read(Request("download", "GET", path, lambda body: body["bytes"], download=most))

    async def read(self, request: Request[T]) -> T:
        client = self.instance.client
        return await client.read(request, self.token, self.deadline, Place(self.lane or client.lanes.reads, self.user))

    async def confirm(self, memos: Sequence[Memo] = ()) -> None:
        """Memos answers a dead token as it would a stranger, so only a private memo proves that this one lives."""
        if any(memo.visibility == "PRIVATE" and memo.creator == self.user for memo in memos):
            return
        if await self.instance.whose(self.token, self.deadline) != self.user:
            raise renamed()
