"""The short passage that stands for a memo in a list."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

from service.text.words import fold_plain

LENGTH = 160
_LEAD = 40
_HITS_PER_TERM = 20


class Hit(NamedTuple):
    start: int
    end: int
    term: str
    weight: float = 1


Finder = Callable[[str], list[Hit]]
"""Gives the matches in a folded text."""


def occurrences(folded: str, terms: tuple[str, ...]) -> list[Hit]:
    """The first few of each term."""
    hits = []
    for term in terms:
        at = -1
        for _ in range(_HITS_PER_TERM):
            if (at := folded.find(term, at + 1)) < 0:
                break
            hits.append(Hit(at, at + len(term), term))
    return hits


def _hits(text: str, find: Finder) -> list[Hit]:
    folded = fold_plain(text)
    hits = find(folded)
    if hits and len(folded) != len(text):  # folding lengthened a character, as ß becomes ss
        ends = list(accumulate(len(fold_plain(char)) for char in text))
        hits = [hit._replace(start=bisect_right(ends, hit.start), end=bisect_left(ends, hit.end) + 1) for hit in hits]
    return sorted(hits)


def _best_stretch(hits: list[Hit], room: int) -> tuple[int, int, float]:
    """The start, end and weight of the first stretch that fits and has the most weight of different terms."""
    best = hits[0].start, hits[0].end, 0.0
    for index, first in enumerate(hits):
        held: dict[str, Hit] = {}
        for hit in hits[index : bisect_left(hits, (first.start + room,))]:
            if hit is first or hit.end <= first.start + room:
                held.setdefault(hit.term, hit)
        if (weight := sum([hit.weight for hit in held.values()])) > best[2] + 1e-9:
            best = first.start, max([hit.end for hit in held.values()]), weight
    return best


def _lined(content: str) -> str:
    """In NFC, without empty lines, and with single spaces. A line that is printable has no other white space."""
    lines = unicodedata.normalize("NFC", content).splitlines()
    tidy = [line.strip() if line.isprintable() and "  " not in line else " ".join(line.split()) for line in lines]
    return "\n".join(filter(None, tidy))


def best(content: str, find: Finder | None, length: int = LENGTH, *, weigh: bool = False) -> tuple[str, float]:
    """At most `length` characters on one line: the passage with the most matches, or else the opening.

    Its weight comes too, which for a text that fits whole is worked out only if asked for with `weigh`.
    """
    room = length - 2  # leaves space for an ellipsis at each end
    lined = "" if find else _lined(content[: length * 3 // 2])
    if len(lined) <= length + 1:  # with a search, or where that was mostly white space, it takes the whole text
        lined = _lined(content)
    text = lined.replace("\n", " ")
    hits = _hits(text, find) if find and (weigh or len(text) > length) else []
    first, last, weight = _best_stretch(hits, room) if hits else (0, 0, 0)
    if len(text) <= length:
        return text, weight
    start = 0
    if last > room:
        start = lined.rfind("\n", 0, first) + 1
        if last > start + room:
            start = max(0, min(first, max(last - room, min(first - _LEAD, len(text) - room))))
            start = text.find(" ", max(start - 1, 0), first) + 1 or start
    end = start + room
    if end < len(text) and (space := text.rfind(" ", max(last, end - _LEAD), end + 1)) > 0:
        end = space
    return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else ""), weight


def excerpt(content: str, terms: tuple[str, ...] = ()) -> str:
    """The passage with the most of these folded terms."""
    return best(content, (lambda folded: occurrences(folded, terms)) if terms else None)[0]
