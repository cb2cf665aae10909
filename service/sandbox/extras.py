"""The sandbox's files, reactions and links."""

import base64
import secrets

from service.memos.models import Json
from service.sandbox.call import Call, Routes
from service.sandbox.data import ApiError, File, Row


def _readable(call: Call) -> Row:
    return call.data.readable(call.path["uid"], call.reader)


def _file(call: Call, uid: str) -> File:
    if uid not in call.data.files:
        raise ApiError(404, "no such file")
    return call.data.files[uid]


def _move(file: File, row: Row | None) -> None:
    if file.row:
        file.row.files.remove(file)
    file.row = row
    if row:
        row.files.append(file)


def readable_file(call: Call) -> File:
    file = _file(call, call.path["file"])
    if not (file.row.shared_with(call.reader) if file.row else file.creator == call.user):
        raise ApiError(403, "not allowed")
    return file


def _upload(call: Call) -> Json:
    body, uid = call.body, call.query.get("attachmentId") or secrets.token_hex(11)
    row = call.data.writable(body["memo"].removeprefix("memos/"), call.user) if body.get("memo") else None
    if uid in call.data.files:
        raise ApiError(500, "that id is taken")
    content = base64.b64decode(body.get("content", ""))
    file = call.data.files[uid] = File(uid, call.user, body["filename"], body.get("type", "text/plain"), content)
    reply = file.to_api()
    _move(file, row)
    return reply


def _delete_file(call: Call) -> Json:
    file = _file(call, call.path["file"])
    if file.creator != call.user:
        raise ApiError(404, "no such file")
    _move(call.data.files.pop(file.uid), None)
    return {}


def _set_files(call: Call) -> Json:
    row = call.data.writable(call.path["uid"], call.user)
    files = [_file(call, each["name"].removeprefix("attachments/")) for each in call.body["attachments"]]
    for left_out in [file for file in row.files if file not in files]:
        _move(call.data.files.pop(left_out.uid), None)
    for file in files:
        _move(file, row)
    call.data.announce("memo.updated", row)
    return {}


def _set_links(call: Call) -> Json:
    row = call.data.writable(call.path["uid"], call.user)
    names = [each["relatedMemo"]["name"] for each in call.body["relations"] if each["type"] == "REFERENCE"]
    row.link_to([call.data.find(name.removeprefix("memos/")) for name in names])
    call.data.announce("memo.updated", row)
    return {}


def _react(call: Call) -> Json:
    given = call.body["reaction"]
    row = call.data.readable(given["contentId"].removeprefix("memos/"), call.user)
    reaction = {"creator": f"users/{call.user}", "contentId": row.name, "reactionType": given["reactionType"]}
    if any(reaction.items() <= other.items() for other in row.reactions):
        raise ApiError(500, "that reaction is there already")
    row.reactions.append({"name": f"{row.name}/reactions/{secrets.randbelow(2**31)}", **reaction})
    call.data.announce("reaction.upserted", row)
    return row.reactions[-1]


def _unreact(call: Call) -> Json:
    row = call.data.find(call.path["uid"])
    for reaction in row.reactions:
        mine = reaction["creator"] == f"users/{call.user}" or call.data.users[call.user].admin
        if mine and reaction["name"].endswith(f"/{call.path['id']}"):
            row.reactions.remove(reaction)
            call.data.announce("reaction.deleted", row)
            return {}
    raise ApiError(403, "not allowed")


def _own_files(call: Call) -> Json:
    return {"attachments": [file.to_api() for file in call.data.files.values() if file.creator == call.user]}


ROUTES: Routes = {
    ("GET", "/attachments"): _own_files,
    ("POST", "/attachments"): _upload,
    ("GET", "/attachments/{file}"): lambda call: readable_file(call).to_api(),
    ("DELETE", "/attachments/{file}"): _delete_file,
    ("GET", "/memos/{uid}/attachments"): lambda call: {"attachments": [f.to_api() for f in _readable(call).files]},
    ("PATCH", "/memos/{uid}/attachments"): _set_files,
    ("GET", "/memos/{uid}/relations"): lambda call: {"relations": _readable(call).relations(call.viewer)},
    ("PATCH", "/memos/{uid}/relations"): _set_links,
    ("GET", "/memos/{uid}/reactions"): lambda call: {"reactions": _readable(call).reactions},
    ("POST", "/memos/{uid}/reactions"): _react,
    ("DELETE", "/memos/{uid}/reactions/{id}"): _unreact,
}
