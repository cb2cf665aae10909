"""Finding a note from a question."""

import pytest

from service.notebook import search as searching
from service.notebook import sources

T = 1_700_000_000
FILLER = "Some unrelated line about gardening and weather.\n"


@pytest.fixture
def notes(ana):
    async def add(*texts):
        return [await ana.add(text, at=T + n) for n, text in enumerate(texts)]

    return add


@pytest.mark.parametrize(
    ("content", "queries"),
    [
        ("Design of the billing API", ["API design", "designing APIs?", "what is the design of billing"]),
        ("Купить Молоко #Дом", ["молоко", "МОЛОКА", "#дом"]),
        ("Зелёная ёлка", ["елка"]),
        ("cafe\u0301 in Zu\u0308rich", ["café", "cafe", "ZÜRICH", "zurich"]),
        ("İstanbul, Hauptstraße", ["istanbul", "hauptstrasse"]),
        (
            "周末给路由器升级openwrt固件",
            ["固件", "路由器", "openwrt", "器", "我什么时候升级了路由器？", "ＯｐｅｎＷｒｔ固件"],
        ),
        ("週末にルーターを更新した", ["ルーター", "ﾙｰﾀｰ", "更新"]),
        ("주말에 라우터를 업데이트했다", ["라우터", "업데이트"]),
        ("हिन्दी में नोट", ["हिन्दी"]),
        ("Boiler serial QX-7", ["QX-7", "qx7", "qx 7", "boiler's serial"]),
        ("call get_user first", ["get_user", "getUser", "get_user()"]),
        ("call getUserName first", ["getusername", "get_user_name", "username"]),
        ("We bought a bicycle", ["when did we buy it?", "bicycles"]),
        ("upgrade to v1.29.3", ["1.29.3", "v1.29.3"]),
        ("paid 1,250.00", ["1250", "1,250"]),
        ("We will try", ["try", "tries"]),
        ("Party 🎉", ["🎉", "party 🎉"]),
        ("to be or not to be", ["to be or not to be", '"not to"']),
        ("never run rm -rf /", ["rm -rf", "-rf"]),
        ("set a:b NOT c^2 [x TO y]", ["a:b", "NOT", "c^2", "[x TO y]"]),
        ("key " + "ab12" * 30, ["ab12" * 30]),
        ("what??? really", ["???"]),
    ],
)
async def test_found_and_nothing_else(mcp, notes, content, queries):
    uid, _ = await notes(FILLER * 5 + content + "\n" + FILLER * 5, "Lentil soup, 250 g")
    for query in queries:
        (hit,) = (await mcp("search", query=query))["memos"]
        assert hit["uid"] == uid, query
        assert content.split()[-1][-2:] in hit["snippet"].replace("ü", "u\u0308"), (query, hit)
        assert len(hit["snippet"]) <= 160


@pytest.mark.parametrize(
    ("query", "first", "second"),
    [
        ("50%", "50% off", "500 off, and 50 more"),
        ("a_b", "tag a_b here and some more words", "tag a-b"),
        ("c++", "learning C++ slowly, a bit each day", "C, then C#, then C again"),
        ("QX-7", "serial QX-7", "serial QX-8, row 7"),
        ("billing api", "the billing API is slow", "billing " + "word " * 80 + "API"),
        ("red bicycle", "a red bicycle and many other things besides", "bicycle bicycle bicycle"),
        ("postgres", "postgres " + "word " * 30, "PostgreSQL"),
        ("#work", "we go with it, after a long talk #work", "work work #diary"),
        ("1.29.3", "Kubernetes upgrade to v1.29.3 is done", "Lunch 1/29, 3"),
        ("dentist last week", "dentist, and a few more words", "last weekly run"),
        ("когда я был у стоматолога?", "Стоматолог в четверг", "Когда я был у бабушки"),
        ("Wann muss ich zum Zahnarzt?", "Termin beim Zahnarzt", "Wann muss ich los?"),
        ("IT budget", "IT budget", "budget"),
    ],
)
async def test_which_comes_first(mcp, notes, query, first, second):
    uids = await notes(first, second)
    assert (await mcp.found(query=query))[0] == uids[0]


