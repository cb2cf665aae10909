"""Ordering memos by how well they answer a question.

The index scores whole memos by BM25. The best are then read again, for how closely the words stand together.
"""

from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from tantivy import Occur, Query

from service.memos.search import Search
from service.mirror import analysis
from service.mirror.index import admitted, all_of, any_of, numbered
from service.mirror.question import Question, Word
from service.mirror.records import Records
from service.text import words

_REREAD = 15
_REREAD_CHARACTERS = 50_000
_WINDOW = 40
"""Tokens in a passage."""
_PAIR_WEIGHT = 0.25
_PAIR_GAP = 2
_WHOLE = 1000.0
"""Added for holding every word, which puts those memos first."""


class Ranked(NamedTuple):
    uid: str
    partial: bool


def _holds(word: Word) -> Query:
    return Query.disjunction_max_query([form.query() for form in word.forms], 0.2)


def _unscored(query: Query) -> Query:
    return Query.const_score_query(query, 0)


class Ranking:
    def __init__(self, records: Records, search: Search, question: Question) -> None:
        self._records = records
        self._search = search
        self._question = question
        self._literals = list(question.literals.values())
        self._whole = all_of(Query.all_query(), *self._literals, *map(_holds, question.words))
        if question.unmet or not (question.words or question.literals):
            self._whole = Query.empty_query()
        self._word_at = {
            form.tokens[0]: (number, form.tokens, form.weight * word.rarity)
            for number, word in enumerate(question.words)
            for form in (*word.near, *word.forms)
        }
        self._with_signs = [(words.fold(w.typed), w.rarity) for w in question.words if not w.typed.isalnum()]

    def count(self, *, archived: bool = False) -> int:
        """How many memos hold all of the question."""
        search = replace(self._search, states=("ARCHIVED",)) if archived else self._search
        return self._records.index.count(all_of(admitted(search), self._whole))

    @cached_property
    def _query(self) -> Query:
        question = self._question
        some = any_of(query for w in question.words for query in (_holds(w), *(form.query() for form in w.near)))
        return Query.boolean_query(
            [
                (Occur.Must, _unscored(admitted(self._search))),
                *((Occur.Must, literal) for literal in self._literals),
                (Occur.Should if self._literals else Occur.Must, some),
                *((Occur.Should, hint.query()) for hint in question.hints),
            ]
        )

    def recheck(self, uid: str) -> Ranked | None:
        """A memo of an earlier ranking, if it is still a match."""
        this = all_of(numbered([self._records.numbers.get(uid, -1)]), self._query)
        index = self._records.index
        return Ranked(uid, not index.count(all_of(this, self._whole))) if index.count(this) else None

    def top(self, depth: int) -> list[Ranked]:
        question, query = self._question, self._query
        index, memos = self._records.index, self._records.memos
        whole = index.best(all_of(query, _unscored(self._whole)), depth)
        rest = index.best(query.and_must_not_match(self._whole), depth - len(whole)) if len(whole) < depth else []
        scored, unread = [], _REREAD_CHARACTERS
        for place, (score, number) in enumerate((*whole, *rest)):
            memo, partial = memos[number], place >= len(whole)
            if place < _REREAD and unread > 0 and (len(question.words) > 1 or self._with_signs):
                text = self._records.text(memo)
                unread -= len(text)
                score += self._closeness(text)
            scored.append((score + _WHOLE * (not partial), memo.created, memo.uid, partial))
        return [Ranked(uid, partial) for _, _, uid, partial in sorted(scored, reverse=True)]

    def _closeness(self, text: str) -> float:
        tokens, word_at = analysis.tokens(text), self._word_at
        places = [place for place, token in enumerate(tokens) if token in word_at]
        hits = []
        for place in places:
            number, form, weight = word_at[tokens[place]]
            if len(form) == 1 or tuple(tokens[place : place + len(form)]) == form:
                hits.append((place, number, weight))
        as_typed = sum(rarity for typed, rarity in self._with_signs if words.holds_all(text, (typed,)))
        return _best_passage(hits) + _PAIR_WEIGHT * _pairs(hits) + as_typed


def _best_passage(hits: list[tuple[int, int, float]]) -> float:
    """The most weight of different words within one passage."""
    latest: dict[int, tuple[int, float]] = {}
    best = 0.0
    for place, number, weight in hits:
        latest[number] = place, weight
        best = max(best, sum([weight for at, weight in latest.values() if place - at < _WINDOW]))
    return best


def _pairs(hits: list[tuple[int, int, float]]) -> float:
    """The weight of the words that follow each other in the question and in the text."""
    found = {
        number: weight + next_weight
        for (place, number, weight), (next_place, next_number, next_weight) in pairwise(hits)
        if next_number == number + 1 and next_place - place <= _PAIR_GAP
    }
    return sum(found.values())
