import asyncio
from datetime import UTC, datetime

import pytest

from service.notebook.notebook import Notebook
from tests.harness.proxy import ALWAYS, reply

OLD = "2025-12-01T00:00:00Z"


@pytest.fixture(autouse=True)
def _second_of_may(monkeypatch):
    monkeypatch.setattr(Notebook, "now", lambda self: datetime(2026, 5, 2, 9, tzinfo=UTC).astimezone(self.zone))


async def test_edit_needs_no_read_and_tells_what_changed(mcp, ana):
    uid = await ana.add("## Plan\nold\n## Log\n- [ ] post\n\n#proj", at=OLD)
    section = await mcp("edit", id=uid, action="Section", find="Plan", text="## Plan\nnew")
    assert section == {"uid": uid, "changed": True, "line": 1, "previous": "## Plan\nold"}
    await mcp.fails("conflict", "update", id=uid, content="unseen")
    ticked = await mcp("edit", id=uid, action="check", find="post", text="")
    assert (ticked["task"], ticked["rev"]) == ("[x] post", (await mcp("get", id=uid))["rev"])
    assert not (await mcp("edit", id=uid, action="check", text="post"))["changed"]
    assert (await mcp("edit", id=uid, action="append", text="- c", find="Log"))["line"] == 5
    await mcp("edit", id=uid, action="replace", find="new\n", text="")
    memo = await ana.memo(uid)
    assert (memo["content"], memo["updateTime"] > OLD) == ("## Plan\n## Log\n- [x] post\n- c\n\n#proj", True)


async def test_edit_refusals_change_nothing(mcp, ana, ben):
    uid = await ana.add("tea or tea")
    assert len((await mcp.fails("invalid", "edit", id=uid, action="replace", find="tea", text="x"))["candidates"]) == 2
    for arguments in (
        {"action": "replace", "find": "or"},
        {"action": "append", "text": " "},
        {"action": "section", "text": "x"},
    ):
        assert "needs" in (await mcp.fails("invalid", "edit", id=uid, **arguments))["message"]
    assert (
        "empty" in (await mcp.fails("invalid", "edit", id=uid, action="replace", find="tea or tea", text=""))["message"]
    )
    assert "8,197" in (await mcp.fails("too_large", "edit", id=uid, action="append", text="x" * 8185))["message"]
    await mcp.fails("forbidden", "edit", id=await ben.add("his", visibility="PUBLIC"), action="append", text="x")
    assert await ana.text(uid) == "tea or tea"


@pytest.mark.both_sources
async def test_tasks_come_earliest_due_first(mcp, ana, ben):
    permit = await ana.add("# Town hall\n- [ ] renew permit @2026-05-01 #admin", at=OLD)
    home = await ana.add("- [x] pay rent\n- [ ] oil hinge")
    await ana.add("~~~\n- [ ] in code\n~~~")
    await ana.add("- [ ] archived", state="ARCHIVED")
    await ben.add("- [ ] his", visibility="PUBLIC")
    assert await mcp("tasks") == {
        "tasks": [
            {
                "uid": permit,
                "title": "Town hall",
                "text": "renew permit @2026-05-01 #admin",
                "due": "2026-05-01",
                "overdue": True,
            },
            {"uid": home, "title": "pay rent", "text": "oil hinge"},
        ],
        "totalFound": 2,
    }
    await mcp("create", content="- [ ] vote 📅 2026-05-03\n- [X] register due: 2026-04-01")

    async def texts(**arguments):
        return [task["text"].split()[0] for task in (await mcp("tasks", **arguments))["tasks"]]

    assert (await texts(dueBy="today"), await texts(dueBy="this week")) == (["renew"], ["renew", "vote"])
    assert (await texts(tags="#Admin"), await texts(tags=["-admin"])) == (["renew"], ["vote", "oil"])
    assert (await texts(query="HINGE"), await texts(done=True)) == (["oil"], ["register", "pay"])


