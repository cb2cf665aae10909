"""Logging, to stderr, that cannot hold a token or a note: JSON lines for a server, plain ones for a person."""

import logging
import traceback
from collections.abc import Collection, Mapping
from contextvars import ContextVar
from datetime import UTC, datetime
from types import TracebackType

import orjson

REQUEST_ID: ContextVar[str | None] = ContextVar("request_id", default=None)
TOOL: ContextVar[str | None] = ContextVar("tool", default=None)
_FIELDS = (
    "content",
    "visibility",
    "state",
    "pinned",
    "createTime",
    "updateTime",
    "location",
    "attachments",
    "relations",
)
_VALUES = ("PRIVATE", "PROTECTED", "PUBLIC", "NORMAL", "ARCHIVED")
_audit = logging.getLogger("service.audit")


def audit(user: str, memos: Collection[str | None], sent: Mapping[str, object], outcome: str) -> None:
    """A line for each memo that a write was sent for. Of the fields `sent`, it shows only known names and values."""
    tool, names = TOOL.get(), [name for name in _FIELDS if name in sent]
    what = {name: sent[name] for name in ("visibility", "state") if sent.get(name) in _VALUES} | {"fields": names}
    for memo in memos:
        fields = {"audit": True, "user": user, "tool": tool, "memo": memo, **what, "outcome": outcome}
        _audit.info("write", extra={"fields": fields})


class _Plain(logging.Formatter):
    """Gives an exception's type and place but not its text, which may quote a request."""

    def formatException(
        self, info: tuple[type[BaseException], BaseException, TracebackType | None] | tuple[None, None, None]
    ) -> str:
        return "".join(traceback.format_tb(info[2])) + type(info[1]).__qualname__


class _Json(_Plain):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower().removesuffix("ing"),
            "message": record.getMessage().encode(errors="replace").decode(),
            **getattr(record, "fields", {}),
        }
        if request_id := REQUEST_ID.get():
            line["request_id"] = request_id
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return orjson.dumps(line, option=orjson.OPT_UTC_Z).decode()


def configure(level: str, *, server: bool = False) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json() if server else _Plain("%(asctime)s %(levelname)s %(message)s"))
    # Below ERROR, libraries log the messages that pass through them.
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for package in ("service", "cache"):
        logging.getLogger(package).setLevel(level.upper())
    # A server keeps its audit trail at any level. A stdio client that never reads stderr would be blocked by one.
    _audit.setLevel(logging.INFO if server else logging.ERROR)
