"""The sandbox's memos and comments."""

import base64
import itertools
import re
import time
from collections.abc import Iterable
from datetime import datetime
from typing import get_args

from service.memos.models import Json, Visibility
from service.sandbox.call import Call, Routes
from service.sandbox.data import ApiError, Row
from service.sandbox.filters import compile_filter


def _time(text: str | None) -> int:
    if text is None:
        return 0
    at = datetime.fromisoformat(text)
    if at.tzinfo is None:
        raise ApiError(400, "a time needs a zone")
    return int(at.timestamp())


def _visibility(body: Json) -> str:
    return str(body["visibility"]) if body.get("visibility") in get_args(Visibility) else "PRIVATE"


def _page(call: Call, rows: Iterable[Row]) -> Json:
    size, offset = min(max(int(call.query.get("pageSize", 0)), 0) or 50, 1000), 0
    if token := call.query.get("pageToken"):
        size, offset = map(int, base64.b64decode(token).split())
    found = list(itertools.islice(rows, offset, offset + size + 1))
    following = base64.b64encode(b"%d %d" % (size, offset + size)).decode() if len(found) > size else ""
    return {"memos": [row.to_api(call.viewer) for row in found[:size]], "nextPageToken": following}


def _list(call: Call) -> Json:
    viewer, state = call.reader, call.query.get("state", "NORMAL")
    order = re.fullmatch(r"(create|update)_time(?: (asc|desc))?", call.query.get("orderBy") or "create_time")
    if order is None or state not in ("NORMAL", "ARCHIVED"):
        raise ApiError(400, "invalid order or state")
    passes = compile_filter(call.query.get("filter", ""))
    sign = 1 if order[2] == "asc" else -1
    rows = [
        row
        for row in call.data.memos.values()
        if row.state == state
        and row.parent is None
        and (row.shared_with(viewer) if state == "NORMAL" else row.creator == viewer)
    ]
    rows.sort(key=lambda row: (sign * (row.created if order[1] == "create" else row.updated), -row.number))
    return _page(call, filter(passes, rows))


def _add(call: Call, uid: str) -> Row:
    times = (_time(call.body.get(key)) for key in ("createTime", "updateTime"))
    return call.data.add_memo(call.user, call.body.get("content", ""), uid, *times)


def _create(call: Call) -> Json:
    row = _add(call, call.query.get("memoId", ""))
    row.visibility = _visibility(call.body)
    call.data.announce("memo.created", row)
    return row.to_api(call.viewer)


def _update(call: Call) -> Json:
    row, body = call.data.writable(call.path["uid"], call.user), call.body
    mask = call.query.get("updateMask", ",".join(body).replace("Time", "_time")).split(",")
    if "content" in mask:
        call.data.set_content(row, body.get("content", ""))
    if "visibility" in mask:
        row.visibility = row.parent.visibility if row.parent else _visibility(body)
    if "pinned" in mask:
        row.pinned = body.get("pinned", False)
    if "state" in mask:
        row.state = "ARCHIVED" if body.get("state") == "ARCHIVED" else "NORMAL"
    if "create_time" in mask:
        row.created = _time(body.get("createTime"))
    if "update_time" in mask:
        row.updated = _time(body["updateTime"]) if "updateTime" in body else int(time.time())
    call.data.announce("memo.updated", row)
    return row.to_api(call.viewer)


def _delete(call: Call) -> Json:
    row = call.data.writable(call.path["uid"], call.user)
    call.data.remove(row)
    call.data.announce("memo.deleted", row)
    return {}


def _comment(call: Call) -> Json:
    parent = call.data.readable(call.path["uid"], call.user)
    row = _add(call, call.query.get("commentId", ""))
    row.visibility, row.parent = parent.visibility, parent
    parent.comments.append(row)
    call.data.announce("memo.comment.created", parent)
    return row.to_api(call.viewer)


def _comments(call: Call) -> Json:
    parent = call.data.readable(call.path["uid"], call.reader)
    return _page(call, (row for row in reversed(parent.comments) if row.shared_with(call.viewer)))


ROUTES: Routes = {
    ("GET", "/memos"): _list,
    ("POST", "/memos"): _create,
    ("GET", "/memos/{uid}"): lambda call: call.data.readable(call.path["uid"], call.reader).to_api(call.viewer),
    ("PATCH", "/memos/{uid}"): _update,
    ("DELETE", "/memos/{uid}"): _delete,
    ("GET", "/memos/{uid}/comments"): _comments,
    ("POST", "/memos/{uid}/comments"): _comment,
}
