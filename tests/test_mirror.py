"""The mirror follows Memos, within its limits."""

import asyncio
import random
import threading

import pytest

from service.mirror import mirror, mirrors
from service.notebook import identity
from service.text.dates import iso
from tests.harness.mcp import metric
from tests.harness.memos import User
from tests.harness.processes import eventually
from tests.harness.proxy import ALWAYS, Gate, reply

T = 1_700_000_000


@pytest.fixture
async def followed(start, proxy):
    """A gateway that hears Memos' feed, and has no TTL to fall back on."""
    proxy.feed = True
    return await start(cache_ttl=3600)


def asked(proxy):
    """What Memos was asked about memos since the last look."""
    lines = [request.line.removeprefix("GET /api/v1/") for request in proxy.seen("GET /memos.*")]
    proxy.requests.clear()
    return lines


async def test_once_built_it_answers_without_memos_and_fetches_only_what_changed(followed, ana, proxy):
    mcp, uid = followed, await ana.add("old #a", at=T)
    assert (await mcp.found(query="old"), asked(proxy)) == ([uid], ["memos", "memos"])
    await asyncio.gather(mcp("search", tags=["a"]), mcp("get", id=uid), mcp("tags"))
    assert asked(proxy) == []
    await ana.change(uid, content="new #b")  # which leaves updateTime alone
    assert await eventually(lambda: mcp.found(query="new")) == [uid]
    assert (await mcp.found(query="old"), (await mcp("tags"))["tags"][0]["name"]) == ([], "b")
    assert asked(proxy) == [f"memos/{uid}"]


async def test_after_a_burst_it_lists_again(mcp, ana, proxy):
    await mcp("search")
    uids = [(await mcp("create", content="x"))["uid"] for _ in range(mirror.BURST + 1)]
    asked(proxy)
    assert (await mcp.found(pageSize=100, sort="oldest"), asked(proxy)) == (uids, ["memos", "memos"])


async def test_without_the_feed_an_old_mirror_lists_again_before_it_answers(start, ana):
    mcp, uid = await start(cache_ttl=1), await ana.add("one", at=T)
    comment = await ana.comment(uid, "sage")
    await mcp("search")
    await asyncio.sleep(0.7)
    await ana.change(uid, content="two")
    await ana.change(comment, content="olive")
    await mcp("search", query="two")  # cached, but only for what is left of the listing's second
    await asyncio.sleep(0.35)
    assert await mcp.found(query="two") == await mcp.found(query="olive") == [uid]


async def test_with_the_feed_it_renews_itself_in_the_background(start, ana, proxy, monkeypatch):
    monkeypatch.setattr(mirror, "_DUTY", 1)
    proxy.feed = True
    mcp, uid = await start(cache_ttl=1.5), await ana.add("x")
    await ana.comment(uid, "kept")
    assert await mcp.found(query="kept") == [uid]
    await ana.attach(uid, "unannounced.txt")
    asked(proxy)
    await eventually(lambda: len(proxy.seen("GET /memos")) >= 3)
    gate = Gate()
    proxy.on("GET /memos", gate)
    await gate.reached.wait()
    assert await mcp.found(query="unannounced") == [uid]
    assert set(asked(proxy)) == {"memos"}, "comments are not fetched again"


async def test_a_costly_listing_is_renewed_seldom(start, proxy):
    async def slowly(request, forward):
        await asyncio.sleep(0.1)
        return await forward()

    proxy.feed = True
    proxy.on("GET /memos", slowly, ALWAYS)
    mcp = await start(cache_ttl=0.3)
    await mcp("search")
    await asyncio.sleep(1.5)
    await mcp("search", query="x")
    assert asked(proxy) == ["memos", "memos"]


async def test_comments_follow_the_feed(followed, ana, ben, proxy):
    mcp, uid, quiet = followed, await ana.add("a", visibility="PUBLIC"), await ana.add("b")
    await ana.comment(quiet, "untouched")
    await mcp("search", query="untouched")
    asked(proxy)
    comment = await ben.comment(uid, "sage")
    assert await eventually(lambda: mcp.found(query="sage")) == [uid]
    await ben.change(comment, content="olive")
    assert await eventually(lambda: mcp.found(query="olive")) == [uid]
    await ben.remove(comment)

    async def gone():
        return await mcp.found(query="olive") == []

    await eventually(gone)
    assert [line for line in asked(proxy) if quiet in line or line == "memos"] == []


async def test_unread_comments_are_owned_up_to(mcp, ana, proxy, monkeypatch):
    monkeypatch.setattr(mirrors, "WAIT_SECONDS", 0.5)
    uid, gate = await ana.add("paint"), Gate()
    await ana.comment(uid, "sage")
    proxy.on("GET /comments", gate)
    await mcp("tags")
    assert "comments are still being read" in (await mcp("search", query="sage"))["incomplete"]
    gate.open.set()
    assert await mcp.found(query="sage") == [uid]


