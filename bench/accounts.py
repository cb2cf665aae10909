"""The users whose calls are timed."""

from dataclasses import dataclass, field

from bench.corpus import Corpus
from tests.harness.memos import User

BOOK = "recipes"


@dataclass
class Account:
    user: User
    corpus: Corpus
    cover: str = ""
    """A book's cover, with a comment, a file, a reaction and a link."""
    file: str = ""
    notes: list = field(default_factory=list)
    by_uid: dict = field(default_factory=dict)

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
    await User.register(http, memos.url)
    corpus = Corpus(memos, size, seed)
    made = [Account(await User.register(http, memos.url), corpus) for _ in range(count)]
    for account in made:
        await account.furnish()
    await corpus.store(corpus.notes, [account.user for account in made])
    for number, account in enumerate(made):
        own = corpus.notes[number::count]
        account.notes, account.by_uid = corpus.random.sample(own, len(own)), {note.uid: note for note in own}
    return made
