"""The jobs that read. A "new" call is never repeated, so no page cache can answer it."""

import itertools
import random
import secrets
from bisect import bisect_left, bisect_right
from functools import lru_cache

import orjson

from bench.accounts import BOOK
from bench.job import ALL, API, GATEWAY, Call, Job, create_call, get_call, has, speaks_notes
from service.text.dates import iso

_PAGE = 20


def _uids(reply):
    memos = orjson.loads(reply)["memos"]
    return [memo.get("uid") or memo["name"].partition("/")[2] for memo in memos if memo.keys() & {"snippet", "content"}]


def _search_call(kind, account, query=None, tag=None, days=None, unused=None):
    if speaks_notes(kind):
        # Tags soon run out, so the gateway's calls are made to differ by excluding one that no memo has.
        tags = [tag, *([f"-unused{unused}"] if unused and kind == "gateway" else [])]
        arguments = {
            "query": query,
            "tags": tag and tags,
            "date": days and iso(days[0]),
            "endDate": days and iso(days[1]),
        }
        return "search", {name: value for name, value in arguments.items() if value}
    time = "" if account.version.startswith("0.29") else "timestamp"
    clauses = [
        f'creator == "users/{account.user.name}"',
        query and f'content.contains("{query}")',
        tag and f'tag in ["{tag}"]',
        days and f"created_ts >= {time}({days[0]}) && created_ts <= {time}({days[1]})",
    ]
    return "memo_list_memos", {"pageSize": _PAGE, "filter": " && ".join(filter(None, clauses))}


def _search(kind, account, fits, matches, **conditions):
    """Its reply must be as full as `matches` allows, of different memos of the caller's, with text, that all fit."""

    def check(reply):
        uids = _uids(reply)
        notes = [account.by_uid.get(uid) for uid in uids]
        if not (max(min(matches, _PAGE), 1) <= len(set(uids)) == len(uids) <= _PAGE and all(notes)):
            return False
        # A ranked search adds memos with some of the words, or related ones.
        return (any if kind == "gateway" and "query" in conditions else all)(map(fits, notes))

    return Call(*_search_call(kind, account, **conditions), check)


def _by_tag(kind, account, tag, unused=None):
    def fits(note):
        return any(f"{own}/".startswith(f"{tag}/") for own in note.tags)

    return _search(kind, account, fits, account.tag_counts[tag], tag=tag, unused=unused)


def _words(note):
    return [word for word in note.content.split() if word.isalpha()]


def _tags(kind, account):
    tops = {tag: count for tag, count in account.tag_counts.items() if "/" not in tag} | {"book": 2}

    def check(reply):
        listed = [] if reply == "No tags found." else orjson.loads(reply)
        if kind == "gateway":
            return {tag["name"]: tag["count"] for tag in listed["tags"]} == tops
        # Node leaves out a tag that is used only through those below it.
        return {note.tags[0] for note in account.notes} & set(tops) <= {tag["name"] for tag in listed} <= set(tops)

    return Call("tags", {}, check)


async def _new_words(kind, account):
    rng, seen = random.Random(1), set()
    for note in account.notes * 20:
        if (word := rng.choice(_words(note))) not in seen:
            seen.add(word)
            yield _search(
                kind, account, lambda note, word=word: word in note.content, account.word_counts[word], query=word
            )


async def _new_tags(kind, account):
    tags = dict.fromkeys(tag for note in account.notes[:2000] for tag in note.tags)
    for number, tag in enumerate(itertools.cycle(tags), 1):
        yield _by_tag(kind, account, tag, number)


async def _new_dates(kind, account):
    rng = random.Random(1)
    for note in itertools.cycle(account.notes):
        first, last = (note.at + sign * (14 * 86_400 + rng.randrange(86_400)) for sign in (-1, 1))
        count = bisect_right(account.times, last) - bisect_left(account.times, first)
        yield _search(kind, account, lambda note, a=first, b=last: a <= note.at <= b, count, days=(first, last))


async def _new_questions(kind, account):
    rng = random.Random(1)
    for note in itertools.cycle(account.notes):
        some = rng.sample(_words(note), 4)
        query = "when did the {} {} with {} and {}?".format(*some)
        yield _search(kind, account, lambda note, some=some: all(word in note.content for word in some), 1, query=query)


async def _new_phrases(kind, account):
    for note in account.notes:
        phrase = " ".join(note.content.split()[2:5])
        yield _search(kind, account, lambda note, phrase=phrase: phrase in note.content, 1, query=f'"{phrase}"')


async def _absent_phrases(_kind, _account):
    for number in itertools.count():
        yield Call("search", {"query": f'"never written {number}"'}, has('"memos":[]', '"totalFound":0'))


