"""Tag names: how they are typed, compared and nested."""

import re
import unicodedata
from collections import Counter
from collections.abc import ItemsView, Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from service.errors import quoted
from service.text.words import fold

MAX_LENGTH = 100
Use = tuple[str, str]
"""A tag's key, and a spelling of it."""


class TagCount(NamedTuple):
    key: str
    name: str
    memos: int
    has_children: bool


def leading_tag(text: str) -> str:
    """What Memos takes for the tag when `text` follows a `#`."""
    for index, char in enumerate(text[:MAX_LENGTH]):
        if unicodedata.category(char)[0] not in "LNMS" and char not in "_-/&\u200d":
            return text[:index]
    return text[:MAX_LENGTH]


def split_typed(text: str) -> list[str]:
    """The tags in one typed value: `a, b` and `#a #b` are two each."""
    return [part.strip() for part in re.split(r"[,，]|(?<=\s)(?=-?#)", text) if part.strip()]


def bare(typed: str) -> str:
    """A typed tag without its `#`."""
    name = typed.strip().lstrip("#").strip().removesuffix("/*").rstrip("/")
    if not name or len(name) > MAX_LENGTH:
        raise ValueError(f"{quoted(typed)} is not a tag: a tag has 1 to {MAX_LENGTH} characters")
    if len(words := name.split()) > 1:
        raise ValueError(f"a tag has no spaces: use {quoted('-'.join(words))}, or give each word as its own tag")
    return name


def writable(typed: str) -> str:
    """A typed tag that Memos will read back whole."""
    name = bare(typed)
    if (kept := leading_tag(name)) != name:
        raise ValueError(f"Memos would end the tag {quoted(name)} at {name[len(kept)]!r}; use - or _ there")
    return name


def sought(typed: str) -> str:
    """The key of a typed tag that a memo could have. Memos after 0.30 allows an apostrophe in one."""
    writable(typed.replace("'", "-"))
    return key(bare(typed))


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """The form in which tags are compared."""
    return fold(name.rstrip("/") or name)


def parent(name: str) -> str:
    """The tag above, or "" at the top."""
    return name.rpartition("/")[0].rstrip("/")


def lineage(name: str) -> Iterator[str]:
    """The tag and those above it."""
    name = name.rstrip("/") or name
    while name:
        yield name
        name = parent(name)


@lru_cache(maxsize=4096)
def _spelt(name: str) -> tuple[Use, ...]:
    return tuple((key(above), above) for above in lineage(name))


def uses(names: Iterable[str]) -> ItemsView[str, str]:
    """Each tag that a memo with these tags is at or under, once."""
    return dict(chain.from_iterable(map(_spelt, names))).items()


def keys_with_ancestors(names: Iterable[str]) -> set[str]:
    return {tag for name in names for tag, _ in _spelt(name)}


def tally(used: Counter[Use]) -> list[TagCount]:
    """How many memos are at or under each tag, most first.

    Spellings that differ only in case count as one tag, shown in the spelling most used.
    """
    counts: Counter[str] = Counter()
    spellings = {}
    for (tag, name), memos in sorted(used.items(), key=lambda item: item[::-1]):
        counts[tag] += memos
        spellings[tag] = name
    parents = {parent(tag) for tag in counts}
    return [
        TagCount(tag, spellings[tag], memos, tag in parents)
        for tag, memos in sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    ]
