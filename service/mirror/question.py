"""A query, read against one user's vocabulary: which words count, and which tokens stand for each."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from tantivy import Query

from service.mirror import analysis, language, spelling, when
from service.mirror.index import Index, all_of, numbered, sequence, term
from service.mirror.records import Records
from service.text import tags, words

_KIN_WEIGHT = 0.7
_LONGER_WEIGHT = 0.3
_CHARACTER_WEIGHT = 0.5
_DATE_WEIGHT = 2
_MIN_PREFIX = 5
_MIN_ENDING = 4
_KEYWORDS = 2
"""Up to this many words, compounds are looked for too. In a longer question they are mostly noise."""
_MAX_RETRIES = 8
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~\u2010-\u205e\u2190-\u21ff\u3000-\u303f]+")
_URL = re.compile(r"[a-z][a-z0-9+.-]*://\S|www\.\S", re.IGNORECASE)


class Form(NamedTuple):
    tokens: tuple[str, ...]
    weight: float = 1
    field: str = "text"

    def query(self) -> Query:
        return Query.boost_query(sequence(self.tokens, self.field), self.weight)


@dataclass
class Word:
    typed: str
    forms: list[Form]
    """A memo that has any of these holds the word."""
    near: list[Form] = field(default_factory=list)
    """Such as postgresql for postgres. These find a memo, but only as a partial match."""
    rarity: float = 0


@dataclass
class Question:
    words: list[Word] = field(default_factory=list)
    literals: dict[str, Query] = field(default_factory=dict)
    """Folded texts that a memo must have as they stand, each with the memos that do."""
    unmet: bool = False
    """Whether a quoted text was let go because no memo has it, which makes every match partial."""
    hints: list[Form] = field(default_factory=list)
    """These raise a memo that is found anyway."""
    corrected: dict[str, list[str]] = field(default_factory=dict)


def _is_stop_word(typed: str, query: str) -> bool:
    # IT and US are names, unless all is in capitals. AND, OR and NOT are what people type between words.
    acronym = len(typed) > 1 and typed.isupper() and not query.isupper() and typed not in ("AND", "OR", "NOT")
    return not acronym and language.is_stop_word(words.fold(typed), query)


def _pieces(typed: str) -> list[str]:
    """A typed word, without a possessive ending, cut where its script changes to or from one without spaces."""
    typed = re.sub(r"(?<=\w)['’][sS]$", "", typed)
    if typed.isascii():
        return [typed]
    return [piece for part in language.ASKING.split(typed) for piece in analysis.UNSPACED.split(part) if piece] or [
        typed
    ]


def _word(typed: str, tokens: list[str], index: Index) -> Word:
    word = Word(typed, [Form(tuple(tokens))])
    if len(tokens) == 1:
        word.forms += [Form((kin,), _KIN_WEIGHT) for kin in sorted(language.kin(tokens[0])) if index.frequency(kin)]
        if len(typed) >= _MIN_PREFIX and typed.isalpha():
            longer = index.commonest(index.starting_with(analysis.unaccented(typed)), 4)
            word.near = [Form((token,), _LONGER_WEIGHT) for token in longer if token != tokens[0]]
    return word


def _add(question: Question, typed: str, index: Index) -> None:
    if not typed.isascii() and analysis.UNSPACED.fullmatch(run := analysis.unaccented(typed)):
        if len(run) == 1:
            question.words.append(Word(run, [Form((run,), field="characters")]))
        else:
            question.words += [Word(pair, [Form((pair,))]) for pair in analysis.pairs(run)]
            question.hints += [Form((char,), _CHARACTER_WEIGHT, "characters") for char in dict.fromkeys(run)]
    elif typed.startswith("#") and index.count(term(label := f"#{tags.key(typed[1:])}", "labels")):
        as_word = [Form(tuple(analysis.tokens(typed)), _LONGER_WEIGHT)]
        question.words.append(Word(typed, [Form((label,), field="labels")], [form for form in as_word if form.tokens]))
    elif tokens := analysis.tokens(typed):
        question.words.append(_word(typed, tokens, index))


def _occurs(word: Word, index: Index) -> bool:
    return any(index.count(form.query()) for form in word.forms)


def _retry(question: Question, query: str, records: Records) -> None:
    """Give each word that no memo holds the nearest ones that some do."""
    index = records.index
    absent = [word for word in question.words if not _occurs(word, index)]
    nothing_matches = len(absent) == len(question.words)
    for word in [word for word in absent if not analysis.UNSPACED.match(word.typed)][:_MAX_RETRIES]:
        if rejoined := spelling.rejoined(word.typed, index):
            word.forms += map(Form, rejoined)
        elif stems := spelling.nearest(word.typed, records, widely=nothing_matches):
            word.near += [Form((stem,), _KIN_WEIGHT) for stem in stems]
            if nothing_matches:
                question.corrected[word.typed] = [spelling.as_written(stem, records) for stem in stems[:3]]
        elif len(parts := spelling.parts(word.typed)) > 1:
            # The word stays too, so that a memo with just its parts is a partial match.
            for part in parts:
                if not _is_stop_word(part, query) and len(part) > 1:
                    _add(question, part, index)


def _add_compounds(word: Word, index: Index) -> None:
    """Zahnarzt for Arzt, NullPointerException for exception, back-up for backup."""
    stem, *more = word.forms[0].tokens
    if word.typed.isalpha() and len(stem) >= _MIN_ENDING and not more:
        longer = (token for token in index.vocabulary().ending_in(stem) if len(token) >= len(stem) + _MIN_ENDING)
        compounds = index.commonest(longer, 8)
        word.near += [Form((token,), _LONGER_WEIGHT) for token in compounds]
        word.near += [
            Form(tokens, _LONGER_WEIGHT) for tokens in spelling.rejoined(word.typed, index) if len(tokens) > 1
        ]


class _Literals:
    def __init__(self, records: Records) -> None:
        self._records = records

    @cached_property
    def _folded(self) -> list[tuple[int, str]]:
        """Once for all of a query's literals."""
        records = self._records
        return [(n, words.fold_case(records.text(records.memos[n]))) for n in records.index.every(Query.all_query())]

    def _among(self, numbers: Iterable[int], literal: str) -> Query | None:
        records = self._records
        found = [number for number in numbers if words.holds_all(records.text(records.memos[number]), (literal,))]
        return Query.const_score_query(numbered(found), 0) if found else None

    def having(self, literal: str) -> Query | None:
        """The memos that have the text as it stands: as whole words if any does, or else inside longer ones."""
        if tokens := analysis.tokens(literal):
            whole = sequence(tokens)
            if found := self._among(self._records.index.every(whole), literal):
                return all_of(whole, found)
        longest = max(literal.split(), key=len, default="")
        found = self._among((number for number, text in self._folded if longest in text), literal)
        return found and all_of(Query.all_query(), found)  # a score of 1, by which recency can break ties


