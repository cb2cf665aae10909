"""What the gateway keeps of Memos' replies. Unknown fields are dropped, and unknown enum values pass as they are."""

import re
import secrets
import string
import time
from dataclasses import dataclass
from datetime import datetime
from sys import intern
from typing import Any, Literal, Self

import orjson

Json = dict[str, Any]
Visibility = Literal["PRIVATE", "PROTECTED", "PUBLIC"]
State = Literal["NORMAL", "ARCHIVED"]

UID = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9-]{0,34}[A-Za-z0-9])?")
MIN_SIZE_LIMIT = 8192
"""Bytes that every instance allows in a memo: an admin can raise the limit but not lower it."""


_PART = re.compile(r"([0-9a-z]{16})-\d{1,3}of(\d{1,3})")


def new_uid() -> str:
    """The time to 28 µs, then 36 random bits: memos made within one second sort in the order made."""
    digits = string.digits + string.ascii_lowercase
    now = time.time_ns() // 28_000
    clock = [digits[now // 36**place % 36] for place in reversed(range(9))]
    return "".join(clock + [secrets.choice(digits) for _ in range(7)])


def part_uids(stem: str, count: int) -> list[str]:
    """The uids for the parts of one text. Each tells the others, so that none is overlooked later."""
    return [f"{stem}-{n:0{len(str(count))}}of{count}" for n in range(1, count + 1)] if count > 1 else [stem]


def other_parts(uid: str) -> list[str]:
    part = _PART.fullmatch(uid)
    return [other for other in part_uids(part[1], int(part[2])) if other != uid] if part else []


def _id_of(name: str) -> str:
    return name.partition("/")[2]


def _seconds(timestamp: str) -> int:
    return int(datetime.fromisoformat(timestamp).timestamp())


@dataclass(frozen=True, slots=True)
class Attachment:
    uid: str
    filename: str
    type: str
    size: int


@dataclass(slots=True)
class Memo:
    uid: str
    creator: str
    content: str
    created: int
    updated: int
    visibility: str
    state: str
    pinned: bool
    tags: tuple[str, ...]
    has_open_tasks: bool
    attachments: tuple[Attachment, ...]
    comments: tuple[str, ...]
    """Their uids."""
    parent: str | None
    """For a comment, the uid of its memo."""
    location: Json | None

    @classmethod
    def from_api(cls, data: Json) -> Self:
        name, relations = data["name"], data.get("relations")
        return cls(
            uid=_id_of(name),
            creator=intern(_id_of(data["creator"])),
            content=data.get("content", ""),
            created=_seconds(data["createTime"]),
            updated=_seconds(data["updateTime"]),
            visibility=intern(data["visibility"]),
            state=intern(data["state"]),
            pinned=data.get("pinned", False),
            tags=tuple(map(intern, data.get("tags") or ())),
            has_open_tasks=(data.get("property") or {}).get("hasIncompleteTasks", False),
            attachments=tuple(
                # externalLink is left behind: with S3 storage it is a credential.
                Attachment(_id_of(file["name"]), file["filename"], file.get("type", ""), int(file.get("size", 0)))
                for file in data.get("attachments") or ()
            ),
            comments=tuple(
                sorted(
                    _id_of(relation["memo"]["name"])
                    for relation in relations
                    if relation["type"] == "COMMENT" and relation["relatedMemo"]["name"] == name
                )
            )
            if relations
            else (),
            parent=_id_of(data.get("parent") or "") or None,
            location=data.get("location"),
        )

    def pack(self) -> bytes:
        return orjson.dumps(self)

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        memo = cls(**(fields := orjson.loads(packed)))
        memo.tags, memo.comments = tuple(memo.tags), tuple(memo.comments)
        memo.attachments = tuple(Attachment(**file) for file in fields["attachments"])
        return memo


@dataclass(frozen=True, slots=True)
class Changes:
    """New values for some of a memo's fields; None leaves a field alone."""

    content: str | None = None
    visibility: Visibility | None = None
    state: State | None = None
    pinned: bool | None = None
    created: int | None = None
    updated: int | None = None

    def missing_from(self, memo: Memo) -> list[str]:
        """The fields that the memo does not have as asked."""
        return [name for name in self.__slots__ if getattr(self, name) not in (None, getattr(memo, name))]
