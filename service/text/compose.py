"""Turning a caller's text and tags into what is stored: one memo, or numbered parts if it is too long."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Sequence

from service.text import tags
from service.text.markdown import Outline, find_tags

_NUMBER = "(part {} of {})"
_SENTENCE_ENDS = (". ", "! ", "? ", "。", "！", "？")
# Longer fence markers are not repeated across a cut; they could fill a whole part.
_MAX_FENCE = 64


def size(text: str) -> int:
    """The length as Memos counts it."""
    return len(text.encode())


def _tag_line(names: Iterable[str]) -> str:
    return " ".join(f"#{name}" for name in names)


def _missing(text: str, names: Sequence[str]) -> list[str]:
    present = {tags.key(name) for name in find_tags(text)} if names else set()
    missing = []
    for name in names:
        if tags.key(name) not in present:
            present.add(tags.key(name))
            missing.append(name)
    return missing


def line_break(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _ended(text: str, lines: int) -> str:
    """The text, ending in at least that many line breaks."""
    present = text[len(text.rstrip("\r\n")) :].count("\n")
    return text + line_break(text) * max(0, lines - present)


def closed(text: str) -> str:
    """The text, with a code fence that it leaves open closed."""
    fence = Outline(text).fence_at(len(text)) if "```" in text or "~~~" in text else None
    return _ended(text, 1) + fence.closing if fence and len(fence.closing) <= _MAX_FENCE else text


def with_tags(text: str, names: Sequence[str]) -> str:
    """The text with those of the tags that it lacks, placed where Memos will read them."""
    missing = _missing(text, names)
    if not missing:
        return text
    tagged = _ended(closed(text), 2) + _tag_line(missing)
    if _missing(tagged, missing):  # the text ends inside an HTML block, which has no safe way out
        return _tag_line(missing) + line_break(text) * 2 + text
    return tagged


def most_bytes(text: str, names: Sequence[str]) -> int:
    """What `with_tags` can come to, without parsing."""
    return size(text) + (size(_tag_line(names)) + _MAX_FENCE + 6 if names else 0)


def _cut(text: str, outline: Outline, start: int, room: int) -> int:
    """Where a part that begins at `start` ends: at the strongest boundary that leaves it at least half full."""
    end = start + len(text[start : start + room].encode()[:room].decode(errors="ignore"))
    if end == len(text):
        return end
    half = (start + end) // 2
    for offsets in (outline.heading_starts, outline.blocks, outline.items):
        if (index := bisect_right(offsets, end)) and offsets[index - 1] > half:
            return offsets[index - 1]
    for marks in (("\n",), _SENTENCE_ENDS, (" ",)):
        found = [at + len(mark) for mark in marks if (at := text.rfind(mark, half, end)) >= 0]
        if found:
            return max(found)
    joined = ("Mn", "Mc", "Me", "Cf", "Sk")  # accents, emoji joiners and skin tones stay with their base
    for at in range(end, half, -1):
        if unicodedata.category(text[at]) not in joined and text[at - 1] not in "\u200d\r":
            return at
    return end


def _shared_tags(text: str, names: Sequence[str], limit: int) -> list[str]:
    """The tags for every part: those given, then the text's own while they take under a quarter of a part."""
    shared = list(names)
    used = size(_tag_line(shared))
    if used > limit // 2:
        raise ValueError(f"the tags take {used:,} bytes, more than half of a memo's {limit:,}")
    for name in find_tags(text):
        used += size(name) + 2
        if used > limit // 4:
            break
        shared.append(name)
    return shared


def parts(text: str, names: Sequence[str], limit: int) -> list[str]:
    """The memos that hold `text` and the tags, each within `limit` bytes. No character is dropped."""
    if size(text) <= limit and size(whole := with_tags(text, names)) <= limit:
        return [whole]
    shared = _shared_tags(text, names, limit)
    # Kept free in each part: the tags, the number, a code fence reopened and closed, and the breaks between them.
    room = limit - size(_tag_line(shared)) - len(_NUMBER) - 8 - (2 * _MAX_FENCE + 128) - 16
    outline = Outline(text)
    pieces = []
    start = 0
    while start < len(text):
        end = _cut(text, outline, start, room)
        fence = outline.fence_at(start)
        reopened = fence.opening + line_break(text) if fence and len(fence.closing) <= _MAX_FENCE else ""
        pieces.append(reopened + text[start:end])
        start = end
    return [
        with_tags(_ended(closed(piece), 2) + _NUMBER.format(number, len(pieces)), shared)
        for number, piece in enumerate(pieces, 1)
    ]
