"""Writes that happen once, even when a reply is lost: each is read back before it is tried again."""

import asyncio
import itertools
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from service.errors import GatewayError
from service.memos.faults import Fate, NotMemosError, RefusedError, TransientError
from service.memos.lanes import Place
from service.memos.models import Changes, Json, Memo
from service.memos.reader import Reader
from service.memos.request import Request
from service.text.dates import iso

log = logging.getLogger(__name__)
T = TypeVar("T")
_READ_BACK_PAUSE = 0.5


class UnknownOutcomeError(GatewayError):
    def __init__(self, uid: str, cause: GatewayError) -> None:
        log.warning("The outcome of a write to memo %s is unknown.", uid)
        message = f"It is unknown whether this write was stored: call get with id {uid} before you repeat it."
        super().__init__("unavailable", f"{message} Cause: {cause.message}", uid=uid)


def not_found() -> GatewayError:
    """The same for a memo that is missing and one that is hidden."""
    return GatewayError("not_found", "There is no memo with that id. Find its uid with search.")


def _fields(changes: Changes) -> dict[str, tuple[str, object]]:
    """Each body key with its mask path and value. Memos erases a field that is in the mask but not in the body."""
    created, updated = (None if at is None else iso(at) for at in (changes.created, changes.updated))
    fields: dict[str, tuple[str, object]] = {
        "content": ("content", changes.content),
        "visibility": ("visibility", changes.visibility),
        "state": ("state", changes.state),
        "pinned": ("pinned", changes.pinned),
        "createTime": ("create_time", created),
        "updateTime": ("update_time", updated),
    }
    return {key: pair for key, pair in fields.items() if pair[1] is not None}


def _body(changes: Changes) -> Json:
    return {key: value for key, (_, value) in _fields(changes).items()}


@dataclass(frozen=True, slots=True)
class Writer:
    reader: Reader
    touched: set[str] = field(default_factory=set)
    """The memos that may have been changed."""
    sent: Json = field(default_factory=dict, repr=False)
    """The fields of all its requests."""

    async def create(self, uid: str, fields: Changes) -> Memo:
        """Store a memo with that content, visibility and creation time."""

        def stored(memo: Memo | None) -> Memo | None:
            return memo if memo and (memo.creator, memo.content) == (self.reader.user, fields.content) else None

        request = Request("create_memo", "POST", "/memos", Memo.from_api, {"memoId": uid}, _body(fields))
        return await self.once(uid, request, stored)

    async def update(self, old: Memo, changes: Changes, *, touch: bool = False) -> Memo:
        """Apply the changes to a memo just read. `touch` moves its update time to Memos' now."""

        def stored(memo: Memo | None) -> Memo | None:
            if memo is None:
                raise not_found()
            if changes.content is not None and memo.content not in (old.content, changes.content):
                raise GatewayError("conflict", "The memo was edited elsewhere during this write. Get it, and merge.")
            return None if changes.missing_from(memo) else memo

        mask = {path for path, _ in _fields(changes).values()} | ({"update_time"} if touch else set())
        params = {"updateMask": ",".join(sorted(mask))}
        request = Request("update_memo", "PATCH", f"/memos/{old.uid}", Memo.from_api, params, _body(changes))
        try:
            return await self.once(old.uid, request, stored)
        except RefusedError as refusal:
            raise (not_found() if refusal.status == 404 else refusal) from None

    async def delete(self, uid: str) -> None:
        def gone(memo: Memo | None) -> bool | None:
            return True if memo is None else None

        try:
            await self.once(uid, Request("delete_memo", "DELETE", f"/memos/{uid}", lambda _: True), gone)
        except RefusedError as refusal:
            # aiohttp repeats a DELETE whose connection broke, so the memo may be gone by our own hand.
            if refusal.status != 404:
                raise

    async def until(self, uid: str, request: Request[bool], holds: Callable[[Memo], bool]) -> None:
        """Send a write that makes something true of a memo. A refusal is no failure if that is true anyway."""

        def outcome(memo: Memo | None) -> bool | None:
            if memo is None:
                raise not_found()
            return holds(memo) or None

        try:
            await self.once(uid, request, outcome)
        except RefusedError:
            if not outcome(await self.reader.get(uid)):
                raise

    async def once(
        self, uid: str, request: Request[T], outcome: Callable[[Memo | None], T | None], *, touches: bool = True
    ) -> T:
        """Send a write until it is known to be stored. `outcome` gives its result if the memo read back shows it."""
        reader, client = self.reader, self.reader.instance.client
        place = Place(client.lanes.writes, reader.user)
        if touches:
            self.touched.add(uid)
        self.sent.update(request.body or {})
        pending = False  # whether an attempt could still be at work in Memos
        for attempt in itertools.count(1):
            try:
                # Half of the time is kept for finding out what became of it.
                return await client.send(request, reader.token, reader.deadline, place, share=0.5)
            except GatewayError as error:
                fault = _as_transient(error)
                if fault is None:
                    raise (UnknownOutcomeError(uid, error) if pending else error) from None
            pending |= fault.fate is Fate.UNKNOWN
            if pending or fault.fate is Fate.ENDED:
                result = outcome(await self._read_back(uid))
                if result is not None:
                    return result
            try:
                await fault.pause(attempt, reader.deadline)
            except TransientError:
                if pending:
                    raise UnknownOutcomeError(uid, fault) from None
                raise GatewayError(fault.code, f"{fault.message} The write was not stored.") from None
        raise AssertionError("unreachable")

    async def _read_back(self, uid: str) -> Memo | None:
        """Keeps asking until the deadline: a caller who is told "unknown" may well write a second copy."""
        while True:
            try:
                return await self.reader.get(uid)
            except GatewayError as error:
                if not isinstance(error, TransientError) or self.reader.deadline.left <= _READ_BACK_PAUSE:
                    raise UnknownOutcomeError(uid, error) from None
            await asyncio.sleep(_READ_BACK_PAUSE)


def _as_transient(error: GatewayError) -> TransientError | None:
    """The error as one that calls for reading back or another try, or None if it is a plain refusal."""
    if isinstance(error, TransientError):
        return error
    if isinstance(error, NotMemosError) or (isinstance(error, RefusedError) and error.status == 409):
        # A garbled reply may hide a success, and a taken id is an earlier attempt's.
        return TransientError(error.message, Fate.ENDED)
    return None
