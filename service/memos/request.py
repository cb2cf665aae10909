"""One call of Memos' REST API."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from service.memos.models import Json

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Request(Generic[T]):
    operation: str
    """The label in metrics."""
    method: str
    path: str
    parse: Callable[[Json], T]
    params: dict[str, str] | None = None
    body: Json | None = None
    download: int = 0
    """For a file, the most bytes to read. They reach `parse` under the key "bytes"."""
