"""Memos' change feed, for one token."""

import asyncio
from collections.abc import AsyncGenerator

import orjson

from service.memos.client import Client
from service.memos.models import UID

CONNECT_SECONDS = 5
SILENCE_SECONDS = 75
"""Memos sends a heartbeat every 30 s."""
_MAX_LINE = 2**16


class FeedError(Exception):
    """The feed cannot be had, or has broken."""


def _uids(data: bytes) -> set[str] | None:
    """The memos that an event is about, or None if it does not say."""
    try:
        event = orjson.loads(data)
        names = [event["name"], *filter(None, [event.get("parent")])]
        uids = {name.removeprefix("memos/") for name in names}
        known = event["type"].startswith(("memo.", "reaction."))
    except (orjson.JSONDecodeError, KeyError, TypeError, AttributeError):
        return None
    return uids if known and all(map(UID.fullmatch, uids)) else None


async def follow(client: Client, token: str) -> AsyncGenerator[set[str] | None]:
    """An empty set once the feed is live, then the uids of each burst of events: None where any memo may have changed.

    Never ends but with FeedError.
    """
    live, rest = False, b""
    try:
        # It takes no slot in a lane, as it costs Memos nothing while it waits.
        async with client.wire.stream("/sse", token, CONNECT_SECONDS) as response:
            if response.status != 200 or response.content_type != "text/event-stream":
                raise FeedError(f"it is answered with HTTP {response.status} and {response.content_type[:40]}")
            while len(rest) < _MAX_LINE:
                async with asyncio.timeout(SILENCE_SECONDS if live else CONNECT_SECONDS):
                    chunk = await response.content.readany()
                if not chunk:
                    break
                if not live:
                    live = True
                    yield set()
                *lines, rest = (rest + chunk).split(b"\n")
                if events := [_uids(line[5:]) for line in lines if line.startswith(b"data:")]:
                    yield None if None in events else set().union(*filter(None, events))
    except TimeoutError:
        raise FeedError("it is silent, as when a proxy buffers it") from None
    except ConnectionError:
        pass
    raise FeedError("the connection broke")