async def test_a_question_finds_its_line_among_others_on_the_subject(mcp, notes):
    others = [f"Postgres tuning note {n}: vacuum Postgres often." for n in range(30)]
    line = "Decision: we go with Postgres"
    uid, *_ = await notes(f"{FILLER * 8}{line}\n{FILLER * 8}", *others)
    reply = await mcp("search", query="when did we decide on Postgres?")
    best, *rest = reply["memos"]
    assert (best["uid"], best["createTime"], reply["totalFound"]) == (uid, "2023-11-14T22:13:20Z", 1)
    assert best["snippet"].startswith(f"…{line}")
    assert ("partial" in best, {memo["partial"] for memo in rest}) == (False, {True})


async def test_a_named_date_favours_the_memos_of_then(mcp, ana):
    uids = [await ana.add("dentist visit", at=f"{day}T12:00:00Z") for day in ("2023-05-08", "2023-05-20", "2024-03-08")]
    assert await mcp.found(query="dentist") == uids[::-1]
    for query, best in (
        ("dentist on 8 May 2023", 0),
        ("dentist 2023-05-08", 0),
        ("dentist in May", 1),
        ("dentist 2023", 1),
    ):
        assert (await mcp.found(query=query))[0] == uids[best], query
    assert await mcp.found(query="May 2023") == []


async def test_quoted_text_and_urls_are_literal(mcp, notes):
    url = "https://a.example/docs/intro?x=1"
    saved, api, _ = await notes(f"Read {url} soon", "the Billing\nAPI is slow", "API for billing, a.example docs")
    for query in (url, f"({url})", "https://a.example/docs", f"read {url}"):
        assert await mcp.found(query=query) == [saved], query
    for query in ("https://a.example/docs/other", "read https://b.example/docs", '"api billing"'):
        assert await mcp("search", query=query) == {"memos": [], "totalFound": 0, "archivedFound": 0}, query
    assert await mcp.found(query='"billing api"') == await mcp.found(query='"illing ap" docs') == [api]
    misquoted = await mcp("search", query='is the "billing service" slow?')
    assert (misquoted["memos"][0]["uid"], misquoted["memos"][0]["partial"], misquoted["totalFound"]) == (api, True, 0)


async def test_stop_words_alone_match_nothing_beside_other_words(mcp, notes):
    await notes("what is the plan for the day", "the car is red")
    for query in ("what is the zeppelin?", "cat", "QX-9", "12345", "硬件", "what kind of notes about zeppelins"):
        assert await mcp.found(query=query) == [], query


@pytest.mark.parametrize(
    ("query", "meant"),
    [
        ("meetign", "meeting"),
        ("kubrenetes", "Kubernetes"),
        ("kuberentis", "Kubernetes"),
        ("kube", "Kubernetes"),
        ("wrt", "OpenWrt"),
    ],
)
async def test_typos_and_word_parts_are_tried_when_nothing_matches(mcp, notes, query, meant):
    uid, _ = await notes(f"{FILLER * 5}meeting on Kubernetes and OpenWrt", "something else")
    reply = await mcp("search", query=query)
    assert ([hit["uid"] for hit in reply["memos"]], reply["corrected"]) == ([uid], {query: [meant]})
    assert meant in reply["memos"][0]["snippet"]


@pytest.mark.parametrize(
    ("word", "inside"),
    [("Arzt", "beim Zahnarzt"), ("backup", "the back-up job"), ("exception", "NullPointerException")],
)
async def test_compounds_follow_the_word_itself(mcp, notes, word, inside):
    uids = await notes(f"just {word}", inside)
    hits = (await mcp("search", query=word))["memos"]
    assert [(hit["uid"], "partial" in hit) for hit in hits] == [(uids[0], False), (uids[1], True)]


async def test_a_guess_is_no_full_match_and_a_strict_search_points_to_ranking(mcp, notes):
    await notes("wine in the locker")
    assert await mcp.found(query="docker") == []
    reply = await mcp("search", query="wife")
    assert (reply["memos"][0]["partial"], reply["totalFound"]) == (True, 0)
    assert "Without sort" in (await mcp("search", query="wines", sort="newest"))["hint"]


async def test_a_word_that_occurs_is_not_corrected(mcp, notes):
    bread, _, both = await notes("bread", "breed", "breed backup")
    assert await mcp.found(query="bread") == [bread]
    await mcp("delete", id=bread)
    assert "corrected" in await mcp("search", query="bread")
    reply = await mcp("search", query="bread backup")
    assert (reply["memos"][0]["uid"], reply["memos"][0]["partial"], "corrected" in reply) == (both, True, False)