@pytest.mark.both_sources
async def test_tasks_page_while_they_are_ticked(mcp, ana):
    for n in range(60):
        await ana.add(f"- [ ] a{n}x\n- [ ] b{n}x @2026-06-{n % 28 + 1:02}", at=OLD)
    seen, arguments = [], {"pageSize": 25}
    while True:
        page = await mcp("tasks", **arguments)
        seen += [task["text"] for task in page["tasks"]]
        await mcp("edit", id=page["tasks"][0]["uid"], action="check", find=page["tasks"][0]["text"])
        if "nextPageToken" not in page:
            break
        arguments["pageToken"] = page["nextPageToken"]
    assert len(seen) == len(set(seen)) == 120
    await mcp.fails("invalid", "tasks", done=True, **arguments)


@pytest.mark.both_sources
async def test_a_search_for_one_day_gives_the_tasks_due_then(mcp, ana):
    uid = await ana.add(
        "- [ ] dentist @2027-01-02\n- [x] done @2027-01-02\n- [ ] later @2027-01-20", at="2026-12-05T00:00:00Z"
    )
    page = await mcp("search", date="2027-01-02")
    assert (page["memos"], [(task["uid"], task["text"]) for task in page["due"]]) == (
        [],
        [(uid, "dentist @2027-01-02")],
    )
    assert "due" not in await mcp("search", date="2027-01")
    assert "due" not in await mcp("search", date="2027-01-02", tags=["other"])


async def test_rename_previews_and_then_keeps_the_times(mcp, ana, ben):
    uid = await ana.add("#job #job/hr #jobs `#job`", at=OLD)
    archived, merged = await ana.add("#Job", state="ARCHIVED"), await ana.add("#work and #job/x")
    his = await ben.add("#job", visibility="PUBLIC")
    preview = await mcp("rename_tag", old="#job", new="work")
    assert (preview["affected"], preview["changed"], len(preview["memos"]), await ana.text(archived)) == (
        3,
        0,
        3,
        "#Job",
    )
    await ana.add("#job, which the mirror has not heard of")
    assert await mcp("rename_tag", old="job", new="work", apply=True) == {"affected": 4, "changed": 4, "failed": 0}
    texts = [await ana.text(each) for each in (uid, archived, merged, his)]
    assert texts == ["#work #work/hr #jobs `#job`", "#work", "#work and #work/x", "#job"]
    assert (await ana.memo(uid))["updateTime"] == OLD
    assert [(tag["name"], tag["count"]) for tag in (await mcp("tags"))["tags"]] == [("work", 3), ("jobs", 1)]
    assert (await mcp("rename_tag", old="job", new="work", apply=True))["affected"] == 0


async def test_a_rename_can_be_run_again_after_a_failure_or_the_deadline(start, ana, proxy):
    async def slowly(request, forward):
        await asyncio.sleep(0.15)
        return await forward()

    mcp, rename = await start(memos_fetch_timeout=1500), {"old": "a", "new": "a/longer", "apply": True}
    full = await ana.add("#a " + "x" * 8188, at=OLD)
    for _ in range(16):
        await ana.add("#a")
    proxy.on("PATCH /memos/.*", reply(500), times=3, skip=2)
    first = await mcp("rename_tag", **rename)
    assert (first["changed"], first["failures"][0]["error"], "incomplete" in first) == (2, "unavailable", True)
    proxy.on("PATCH /memos/.*", slowly, ALWAYS)
    second = await mcp("rename_tag", **rename)
    assert (0 < second["changed"] < 14, "incomplete" in second) == (True, True)
    proxy.heal()
    last = await mcp("rename_tag", **rename)
    assert ([(each["uid"], each["error"]) for each in last["failures"]], "incomplete" in last) == (
        [(full, "too_large")],
        False,
    )
    assert [memo["content"] for memo in await ana.memos()][:16] == ["#a/longer"] * 16
