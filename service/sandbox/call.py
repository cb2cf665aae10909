"""One request to the sandbox, as its handlers see it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from service.memos.models import Json
from service.sandbox.data import ApiError, Data


@dataclass(frozen=True)
class Call:
    data: Data
    viewer: str | None
    """None for a stranger, which is also what a dead token makes of a caller."""
    path: Mapping[str, str]
    query: Mapping[str, str]
    body: Json

    @property
    def user(self) -> str:
        if self.viewer is None:
            raise ApiError(401, "sign in first")
        return self.viewer

    @property
    def reader(self) -> str | None:
        """The viewer, where an instance with a URL lets strangers read."""
        return self.viewer if self.data.instance_url else self.user


Routes = dict[tuple[str, str], Callable[[Call], Json]]
