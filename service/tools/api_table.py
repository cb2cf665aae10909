"""The 20 tools of the endpoint built into Memos 0.30, each as the REST call that it makes."""

from typing import NamedTuple

from service.memos.models import Json

_TEXT, _FLAG, _NUMBER = ({"type": kind} for kind in ("string", "boolean", "number"))


def _object(*required: str, **properties: Json) -> Json:
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def _array(items: Json) -> Json:
    return {"type": "array", "items": items}


def _enum(*values: str) -> Json:
    return {"type": "string", "enum": list(values)}


def _text(description: str) -> Json:
    return {"type": "string", "description": description}


_STATE = _enum("STATE_UNSPECIFIED", "NORMAL", "ARCHIVED")
_FILE = _object("filename", "type", name=_TEXT, filename=_TEXT, type=_TEXT, content=_text("Base64."), memo=_TEXT)
_END = _object("name", name=_TEXT)
_RELATION = _object(
    "memo", "relatedMemo", "type", memo=_END, relatedMemo=_END, type=_enum("TYPE_UNSPECIFIED", "REFERENCE", "COMMENT")
)
_MEMO = {
    "content": _TEXT,
    "visibility": _enum("VISIBILITY_UNSPECIFIED", "PRIVATE", "PROTECTED", "PUBLIC"),
    "state": _STATE,
    "pinned": _FLAG,
    "createTime": _TEXT,
    "updateTime": _TEXT,
    "location": _object(placeholder=_TEXT, latitude=_NUMBER, longitude=_NUMBER),
    "attachments": _array(_FILE),
    "relations": _array(_RELATION),
}
_PAGING = {"pageSize": {"type": "integer"}, "pageToken": _TEXT}
_FILTER = _text('CEL, such as content.contains("word") && tag in ["work"].')


class Operation(NamedTuple):
    call: str
    """The method and the path. An argument fills each {placeholder}."""
    description: str
    query: Json = {}  # noqa: RUF012 - never changed
    body: Json | None = None


OPERATIONS = {
    "memo_list_memos": Operation(
        "GET /memos",
        "List your memos and those that others share.",
        _PAGING
        | {"state": _STATE, "orderBy": _text("Such as update_time desc."), "filter": _FILTER, "showDeleted": _FLAG},
    ),
    "memo_create_memo": Operation("POST /memos", "Create a memo.", {"memoId": _TEXT}, _object("content", **_MEMO)),
    "memo_get_memo": Operation("GET /memos/{memo}", "Get a memo."),
    "memo_update_memo": Operation(
        "PATCH /memos/{memo}",
        "Update a memo. A field that is in the mask but not in the body is erased.",
        {"updateMask": _text("Fields in snake_case, separated by commas.")},
        _object(**_MEMO) | {"minProperties": 1},
    ),
    "memo_delete_memo": Operation(
        "DELETE /memos/{memo}", "Delete a memo, its files and its comments.", {"force": _FLAG}
    ),
    "memo_list_memo_comments": Operation(
        "GET /memos/{memo}/comments", "List a memo's comments.", _PAGING | {"orderBy": _TEXT}
    ),
    "memo_create_memo_comment": Operation(
        "POST /memos/{memo}/comments", "Comment on a memo.", {"commentId": _TEXT}, _object("content", **_MEMO)
    ),
    "memo_list_memo_attachments": Operation("GET /memos/{memo}/attachments", "List a memo's files.", _PAGING),
    "memo_set_memo_attachments": Operation(
        "PATCH /memos/{memo}/attachments",
        "Set a memo's files by name. Those left out are deleted for good.",
        body=_object("attachments", attachments=_array(_FILE)),
    ),
    "memo_list_memo_reactions": Operation("GET /memos/{memo}/reactions", "List a memo's reactions.", _PAGING),
    "memo_upsert_memo_reaction": Operation(
        "POST /memos/{memo}/reactions",
        "React to a memo. contentId is its name, memos/<uid>.",
        body=_object("reaction", reaction=_object("contentId", "reactionType", contentId=_TEXT, reactionType=_TEXT)),
    ),
    "memo_delete_memo_reaction": Operation("DELETE /memos/{memo}/reactions/{reaction}", "Remove your reaction."),
    "memo_list_memo_relations": Operation("GET /memos/{memo}/relations", "List a memo's links and comments.", _PAGING),
    "memo_set_memo_relations": Operation(
        "PATCH /memos/{memo}/relations",
        "Replace all of a memo's links.",
        body=_object("relations", relations=_array(_RELATION)),
    ),
    "attachment_list_attachments": Operation(
        "GET /attachments", "List your files.", _PAGING | {"filter": _TEXT, "orderBy": _TEXT}
    ),
    "attachment_create_attachment": Operation("POST /attachments", "Upload a file.", {"attachmentId": _TEXT}, _FILE),
    "attachment_get_attachment": Operation("GET /attachments/{attachment}", "Get a file's details."),
    "attachment_delete_attachment": Operation("DELETE /attachments/{attachment}", "Delete a file."),
    "shortcut_list_shortcuts": Operation("GET /users/{user}/shortcuts", "List your saved filters."),
    "auth_get_current_user": Operation("GET /auth/me", "Get the signed-in user."),
}
