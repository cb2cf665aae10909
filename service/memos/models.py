"""What the gateway keeps of Memos' replies. Unknown fields are dropped, and unknown enum values pass as they are."""

import re
import secrets
import string
import time
from dataclasses import dataclass, field
from datetime import datetime
from sys import intern
from typing import Any, Literal, Self

from service.text.tasks import Task, find_tasks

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


@dataclass(frozen=True, slots=True)
class Reaction:
    id: str
    creator: str
    emoji: str


@dataclass(frozen=True, slots=True)
class View:
    """A saved filter, which Memos calls a shortcut."""

    title: str
    filter: str


def _related(relations: list[Json], kind: str, end: str, name: str) -> tuple[str, ...]:
    """The uids at the other end of the relations of that kind which have the memo at this `end`."""
    other = "memo" if end == "relatedMemo" else "relatedMemo"
    return tuple(
        sorted(_id_of(each[other]["name"]) for each in relations if each["type"] == kind and each[end]["name"] == name)
    )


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
    reactions: tuple[Reaction, ...] = ()
    links: tuple[str, ...] = ()
    backlinks: tuple[str, ...] = ()
    _tasks: list[Task] | None = field(default=None, compare=False, repr=False)

    @property
    def tasks(self) -> list[Task]:
        """Parsed once, since a mirror's memos are asked again and again."""
        if self._tasks is None:
            self._tasks = find_tasks(self.content)
        return self._tasks

    @property
    def is_parsed(self) -> bool:
        return self._tasks is not None

    def reactions_by(self, user: str, emoji: str) -> list[Reaction]:
        """An emoji is the same with and without its variation selector."""
        bare = emoji.replace("\ufe0f", "")
        return [each for each in self.reactions if (each.creator, each.emoji.replace("\ufe0f", "")) == (user, bare)]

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
            comments=_related(relations, "COMMENT", "relatedMemo", name) if relations else (),
            links=_related(relations, "REFERENCE", "memo", name) if relations else (),
            backlinks=_related(relations, "REFERENCE", "relatedMemo", name) if relations else (),
            reactions=tuple(
                Reaction(each["name"].rpartition("/")[2], _id_of(each["creator"]), each["reactionType"])
                for each in data.get("reactions") or ()
            ),
            parent=_id_of(data.get("parent") or "") or None,
            location=data.get("location"),
        )

    @classmethod
    def from_cached(cls, fields: Json) -> Self:
        """From what orjson made of a Memo."""
        tuples: Json = {name: tuple(fields[name]) for name in ("tags", "comments", "links", "backlinks")}
        tuples["attachments"] = tuple(Attachment(**file) for file in fields["attachments"])
        tuples["reactions"] = tuple(Reaction(**reaction) for reaction in fields["reactions"])
        return cls(**fields | tuples)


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
