"""What the sandbox holds, and who may see it."""

import asyncio
import itertools
import secrets
import time
from dataclasses import dataclass, field

from service.memos.models import MIN_SIZE_LIMIT, UID, Json
from service.text import markdown
from service.text.compose import size
from service.text.dates import iso
from service.text.tasks import find_tasks

_GRPC_CODES = {400: 3, 401: 16, 403: 7, 404: 5, 409: 6, 500: 13}


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.body = {"code": _GRPC_CODES[status], "message": message, "details": []}


@dataclass
class User:
    password: str | None
    admin: bool
    shortcuts: list[Json] = field(default_factory=list)


@dataclass(eq=False)
class File:
    uid: str
    creator: str
    filename: str
    type: str
    data: bytes
    row: "Row | None" = None

    def to_api(self) -> Json:
        fields = {"name": f"attachments/{self.uid}", "filename": self.filename, "type": self.type}
        return fields | {"size": str(len(self.data))} | ({"memo": self.row.name} if self.row else {})


@dataclass(eq=False)
class Row:
    number: int
    uid: str
    creator: str
    created: int
    updated: int
    content: str = ""
    visibility: str = "PRIVATE"
    state: str = "NORMAL"
    pinned: bool = False
    tags: list[str] = field(default_factory=list)
    tasks: list[bool] = field(default_factory=list)
    files: list[File] = field(default_factory=list)
    parent: "Row | None" = None
    comments: "list[Row]" = field(default_factory=list)
    links: "list[Row]" = field(default_factory=list)
    backlinks: "list[Row]" = field(default_factory=list)
    reactions: list[Json] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"memos/{self.uid}"

    def shared_with(self, user: str | None) -> bool:
        return user == self.creator or self.visibility == "PUBLIC" or (self.visibility == "PROTECTED" and bool(user))

    def link_to(self, targets: "list[Row]") -> None:
        for old in self.links:
            old.backlinks.remove(self)
        self.links = list(dict.fromkeys(target for target in targets if target is not self))
        for new in self.links:
            new.backlinks.append(self)

    def relations(self, viewer: str | None) -> list[Json]:
        ends = [
            *((comment, self, "COMMENT") for comment in self.comments),
            *([(self, self.parent, "COMMENT")] if self.parent else []),
            *((self, target, "REFERENCE") for target in self.links),
            *((source, self, "REFERENCE") for source in self.backlinks),
        ]
        return [
            {"memo": {"name": source.name}, "relatedMemo": {"name": target.name}, "type": kind}
            for source, target, kind in ends
            if source.shared_with(viewer) and target.shared_with(viewer)
        ]

    def to_api(self, viewer: str | None) -> Json:
        return {
            "name": self.name,
            "state": self.state,
            "creator": f"users/{self.creator}",
            "createTime": iso(self.created),
            "updateTime": iso(self.updated),
            "content": self.content,
            "visibility": self.visibility,
            "tags": self.tags,
            "pinned": self.pinned,
            "attachments": [file.to_api() for file in self.files],
            "relations": self.relations(viewer),
            "reactions": self.reactions,
            "property": {"hasTaskList": bool(self.tasks), "hasIncompleteTasks": not all(self.tasks)},
            **({"parent": self.parent.name} if self.parent else {}),
        }


class Data:
    def __init__(self, instance_url: str = "") -> None:
        self.instance_url = instance_url
        self.size_limit = MIN_SIZE_LIMIT
        self.users: dict[str, User] = {}
        self.tokens: dict[str, str] = {}
        self.token_names: dict[str, str] = {}
        self.memos: dict[str, Row] = {}
        self.files: dict[str, File] = {}
        self.followers: dict[asyncio.Queue[dict[str, str]], str] = {}
        self._numbers = itertools.count(1)

    def add_user(self, name: str, password: str | None) -> None:
        if name in self.users:
            raise ApiError(500, "that user name is taken")
        self.users[name] = User(password, admin=not self.users)

    def add_memo(self, user: str, content: str, uid: str = "", created: int = 0, updated: int = 0) -> Row:
        uid = uid or secrets.token_hex(11)
        if not UID.fullmatch(uid):
            raise ApiError(400, "that is no valid id")
        now = int(time.time())
        row = Row(next(self._numbers), uid, user, created or now, updated or now)
        self.set_content(row, content)
        if uid in self.memos:
            raise ApiError(409, "that id is taken")
        self.memos[uid] = row
        return row

    def set_content(self, row: Row, content: str) -> None:
        if size(content) > self.size_limit:
            raise ApiError(400, f"the content is over {self.size_limit} bytes")
        row.content = content
        row.tags = markdown.find_tags(content)
        row.tasks = [task.done for task in find_tasks(content)] if "[" in content else []

    def find(self, uid: str) -> Row:
        if uid not in self.memos:
            raise ApiError(404, "no such memo")
        return self.memos[uid]

    def readable(self, uid: str, user: str | None) -> Row:
        row = self.find(uid)
        if row.state == "ARCHIVED" and user != row.creator:
            raise ApiError(404, "no such memo")
        if not row.shared_with(user):
            raise ApiError(403 if user else 401, "not allowed")
        if row.parent:
            self.readable(row.parent.uid, user)
        return row

    def writable(self, uid: str, user: str) -> Row:
        row = self.find(uid)
        if user != row.creator and not self.users[user].admin:
            raise ApiError(403, "not allowed")
        return row

    def announce(self, kind: str, row: Row) -> None:
        """Tell those who can see the memo as it is now, and admins."""
        parent = None if kind in ("memo.deleted", "memo.comment.created") else row.parent
        event = {"type": kind, "name": row.name, **({"parent": parent.name} if parent else {})}
        for events, user in self.followers.items():
            told = row.visibility != "PRIVATE" or user == (parent or row).creator or self.users[user].admin
            if told and not events.full():
                events.put_nowait(event)

    def remove(self, row: Row) -> None:
        if row.parent:
            row.parent.comments.remove(row)
        for gone in (row, *row.comments):
            del self.memos[gone.uid]
            gone.link_to([])
            for source in gone.backlinks:
                source.links.remove(gone)
            for file in gone.files:
                del self.files[file.uid]
            for reply in gone.comments:
                reply.parent = None
