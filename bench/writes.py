"""The jobs that write, each call to memos of its own.

REST makes the requests that the gateway cannot do without: the write, and before it the reads that check the owner,
text or links.
"""

import re
import secrets

from bench.job import ALL, API, Call, Job, create_call, has, speaks_notes
from service.notebook.revisions import rev

_OURS = ("gateway", "REST")
_FILE = {"filename": "b.txt", "type": "text/plain", "content": "dGV4dA=="}


def _api(tool, expected, **arguments):
    return Call(tool, arguments, has(expected))


def _showing(call, account, uid, text):
    """The call, with the test that its memo then shows that text; or, for one with a minus, no longer does."""

    async def stored(reply):
        made = re.search(r"memos/([\w-]+)", reply)
        _, memo = await account.user.request("GET", f"/memos/{uid or (made and made[1])}")
        return (text.removeprefix("-") in str(memo)) != text.startswith("-")

    return call._replace(stored=stored)


def _read_back(call, plain, account, note):
    if plain is _memo_create_memo:
        return _showing(call, account, None, note.content[:20])
    if plain is _attachment_delete_attachment:

        async def gone(_):
            return (await account.user.request("GET", f"/attachments/{call.arguments['attachment']}"))[0] == 404

        return call._replace(stored=gone)
    return _showing(call, account, note.uid, _SHOWS[plain])


def _after_reading(kind, call, *uids):
    return call._replace(first=tuple(("memo_get_memo", {"memo": uid}) for uid in uids)) if kind == "REST" else call


async def _memo_create_memo(account, note):
    return Call(*create_call("REST", note.content), has("memos/"))


async def _memo_update_memo(account, note):
    body = {"content": f"Edited {note.content}"}
    return _api("memo_update_memo", "Edited", memo=note.uid, updateMask="content,update_time", body=body)


async def _memo_delete_memo(account, note):
    return _api("memo_delete_memo", "{", memo=note.uid)


async def _memo_create_memo_comment(account, note):
    return _api("memo_create_memo_comment", "Noted", memo=note.uid, body={"content": "Noted"})


async def _memo_upsert_memo_reaction(account, note):
    body = {"reaction": {"contentId": f"memos/{note.uid}", "reactionType": "👍"}}
    return _api("memo_upsert_memo_reaction", "👍", memo=note.uid, body=body)


async def _memo_delete_memo_reaction(account, note):
    reaction = (await account.user.react(note.uid, "👍"))["name"].rpartition("/")[2]
    return _api("memo_delete_memo_reaction", "{", memo=note.uid, reaction=reaction)


async def _memo_set_memo_relations(account, note):
    ends = {"memo": {"name": f"memos/{note.uid}"}, "relatedMemo": {"name": f"memos/{account.notes[0].uid}"}}
    return _api("memo_set_memo_relations", "{", memo=note.uid, body={"relations": [ends | {"type": "REFERENCE"}]})


async def _memo_set_memo_attachments(account, note):
    name = (await account.user.ok("POST", "/attachments", _FILE))["name"]
    return _api("memo_set_memo_attachments", "{", memo=note.uid, body={"attachments": [_FILE | {"name": name}]})


async def _attachment_create_attachment(account, note):
    return _api("attachment_create_attachment", "b.txt", body=_FILE | {"memo": f"memos/{note.uid}"})


async def _attachment_delete_attachment(account, note):
    name = (await account.user.ok("POST", "/attachments", _FILE))["name"]
    return _api("attachment_delete_attachment", "{", attachment=name.partition("/")[2])


_SHOWS = {
    _memo_update_memo: "Edited",
    _memo_delete_memo: "-content",
    _memo_create_memo_comment: "COMMENT",
    _memo_upsert_memo_reaction: "👍",
    _memo_delete_memo_reaction: "-👍",
    _memo_set_memo_relations: "REFERENCE",
    _memo_set_memo_attachments: "b.txt",
    _attachment_create_attachment: "b.txt",
}


def _checks(call):
    """Whether the caller is an admin, whom Memos would let change others' memos; or which memo a file is on."""
    if call.tool == "attachment_delete_attachment":
        return (("attachment_get_attachment", call.arguments),)
    files = [
        {"attachment": file["name"].partition("/")[2]} for file in call.arguments.get("body", {}).get("attachments", ())
    ]
    whose = [("auth_get_current_user", {})] if call.tool != "memo_create_memo" else []
    return (*(("attachment_get_attachment", file) for file in files), *whose)


def _api_job(make):
    async def calls(kind, account):
        while True:
            note = await account.spare()
            call = _read_back(await make(account, note), make, account, note)
            yield call._replace(first=_checks(call)) if kind == "REST" else call

    return Job(make.__name__[1:], calls, API)


def _notes_job(tool, expected, arguments, plain, kinds=_OURS, reads=lambda account, note: [note.uid]):
    """`arguments` gives the tool's from a kind, an account and a note; `plain` makes the same write by REST."""

    async def calls(kind, account):
        while True:
            note = await account.spare()
            if speaks_notes(kind):
                call = Call(tool, arguments(kind, account, note), has(expected))
            else:
                call = _after_reading(kind, await plain(account, note), *reads(account, note))
            yield _read_back(call, plain, account, note)

    return Job(tool, calls, kinds)


def _on_the_note(**arguments):
    return lambda _kind, _account, note: {"id": note.uid, **arguments}


def _update(kind, _account, note):
    seen = {"rev": rev(note)} if kind == "gateway" else {}
    return {"id": note.uid, "content": f"Edited {note.content}", **seen}


async def _renames(_kind, account):
    while True:
        note = await account.spare(2, [tag := f"old{secrets.token_hex(4)}"])
        call = Call("rename_tag", {"old": tag, "new": "new", "apply": True}, has('"changed":2'))
        yield _showing(call, account, note.uid, "#new")


WRITES = [
    _notes_job("create", "memos/", lambda *given: {"content": given[2].content}, _memo_create_memo, ALL, lambda *_: []),
    _notes_job("update", "Edited", _update, _memo_update_memo, ALL),
    _notes_job("delete", "deleted", _on_the_note(), _memo_delete_memo, ALL),
    _notes_job("edit", '"changed":true', _on_the_note(action="append", text="Edited"), _memo_update_memo),
    _notes_job("comment", '"parent"', _on_the_note(content="Noted"), _memo_create_memo_comment),
    _notes_job("react", '"changed":true', _on_the_note(emoji="👍"), _memo_upsert_memo_reaction),
    _notes_job("attach", '"attached"', _on_the_note(filename="b.txt", text="text"), _attachment_create_attachment),
    _notes_job(
        "link",
        '"changed":true',
        lambda _kind, account, note: {"id": note.uid, "target": account.notes[0].uid},
        _memo_set_memo_relations,
        reads=lambda account, note: [note.uid, account.notes[0].uid],
    ),
    Job("rename_tag, 2 memos", _renames),
    *map(
        _api_job,
        (
            *(_memo_create_memo, _memo_update_memo, _memo_delete_memo, _memo_create_memo_comment),
            *(_memo_upsert_memo_reaction, _memo_delete_memo_reaction, _memo_set_memo_relations),
            *(_memo_set_memo_attachments, _attachment_create_attachment, _attachment_delete_attachment),
        ),
    ),
]
