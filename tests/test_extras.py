"""Comments, reactions, links, files, other people's memos and saved views."""

import asyncio
import base64
import io

import pytest
from PIL import Image

from service.notebook import files, reads, sources
from tests.harness.proxy import ALWAYS, reply

T = 1_700_000_000


async def test_comments_and_reactions(mcp, ana, ben):
    uid, bens = await ben.add("plan", visibility="PROTECTED"), mcp.using(ben.token)
    assert await bens.found(query="sage") == []
    made = await mcp("comment", id=uid, content="Chose sage")
    assert (made["parent"], made["visibility"], await bens.found(query="sage")) == (uid, "PROTECTED", [uid])
    await ben.react(uid, "❤️")
    changes = [(await mcp("react", id=uid, emoji=emoji))["changed"] for emoji in ("👍", ":+1:", "❤", "❤️")]
    assert changes == [True, False, True, False]
    memo = await mcp("get", id=uid, include="Comments, reactions")
    assert [(each["uid"], each["content"]) for each in memo["comments"]] == [(made["uid"], "Chose sage")]
    assert memo["reactions"] == {"❤️": [ben.name], "👍": [ana.name], "❤": [ana.name]}
    assert [(await mcp("react", id=uid, emoji="❤️", remove=True))["changed"] for _ in range(2)] == [True, False]
    assert len((await ben.memo(uid))["reactions"]) == 2
    await mcp("update", id=made["uid"], content="Chose olive")
    await mcp.fails("invalid", "react", id=uid, emoji="nice")
    await mcp.fails("too_large", "comment", id=uid, content="x" * 9000)
    await mcp.fails("not_found", "comment", id=await ben.add("private"), content="x")


async def test_links_keep_those_that_are_there(mcp, ana, ben):
    uid, *targets = [await ana.add(f"memo {n}") for n in range(8)]
    hidden, shared = await ben.add("secret"), await ben.add("shared", visibility="PUBLIC")

    async def linked(of=uid, name="links"):
        return {memo["uid"] for memo in (await mcp("get", id=of, include=["links"]))[name]}

    await ana.link(uid, shared)
    await asyncio.gather(*(mcp("link", id=uid, target=target) for target in targets))
    assert not (await mcp("link", id=uid, target=targets[0]))["changed"]
    for missing in ("nope", hidden):
        await mcp.fails("not_found", "link", id=uid, target=missing)
    await mcp.fails("invalid", "link", id=uid, target=uid)
    await mcp.fails("forbidden", "link", id=shared, target=uid)
    assert (await linked(), await linked(targets[0], "backlinks")) == ({shared, *targets}, {uid})
    await ben.change(shared, state="ARCHIVED")
    await mcp("link", id=uid, target=targets[0], remove=True)
    assert await linked() == set(targets[1:]), "an archived memo's snippet is its owner's alone"


async def test_a_failed_link_tells_what_was_there(mcp, ana, proxy):
    uid, old, new = [await ana.add("x") for _ in range(3)]
    await ana.link(uid, old)
    proxy.on("PATCH /relations", reply(500), ALWAYS)
    assert (await mcp.fails("unavailable", "link", id=uid, target=new))["linksBefore"] == [old]


async def test_attach_keeps_other_files_and_asks_which_twin(mcp, ana):
    uid = await ana.add("x")
    await ana.attach(uid, "a.txt", b"old")
    made = (await mcp("attach", id=uid, filename="a.txt", text="новый\r\n"))["attached"]
    await mcp("attach", id=uid, filename="b.bin", base64="data:application/x;base64,AAEC\n/w")
    assert sorted((file["filename"], file["size"]) for file in (await ana.memo(uid))["attachments"]) == [
        ("a.txt", "12"),
        ("a.txt", "3"),
        ("b.bin", "4"),
    ]
    assert (await mcp("read_file", id=uid, filename=made["id"]))["text"] == "новый\r\n"
    twins = (await mcp.fails("invalid", "attach", id=uid, filename="a.txt", remove=True))["candidates"]
    assert made["id"] in [twin["id"] for twin in twins]
    await mcp("attach", id=uid, filename=made["id"], remove=True)
    assert (await mcp("read_file", id=uid, filename="A.TXT"))["text"] == "old"
    await mcp.fails("invalid", "read_file", id=uid)
    await mcp.fails("invalid", "read_file", id=uid, filename="b.bin")
    await mcp.fails("not_found", "read_file", id=uid, filename="c.txt")
    for wrong in ({"filename": "../a", "text": "x"}, {"base64": "not base64!"}, {}, {"text": "x", "remove": True}):
        await mcp.fails("invalid", "attach", id=uid, **{"filename": "a.txt"} | wrong)
    assert len((await ana.memo(uid))["attachments"]) == 2


def picture(size, kind="PNG", mode="RGBA"):
    out = io.BytesIO()
    Image.new(mode, size).save(out, kind)
    return out.getvalue()


async def test_read_file_bounds_text_and_scales_images(mcp, ana):
    uid = await ana.add("x")
    await ana.attach(uid, "long.txt", b"x" * (files.MAX_TEXT + 1))
    text = await mcp("read_file", id=uid)
    assert (len(text["text"]), "first 65,536" in text["incomplete"]) == (files.MAX_TEXT, True)
    for name, size, expected in (("big.png", (4000, 1000), (1568, 392)), ("small.png", (10, 10), (10, 10))):
        await mcp("attach", id=uid, filename=name, base64=base64.b64encode(picture(size)).decode())
        _, block = (await mcp.raw("read_file", id=uid, filename=name))["content"]
        image = Image.open(io.BytesIO(base64.b64decode(block["data"])))
        assert (image.size, block["mimeType"]) == (expected, f"image/{image.format.lower()}")
    for name, data, code in (
        ("bomb.png", picture((9000, 9000), mode="1"), "too_large"),
        ("fake.png", b"text", "invalid"),
    ):
        await mcp("attach", id=uid, filename=name, base64=base64.b64encode(data).decode())
        await mcp.fails(code, "read_file", id=uid, filename=name)


