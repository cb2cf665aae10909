"""The users whose calls are timed."""

from collections import Counter
from dataclasses import dataclass

from bench.corpus import Corpus, Note
from tests.harness.memos import User

BOOK = "recipes"


@dataclass
class Account:
    user: User
    corpus: Corpus
    version: str
    """Of Memos."""
    cover: str = ""
    """A book's cover, with a comment, a file, a reaction and a link."""
    file: str = ""

    def own(self, notes):
        """Takes its notes, with what the checks need to know of them."""
        self.notes, self.times = self.corpus.random.sample(notes, len(notes)), sorted(note.at for note in notes)
        # A ranked search may find the cover by its comment.
        self.by_uid = {note.uid: note for note in notes} | {self.cover: Note("", 1, [])}
        self.word_counts = Counter(word for note in notes for word in set(note.content.split()))
        self.tag_counts = Counter(
            name for note in notes for name in {*note.tags, *(tag.partition("/")[0] for tag in note.tags)}
        )

    async def furnish(self):
        user = self.user
        user.session_token = user.token  # a session would expire during a long run
        self.cover = await user.add(f"# Recipes\nOur best.\n\n#book/{BOOK}", at=1, pinned=True)
        await user.link(self.cover, await user.add(f"Pancakes #book/{BOOK}", at=2))
        await user.comment(self.cover, "Noted")
        await user.react(self.cover, "👍")
        await user.save_view("Pinned", "pinned")
        self.file = (await user.attach(self.cover, "a.txt", b"Flour, milk and eggs"))["name"].partition("/")[2]

    async def spare(self, count=1, tags=()):
        """The last of some new notes, for one write."""
        notes = [self.corpus.note(tags=tags) for _ in range(count)]
        await self.corpus.store(notes, [self.user])
        return notes[-1]


async def accounts(http, memos, size, count, seed):
    """That many users, who share `size` notes among them. None is an admin, whose writes take more checks."""
    version = (await (await User.register(http, memos.url)).ok("GET", "/instance/profile"))["version"]
    corpus = Corpus(memos, size, seed)
    made = [Account(await User.register(http, memos.url), corpus, version) for _ in range(count)]
    for account in made:
        await account.furnish()
    await corpus.store(corpus.notes, [account.user for account in made])
    for number, account in enumerate(made):
        account.own(corpus.notes[number::count])
    return made
