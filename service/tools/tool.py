"""What a tool is."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from service.notebook.notebook import Notebook
from service.tools.arguments import Arguments

A = TypeVar("A", bound=Arguments)

Reply = Mapping[str, object] | bytes
"""A JSON object, or one already encoded."""


@dataclass(frozen=True, kw_only=True)
class Tool(Generic[A]):
    name: str
    title: str
    description: str
    arguments: type[A]
    run: Callable[[Notebook, A], Awaitable[Reply]]
    read_only: bool
    destructive: bool
    idempotent: bool
