"""The one failure type that callers see."""

from typing import Literal

Code = Literal[
    "invalid",
    "unauthorized",
    "forbidden",
    "not_found",
    "conflict",
    "too_large",
    "rate_limited",
    "unavailable",
    "internal",
]


class GatewayError(Exception):
    """An expected failure. The message says what happened and what to do; it may quote notes, so it is never logged."""

    said: tuple[int, str] | None = None
    """Memos' own HTTP status and message, where it gave them."""

    def __init__(self, code: Code, message: str, /, **details: object) -> None:
        super().__init__(message)
        self.code: Code = code
        self.message = message
        self.details = details

    def reply(self) -> dict[str, object]:
        return {"error": self.code, "message": self.message, **self.details}


def quoted(text: str) -> str:
    """A caller's input, short enough to repeat in a message."""
    return repr(text if len(text) <= 60 else text[:60] + "…")
