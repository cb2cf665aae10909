import time

import pytest

pytestmark = pytest.mark.both_sources
T = 1_700_000_000


async def test_a_result_holds_only_fields_that_say_something(mcp, ana, ben):
    plain = await ana.add("Plain\nnote", at=T)
    rich = await ana.add("Rich #a", at=T + 60, updateTime="2024-01-01T00:00:00Z", visibility="PROTECTED", pinned=True)
    await ana.attach(rich, "a.txt")
    await ben.comment(rich, "hello")
    await ben.add("not hers", visibility="PUBLIC")
    assert (await mcp("search"))["memos"] == [
        {
            "uid": rich,
            "createTime": "2023-11-14T22:14:20Z",
            "snippet": "Rich #a",
            "tags": ["a"],
            "updateTime": "2024-01-01T00:00:00Z",
            "visibility": "PROTECTED",
            "pinned": True,
            "comments": 1,
            "files": 1,
        },
        {"uid": plain, "createTime": "2023-11-14T22:13:20Z", "snippet": "Plain note"},
    ]


@pytest.mark.parametrize(
    ("content", "hits", "misses"),
    [
        (
            "Design of the billing API",
            ["API design", " api,  DESIGN? ", '"billing api"'],
            ['"api billing"', "API cost"],
        ),
        ("Купить Молоко #Дом", ["молоко", "КУПИТЬ #дом"], ["хлеб"]),
        ("cafe\u0301", ["café", "CAFE\u0301"], ["cafè"]),
        ("周末给路由器升级openwrt固件", ["固件", "路由器", "openwrt", "固件 路由器"], ["硬件"]),
        ("Hauptstraße", ["STRASSE", "straße"], ["strase"]),
        ("500 off a-b", ["500"], ["50%", "a_b", "5_0"]),
        ("50% off a_b c:\\tmp", ["50%", "a_b", "c:\\tmp"], ["500"]),
        ("it’s a wrapped\r\nline", ["it's", '"wrapped line"'], []),
        ("see https://a.example/x?y=1&z=%20", ["https://a.example/x?y=1&z=%20"], ["https://a.example/x?y=2"]),
        ('say "hi") || true 😀', ['") || true', "😀"], ['x") || ("', "\\", "\x00"]),
    ],
)
async def test_in_date_order_a_query_needs_all_of_its_words_as_text(mcp, ana, content, hits, misses):
    uid = await ana.add(content)
    await ana.add("unrelated")
    for query in hits:
        assert await mcp.found(query=query) == await mcp.found(query=query, sort="newest") == [uid], query
    for query in misses:
        assert await mcp.found(query=query, sort="newest") == [], query


async def test_the_snippet_shows_the_match(mcp, ana):
    await ana.add("Intro line.\n" * 100 + "The Boiler serial is QX-7.\n" + "Outro line.\n" * 100)
    (memo,) = (await mcp("search", query="qx-7 boiler"))["memos"]
    assert "The Boiler serial is QX-7." in memo["snippet"]
    assert len(memo["snippet"]) <= 160


async def test_tags(mcp, ana):
    texts = ["#Work/a #urgent", "#work", "#workshop", "untagged `#work`", "#a_b", "#a-b", "#Дом", "#-odd"]
    uids = {await ana.add(text, at=T + n): n for n, text in enumerate(texts)}

    async def found(**arguments):
        return [uids[uid] for uid in await mcp.found(sort="oldest", **arguments)]

    for typed in (["work"], ["#WORK"], "work", [" work/ "], ["work/*"], '["work"]', ["work", "", None]):
        assert await found(tags=typed) == [0, 1], typed
    for typed in (["work", "urgent"], "work, urgent", ["#work #urgent"], ["work/A"]):
        assert await found(tags=typed) == [0], typed
    assert await found(tags=["work", "-#urgent"]) == [1]
    assert await found(tags=["-work"]) == [2, 3, 4, 5, 6, 7]
    assert await found(anyTags=["urgent", "workshop"]) == [0, 2]
    assert await found(anyTags=["urgent", "дом"]) == [0, 6]
    assert await found(tags=["a_b"]) == [4]
    assert await found(tags=["#-odd"]) == [7]