async def test_comments_and_file_names_lead_to_their_memo(mcp, ana, ben):
    uid = await ana.add("Which paint for the hall?", visibility="PROTECTED")
    await ben.comment(uid, f"{FILLER * 6}Chose sage")
    await ana.attach(uid, "invoice-2026.pdf")
    await ana.comment(await ben.add("his", visibility="PROTECTED"), "sage on his memo")

    async def snippets(query):
        return [(hit["uid"], hit["snippet"]) for hit in (await mcp("search", query=query))["memos"]]

    assert await snippets("sage") == [(uid, f"Which paint for the hall? [comment by {ben.name}] …Chose sage")]
    assert await snippets("invoice") == [(uid, "Which paint for the hall? [file] invoice-2026.pdf")]
    assert await snippets("paint") == [(uid, "Which paint for the hall?")]
    assert await mcp.found(query="sage", sort="newest") == []


async def test_conditions_and_totals(mcp, ana):
    old = await ana.add("Boiler serial QX-7 #home", at=T, state="ARCHIVED")
    new = await ana.add("Boiler serial QX-9 #flat", at=T + 86_400)
    partly = await ana.add("Boiler service #home", at=T)

    async def summary(**arguments):
        reply = await mcp("search", **{"query": "boiler serial"} | arguments)
        return [hit["uid"] for hit in reply["memos"]], reply["totalFound"], reply.get("archivedFound")

    assert await summary() == ([new, partly], 1, 1)
    assert await summary(state="ALL") == ([new, old, partly], 2, None)
    assert await summary(tags=["home"]) == ([partly], 0, 1)
    assert await summary(date="2023-11-15") == ([new], 1, 0)
    assert await summary(sort="oldest") == ([new], 1, 1)
    assert await summary(query="", sort="relevance", pageSize=1) == ([new], 2, 1)
    assert await summary(query="boil", sort="newest", pageSize=1) == ([new], 2, 1)


@pytest.mark.both_stores
async def test_pages_slice_one_ranking_whatever_changes(start, ana, setup):
    mcp = await start()
    other = await start() if setup else mcp
    for n in range(60):
        await ana.add("apple " * (1 + n % 7) + "word " * n, at=T + n)
    order = await mcp.found(query="apple", pageSize=100)
    first = await mcp("search", query="apple", pageSize=25)
    await mcp("create", content="apple apple apple")
    await mcp("delete", id=order[0])
    await mcp("delete", id=order[30])
    await mcp("update", id=order[31], state="ARCHIVED")
    await mcp("update", id=order[32], content="pear", rev=(await mcp("get", id=order[32]))["rev"])
    rest = await other.all_found(query="apple", pageSize=25, pageToken=first["nextPageToken"])
    assert [hit["uid"] for hit in first["memos"]] + rest == order[:30] + order[33:]


async def test_a_long_ranking_is_paged_to_its_end_or_says_that_it_was_cut(start, ana, monkeypatch):
    monkeypatch.setattr(searching, "_FIRST_DEPTH", 8)
    uids = [await ana.add(f"apple {n}", at=T + n * 86_400) for n in range(80)]
    assert await (await start()).all_found(query="apple", pageSize=7) == uids[::-1]
    monkeypatch.setattr(searching, "MAX_RANKED", 10)
    mcp = await start()
    token = (await mcp("search", query="apple", pageSize=7))["nextPageToken"]
    last = await mcp("search", query="apple", pageSize=7, pageToken=token)
    assert (len(last["memos"]), "nextPageToken" in last, "Only the best" in last["incomplete"]) == (3, False, True)


async def test_an_expired_token_says_to_search_again(mcp, notes, monkeypatch):
    monkeypatch.setattr(sources, "_RANKING_SECONDS", 0)
    uids = await notes("apple", "apple apple", "apple pie")
    token = (await mcp("search", query="apple", pageSize=1))["nextPageToken"]
    assert len(await mcp.found(query="apple", pageToken=token)) == 2, "the same ranking can be had again"
    await mcp("delete", id=uids[0])
    assert "Search again" in (await mcp.fails("invalid", "search", query="apple", pageToken=token))["message"]
