import pytest

from service.tools import tags as tags_tool
from tests.harness.memos import User, running_memos
from tests.harness.proxy import proxying

pytestmark = pytest.mark.both_sources


async def test_get_takes_a_uid_a_name_or_a_url(mcp, ana, memos_url):
    uid = await ana.add("Text\r\n#a ", at="2025-01-01T00:00:00Z")
    memo = await mcp("get", id=uid)
    url = f"{memos_url}/memos/{uid}"
    assert memo == {
        "uid": uid,
        "createTime": "2025-01-01T00:00:00Z",
        "content": "Text\r\n#a ",
        "tags": ["a"],
        "rev": memo["rev"],
        "url": url,
    }
    for typed in (f"memos/{uid}", f" {uid}\n", url, f"{url}/?a=b#c", f"https://notes.example.org/sub/m/{uid}"):
        assert await mcp("get", id=typed) == memo, typed


@pytest.mark.parametrize(
    "typed", ["../users", "memos/../users", "a/comments", "a?b=c", "a#b", "a%2Fb", "a b", "x" * 37, "é"]
)
async def test_a_bad_id_sends_no_request(mcp, proxy, typed):
    for tool, arguments in (("get", {}), ("delete", {}), ("update", {"content": "x"})):
        await mcp.fails("invalid", tool, id=typed, **arguments)
    assert proxy.seen(".* /memos.*") == []


async def test_missing_and_hidden_memos_look_the_same(mcp, ben):
    hidden = [await ben.add("secret"), await ben.add("old", visibility="PUBLIC", state="ARCHIVED")]
    missing = await mcp.fails("not_found", "get", id="memos/nope")
    for uid in (*hidden, 123):
        for tool, arguments in (("get", {}), ("delete", {}), ("update", {"pinned": True})):
            assert await mcp.fails("not_found", tool, id=uid, **arguments) == missing


async def test_get_shows_files_comments_and_other_peoples_names(mcp, ana, ben, memos_url):
    uid = await ben.add("shared", visibility="PROTECTED")
    file = await ben.attach(uid, "a b#1.txt", b"123")
    comment = await ana.comment(uid, "mine")
    memo = await mcp("get", id=uid)
    assert (memo["creator"], memo["visibility"], memo["comments"], memo["files"]) == (ben.name, "PROTECTED", 1, 1)
    assert memo["attachments"] == [
        {
            "filename": "a b#1.txt",
            "type": "text/plain",
            "size": 3,
            "url": f"{memos_url}/file/{file['name']}/a%20b%231.txt",
        }
    ]
    reply = await mcp("get", id=comment)
    assert (reply["parent"], "comments" in reply, "creator" in reply) == (uid, False, False)


async def test_links_use_the_public_url_first(start, ana):
    mcp = await start(memos_public_url="https://notes.example.org/team/")
    uid = await ana.add("x")
    assert (await mcp("get", id=uid))["url"] == f"https://notes.example.org/team/memos/{uid}"


async def test_a_private_instance_under_a_sub_path(start, http):
    with running_memos(public=False) as memos:
        owner = await User.register(http, memos.url)
        async with proxying(http, memos.url, prefix="/notes") as proxy:
            mcp = (await start(memos_url=f"{proxy.url}/api/v1/")).using(owner.token)
            made = await mcp("create", content="x")
            assert made["url"] == f"{proxy.url}/memos/{made['uid']}"
            assert await mcp.found(date="today") == [made["uid"]]
            await mcp.using("memos_pat_wrong").fails("unauthorized", "search")


async def test_tags_of_an_empty_account(mcp):
    assert await mcp("tags") == {"tags": []}


async def test_a_tag_counts_distinct_memos_at_or_under_it(mcp, ana):
    await ana.add("#work/a #work/b")
    assert await mcp("tags") == {"tags": [{"name": "work", "count": 1, "hasChildren": True}]}


async def test_tag_levels(mcp, ana):
    for text in ("#work/a/deep", "#work/a #Work", "#work/b/ #home", "#HOME", "#home", "#workshop", "none"):
        await ana.add(text)
    await ana.add("#gone #work", state="ARCHIVED")

    async def listed(**arguments):
        tags = (await mcp("tags", **arguments))["tags"]
        return " ".join(f"{tag['name']}:{tag['count']}{'+' * tag['hasChildren']}" for tag in tags)

    assert await listed() == "home:3 work:3+ workshop:1"
    assert await listed(parent="#WORK/") == "work/a:2+ work/b:1"
    assert await listed(parent="work", recursive=True) == "work/a:2+ work/a/deep:1 work/b:1"
    assert await listed(recursive=True) == "home:3 work:3+ work/a:2+ work/a/deep:1 work/b:1 workshop:1"
    assert await listed(parent="nothing") == ""


async def test_a_long_list_of_tags_says_how_it_was_cut(mcp, ana):
    await ana.add(" ".join(f"#t{n}" for n in range(tags_tool.MAX_TAGS + 5)))
    reply = await mcp("tags")
    assert len(reply["tags"]) == tags_tool.MAX_TAGS
    assert "1,000 most used of 1,005" in reply["incomplete"]
