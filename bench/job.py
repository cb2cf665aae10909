"""What a job is. Servers differ in their `kind`: gateway, Node, built-in or REST."""

from collections.abc import Callable
from typing import NamedTuple

ALL = ("gateway", "Node", "built-in", "REST")
API = ("gateway", "built-in", "REST")
GATEWAY = ("gateway",)


class Call(NamedTuple):
    tool: str
    arguments: dict
    check: Callable[[str], bool]
    first: tuple = ()
    """Tools and arguments that are called before it, and timed with it."""
    untimed: tuple = ()
    """Likewise, but not timed."""
    stored: Callable | None = None
    """Of a write's reply: whether Memos has the change. Async, and asked of a sample, outside the timing."""


class Job(NamedTuple):
    name: str
    calls: Callable
    """Of a server's kind and an account: an async iterator of Calls."""
    kinds: tuple = GATEWAY
    cold: bool = True
    """Whether it is also timed as the first call to a new process."""
    crowd: bool = True
    """Whether it is also timed with several calls in flight."""


def has(*texts):
    return lambda reply: all(text in reply for text in texts)


def speaks_notes(kind):
    """The Node server's tools have the gateway's names."""
    return kind in ("gateway", "Node")


def create_call(kind, content):
    return (
        ("create", {"content": content}) if speaks_notes(kind) else ("memo_create_memo", {"body": {"content": content}})
    )


def get_call(kind, uid):
    return ("get", {"id": uid}) if speaks_notes(kind) else ("memo_get_memo", {"memo": uid})