async def test_a_scan_answers_while_it_is_built_and_that_reply_is_not_kept(mcp, ana, ben, proxy, monkeypatch):
    monkeypatch.setattr(mirrors, "WAIT_SECONDS", 0.5)
    uids, gate = [await ana.add("red apples", at=T + n) for n in range(3)], Gate()
    proxy.on("GET /memos", gate)
    early = await mcp("search", query="red apple", pageSize=2)
    assert ([hit["uid"] for hit in early["memos"]], "totalFound" in early) == (uids[:0:-1], False)
    assert "newest first" in early["unranked"]
    assert "unranked" not in await mcp.using(ben.token)("search", query="x")
    gate.open.set()
    assert "unranked" not in await mcp("search", query="red apple", pageSize=2)
    assert await mcp.found(query="red apple", pageToken=early["nextPageToken"]) == uids[:1]


@pytest.mark.parametrize("action", ["update", "delete"])
async def test_a_write_during_a_listing_is_not_undone_by_it(start, ana, proxy, action):
    proxy.feed = True
    mcp, uid, gate = await start(cache_ttl=2), await ana.add("x", pinned=True), Gate(late=True)
    assert await mcp.found(pinned=True) == [uid]
    proxy.on("GET /memos", gate)
    await gate.reached.wait()
    await mcp(action, id=uid, **({"pinned": False} if action == "update" else {}))
    made = (await mcp("create", content="new"))["uid"]
    assert await mcp.found(pinned=True) == []
    listings = await metric(mcp, "memos_gateway_mirror_listing_duration_seconds_count")
    gate.open.set()

    async def listed():
        return await metric(mcp, "memos_gateway_mirror_listing_duration_seconds_count") > listings

    await eventually(listed)
    assert (await mcp.found(pinned=True, pageSize=5), await mcp.found(query="new")) == ([], [made])


async def test_a_dead_tokens_listing_is_not_taken_for_deletions(start, ana, monkeypatch):
    monkeypatch.setattr(identity, "HOLD_SECONDS", 60)
    mcp, (token, revoke) = await start(cache_ttl=0.3), await ana.new_token()
    uids = [await ana.add("open", at=T + 1, visibility="PUBLIC"), await ana.add("private", at=T)]
    assert await mcp.found() == await mcp.using(token).found() == uids
    await revoke()
    await asyncio.sleep(0.3)
    await mcp.using(token).fails("unauthorized", "search")
    assert await metric(mcp, "memos_gateway_mirror_memos") == 2
    assert await mcp.found() == uids


async def test_a_memo_that_memos_cannot_give_does_not_block_it(mcp, proxy):
    await mcp("search")
    uid = (await mcp("create", content="apples"))["uid"]
    proxy.on(f"GET /memos/{uid}", reply(500), ALWAYS)
    assert await mcp.found() == [uid]
    assert (await mcp("search", query="apple"))["totalFound"] == 1


async def test_a_users_tokens_share_one_mirror(mcp, ana, proxy):
    uid, other = await ana.add("x"), mcp.using((await ana.new_token())[0])
    assert await asyncio.gather(mcp.found(), other.found()) == [[uid]] * 2
    assert asked(proxy) == ["memos", "memos"]


@pytest.mark.real_memos
async def test_whoever_takes_a_freed_user_name_gets_none_of_its_memos(mcp, ana, http):
    uid = await ana.add("hers")
    assert await mcp.found() == [uid]
    await ana.ok("PATCH", f"/users/{ana.name}", {"username": f"{ana.name}x"}, updateMask="username")
    heir = mcp.using((await User.register(http, ana.url, ana.name)).token)
    await heir.fails("not_found", "get", id=uid)
    assert await heir.found() == []
    assert (await mcp.attempt("search", query="hers"))[1].get("memos") != []


async def test_memory_is_bounded(start, ana, ben, admin, proxy, monkeypatch):
    mcp = await start(mirror_memory_mb=1)
    for user, count in ((ana, 40), (ben, 40)):
        for _ in range(count):
            await user.add("apple " * 1300)
    assert "unranked" not in await mcp("search", query="apple")
    assert "unranked" in await mcp.using(ben.token)("search", query="apple"), "an active user is not evicted"
    asked(proxy)
    await mcp.using(ben.token)("search", query="apple")
    assert asked(proxy) == []
    assert 2**19 < await metric(mcp, "memos_gateway_mirror_bytes") <= 2**20

    monkeypatch.setattr(mirrors, "_ACTIVE_SECONDS", 0)
    mcp = await start(mirror_memory_mb=1)
    for user in (ana, ben):
        assert "unranked" not in await mcp.using(user.token)("search", query="apple")
    assert await metric(mcp, "memos_gateway_mirrors") == 1


