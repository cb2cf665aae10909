"""An index's tokens, for finding those with an ending or a part. One string takes an eighth of a list's memory."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator


def _token_at(text: str, at: int) -> str:
    """The one at or after a line break."""
    return text[text.rfind("\n", 0, at + 1) + 1 : text.find("\n", at + 1)]


class Vocabulary:
    """Each token is written backwards, between line breaks. All but the latest are in order. Some may be gone."""

    def __init__(self, tokens: Iterable[str]) -> None:
        self._ordered = "\n".join(("", *sorted(token[::-1] for token in tokens), ""))
        self._latest = "\n"

    def add(self, tokens: Iterable[str]) -> None:
        self._latest += "".join(f"{token[::-1]}\n" for token in tokens)

    def holding(self, part: str) -> Iterator[str]:
        for text in (self._ordered, self._latest):
            yield from _found(text, part[::-1], 0, len(text))

    def ending_in(self, ending: str) -> Iterator[str]:
        text, start = self._ordered, ending[::-1]
        first, last = (
            bisect_left(range(len(text) - 1), edge, key=lambda at: _token_at(text, at))
            for edge in (start, f"{start}\U0010ffff")
        )
        yield from _found(text, f"\n{start}", first, last)
        yield from _found(self._latest, f"\n{start}", 0, len(self._latest))


def _found(text: str, part: str, first: int, last: int) -> Iterator[str]:
    while (at := text.find(part, first, last)) >= 0:
        yield _token_at(text, at)[::-1]
        first = at + 1
