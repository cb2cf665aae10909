"""Seeded accounts: memos of about 500 bytes, with words and tags as unevenly used as real ones."""

import itertools
import json
import random
import sqlite3
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.harness.memos import REAL

START = 1_640_000_000
SPAN = 3 * 365 * 86_400
_TABLES = ("memo", "attachment", "reaction", "memo_relation")


@dataclass
class Note:
    content: str
    at: int
    tags: list
    uid: str = ""


class Corpus:
    """On real Memos its notes go straight into the SQLite file: the API would take hours."""

    def __init__(self, memos, size, seed):
        self._memos = memos
        self.random = rng = random.Random(seed)
        syllables = [a + b for a in "bdfgklmnprtvz" for b in "aeiou"]
        self._words = ["".join(rng.choices(syllables, k=rng.randint(2, 4))) for _ in range(20_000)]
        self._weights = list(itertools.accumulate(1 / rank for rank in range(1, len(self._words) + 1)))
        self._tags = [
            f"{top}/{word}" if n % 3 else top for top in self._words[50:70] for n, word in enumerate(self._words[:4])
        ]
        self._topics = [f"topic/{word}" for word in self._words[100 : 101 + size // 25]]
        self.notes = [self.note(START + n * SPAN // size) for n in range(size)]

    def note(self, at=START, tags=()):
        """One in ten has a task, and one in two of those a finished one too."""
        rng = self.random
        lines = [" ".join(rng.choices(self._words, cum_weights=self._weights, k=14)) for _ in range(5)]
        for place, box, share in ((-1, " ", 0.1), (-2, "x", 0.5)):
            if rng.random() >= share:
                break
            lines[place] = f"- [{box}] {lines[place]}"
        tags = list(tags) or [rng.choice(self._tags), rng.choice(self._topics)]
        return Note("\n".join([*lines, "", " ".join(f"#{tag}" for tag in tags)]), at, tags)

    @contextmanager
    def _database(self):
        (path,) = Path(self._memos.command[self._memos.command.index("--data") + 1]).glob("*.db")
        with closing(sqlite3.connect(path, timeout=30)) as database, database:
            yield database

    async def store(self, notes, users):
        """Deals the notes out to the users."""
        dealt = list(zip(notes, itertools.cycle(users)))
        if not REAL:
            for note, user in dealt:
                note.uid = await user.add(note.content, at=note.at)
            return
        with self._database() as database:
            ids = dict(database.execute("SELECT username, id FROM user"))
            for note, user in dealt:
                note.uid = f"{self.random.getrandbits(88):022x}"
                flags = {"hasTaskList": True, "hasIncompleteTasks": True} if "- [ ]" in note.content else {}
                payload = json.dumps({"property": flags, "tags": note.tags})
                database.execute(
                    "INSERT INTO memo (uid, creator_id, created_ts, updated_ts, content, payload) VALUES (?,?,?,?,?,?)",
                    (note.uid, ids[user.name], note.at, note.at, note.content, payload),
                )

    @contextmanager
    def restored(self):
        """Afterwards removes the rows that were added to real Memos, so that it keeps its size."""
        if not REAL:
            yield
            return
        with self._database() as database:
            last = {table: database.execute(f"SELECT max(rowid) FROM {table}").fetchone()[0] for table in _TABLES}
        yield
        with self._database() as database:
            for table, row in last.items():
                database.execute(f"DELETE FROM {table} WHERE rowid > ?", (row or 0,))
