"""A seeded account: memos of about 500 bytes, with words and tags as unevenly used as real ones."""

import itertools
import random
from dataclasses import dataclass

START = 1_640_000_000
SPAN = 3 * 365 * 86_400


@dataclass
class Note:
    content: str
    at: int
    tag: str
    uid: str = ""


class Corpus:
    def __init__(self, size, seed):
        self.random = rng = random.Random(seed)
        syllables = [a + b for a in "bdfgklmnprtvz" for b in "aeiou"]
        self._words = ["".join(rng.choices(syllables, k=rng.randint(2, 4))) for _ in range(20_000)]
        self._weights = list(itertools.accumulate(1 / rank for rank in range(1, len(self._words) + 1)))
        self._tags = [
            f"{top}/{word}" if n % 3 else top for top in self._words[50:70] for n, word in enumerate(self._words[:4])
        ]
        self.notes = [self.note(START + n * SPAN // size) for n in range(size)]

    def note(self, at=START):
        lines = [" ".join(self.random.choices(self._words, cum_weights=self._weights, k=14)) for _ in range(5)]
        if self.random.random() < 0.1:
            lines[-1] = f"- [ ] {lines[-1]}"
        tag = self.random.choice(self._tags)
        return Note("\n".join([*lines, "", f"#{tag}"]), at, tag)

    async def load(self, user):
        for note in self.notes:
            note.uid = await user.add(note.content, at=note.at)
