"""For a word that no memo holds: the nearest ones that some do."""

import difflib
import re
import string

from tantivy import Query

from service.mirror import analysis
from service.mirror.index import SCHEMA, Index, sequence, term
from service.mirror.records import Records

_MOST = 3
_MIN_PART = 3
_MIN_TYPO = 4
_MIN_TWO_TYPOS = 8
_MAX_TYPO = 24
_SAMPLE = 20
_CYRILLIC = "".join(map(chr, range(ord("а"), ord("я") + 1)))


def parts(typed: str) -> list[str]:
    """An identifier's parts: of get_user, getUser, QX-7 or qx7."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", typed))


def rejoined(typed: str, index: Index) -> list[tuple[str, ...]]:
    """The same letters, cut another way: qx7 for QX-7, get_user for getUser, "set up" for setup."""
    pieces = parts(typed)
    ways = [" ".join(pieces), "".join(pieces)]
    if len(pieces) == 1 and len(typed) <= _MAX_TYPO:
        ways += [f"{typed[:cut]} {typed[cut:]}" for cut in range(2, len(typed) - 1)]
    found = dict.fromkeys(tuple(analysis.tokens(way)) for way in ways)
    return [
        tokens for tokens in found if tokens and all(map(index.frequency, tokens)) and index.count(sequence(tokens))
    ]


def _one_typo_away(word: str, records: Records) -> list[str]:
    """Typos are undone before stemming, since one in an ending would otherwise keep that ending on."""
    letters = string.ascii_lowercase if word.isascii() else sorted({*word, *_CYRILLIC})
    edits = []
    for cut in range(1, len(word) + 1):  # the first letter is seldom wrong, and changing it finds other words
        head, tail = word[:cut], word[cut:]
        edits += [head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]]
        edits += [head + letter + rest for letter in letters for rest in (tail, tail[1:])]
    index = records.index
    stems = filter(index.frequency, set(analysis.ANALYZER.analyze(" ".join(edits))))
    return [stem for count, stem in sorted((-index.count(term(stem)), stem) for stem in stems) if count][:_MOST]


def _two_typos_away(stem: str, records: Records) -> list[str]:
    # tantivy tells which memos match, but not by which tokens.
    sample = records.index.by_time(Query.fuzzy_term_query(SCHEMA, "text", stem, 2), "created", True, _SAMPLE)
    seen = sorted({token for _, number in sample for token in analysis.tokens(records.text(records.memos[number]))})
    return difflib.get_close_matches(stem, seen, _MOST, 0.75)


def as_written(stem: str, records: Records) -> str:
    for _, number in records.index.by_time(term(stem), "created", True, 1):
        for written in re.findall(r"[^\W_]+", records.text(records.memos[number])):
            if analysis.tokens(written) == [stem]:
                return str(written)
    return stem


def nearest(typed: str, records: Records, *, widely: bool) -> list[str]:
    """The tokens that the typed word may have meant. `widely` also tries what is slow or far-fetched."""
    word, tokens = analysis.unaccented(typed), analysis.tokens(typed)
    if len(tokens) > 1 or len(word) < _MIN_PART or not word.isalnum():
        return []
    index, stems = records.index, []
    # A number that is nearly right is wrong, and short words are all one typo from each other.
    if word.isalpha() and _MIN_TYPO + (not widely) <= len(word) <= _MAX_TYPO:
        stems += _one_typo_away(word, records)
    if widely or (word.isalpha() and len(word) > _MIN_PART):
        stems += index.commonest(index.starting_with(word), _SAMPLE if widely else _MOST)
    if widely:
        stems += index.commonest(index.vocabulary().holding(tokens[0]), _SAMPLE)
    if widely and not stems and word.isalpha() and len(tokens[0]) >= _MIN_TWO_TYPOS:
        stems += _two_typos_away(tokens[0], records)
    return list(dict.fromkeys(stems))
