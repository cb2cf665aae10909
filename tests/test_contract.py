"""What the gateway assumes of Memos. These run on the sandbox and on the real program alike, with no gateway."""

import json
import random

import pytest

from service.memos.filters import Listing
from service.text.markdown import find_tags
from service.text.tasks import find_tasks
from tests.harness.memos import User, running_memos

T = 1_700_000_000


@pytest.fixture
async def is_030(ana):
    return (await ana.request("GET", "/memos", filter="created_ts > timestamp(0)", pageSize=1))[0] == 200


async def listed(user, **params):
    return [memo["content"] for memo in (await user.ok("GET", "/memos", **params))["memos"]]


async def test_identity(ana):
    user = (await ana.ok("GET", "/auth/me", token=ana.token))["user"]
    assert (user["name"], user["username"], user["role"]) == (f"users/{ana.name}", ana.name, "USER")
    status, error = await ana.request("GET", "/auth/me", token="memos_pat_dead")
    assert (status, error["code"]) == (401, 16)


async def test_a_new_memo(ana):
    sent = {
        "content": " - [ ] a #x/y\r\n",
        "pinned": True,
        "visibility": "public",
        "createTime": "2020-01-01T01:00:00+01:00",
    }
    memo = await ana.ok("POST", "/memos", sent, memoId=f"id-{ana.name}")
    expected = {
        "name": f"memos/id-{ana.name}",
        "creator": f"users/{ana.name}",
        "content": sent["content"],
        "createTime": "2020-01-01T00:00:00Z",
        "visibility": "PRIVATE",
        "state": "NORMAL",
        "pinned": False,
        "tags": ["x/y"],
        "attachments": [],
        "relations": [],
    }
    assert {key: memo[key] for key in expected} == expected
    assert memo["property"]["hasIncompleteTasks"]
    assert memo["updateTime"] > "2026"
    assert (await ana.request("POST", "/memos", sent, memoId=f"id-{ana.name}"))[0] == 409
    assert (await ana.request("POST", "/memos", sent, memoId="no_good"))[0] == 400


async def test_the_size_limit_is_in_bytes(ana):
    settings = await ana.ok("GET", "/instance/settings/MEMO_RELATED")
    assert settings["memoRelatedSetting"]["contentLengthLimit"] == 8192
    assert (await ana.request("POST", "/memos", {"content": "é" * 4096}))[0] == 200
    assert (await ana.request("POST", "/memos", {"content": "é" * 4097}))[0] == 400


async def test_update_follows_the_mask(ana):
    uid = await ana.add("old", at=T, visibility="PUBLIC")
    memo = await ana.ok(
        "PATCH", f"/memos/{uid}", {"content": "new #t", "pinned": True}, updateMask="content,visibility"
    )
    assert (memo["content"], memo["tags"], memo["pinned"], memo["visibility"]) == ("new #t", ["t"], False, "PRIVATE")
    assert memo["updateTime"] == memo["createTime"]
    assert (await ana.ok("PATCH", f"/memos/{uid}", {}, updateMask="update_time"))["updateTime"] > "2026"


async def test_access(ana, ben, admin):
    private, shared = await ana.add("p"), await ana.add("s", visibility="PROTECTED")
    public, archived = (
        await ana.add("o", visibility="PUBLIC"),
        await ana.add("a", visibility="PUBLIC", state="ARCHIVED"),
    )

    async def statuses(user, **how):
        uids = (private, shared, public, archived, "missing")
        return [(await user.request("GET", f"/memos/{uid}", **how))[0] for uid in uids]

    assert await statuses(ana) == [200, 200, 200, 200, 404]
    assert await statuses(ben) == await statuses(admin) == [403, 200, 200, 404, 404]
    assert await statuses(ana, token="memos_pat_dead") == [401, 401, 200, 404, 404]
    hers = {"filter": f'creator == "users/{ana.name}"'}
    assert await listed(ben, **hers) == ["o", "s"]
    assert await listed(ana, token="memos_pat_dead", **hers) == ["o"]
    assert (await listed(ana, state="ARCHIVED"), await listed(ben, state="ARCHIVED")) == (["a"], [])
    assert (await ben.request("DELETE", f"/memos/{shared}"))[0] == 403
    assert (await admin.change(private, pinned=True))["content"] == "p"


async def test_without_an_instance_url_strangers_get_nothing(http, is_030):
    with running_memos(public=False) as memos:
        stranger = User(http, memos.url)
        assert (await stranger.ok("GET", "/instance/profile"))["instanceUrl"] == ""
        assert (await stranger.request("GET", "/memos"))[0] == (401 if is_030 else 200)