async def test_the_token_does_not_follow_a_files_redirect(mcp, ana, proxy):
    uid = await ana.add("x")
    await ana.attach(uid, "a.txt")
    proxy.on("GET /file/.*", reply(307, "", Location=f"{proxy.url}/bucket?signature=secret"), ALWAYS)
    assert "secret" not in (await mcp.fails("unavailable", "read_file", id=uid))["message"]
    assert proxy.seen("GET /bucket") == []


async def test_other_peoples_memos(mcp, ana, ben, monkeypatch):
    monkeypatch.setattr(sources, "SHARED_SECONDS", 0.2)
    word = f"word{ana.name}"
    hers, his = await ana.add(word, at=T), await ben.add(word, at=T + 1, visibility="PROTECTED")
    await ben.add(word)
    assert await mcp.found(query=word, author="Me") == await mcp.found(author=ana.name) == [hers]
    assert await mcp.found(query=word, author="anyone", state="ALL") == [his, hers]
    assert [(hit["uid"], hit["creator"]) for hit in (await mcp("search", author=f"@{ben.name}"))["memos"]] == [
        (his, ben.name)
    ]
    await ben.change(his, visibility="PRIVATE")
    await asyncio.sleep(0.3)
    assert await mcp.found(author=f"@{ben.name}") == []
    for nobody in ("nobody", 'x" || "'):
        assert "no user" in (await mcp.fails("invalid", "search", author=nobody))["message"]


async def test_saved_views(mcp, ana, ben, proxy):
    uids = [await ana.add(text, at=T + n) for n, text in enumerate(["tea", "cake", "tea time", "soup"])]
    await ben.add("cake", visibility="PUBLIC")
    await ana.save_view("Food", 'content.contains("tea") || content.contains("cake")')
    await ana.save_view("Broken", "pinned || true")
    assert await mcp.all_found(view=" food", pageSize=2) == uids[2::-1]
    assert await mcp.found(view="Food", query="time") == [uids[2]]
    assert (await mcp.fails("invalid", "search", view="Drink"))["candidates"] == ["Food", "Broken"]
    assert "'Broken'" in (await mcp.fails("invalid", "search", view="Broken"))["message"]
    proxy.on("GET /memos", reply(400, {"code": 3, "message": "invalid filter"}), ALWAYS)
    assert "the view 'Food'" in (await mcp.fails("invalid", "search", view="Food", date="today"))["message"]


@pytest.mark.both_sources
async def test_full_texts_count_as_read_up_to_a_cap(mcp, ana, monkeypatch):
    monkeypatch.setattr(reads, "FULL_BYTES", 1000)
    cut, shown = [await ana.add("x" * 600, at=T + n) for n in range(2)]
    page = await mcp("search", full=True)
    assert (page["memos"][0]["content"], "content" in page["memos"][1], "incomplete" in page) == (
        "x" * 600,
        False,
        True,
    )
    await mcp("update", id=shown, content="y")
    await mcp.fails("conflict", "update", id=cut, content="y")


async def test_account(start, ana):
    await ana.save_view("Pinned", "pinned")
    account = await (await start(memos_timezone="Asia/Tokyo"))("account", input="invented")
    assert (
        account.items() >= {"user": ana.name, "sizeLimit": 8192, "timezone": "Asia/Tokyo", "views": ["Pinned"]}.items()
    )
    assert account["now"].endswith("+09:00")
    assert account["memosVersion"] == (await ana.ok("GET", "/instance/profile"))["version"]


async def test_books(start, ana, ben):
    mcp, slug = await start(toolsets="books"), f"poems-{ana.name}"
    tag = f"#book/{slug}"
    await ana.add(f"# The **Poems** {tag}\nOur best.\n\n#misc", at=T, pinned=True, visibility="PUBLIC")
    await ana.add("#book/old\nOld one", pinned=True, state="ARCHIVED")
    await ana.add("no cover #book/draft")
    await ben.add("His #book/his", pinned=True, visibility="PUBLIC")
    own = await ana.add(f"{tag} " + "x" * 3000, at=T + 1)
    approved, waiting, other = [await ben.add(f"{tag}", at=T + 2 + n, visibility="PROTECTED") for n in range(3)]
    await ben.add(f"{tag} private")
    await ana.react(approved, "👍")
    await ben.react(waiting, "👍")
    await ana.react(other, "👎")
    book = {"slug": slug, "title": "The Poems", "lifecycle_state": "active", "visibility": "PUBLIC"}
    archived = {"slug": "old", "title": "Old one", "lifecycle_state": "archived", "visibility": "PRIVATE"}
    assert await mcp("list_books") == {"books": [archived, book]}
    assert await mcp("get_book", slug=tag.upper()) == book | {"description": "Our best."}
    entries = (await mcp("list_submissions", slug=slug))["submissions"]
    assert [(each["id"], each["contributor_name"], len(each["text"])) for each in entries] == [
        (approved, ben.name, len(tag)),
        (own, ana.name, 2000),
    ]
    assert entries[1]["created_at"] == "2023-11-14T22:13:21Z"
    assert "newest 1 of 2" in (await mcp("list_submissions", slug=slug, limit=0))["incomplete"]
    unknown = await mcp.fails("not_found", "get_book", slug="nothing")
    for tool, other_slug in (("get_book", "his"), ("list_submissions", "his"), ("get_book", "draft")):
        assert await mcp.fails("not_found", tool, slug=other_slug) == unknown