async def _next_pages(_kind, account):
    common = max(filter(str.isalpha, account.word_counts), key=account.word_counts.get)
    arguments, seen = {"query": common}, set()

    def check(reply):
        uids, count = _uids(reply), len(seen)
        arguments["pageToken"] = orjson.loads(reply).get("nextPageToken")
        seen.update(uids)
        return len(seen) == count + len(uids) > count

    while arguments.get("pageToken", True):
        yield Call("search", dict(arguments), check)


async def _new_words_by_date(kind, account):
    async for call in _new_words(kind, account):
        yield call._replace(arguments=call.arguments | {"sort": "newest"})


async def _after_a_write(kind, account):
    while True:
        word = "".join(secrets.choice("cjqwxy") for _ in range(12))
        # The first search lets a gateway catch up with the other servers' writes.
        before = _search_call(kind, account, query=word), create_call(kind, f"{word} is new")
        yield Call(*_search_call(kind, account, query=word), has(f"{word} is new"), untimed=before)


def _get(kind, note):
    return Call(*get_call(kind, note.uid), has(note.uid, note.content[:40]))


async def _new_gets(kind, account):
    for note in account.notes[1:]:
        yield _get(kind, note)


async def _new_tasks(_kind, account):
    tasks = (line[6:].split() for note in account.notes for line in note.content.split("\n") if line[:5] == "- [ ]")
    for query in dict.fromkeys(word for words in tasks for word in words):
        yield Call("tasks", {"query": query}, has('"text"', query))


async def _previews(_kind, account):
    for number, note in enumerate(itertools.cycle(account.notes)):
        tag = note.tags[0]
        yield Call("rename_tag", {"old": tag, "new": f"new{number}"}, has(f'"affected":{account.tag_counts[tag]},'))


def _repeated(name, make, kinds=GATEWAY, cold=True):
    async def calls(kind, account):
        call = make(kind, account)
        call = call._replace(check=lru_cache(1)(call.check))
        while True:
            yield call

    return Job(f"{name}, repeated", calls, kinds, cold)


def _fixed(tool, expected, kinds=GATEWAY, label="", **arguments):
    """A repeated call. Its arguments may name the account's {cover}, {file} and {user}."""

    def make(_kind, account):
        names = {"cover": account.cover, "file": account.file, "user": account.user.name}
        filled = {key: value.format_map(names) if isinstance(value, str) else value for key, value in arguments.items()}
        return Call(tool, filled, has(expected.format_map(names)))

    return _repeated(tool + label, make, kinds)


# The load of the targets, after which peak memory is read.
TARGETED = [
    Job("search, new word", _new_words, ALL),
    Job("search, new tag", _new_tags, ALL, cold=False),
    Job("search, new dates", _new_dates, ALL, cold=False),
    Job("get, new", _new_gets, ALL),
    _repeated(
        "search",
        lambda kind, account: _by_tag(kind, account, account.notes[0].tags[0].partition("/")[0]),
        ALL,
        cold=False,
    ),
    _repeated("tags", _tags, ALL[:2]),
]
OTHERS = [
    _repeated("get", lambda kind, account: _get(kind, account.notes[0]), ALL, cold=False),
    Job("search, new question", _new_questions, cold=False),
    Job("search, new phrase", _new_phrases, cold=False),
    Job("search, absent phrase", _absent_phrases, cold=False),
    Job("search, next page", _next_pages, cold=False, crowd=False),
    Job("search, new word by date", _new_words_by_date, cold=False),
    Job("tasks, new", _new_tasks),
    _fixed("tasks", '"totalFound"', label=" done", done=True)._replace(cold=False),
    Job("rename_tag, preview", _previews),
    _fixed("get", "Noted", label=" with comments", id="{cover}", include="comments,links,reactions"),
    _fixed("read_file", "Flour", id="{cover}"),
    _fixed("account", "{user}"),
    _fixed("list_books", BOOK),
    _fixed("get_book", "Our best.", slug=BOOK),
    _fixed("list_submissions", "Pancakes", slug=BOOK),
    _fixed("memo_list_memos", "users/{user}", API, pageSize=_PAGE),
    _fixed("memo_get_memo", "Our best.", API, memo="{cover}"),
    _fixed("memo_list_memo_comments", "Noted", API, memo="{cover}"),
    _fixed("memo_list_memo_attachments", "a.txt", API, memo="{cover}"),
    _fixed("memo_list_memo_reactions", "👍", API, memo="{cover}"),
    _fixed("memo_list_memo_relations", "REFERENCE", API, memo="{cover}"),
    _fixed("attachment_list_attachments", "a.txt", API),
    _fixed("attachment_get_attachment", "a.txt", API, attachment="{file}"),
    _fixed("shortcut_list_shortcuts", "Pinned", API, user="{user}"),
    _fixed("auth_get_current_user", "{user}", API),
    Job("search, after a write", _after_a_write, ALL, cold=False, crowd=False),
]
