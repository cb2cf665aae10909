import pytest

from tests.harness.trials import append_by_updates

pytestmark = pytest.mark.both_stores
OLD = "2024-01-01T00:00:00Z"


async def test_replacing_text_returns_the_old_and_moves_the_update_time(mcp, ana):
    uid = await ana.add("old", at=OLD, visibility="PUBLIC", pinned=True)
    await ana.attach(uid, "a.txt")
    await mcp("get", id=uid)
    reply = await mcp("update", id=uid, content="new #t")
    assert (reply["content"], reply["previous"], reply["tags"]) == ("new #t", "old", ["t"])
    memo = await ana.memo(uid)
    assert (memo["content"], memo["visibility"], memo["pinned"], len(memo["attachments"])) == (
        "new #t",
        "PUBLIC",
        True,
        1,
    )
    assert memo["createTime"] == OLD < memo["updateTime"] == reply["updateTime"]
    assert reply["rev"] == (await mcp("get", id=uid))["rev"]


async def test_times(mcp, ana):
    uid = await ana.add("old", at=OLD)
    await mcp("update", id=uid, pinned=True)
    await mcp("update", id=uid, content="old")
    await mcp("update", id=uid, content="new", preserveUpdateTime=True)
    assert (await ana.memo(uid))["updateTime"] == OLD
    await mcp("update", id=uid, content="newer", createTime="2020-02-02", updateTime="2021-03-03T04:05:06+01:00")
    memo = await ana.memo(uid)
    assert (memo["createTime"], memo["updateTime"]) == ("2020-02-02T12:00:00Z", "2021-03-03T03:05:06Z")


@pytest.mark.parametrize("nothing", ["", None, " \n", []])
async def test_empty_content_never_wipes_a_memo(mcp, ana, nothing):
    uid = await ana.add("keep")
    assert "previous" not in await mcp("update", id=uid, pinned=True, content=nothing, visibility="", rev="")
    assert "Nothing to change" in (await mcp.fails("invalid", "update", id=uid, content=nothing))["message"]
    memo = await ana.memo(uid)
    assert (memo["content"], memo["pinned"]) == ("keep", True)


async def test_enum_values_in_any_case(mcp, ana):
    uid = await ana.add("x", pinned=True)
    await mcp("update", id=uid, visibility="public")
    await mcp("update", id=uid, state="archived", pinned=False)
    memo = await ana.memo(uid)
    assert (memo["visibility"], memo["state"], memo["pinned"]) == ("PUBLIC", "ARCHIVED", False)
    assert "state" not in await mcp("update", id=uid, state="Normal")


async def test_an_edit_made_since_the_read_is_not_overwritten(mcp, ana):
    uid = await ana.add("eggs")
    stale = (await mcp("get", id=uid))["rev"]
    await ana.change(uid, content="eggs, rice")
    conflict = await mcp.fails("conflict", "update", id=uid, content="eggs, tea", pinned=True)
    assert conflict["content"] == await ana.text(uid) == "eggs, rice"
    assert not (await ana.memo(uid))["pinned"]
    await mcp.fails("conflict", "update", id=uid, content="eggs, tea", rev=stale)
    await mcp.fails("conflict", "update", id=uid, pinned=True, rev=stale)
    await mcp("update", id=uid, content="eggs, rice, tea", rev=conflict["rev"].upper())
    assert await ana.text(uid) == "eggs, rice, tea"


async def test_a_snippet_is_not_a_read_but_a_conflict_is(mcp, ana):
    uid = await ana.add("eggs, rice")
    await mcp("search")
    assert (await mcp.fails("conflict", "update", id=uid, content="tea"))["content"] == "eggs, rice"
    assert (await mcp("update", id=uid, content="eggs, rice, tea"))["previous"] == "eggs, rice"


@pytest.mark.parametrize("cache_ttl", [0, 60])
async def test_a_token_knows_only_what_it_read_or_sent(start, ana, cache_ttl):
    mcp = await start(cache_ttl=cache_ttl)
    other = mcp.using((await ana.new_token())[0])
    uid = (await mcp("create", content="one"))["uid"]
    await mcp("update", id=uid, content="two")
    rev = (await mcp("update", id=uid, content="three"))["rev"]
    await other.fails("conflict", "update", id=uid, content="four")
    await (await start(redis_url="")).using(other.token)("update", id=uid, content="four", rev=rev)
    await mcp.fails("conflict", "update", id=uid, content="five")


