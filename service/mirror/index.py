"""The tantivy index of one user's memos. Queries are built, never parsed, so no text is ever syntax."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple, Self

import orjson
import tantivy
from tantivy import FieldType, Occur, Order, Query

from service.memos.models import Memo
from service.memos.search import Search, labels
from service.mirror import analysis, heap, when
from service.mirror.vocabulary import Vocabulary

_FEW = 200
_MAX_CANDIDATES = 200
_WRITER_BYTES = 15_000_000  # the least that tantivy takes


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("text", tokenizer_name="words")
    builder.add_text_field("characters", tokenizer_name="whitespace", index_option="freq")
    for name in ("labels", "when"):
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="basic")
    builder.add_integer_field("number", indexed=True, fast=True)
    for name in ("created", "updated"):
        builder.add_integer_field(name, fast=True)
    builder.add_float_field("recency", fast=True)
    return builder.build()


SCHEMA = _schema()


class Document(NamedTuple):
    number: int
    memo: Memo
    text: str
    """All that is searched: the memo's own text, its comments and the names of its files."""


def _encoded(document: Document) -> str:
    number, memo, text = document
    text, characters = analysis.prepared(text)
    fields = {
        "number": number,
        "text": text,
        "characters": characters,
        "labels": " ".join(labels(memo)),
        "when": when.of_time(memo.created),
        "created": memo.created,
        "updated": memo.updated,
        # Scores are multiplied by log2(2 + this): about 0.2% more for each year, which only breaks ties.
        "recency": min(max(memo.created, 0), 4e9) / 1e10,
    }
    return orjson.dumps(fields).decode()


def term(token: str, field: str = "text") -> Query:
    return Query.term_query(SCHEMA, field, token, "freq")


def sequence(tokens: Sequence[str], field: str = "text") -> Query:
    """The tokens one after another. tantivy panics on a phrase of one."""
    return term(tokens[0], field) if len(tokens) == 1 else Query.phrase_query(SCHEMA, field, list(tokens))


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(*queries: Query) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def numbered(numbers: Sequence[int]) -> Query:
    if len(numbers) <= _FEW:  # a set takes a millisecond to compile, at each use
        return any_of(Query.term_query(SCHEMA, "number", number) for number in numbers)
    return Query.term_set_query(SCHEMA, "number", list(numbers))


def between(field: str, first: int | None, last: int | None) -> Query:
    if first is None and last is None:
        return Query.all_query()
    return Query.range_query(SCHEMA, field, FieldType.Integer, first, last)


def admitted(search: Search) -> Query:
    """The memos that `search.admits`."""
    parts = [
        (Occur.Must if wanted else Occur.MustNot, any_of(term(label, "labels") for label in some))
        for wanted, some in search.clauses
    ]
    return Query.boolean_query([*parts, (Occur.Must, between(search.by, search.first, search.last))])


class Index:
    def __init__(self) -> None:
        self._index = tantivy.Index(SCHEMA)
        self._index.config_reader("manual")
        self._index.register_tokenizer("words", analysis.ANALYZER)
        self._searcher = self._index.searcher()
        self._only: Query | None = None
        self._vocabulary: list[Vocabulary] = []
        """One, from when it is first needed. Views share the list."""

    def within(self, only: Query) -> Self:
        """The index as it is now, as if it held only those memos."""
        view = copy.copy(self)
        view._only = Query.const_score_query(only, 0)
        return view

    def _search(self, query: Query, limit: int, **how: Any) -> tantivy.SearchResult:
        return self._searcher.search(all_of(query, self._only) if self._only else query, limit, **how)

    def write(self, removed: Sequence[int], added: Sequence[Document]) -> None:
        """Blocks. The writer lives for this call alone, since each holds threads and 15 MB."""
        if len(added) > _FEW:
            self._vocabulary.clear()
        elif self._vocabulary:
            tokens = {token for document in added for token in analysis.tokens(document.text)}
            self._vocabulary[0].add(token for token in tokens if not self.frequency(token))
        writer = self._index.writer(_WRITER_BYTES, 1)
        if removed:
            writer.delete_documents_by_query(numbered(removed))
        for document in added:
            writer.add_json(_encoded(document))
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()
        self._searcher = self._index.searcher()
        heap.trim()

    def count(self, query: Query) -> int:
        count: int = self._search(query, 1).count  # type: ignore[attr-defined]
        return count

    def best(self, query: Query, limit: int) -> list[tuple[float, int]]:
        """Scores and numbers, highest first."""
        return self._numbers(self._search(query, limit, count=False, weight_by_field="recency"))

    def by_time(self, query: Query, field: str, descending: bool, limit: int) -> list[tuple[float, int]]:
        """Times and numbers. Within a second, their order is tantivy's."""
        order = Order.Desc if descending else Order.Asc
        return self._numbers(self._search(query, limit, count=False, order_by_field=field, order=order))

    def every(self, query: Query) -> list[int]:
        return [number for _, number in self.by_time(query, "number", False, max(self.count(query), 1))]

    def _numbers(self, result: tantivy.SearchResult) -> list[tuple[float, int]]:
        hits = result.hits
        numbers = self._searcher.fast_field_values("number", [address for _, address in hits])
        return [(value, int(number or 0)) for (value, _), number in zip(hits, numbers, strict=True)]

    def frequency(self, token: str, field: str = "text") -> int:
        """How many memos hold the token. Quick, but it may still count some that are gone."""
        return self._searcher.doc_freq(field, token)

    def starting_with(self, start: str) -> Iterator[str]:
        return (token for token, _ in self._searcher.terms_with_prefix("text", start))

    def vocabulary(self) -> Vocabulary:
        if not self._vocabulary:
            self._vocabulary.append(Vocabulary(self.starting_with("")))
        return self._vocabulary[0]

    def commonest(self, tokens: Iterable[str], limit: int) -> list[str]:
        """Of the first few hundred of these, those that most memos have."""
        likely = sorted(set(islice(tokens, _MAX_CANDIDATES)), key=lambda token: (-self.frequency(token), token))
        return list(islice((token for token in likely if self.count(term(token))), limit))

    @property
    def size(self) -> int:
        return self._searcher.num_docs
