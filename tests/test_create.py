import pytest


async def test_create(mcp, ana, memos_url):
    made = await mcp("create", content="Note #a\r\n")
    uid = made["uid"]
    url = f"{memos_url}/memos/{uid}"
    assert made == {"name": f"memos/{uid}", "uid": uid, "url": url, "visibility": "PRIVATE", "rev": made["rev"]}
    assert await ana.text(uid) == "Note #a\r\n"
    assert (await mcp("get", id=uid))["rev"] == made["rev"]


async def test_all_options(start, ana):
    mcp = await start(memos_timezone="Asia/Singapore", memos_default_visibility="protected")
    made = await mcp("create", content="Note #a", createTime="2025-06-15", tags="#A, b/c", pinned=True)
    memo = await ana.memo(made["uid"])
    assert (memo["content"], memo["tags"], memo["pinned"]) == ("Note #a\n\n#b/c", ["a", "b/c"], True)
    assert (memo["createTime"], memo["visibility"]) == ("2025-06-15T04:00:00Z", "PROTECTED")
    assert (await mcp("create", content="x", visibility=" public"))["visibility"] == "PUBLIC"


async def test_memos_made_in_one_second_list_in_order(mcp):
    uids = [(await mcp("create", content=str(n), createTime="1965-05-01"))["uid"] for n in range(8)]
    assert await mcp.found(sort="oldest", date="1965") == uids


@pytest.mark.parametrize(
    "text", ["Run:\n```sh\nls #no", "~~~\ncode\n", "<!-- open", "<pre>\nx", "- a\n  ```\n  b", "    x"]
)
async def test_tags_survive_an_open_block(mcp, ana, text):
    memo = await ana.memo((await mcp("create", content=text, tags=["ops"]))["uid"])
    assert memo["tags"] == ["ops"]
    assert text in memo["content"]


async def test_long_text_is_split_and_nothing_is_lost(mcp, ana):
    made = await mcp("create", content="记" * 3000, tags=["长"], pinned=True, visibility="PUBLIC")
    parts = [await ana.memo(uid) for uid in made["parts"]]
    assert made["parts"][0] == made["uid"]
    assert "2 numbered parts" in made["note"]
    assert sum(part["content"].count("记") for part in parts) == 3000
    assert ["(part 1 of 2)" in parts[0]["content"], "(part 2 of 2)" in parts[1]["content"]] == [True, True]
    assert [(part["tags"], part["visibility"], part["pinned"]) for part in parts] == [
        (["长"], "PUBLIC", True),
        (["长"], "PUBLIC", False),
    ]


async def test_each_part_leads_to_the_others(mcp):
    first, second, third = (await mcp("create", content="word " * 4000, visibility="PUBLIC"))["parts"]
    assert (await mcp("get", id=second))["otherParts"] == [first, third]
    hidden = await mcp("update", id=first, visibility="PRIVATE")
    assert ("Only this part" in hidden["note"], hidden["otherParts"]) == (True, [second, third])
    deleted = await mcp("delete", id=third)
    assert ("Only this part" in deleted["note"], deleted["previous"]["otherParts"]) == (True, [first, second])


async def test_the_most_that_can_be_split(mcp, ana):
    text = "".join(f"Line {n:05} of a very long text\n" for n in range(9000))[: 256 * 1024]
    made = await mcp("create", content=text)
    assert "".join([(await ana.text(uid)).partition("\n(part")[0] for uid in made["parts"]]).strip() == text.strip()
    error = await mcp.fails("too_large", "create", content=text + "!")
    assert "262,145" in error["message"]
    assert len(await ana.memos()) == len(made["parts"])


async def test_a_raised_limit_is_used(mcp, ana, admin):
    async def set_limit(size):
        body = {"memoRelatedSetting": {"contentLengthLimit": size, "reactions": ["👍"]}}
        await admin.ok("PATCH", "/instance/settings/MEMO_RELATED", body)

    await set_limit(20_000)
    try:
        made = await mcp("create", content="x" * 15_000)
        assert await ana.text(made["uid"]) == "x" * 15_000
        assert "20,000" in (await mcp.fails("too_large", "update", id=made["uid"], content="y" * 20_001))["message"]
    finally:
        await set_limit(8192)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"content": " \n"}, "content is required"),
        ({"visibility": "everyone"}, "visibility: must be"),
        ({"createTime": "03/04/2025"}, "createTime: '03/04/2025' is ambiguous"),
        ({"createTime": "last_month"}, "Name one day"),
        ({"createTime": "1970-01-01T00:00:00Z"}, "no time at all"),
        ({"tags": ["v1.2"]}, "Memos would end the tag 'v1.2' at '.'"),
        ({"title": "x"}, "no argument 'title'"),
    ],
)
async def test_bad_arguments_store_nothing(mcp, ana, arguments, cause):
    assert cause in (await mcp.fails("invalid", "create", **{"content": "x"} | arguments))["message"]
    assert await ana.memos() == []
