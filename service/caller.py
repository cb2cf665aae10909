"""Who is calling, as far as a transport knows."""

import hashlib
import re
from dataclasses import dataclass, field
from functools import cached_property

# What clients send when the variable meant to hold the token is unset: {{NAME}}, ${NAME}, {env:NAME}, $NAME, <token>.
_PLACEHOLDER = re.compile(r"\$?\{.*\}|\$\w+|<.*>")


def clean_token(text: str) -> str | None:
    """The token in a setting or a header's value, or None if it holds none."""
    token = re.sub(r"^(?:bearer(?:\s+|$))+", "", text.strip(), flags=re.IGNORECASE)
    return token if token and not _PLACEHOLDER.fullmatch(token) else None


@dataclass(frozen=True)
class Caller:
    token: str = field(repr=False)
    zone: str | None = None
    """The name of the time zone that the caller asked for, not yet checked."""
    narrowing: tuple[str, str, str] = ("", "", "")
    """The toolsets, read-only mode and tag scope that the caller asked for, not yet checked."""

    @cached_property
    def key(self) -> str:
        """Stands for the token in tables and cache keys."""
        return self._derived(b"key", 16).hex()

    @cached_property
    def secret(self) -> bytes:
        """Seals what is kept or passed on for this token."""
        return self._derived(b"secret", 32)

    def _derived(self, purpose: bytes, size: int) -> bytes:
        return hashlib.blake2b(self.token.encode(errors="surrogateescape"), digest_size=size, person=purpose).digest()
