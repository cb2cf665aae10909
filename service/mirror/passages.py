"""The passage that shows why a memo was ranked: from its text, a comment, or the name of a file."""

import re
from itertools import islice

from service.memos.models import Memo
from service.mirror import analysis
from service.mirror.question import Question
from service.mirror.records import Records
from service.text import excerpt
from service.text.excerpt import Hit

_WORD = re.compile(r"[^\W_]+")
_LITERAL_WEIGHT = 100
_CONTEXT = 50
_MAX_COMMENTS = 200


class Passages:
    def __init__(self, records: Records, question: Question) -> None:
        self._records = records
        self._literals = tuple(question.literals)
        self._forms = [
            (form.tokens, word.typed, form.weight * word.rarity)
            for word in question.words
            for form in (*word.forms, *word.near)
        ]
        self._stems: dict[str, list[str]] = {}

    def _stemmed(self, written: str) -> list[str]:
        if written not in self._stems:
            self._stems[written] = analysis.tokens(written)
        return self._stems[written]

    def _end_of(self, tokens: tuple[str, ...], text: str, at: int) -> int | None:
        """Where the tokens end, if they are what is written from `at` on."""
        if at and text[at - 1].isalnum() and not analysis.UNSPACED.match(text[at - 1]):
            return None
        if len(tokens) == 1:
            match = _WORD.match(text, at, at + analysis.MAX_TOKEN)
            written = analysis.UNSPACED.split(match[0])[0] if match else ""
            return at + len(written) if self._stemmed(written) == list(tokens) else None
        following = list(islice(_WORD.finditer(text, at), len(tokens)))
        return (
            following[-1].end()
            if analysis.tokens(text[at : following[-1].end() + 2])[: len(tokens)] == list(tokens)
            else None
        )

    def _hits(self, folded: str) -> list[Hit]:
        hits = [hit._replace(weight=_LITERAL_WEIGHT) for hit in excerpt.occurrences(folded, self._literals)]
        text = analysis.aligned(folded)
        for tokens, typed, weight in self._forms:
            first = tokens[0]
            if not first.isascii() and analysis.UNSPACED.match(first):
                found = excerpt.occurrences(text, (first,))
            else:
                # A stem's last letters may not be the word's, as in happi for happy.
                starts = excerpt.occurrences(
                    text, (first[:-1] if len(first) > 3 or first[1:].endswith("i") else first,)
                )
                found = [hit._replace(end=end) for hit in starts if (end := self._end_of(tokens, text, hit.start))]
                if not found and not typed.isalnum():  # such as c++, whose token is spelt out
                    found = excerpt.occurrences(folded, (typed.casefold(),))
                elif not found and first.isdecimal():
                    found = excerpt.occurrences(folded, (f"{int(first):,}",))
            hits += [Hit(hit.start, hit.end, typed, weight) for hit in found]
        return hits

    def snippet(self, memo: Memo) -> str:
        if not (memo.comments or memo.attachments):
            return excerpt.best(memo.content, self._hits)[0]
        comments = self._records.comments.get(memo.uid, ())[:_MAX_COMMENTS]
        others = [(f"comment by {comment.creator}", comment.content) for comment in comments]
        others += [("file", file.filename) for file in memo.attachments]
        snippet, weight = excerpt.best(memo.content, self._hits, weigh=True)
        opening = excerpt.best(memo.content, None, _CONTEXT)[0]
        for source, text in others:
            lead = f"{opening} [{source}] ".lstrip()
            passage, its_weight = excerpt.best(text, self._hits, excerpt.LENGTH - len(lead), weigh=True)
            if its_weight > weight:
                snippet, weight = lead + passage, its_weight
        return snippet