async def test_order_and_offset_paging(ana):
    uids = [await ana.add(text, at=at) for text, at in (("a", T), ("b", T + 1), ("c", T + 1), ("d", T + 2))]
    hers = {"filter": f'creator == "users/{ana.name}"'}
    assert await listed(ana, **hers) == ["d", "c", "b", "a"]
    assert await listed(ana, orderBy="create_time asc", **hers) == ["a", "c", "b", "d"]
    await ana.change(uids[0], updateTime="2030-01-01T00:00:00Z")
    assert await listed(ana, orderBy="update_time desc", **hers) == ["a", "d", "c", "b"]
    token = (await ana.ok("GET", "/memos", pageSize=2, **hers))["nextPageToken"]
    await ana.remove(uids[3])
    assert await listed(ana, pageToken=token, **hers) == ["a"], "an offset skips b"


async def test_every_filter_that_the_gateway_sends(ana, is_030):
    await ana.add("Alpha #one", at=T, pinned=True)
    await ana.add("- [ ] beta #two", at=T + 1, visibility="PUBLIC")
    await ana.add("old", at=-5)

    async def found(**conditions):
        return [text[-3:] for text in await listed(ana, **Listing(ana.name, **conditions).params(is_030))]

    assert await found() == ["old", "one", "two"]
    assert (
        await found(first=T, last=T)
        == await found(only_pinned=True)
        == await found(all_texts=("alph", "#o"))
        == ["one"]
    )
    assert await found(by="updated", first=T + 1) == await found(only_open_tasks=True) == ["two"]
    assert await found(visibility=("PROTECTED", "PUBLIC")) == ["two"]
    assert await found(any_texts=("#one", "#two"), descending=True) == ["two", "one"]
    assert await found(first=-10, last=-1) == ["old"]
    assert (await ana.request("GET", "/memos", **Listing(ana.name, first=T).params(not is_030)))[0] == 400
    for wrong in ("nothing == 1", "pinned &&", "content"):
        assert (await ana.request("GET", "/memos", filter=wrong))[0] == 400


async def test_comments_and_files_go_with_their_memo(ana, ben):
    uid = await ana.add("parent", visibility="PROTECTED")
    comment = await ben.comment(uid, "reply")
    await ana.attach(uid, "a.txt", b"12345")
    (memo,) = await ana.memos()
    assert [(file["filename"], file["size"]) for file in memo["attachments"]] == [("a.txt", "5")]
    assert [(link["type"], link["memo"]["name"], link["relatedMemo"]["name"]) for link in memo["relations"]] == [
        ("COMMENT", f"memos/{comment}", f"memos/{uid}")
    ]
    assert await ben.memos() == []
    (seen,) = (await ana.ok("GET", f"/memos/{uid}/comments"))["memos"]
    assert (seen["parent"], seen["visibility"], seen["creator"]) == (f"memos/{uid}", "PROTECTED", f"users/{ben.name}")
    await ana.remove(uid)
    assert (await ben.request("GET", f"/memos/{comment}"))[0] == 404
    assert (await ana.request("DELETE", f"/memos/{uid}"))[0] == 404


async def test_links_reactions_files_and_views(ana, ben):
    uid, first, second = [await ana.add(text, visibility="PROTECTED") for text in "abc"]
    await ana.link(uid, first)
    await ana.link(uid, second, uid)
    (relation,) = (await ana.memo(second))["relations"]
    assert (relation["memo"]["name"], relation["type"], (await ana.memo(first))["relations"]) == (
        f"memos/{uid}",
        "REFERENCE",
        [],
    )
    reaction = await ben.react(uid, "👍")
    again = {"reaction": {"contentId": f"memos/{uid}", "reactionType": "👍"}}
    assert (await ben.request("POST", f"/memos/{uid}/reactions", again))[0] == 500
    assert [each["creator"] for each in (await ana.memo(uid))["reactions"]] == [f"users/{ben.name}"]
    assert [(await user.request("DELETE", f"/{reaction['name']}"))[0] for user in (ana, ben, ben)] == [403, 200, 403]
    kept, lost = await ana.attach(uid, "kept.txt"), await ana.attach(uid, "lost.txt")
    await ana.ok("PATCH", f"/memos/{uid}/attachments", {"attachments": [{"name": kept["name"]}]})
    assert [(await ana.request("GET", f"/{file['name']}"))[0] for file in (kept, lost)] == [200, 404]
    assert (await ben.request("DELETE", f"/{kept['name']}"))[0] == 404
    await ana.save_view("Pinned", "pinned")
    assert [view["filter"] for view in (await ana.ok("GET", f"/users/{ana.name}/shortcuts"))["shortcuts"]] == ["pinned"]
    assert (await ben.request("GET", f"/users/{ana.name}/shortcuts"))[0] == 403