async def test_an_idle_mirror_goes_and_leaves_no_thread(mcp, ana, monkeypatch):
    threads = set(threading.enumerate())
    await ana.add("x")
    await mcp("search")
    assert await metric(mcp, "memos_gateway_mirror_age_seconds") > 0
    await eventually(lambda: set(threading.enumerate()) <= threads)
    monkeypatch.setattr(mirrors, "IDLE_SECONDS", 0)

    async def evicted():
        return await metric(mcp, "memos_gateway_mirrors") == 0

    assert await eventually(evicted)


WORDS = [
    "apple",
    "Apples",
    "pear",
    "bread",
    "breed",
    "Straße",
    "固件升级",
    "QX-7",
    "50%",
    "#a",
    "#A/b",
    "#дом",
    "\n- [ ] do",
]


def random_search(rng):
    options = {
        "query": [*WORDS[:9], "apple pear", '"pear bread"', "aple", "固件", "sage", "ppl"],
        "tags": [["a"], ["a/b"], ["-a"], ["дом", "-a/b"]],
        "anyTags": [["a/b", "дом"]],
        "state": ["ALL", "ARCHIVED"],
        "visibility": [["PUBLIC"], ["PRIVATE", "PROTECTED"]],
        "date": ["2023-11-14", "2023-11-15", "today"],
        **{flag: [True, False] for flag in ("pinned", "hasIncompleteTasks", "hasAttachments")},
    }
    chosen = ["query"] * (rng.random() < 0.6) + rng.sample(sorted(options), rng.randint(0, 2))
    return {name: rng.choice(options[name]) for name in chosen}


@pytest.mark.parametrize("seed", range(3))
async def test_after_any_writes_it_agrees_with_a_fresh_mirror_and_with_the_scan(start, redis, ana, ben, proxy, seed):
    proxy.feed = True
    rng, uids, comments = random.Random(seed), [], []
    replicas = [await start(redis_url=redis.url, cache_ttl=3600) for _ in range(2)]
    scan = await start(cache_ttl=0)

    def text():
        return " ".join(rng.choices(WORDS, k=rng.randint(1, 6)))

    def fields():
        every = {"content": text(), "pinned": rng.random() < 0.5, "state": rng.choice(["NORMAL", "ARCHIVED"])}
        every |= {"visibility": rng.choice(["PRIVATE", "PUBLIC"]), "createTime": iso(T + rng.randrange(3) * 50_000)}
        return dict(rng.sample(sorted(every.items()), 2))

    async def write():
        mcp, roll, direct = rng.choice(replicas), rng.random(), rng.random() < 0.5
        uid = rng.choice(uids or [None])
        if roll < 0.35 or uid is None:
            uids.append(await ana.add(text(), at=T) if direct else (await mcp("create", content=text()))["uid"])
        elif roll < 0.7:
            if direct:
                await ana.attach(uid, "pear.txt") if roll < 0.45 else None
                await ana.change(uid, **fields())
            else:
                change = fields()
                if (await mcp.attempt("update", id=uid, **change))[0]:  # the conflict shows the text
                    await mcp("update", id=uid, **change)
        elif roll < 0.8:
            await (ana.remove(uid) if direct else mcp("delete", id=uid, force=True))
            uids.remove(uid)
        elif roll < 0.88:
            comments.append((await ana.request("POST", f"/memos/{uid}/comments", {"content": "sage"}))[1].get("name"))
        elif roll < 0.95 and comments:
            await ana.request(
                rng.choice(["PATCH", "DELETE"]), f"/{rng.choice(comments)}", {"content": text()}, updateMask="content"
            )
        else:
            await ben.add(text(), visibility="PUBLIC")
        if rng.random() < 0.3:
            await rng.choice(replicas)("search", **random_search(rng))

    async def ranked(mcp, search):
        page = await mcp("search", pageSize=100, **search)
        return {(hit["uid"], "partial" in hit) for hit in page["memos"]}, page["totalFound"], page.get("archivedFound")

    for _ in range(3):
        for _ in range(rng.randint(20, 60)):
            await write()
        marker = await ana.add("marker")
        for mcp in replicas:  # events come in order, so the rest have been heard too
            await eventually(lambda mcp=mcp, marker=marker: contains(mcp, marker))
        fresh, found = await start(), 0
        for _ in range(25):
            search, sort = random_search(rng), rng.choice(["newest", "oldest", "updated"])
            expected = await scan.all_found(sort=sort, pageSize=100, **search)
            found += len(expected)
            for mcp in replicas:
                assert await mcp.all_found(sort=sort, pageSize=7, **search) == expected, (sort, search)
                assert (await mcp("search", sort=sort, pageSize=2, **search))["totalFound"] == len(expected)
                assert await ranked(mcp, search) == await ranked(fresh, search), search
        assert found > 0
        assert await replicas[0]("tags", recursive=True) == await scan("tags", recursive=True)
        for uid in uids:
            assert await replicas[1]("get", id=uid) == await scan("get", id=uid)


async def contains(mcp, uid):
    return uid in await mcp.found(query="marker")
