"""Tag names: how they are typed, compared and nested."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from service.errors import quoted
from service.text.words import fold

MAX_LENGTH = 100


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


def keys_with_ancestors(names: Iterable[str]) -> set[str]:
    return {above for name in names for above in lineage(key(name))}


def tally(tag_sets: Counter[tuple[str, ...]]) -> list[TagCount]:
    """How many memos are at or under each tag, most first, from how many have each set of tags.

    Spellings that differ only in case count as one tag, shown in the spelling most used.
    """
    counts: Counter[str] = Counter()
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for names, memos in tag_sets.items():
        spelt = {key(above): above for name in names for above in lineage(name)}
        for tag, name in spelt.items():
            counts[tag] += memos
            spellings[tag][name] += memos
    parents = {parent(tag) for tag in counts}
    return [
        TagCount(tag, max(spellings[tag].items(), key=lambda item: item[::-1])[0], memos, tag in parents)
        for tag, memos in sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    ]
