"""What is true of a Memos instance whoever asks: its version, address and limits, and whose a token is."""

import re
import time
from contextlib import suppress
from typing import NamedTuple

import metrics
from service.errors import GatewayError
from service.memos import faults
from service.memos.client import Client
from service.memos.deadline import Deadline
from service.memos.faults import NotMemosError, RefusedError
from service.memos.lanes import Place
from service.memos.models import MIN_SIZE_LIMIT, Json
from service.memos.request import Request

TOO_OLD = "is a Memos too old to serve, or not Memos; upgrade it, or check the host and path"
_PROFILE_SECONDS = 300


class Profile(NamedTuple):
    version: str
    url: str
    """The instance URL that the admin set, or ""."""


def _profile(body: Json) -> Profile:
    return Profile(str(body.get("profile", body)["version"])[:40], body.get("instanceUrl", "").rstrip("/"))


def _username(body: Json) -> str:
    username: str = body["user"]["username"]
    # A Memos that names users by number cannot filter by creator.
    if body["user"]["name"] != f"users/{username}":
        raise NotMemosError(TOO_OLD)
    return username


def _size_limit(body: Json) -> int:
    return max(MIN_SIZE_LIMIT, int(body["memoRelatedSetting"].get("contentLengthLimit", 0)))


_ME = Request("auth_me", "GET", "/auth/me", _username)
_LIMIT = Request("get_settings", "GET", "/instance/settings/MEMO_RELATED", _size_limit)
# Where Memos gives its version, then where earlier ones did.
_PROFILES = [
    Request("get_profile", "GET", path, _profile) for path in ("/instance/profile", "/workspace/profile", "/status")
]


class Instance:
    def __init__(self, url: str) -> None:
        self.client = Client(url)
        self.typed_times = True
        """Whether filters take `timestamp(n)` and not a bare number: whichever last worked."""
        self._site = url
        self._site_expires = 0.0

    async def whose(self, token: str, deadline: Deadline, *, known: bool = True) -> str:
        """The name of the token's user, asked now. Tokens not yet `known` to work wait in a lane of their own."""
        if not re.fullmatch(r"[!-~]+", token):
            raise faults.token_refused()
        lanes = self.client.lanes
        try:
            return await self.client.read(
                _ME, token, deadline, Place(lanes.identity, token) if known else lanes.strangers
            )
        except RefusedError as refusal:
            if refusal.status == 401:
                metrics.REFUSED_TOKENS.inc()
            if refusal.status not in (400, 404, 501):
                raise
            raise await self.unusable(TOO_OLD, deadline) from None
        except NotMemosError as stranger:
            raise await self.unusable(stranger.cause, deadline) from None

    async def unusable(self, cause: str, deadline: Deadline) -> NotMemosError:
        """The error for an instance that cannot be served, with its version if that can be learnt."""
        for request in _PROFILES:
            with suppress(GatewayError):
                found = await self.client.send(request, None, deadline, self.client.lanes.strangers)
                return NotMemosError(cause, found.version)
        return NotMemosError(cause)

    async def profile(self, deadline: Deadline) -> Profile:
        return await self.client.send(_PROFILES[0], None, deadline, Place(self.client.lanes.identity))

    async def site(self, deadline: Deadline) -> str:
        """The base of links to memos. The last one known serves while Memos does not answer."""
        if time.monotonic() >= self._site_expires:
            with suppress(GatewayError):
                self._site = (await self.profile(Deadline(min(deadline.left / 4, 2)))).url or self.client.url
                self._site_expires = time.monotonic() + _PROFILE_SECONDS
        return self._site

    async def size_limit(self, token: str, deadline: Deadline) -> int:
        """The most bytes that a memo may hold."""
        return await self.client.read(_LIMIT, token, deadline, Place(self.client.lanes.identity, token))
