"""A seeded account: memos of about 500 bytes, with words and tags as unevenly used as real ones."""

import itertools
import json
import random
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from tests.harness.memos import REAL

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

    async def load(self, user, memos):
        if REAL:
            self.insert(memos, [user.name])
        else:
            for note in self.notes:
                note.uid = await user.add(note.content, at=note.at)

    def insert(self, memos, usernames):
        """Deals the notes out to the users, straight into real Memos' SQLite file: its API would take hours."""
        (path,) = Path(memos.command[memos.command.index("--data") + 1]).glob("*.db")
        with closing(sqlite3.connect(path, timeout=30)) as database, database:
            ids = dict(database.execute("SELECT username, id FROM user"))
            for note, name in zip(self.notes, itertools.cycle(usernames)):
                note.uid = f"{self.random.getrandbits(88):022x}"
                flags = {"hasTaskList": True, "hasIncompleteTasks": True} if "- [ ]" in note.content else {}
                database.execute(
                    "INSERT INTO memo (uid, creator_id, created_ts, updated_ts, content, payload) VALUES (?,?,?,?,?,?)",
                    (
                        note.uid,
                        ids[name],
                        note.at,
                        note.at,
                        note.content,
                        json.dumps({"property": flags, "tags": [note.tag]}),
                    ),
                )
