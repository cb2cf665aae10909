"""What a tool is."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from service.access import Toolset
from service.errors import Code
from service.notebook.notebook import Notebook

A = TypeVar("A")
A_co = TypeVar("A_co", covariant=True)


class Blocks(NamedTuple):
    """A result that is more, or other, than one JSON object."""

    text: bytes
    more: tuple[Mapping[str, str], ...] = ()
    structured: bool = False
    """Whether the text is JSON to be given as `structuredContent` too."""
    failure: Code | None = None


Reply = Mapping[str, object] | bytes | Blocks
"""Usually a JSON object, or one already encoded."""


class Parameters(Protocol[A_co]):
    def flat_schema(self) -> dict[str, Any]: ...

    def read(self, given: Mapping[str, object] | None) -> A_co: ...


@dataclass(frozen=True, kw_only=True)
class Tool(Generic[A]):
    name: str
    title: str
    description: str
    arguments: Parameters[A]
    run: Callable[[Notebook, A], Awaitable[Reply]]
    toolset: Toolset = "notes"
    read_only: bool
    destructive: bool
    idempotent: bool
