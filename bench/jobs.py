"""What is timed. Each job is a series of calls in a server's own dialect, each with a check of its reply."""

import itertools
import random
from collections.abc import Callable
from typing import NamedTuple

import orjson

from service.text.dates import iso

_WRITES = 200


class Call(NamedTuple):
    tool: str
    arguments: dict
    check: Callable[[str], bool]


def _has(text):
    return lambda reply: text in reply


def _lists_memos(reply):
    return bool(orjson.loads(reply)["memos"])


class Tools:
    """The gateway's dialect, which is also the Node server's."""

    def __init__(self, ranks):
        self.ranks = ranks

    def search(self, query=None, tag=None, days=None):
        arguments = {"query": query, "tags": tag and [tag]}
        if days:
            arguments |= {"date": iso(days[0]), "endDate": iso(days[1])}
        return "search", {name: value for name, value in arguments.items() if value}

    def get(self, uid):
        return "get", {"id": uid}

    def tags(self):
        return "tags", {}

    def create(self, content):
        return "create", {"content": content}

    def update(self, uid, content):
        return "update", {"id": uid, "content": content}

    def delete(self, uid):
        return "delete", {"id": uid}


class BuiltIn:
    """The endpoint in Memos 0.30."""

    tags = ranks = None

    def __init__(self, user):
        self._user = user

    def search(self, query=None, tag=None, days=None):
        clauses = [
            f'creator == "users/{self._user}"',
            query and f'content.contains("{query}")',
            tag and f'tag in ["{tag}"]',
            days and f"created_ts >= timestamp({days[0]}) && created_ts <= timestamp({days[1]})",
        ]
        return "memo_list_memos", {"pageSize": 20, "filter": " && ".join(filter(None, clauses))}

    def get(self, uid):
        return "memo_get_memo", {"memo": uid}

    def create(self, content):
        return "memo_create_memo", {"body": {"content": content}}

    def update(self, uid, content):
        return "memo_update_memo", {"memo": uid, "updateMask": "content,update_time", "body": {"content": content}}

    def delete(self, uid):
        return "memo_delete_memo", {"memo": uid}


def _gateway_only(notes, made):
    def each(tool, expected, **arguments):
        return (Call(tool, {"id": uid, **arguments}, _has(expected)) for uid in made)

    def renames():
        for n in itertools.count():
            yield Call("rename_tag", {"old": notes[n % len(notes)].tag, "new": "renamed"}, _has('"affected"'))

    return {
        "tasks, new": (
            Call("tasks", {"query": f"{a}{b}", "pageSize": size}, _has('"text"'))
            for size in range(5, 30)
            for a in "bdfgklmnprt"
            for b in "aeiou"
        ),
        "account, repeated": itertools.repeat(Call("account", {}, _has('"user"'))),
        "rename_tag, preview": renames(),
        "edit": each("edit", '"changed":true', action="append", text="- more"),
        "comment": (Call("comment", {"id": made[0], "content": "Noted"}, _has('"parent"')) for _ in range(_WRITES)),
        "react": each("react", '"changed":true', emoji="👍"),
        "link": each("link", '"changed":true', target=notes[0].uid),
        "attach": (
            Call("attach", {"id": made[1], "filename": f"{n}.txt", "text": "text"}, _has("attached")) for n in range(90)
        ),
        "read_file": (
            Call("read_file", {"id": made[1], "filename": f"{n % 3}.txt"}, _has('"text"')) for n in itertools.count()
        ),
    }


def jobs(dialect, corpus):
    """Each job's calls by name, in the order to run them: the writes end by deleting what they made."""
    rng = random.Random(1)
    notes = rng.sample(corpus.notes, len(corpus.notes))
    words = dict.fromkeys(
        word for _ in range(5) for note in notes if (word := rng.choice(note.content.split())).isalpha()
    )
    texts = [note.content for note in itertools.islice(itertools.cycle(notes), _WRITES)]
    made = []

    def searches(conditions):
        return (Call(*dialect.search(**each), _lists_memos) for each in conditions)

    def gets(some):
        return (Call(*dialect.get(note.uid), _has(note.content[:40])) for note in some)

    def around(note, seconds):
        return note.at - seconds - rng.randrange(86_400), note.at + seconds + rng.randrange(86_400)

    def question(note):
        some = rng.sample([word for word in note.content.split() if word.isalpha()], 4)
        return "when did the {} {} with {} and {}?".format(*some)

    def remember(reply):
        made.append(orjson.loads(reply)["name"].removeprefix("memos/"))
        return True

    def updates():
        for uid, text in zip(made, texts, strict=False):
            yield Call(*dialect.update(uid, f"Edited {text}"), _has("Edited"))

    return {
        "search, repeated": searches(itertools.repeat({"tag": notes[0].tag.partition("/")[0]})),
        "search, new word": searches({"query": word} for word in words),
        "search, new question": dialect.ranks
        and searches({"query": question(note)} for note in itertools.cycle(notes)),
        "search, new dates": searches({"days": around(note, 14 * 86_400)} for note in itertools.cycle(notes)),
        "search, new tag and word": searches(
            {"tag": tag, "query": word} for tag, word in dict.fromkeys((n.tag, n.content.split()[0]) for n in notes)
        ),
        "get, repeated": gets(itertools.repeat(notes[0])),
        "get, new": gets(notes[1:]),
        "tags, repeated": dialect.tags and itertools.repeat(Call(*dialect.tags(), _has('"count"'))),
        "create": (Call(*dialect.create(text), remember) for text in texts),
        "update": updates(),
        **(_gateway_only(notes, made) if dialect.ranks else {}),
        "delete": (Call(*dialect.delete(uid), bool) for uid in itertools.islice(made, 2, None)),
    }