async def test_flags_state_and_visibility(mcp, ana):
    pinned = await ana.add("x", at=T, pinned=True)
    task = await ana.add("- [ ] open", at=T + 1, visibility="PUBLIC")
    done = await ana.add("- [x] done", at=T + 2, visibility="PROTECTED")
    old = await ana.add("Boiler serial QX-7", at=T + 1, state="ARCHIVED")
    await ana.attach(done, "a.txt")
    assert (await mcp.found(pinned=True), await mcp.found(pinned="false")) == ([pinned], [done, task])
    assert await mcp.found(hasIncompleteTasks=True) == [task]
    assert await mcp.found(hasIncompleteTasks=False) == [done, pinned]
    assert (await mcp.found(hasAttachments=True), await mcp.found(hasAttachments=False)) == ([done], [task, pinned])
    assert await mcp.found(visibility=["public", "Protected"]) == [done, task]
    assert await mcp.found(visibility="private") == [pinned]
    assert (await mcp.found(query="boiler"), await mcp.found(state="archived")) == ([], [old])
    (memo,) = (await mcp("search", query="boiler serial", state="ALL"))["memos"]
    assert (memo["uid"], memo["state"]) == (old, "ARCHIVED")


async def test_days_are_the_callers(start, ana):
    mcp = await start(memos_timezone="Asia/Singapore")
    uid = await ana.add("late", at="2026-03-09T16:30:00Z")
    assert await mcp.found(date="2026-03-09") == []
    assert (await mcp("search", date="2026-03-10")).items() >= {
        "memos": [{"uid": uid, "createTime": "2026-03-10T00:30:00+08:00", "snippet": "late"}],
        "range": {"from": "2026-03-10T00:00:00+08:00", "to": "2026-03-10T23:59:59+08:00"},
    }.items()
    abroad = mcp.using(X_Timezone="america/new_york")
    assert await abroad.found(date="2026-03-09") == [uid]
    await mcp("search")
    assert (await abroad("search"))["memos"][0]["createTime"] == "2026-03-09T12:30:00-04:00"
    assert "X-Timezone" in (await mcp.using(X_Timezone="Mars/Base").fails("invalid", "search"))["message"]


async def test_end_date_is_inclusive_and_works_alone(mcp, ana):
    times = ["2025-02-28T23:59:59Z", "2025-03-01T00:00:00Z", "2025-04-30T12:00:00Z", "2025-05-01T00:00:00Z"]
    uids = [await ana.add("x", at=at) for at in times]
    assert await mcp.found(date="2025-03-01", endDate="2025-04-30", sort="oldest") == uids[1:3]
    assert await mcp.found(endDate="2025-04-30", sort="oldest") == uids[:3]
    assert await mcp.found(date="2025-04-28", week=True, sort="oldest") == uids[2:]


async def test_sorting_by_update_applies_the_dates_to_the_edit(mcp, ana):
    log = await ana.add("log", at="2025-11-03T10:00:00Z")
    other = await ana.add("other", at=int(time.time()) - 30 * 86_400)
    await mcp("update", id=log, content="log, edited", rev=(await mcp("get", id=log))["rev"])
    assert await mcp.found(sort="updated", date="this_week") == [log]
    assert await mcp.found(date="this_week") == []
    assert (await mcp.found(sort="Updated"), await mcp.found()) == ([log, other], [other, log])


async def test_empty_values_mean_not_given(mcp, ana):
    uid = await ana.add("x")
    assert await mcp.found(query="", date=" ", tags=[], state=None, sort="", pinned=None, pageToken="") == [uid]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"date": "03/04/2025"}, "ambiguous"),
        ({"date": "soon"}, "'soon' is not a date"),
        ({"date": "today", "endDate": "yesterday"}, "before"),
        ({"tag": "work"}, "no argument 'tag'; use query, date"),
        ({"page_size": 5}, "no argument 'page_size'"),
        ({"state": "deleted"}, "state: must be 'NORMAL', 'ARCHIVED' or 'ALL'"),
        ({"pageSize": "many"}, "pageSize"),
        ({"tags": ["two words"]}, "'two-words'"),
        ({"tags": ["v1.2"]}, "Memos would end the tag"),
        ({"tags": ["#"]}, "not a tag"),
        ({"tags": [{"name": "a"}]}, "tags"),
        ({"tags": ["t"] * 101}, "the limit is 100"),
        ({"anyTags": ["-a"]}, "only tags can exclude"),
        ({"query": "x" * 5000}, "the limit is 2,000"),
        ({"pageToken": "CAIQAg=="}, "pageToken"),
    ],
)
async def test_bad_arguments_are_named(mcp, proxy, arguments, cause):
    assert cause in (await mcp.fails("invalid", "search", **arguments))["message"]
    assert proxy.seen("GET /memos") == []


async def test_the_largest_search_fits_in_a_proxys_url_limit(mcp, ana, proxy):
    words = [f"{n:02}" + "/" * 28 for n in range(64)]
    tags = [f"{n:02}" + "+" * 98 for n in range(16)]
    uid = await ana.add(" ".join(words + [f"#{tag}" for tag in tags]))
    assert await mcp.found(query=" ".join(words), tags=tags, anyTags=tags) == [uid]
    assert len(proxy.seen("GET /memos")[0].query["filter"]) * 3 < 8000
