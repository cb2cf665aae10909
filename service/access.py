"""What a caller may do: all that the operator allows, or less if their headers say so."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, get_args

from service.errors import GatewayError, quoted
from service.text import tags

Toolset = Literal["notes", "api", "books"]


def read_toolsets(text: str) -> frozenset[str]:
    names = frozenset(text.lower().replace(",", " ").split())
    if unknown := names.difference(get_args(Toolset)) or (not names and {text}):
        raise ValueError(f"there is no toolset {quoted(min(unknown))}; use {', '.join(get_args(Toolset))}")
    return names


def read_scope(text: str) -> tuple[str, ...]:
    names = tuple(tags.writable(name) for name in re.split(r"[,\s]+", text) if name)
    if text and not names:
        raise ValueError("names no tag")
    return names


def read_only_error() -> GatewayError:
    return GatewayError("forbidden", "This connection is read-only.")


def _is_under(name: str, roots: tuple[str, ...]) -> bool:
    return not tags.keys_with_ancestors([name]).isdisjoint(map(tags.key, roots))


@dataclass(frozen=True)
class Access:
    toolsets: frozenset[str]
    read_only: bool
    scope: tuple[str, ...]
    """If there are any, only memos at or under these tags exist."""

    @property
    def scope_keys(self) -> tuple[str, ...]:
        return tuple(sorted(map(tags.key, self.scope)))

    def covers(self, names: tuple[str, ...] | list[str]) -> bool:
        """Whether a memo with these tags is in scope."""
        return not self.scope or any(_is_under(name, self.scope) for name in names)

    def refusal(self, toolset: str, writes: bool) -> GatewayError | None:
        if toolset not in self.toolsets:
            return GatewayError("forbidden", f"The toolset {toolset} is not turned on for this connection.")
        if toolset == "api" and self.scope:
            return GatewayError("forbidden", "The toolset api cannot keep to a tag scope, so it is off under one.")
        if writes and self.read_only:
            return read_only_error()
        return None


@lru_cache(maxsize=256)
def narrowed(allowed: Access, toolsets: str, read_only: str, scope: str) -> Access:
    """`allowed`, narrowed by the values of the three headers. A value that cannot be read allows nothing."""
    header = "X-MCP-Toolsets"
    try:
        sets = allowed.toolsets & read_toolsets(toolsets) if toolsets else allowed.toolsets
        header = "X-MCP-Tags"
        roots = asked = read_scope(scope)
        if allowed.scope:
            roots = (
                *(name for name in asked if allowed.covers([name])),
                *(name for name in allowed.scope if not asked or _is_under(name, asked)),
            )
            if not roots:
                raise ValueError("it names no tag within this server's TAG_SCOPE")
    except ValueError as error:
        raise GatewayError("invalid", f"The {header} header is wrong: {error}.") from None
    only_reads = allowed.read_only or read_only.lower() not in ("", "false", "0", "no", "off")
    return Access(sets, only_reads, tuple({tags.key(name): name for name in roots}.values()))