async def test_concurrent_edits_all_survive(mcp, ana):
    uid = await ana.add("log")
    await append_by_updates(mcp, uid, 20)
    assert sorted((await ana.text(uid)).split()[1:], key=int) == list(map(str, range(20)))


async def test_too_long_a_text_names_both_sizes(mcp, ana):
    uid = await ana.add("short")
    message = (await mcp.fails("too_large", "update", id=uid, content="记" * 3000))["message"]
    assert ("9,000" in message, "8,192" in message, await ana.text(uid)) == (True, True, "short")


async def test_several_ids_are_reported_one_by_one(mcp, ana, ben):
    first, second, his = await ana.add("1"), await ana.add("2"), await ben.add("3", visibility="PUBLIC")
    reply = await mcp("update", id=f"{first}, nope,memos/{second},{his},{first},", state="ARCHIVED")
    assert (reply["updated"], reply["failed"]) == (2, 2)
    assert [(result["uid"], result.get("error")) for result in reply["results"]] == [
        (first, None),
        ("nope", "not_found"),
        (second, None),
        (his, "forbidden"),
    ]
    assert len(await ana.memos(state="ARCHIVED")) == 2
    assert len((await mcp.fails("not_found", "update", id=["no", "none"], pinned=True))["results"]) == 2
    await mcp.fails("invalid", "update", id=f"{first},{second}", content="x")
    await mcp.fails("invalid", "update", id=",", pinned=True)
    assert "100" in (await mcp.fails("invalid", "update", id=",".join([first] * 101), pinned=True))["message"]
    await mcp.fails("conflict", "update", id=first, content="never shown")


async def test_even_an_admin_changes_only_their_own(mcp, ana, admin):
    shared, private = await ana.add("hers", visibility="PROTECTED"), await ana.add("hers")
    boss = mcp.using(admin.token)
    rev = (await boss("get", id=shared))["rev"]
    for uid, code in ((shared, "forbidden"), (private, "not_found")):
        await boss.fails(code, "update", id=uid, content="his", rev=rev)
        await boss.fails(code, "update", id=uid, state="ARCHIVED")
        await boss.fails(code, "delete", id=uid, force=True)
    assert [memo["content"] for memo in await ana.memos()] == ["hers", "hers"]


async def test_a_comments_visibility_cannot_be_set(mcp, ana):
    uid = await ana.add("parent")
    error = await mcp.fails("invalid", "update", id=await ana.comment(uid, "c"), visibility="PUBLIC")
    assert uid in error["message"]


async def test_delete_returns_the_whole_memo(mcp, ana):
    text = "long #t " + "x" * 5000
    uid = await ana.add(text, at=OLD, pinned=True)
    reply = await mcp("delete", id=uid)
    assert (reply["deleted"], reply["name"]) == (True, f"memos/{uid}")
    assert {"content": text, "createTime": OLD, "pinned": True, "tags": ["t"]}.items() <= reply["previous"].items()
    assert await ana.memos() == []
    await mcp.fails("not_found", "delete", id=uid)


async def test_delete_spares_files_and_comments_unless_forced(mcp, ana, ben):
    uid = await ana.add("plan", visibility="PROTECTED")
    await mcp("get", id=uid)
    await ana.attach(uid, "plan.txt")
    comment = await ben.comment(uid, "Looks good")
    error = await mcp.fails("conflict", "delete", id=uid)
    assert f"1 file (plan.txt) and 1 comment (by {ben.name})" in error["message"]
    assert "Archive" in error["message"]
    assert error["comments"] == [{"creator": ben.name, "snippet": "Looks good"}]
    assert (len((await ana.memo(uid))["attachments"]), await ben.text(comment)) == (1, "Looks good")
    previous = (await mcp("delete", id=uid, force=True))["previous"]
    assert (previous["comments"], previous["attachments"][0]["filename"], await ana.memos()) == (1, "plan.txt", [])