async def test_the_change_feed(http, ana, ben):
    async def opened(token):
        return await http.get(f"{ana.url}/api/v1/sse", headers={"Authorization": f"Bearer {token}"})

    async def heard(stream, count):
        blocks = [await stream.content.readuntil(b"\n\n") for _ in range(count)]
        return [tuple(json.loads(block.removeprefix(b"data: ")).values()) for block in blocks]

    async with await opened("dead") as dead, await opened(ana.token) as hers, await opened(ben.token) as his:
        assert dead.status == 401
        assert [await stream.content.readuntil(b"\n\n") for stream in (hers, his)] == [b": connected\n\n"] * 2
        uid = await ana.add("x")
        comment = await ana.comment(uid, "c")
        await ana.change(comment, content="d")
        await ana.remove(comment)
        await ana.change(uid, visibility="PROTECTED")
        name, comment = f"memos/{uid}", f"memos/{comment}"
        assert await heard(hers, 5) == [
            ("memo.created", name),
            ("memo.comment.created", name),
            ("memo.updated", comment, name),
            ("memo.deleted", comment),
            ("memo.updated", name),
        ]
        assert await heard(his, 1) == [("memo.updated", name)]


async def test_a_wrong_path_gives_the_web_app(http, memos_url):
    async with http.get(f"{memos_url}/wrong/api/v1/auth/me") as response:
        assert (response.status, response.content_type) == (200, "text/html")


TAGGED = {
    "#a #A #a/b #a": ["a", "A", "a/b"],
    "#v1.2 a#b ##c #123 &#39; #x&y": ["v1", "b", "c", "123", "39", "x&y"],
    "#дом #工作，#c++ #🎉 #cafe\u0301": ["дом", "工作", "c++", "🎉", "cafe\u0301"],
    "# Head #in\n\n#\n# \n\\#no": ["in"],
    "`#no` ``a`#no``\n\n    #no\n\n```\n#no": [],
    "_#a_ ~~#b~~ **#c**": ["a_", "b~~", "c"],
    '<div>\n#no\n</div>\n\n<b title="#no">#yes </b>': ["yes"],
    "[x](https://a.example/#no) <https://a.example/#no> https://a.example/p#no www.a.example/#no": [],
    "http://localhost/#yes see:https://a.example/#too": ["yes", "too"],
    "| a | b |\n|---|---|\n| #one | `#no` |": ["one"],
    "> - #deep\r\n#" + "x" * 120: ["deep", "x" * 100],
}


async def test_tags_are_read_as_memos_reads_them(ana):
    for text, tags in TAGGED.items():
        assert (await ana.memo(await ana.add(text)))["tags"] == find_tags(text) == tags, text


async def test_link_text_holds_no_tag_from_030(ana, is_030):
    text = "[see #a](https://a.example) ![#b](x.png)"
    assert find_tags(text) == []
    assert (await ana.memo(await ana.add(text)))["tags"] == ([] if is_030 else ["a", "b"])


@pytest.mark.real_memos
async def test_random_markdown_gives_the_same_tags_and_tasks(ana):
    lines = [
        *("text #a", "#b/c, #d.", "", "", "```", "~~~", "- [ ] task #e", "- [x] done", "1) [ ]x", "  - [ ] in #f"),
        *("> quote #g", "> - [ ] q", "    indented #h", "## Head #i", "`#j` and #k", "<!-- #l", "-->", "---"),
        *("https://a.example/x#m", "* item", "<div>", "**#n** \\#o", "[link](http://a.example/#p)"),
    ]
    rng = random.Random(3)
    for _ in range(300):
        text = rng.choice(["\n", "\r\n"]).join(rng.choices(lines, k=rng.randint(1, 8)))
        memo = await ana.ok("POST", "/memos", {"content": text})
        ours = (find_tags(text), not all(task.done for task in find_tasks(text)))
        assert (memo["tags"], memo["property"]["hasIncompleteTasks"]) == ours, repr(text)
        tasks = find_tasks(text)
        assert memo["property"]["hasTaskList"] == bool(tasks), repr(text)
        if tasks:  # with every other task done, Memos' flag tells of this one alone
            boxes = dict.fromkeys((task.box for task in tasks), "x") | {rng.choice(tasks).box: rng.choice("x ")}
            ticked = "".join(boxes.get(at, char) for at, char in enumerate(text))
            flags = (await ana.ok("POST", "/memos", {"content": ticked}))["property"]
            assert flags["hasIncompleteTasks"] == (" " in boxes.values()), repr(ticked)


async def test_a_tag_filter_takes_in_descendants_in_any_case(ana):
    uids = [await ana.add(text) for text in ("#work", "#Work/a", "#home", "#workshop", "none")]
    found = await ana.ok("GET", "/memos", filter=f'creator == "users/{ana.name}" && tag in ["work", "home"]')
    assert {memo["name"] for memo in found["memos"]} == {f"memos/{uid}" for uid in uids[:3]}
