"""Memos as replies show them. A field that says nothing is left out, since each one costs the user tokens."""

from urllib.parse import quote

from service.memos.models import Memo, other_parts
from service.notebook.agenda import Item
from service.notebook.notebook import Notebook
from service.notebook.revisions import rev
from service.notebook.search import Hit
from service.text.dates import iso
from service.text.tasks import title


def _fields(notebook: Notebook, memo: Memo, text: dict[str, str]) -> dict[str, object]:
    optional = {
        "tags": memo.tags,
        "updateTime": memo.updated != memo.created and iso(memo.updated, notebook.zone),
        "visibility": memo.visibility != "PRIVATE" and memo.visibility,
        "pinned": memo.pinned,
        "state": memo.state != "NORMAL" and memo.state,
        "creator": memo.creator != notebook.user and memo.creator,
        "comments": len(memo.comments),
        "files": len(memo.attachments),
    }
    said = {name: value for name, value in optional.items() if value}
    return {"uid": memo.uid, "createTime": iso(memo.created, notebook.zone), **text, **said}


def brief(notebook: Notebook, hit: Hit) -> dict[str, object]:
    """A memo in a list."""
    text = {"content": hit.memo.content, "rev": rev(hit.memo)} if hit.snippet is None else {"snippet": hit.snippet}
    return _fields(notebook, hit.memo, text) | ({"partial": True} if hit.partial else {})


def task(notebook: Notebook, item: Item) -> dict[str, object]:
    fields: dict[str, object] = {"uid": item.memo.uid, "title": title(item.memo.content), "text": item.task.text}
    if due := item.task.due:
        fields |= {"due": str(due), "overdue": not item.task.done and due < notebook.now().date()}
    return fields


def cut_short(notebook: Notebook, stopped_at: int | None) -> dict[str, object]:
    """What to say of a walk through all memos that ran out of time."""
    if stopped_at is None:
        return {}
    return {"incomplete": f"Time ran out: memos created before {iso(stopped_at, notebook.zone)} are left out."}


def url(site: str, memo: Memo) -> str:
    return f"{site}/memos/{memo.uid}"


def whole(notebook: Notebook, memo: Memo, site: str | None = None) -> dict[str, object]:
    """A memo with all of its text; with a `site`, also links to it and to its files."""
    fields = _fields(notebook, memo, {"content": memo.content})
    fields["rev"] = rev(memo)
    if memo.parent:
        fields["parent"] = memo.parent
    if others := other_parts(memo.uid):
        fields["otherParts"] = others
    if memo.location:
        fields["location"] = memo.location
    if site:
        fields["url"] = url(site, memo)
    if memo.attachments:
        fields["attachments"] = [
            {"filename": file.filename, "type": file.type, "size": file.size}
            | ({"url": f"{site}/file/attachments/{file.uid}/{quote(file.filename, safe='')}"} if site else {})
            for file in memo.attachments
        ]
    return fields


def parts_left(memo: Memo) -> dict[str, object]:
    """A reminder, after hiding or deleting one part of a split text, that the others are as they were."""
    if not other_parts(memo.uid):
        return {}
    return {"note": "This is one part of a split text. Only this part was changed: do the same for its otherParts."}