def _sorted_out(query: str) -> tuple[list[str], dict[str, bool]]:
    """The words that count, and the folded texts to find as they stand, each with whether it was quoted."""
    loose, signs, literals = [], [], {}
    for typed, is_quoted in words.split(language.FRAMES.sub(" ", query).strip() or query):
        if is_quoted or _URL.match(typed):
            literals[words.fold(typed)] = is_quoted and not _URL.match(typed)
        elif analysis.tokens(typed):
            loose += _pieces(typed)
        elif _PUNCTUATION.fullmatch(typed):
            signs.append(words.fold(typed))
        else:  # an emoji, or a word too long to be a token
            literals[words.fold(typed)] = False
    content = [typed for typed in loose if not _is_stop_word(typed, query)]
    if content or literals:
        return content, literals
    # Stop words count only when there is nothing else, and bare signs only after them.
    return loose, {} if loose else dict.fromkeys(signs, False)


def read(query: str, records: Records) -> Question:
    index, question = records.index, Question()
    loose, literals = _sorted_out(query)
    texts = _Literals(records)
    for literal, is_quoted in literals.items():
        if having := texts.having(literal):
            question.literals[literal] = having
        elif not (is_quoted and loose):
            return Question(literals={literal: Query.empty_query()})
        else:  # a title misquoted in a longer question: its words still point the way
            question.unmet = True
            loose += [piece for typed in literal.split() for piece in _pieces(typed) if not _is_stop_word(piece, "")]
    for typed in loose:
        _add(question, typed, index)
    question.words = list({word.forms[0]: word for word in question.words}.values())
    _retry(question, query, records)
    for word in question.words if len(question.words) <= _KEYWORDS else ():
        _add_compounds(word, index)
    for word in question.words:
        forms = (*word.forms, *word.near)
        common = max(min(index.frequency(token, form.field) for token in form.tokens) for form in forms)
        word.rarity = math.log(1 + (max(index.size - common, 0) + 0.5) / (common + 0.5))
    question.hints += [Form((token,), _DATE_WEIGHT, "when") for token in sorted(when.named_in(query))]
    return question


def is_slow(query: str) -> bool:
    """Whether reading it may take a look at every memo's text."""
    return bool(_sorted_out(query)[1])
