"""Page tokens. Each is tied to its search, and stays right when memos come and go."""

import base64
import hashlib
from typing import NamedTuple

from service.errors import GatewayError
from service.memos.scan import Position


class Slice(NamedTuple):
    """A place in a ranking that was kept."""

    ranking: str
    offset: int


Cursor = Position | Slice
"""In date order, the last memo dealt with."""


def write(search: object, cursor: Cursor) -> str:
    place = f"{cursor.offset}/{cursor.ranking}" if isinstance(cursor, Slice) else f"{cursor[0]}:{cursor[1]}"
    check = hashlib.blake2b(f"{repr(search).lower()}{place}".encode(), digest_size=3).digest()
    return base64.urlsafe_b64encode(check + place.encode()).decode().rstrip("=")


def read(search: object, token: str) -> Cursor:
    token = token.strip().rstrip("=")
    try:
        place = base64.urlsafe_b64decode(token + "==")[3:].decode()
        number, name = place.replace("/", ":").split(":")
        cursor = Slice(name, abs(int(number))) if "/" in place else (int(number), name)
        if write(search, cursor) == token:
            return cursor
    except ValueError:
        pass
    raise GatewayError(
        "invalid",
        "pageToken does not belong to this search. Send the nextPageToken exactly as given, "
        "with the same other arguments, or leave it out to start again.",
    )


def read_position(search: object, token: str) -> Position:
    if isinstance(cursor := read(search, token), Slice):
        raise expired()
    return cursor


def expired() -> GatewayError:
    return GatewayError("invalid", "This pageToken has expired. Search again without it.")
