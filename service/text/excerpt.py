"""The short passage that stands for a memo in a list."""

from bisect import bisect_left, bisect_right
from itertools import accumulate

from service.text.words import fold_plain, plain

LENGTH = 160
_ROOM = LENGTH - 2  # leaves space for an ellipsis at each end
_LEAD = 40
_HITS_PER_TERM = 20


def _hits(text: str, terms: tuple[str, ...]) -> list[tuple[int, int, str]]:
    """The start, end and term of each early match, in order."""
    folded = fold_plain(text)
    hits = []
    for term in terms:
        at = -1
        for _ in range(_HITS_PER_TERM):
            if (at := folded.find(term, at + 1)) < 0:
                break
            hits.append((at, at + len(term), term))
    if len(folded) != len(text):  # folding lengthened a character, as ß becomes ss
        ends = list(accumulate(len(fold_plain(char)) for char in text))
        hits = [(bisect_right(ends, start), bisect_left(ends, end) + 1, term) for start, end, term in hits]
    return sorted(hits)


def _best_stretch(hits: list[tuple[int, int, str]]) -> tuple[int, int]:
    """The first stretch that fits in an excerpt and holds the most terms."""
    best, most = hits[0][:2], 0
    for index, (start, _, _) in enumerate(hits):
        ends: dict[str, int] = {}
        for _, end, term in hits[index : bisect_left(hits, (start + _ROOM,))]:
            if end <= start + _ROOM:
                ends.setdefault(term, end)
        if len(ends) > most:
            best, most = (start, max(ends.values())), len(ends)
    return best


def excerpt(content: str, terms: tuple[str, ...] = ()) -> str:
    """At most LENGTH characters on one line: the passage with the most of `terms`, or else the opening."""
    text = plain(content)
    if len(text) <= LENGTH:
        return text
    hits = _hits(text, terms) if terms else []
    first, last = _best_stretch(hits) if hits else (0, 0)
    start = 0
    if last > _ROOM:
        start = max(0, min(first, max(last - _ROOM, min(first - _LEAD, len(text) - _ROOM))))
        start = text.find(" ", max(start - 1, 0), first) + 1 or start
    end = start + _ROOM
    if end < len(text) and (space := text.rfind(" ", max(last, end - _LEAD), end + 1)) > 0:
        end = space
    return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")
