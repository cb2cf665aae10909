"""What Memos' failures mean, and which of them deserve another try."""

import asyncio
import math
import random
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from enum import Enum, auto

from service.errors import GatewayError
from service.memos.deadline import Deadline
from service.memos.models import Json

ATTEMPTS = 3
SUPPORTED = "Memos 0.29.1 and 0.30.0 are supported"
_LONGEST_PAUSE = 10


class Fate(Enum):
    """What became of a failed request."""

    NOT_RUN = auto()
    ENDED = auto()
    """Memos is done with it, and may have stored it before it failed."""
    UNKNOWN = auto()
    """Memos may have stored it, or may yet."""


class TransientError(GatewayError):
    """A failure that may pass."""

    def __init__(self, message: str, fate: Fate, retry_after: float | None = None) -> None:
        super().__init__("unavailable" if retry_after is None else "rate_limited", message)
        self.fate = fate
        self.retry_after = retry_after

    async def pause(self, attempt: int, deadline: Deadline) -> None:
        """Wait before another try, or raise this failure if there is to be none. Attempts count from 1."""
        wait = self.retry_after or 0.1 * 4 ** (attempt - 1) * random.uniform(0.75, 1.25)
        if attempt >= ATTEMPTS or wait > min(deadline.left, _LONGEST_PAUSE):
            raise self
        await asyncio.sleep(wait)


class RefusedError(GatewayError):
    """Memos understood the request and said no."""

    def __init__(self, status: int, reason: str) -> None:
        if status == 401:
            super().__init__("unauthorized", token_refused().message)
        else:
            super().__init__("invalid", f"Memos refused the request (HTTP {status}): {reason[:200]}")
        self.status = status
        self.said = status, reason


class NotMemosError(GatewayError):
    """What answered is no Memos that the gateway can serve."""

    def __init__(self, cause: str, version: str | None = None) -> None:
        found = f"Found Memos {version}" if version else "No Memos version was found there"
        super().__init__("unavailable", f"MEMOS_URL {cause}. {found}; {SUPPORTED}.")
        self.cause = cause


def token_refused() -> GatewayError:
    return GatewayError(
        "unauthorized",
        "Memos refused the access token: it is mistyped, expired or revoked. "
        "Create a new one in Memos under Settings, and put it in this server's entry in your MCP client.",
    )


def renamed() -> GatewayError:
    return GatewayError("unavailable", "Your Memos user name has just changed. Try again in a few seconds.")


def throttled(seconds: float) -> TransientError:
    message = f"Memos is limiting requests. Try again in {math.ceil(seconds)} s."
    return TransientError(message, Fate.NOT_RUN, seconds)


def _retry_after(header: str) -> float:
    try:
        seconds = int(header) if header.isdigit() else parsedate_to_datetime(header).timestamp() - time.time()
    except ValueError:
        seconds = 1
    return min(max(seconds, 0.1), 3600)


def of_reply(status: int, headers: Mapping[str, str], body: Json | None) -> GatewayError:
    """The failure that a reply stands for. `body` is None unless it was a JSON object."""
    if status == 429:
        return throttled(_retry_after(headers.get("Retry-After", "")))
    if status == 413:
        return GatewayError("too_large", "A proxy in front of Memos refused the request as too large (HTTP 413).")
    from_memos = body is not None and "message" in body
    if status >= 500 and status != 501:
        # Memos' own message is left out, as it can hold SQL. A proxy's error says nothing of what Memos is doing.
        fate = Fate.ENDED if from_memos and status == 500 else Fate.UNKNOWN
        fault = TransientError(f"Memos failed with HTTP {status}. Try again shortly, or see its log.", fate)
        fault.said = (status, str(body["message"])) if body and fate is Fate.ENDED else None
        return fault
    if 300 <= status < 400:
        target = headers.get("Location", "").partition("?")[0].partition("/api/v1")[0][:200]
        return NotMemosError(f"redirects to {target!r}, where the token is not sent; set it to Memos' own address")
    if body is not None and from_memos and status >= 400:
        return RefusedError(status, str(body["message"]))
    what = "an HTML page" if "html" in headers.get("Content-Type", "") else "something else"
    return NotMemosError(f"answers with {what} (HTTP {status}) in place of Memos' API; check its host and path")
