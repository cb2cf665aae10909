"""Read-only mode, tag scopes and a second user hold for every tool, including those not yet written."""

import itertools

import orjson
import pytest

from service.tools import TOOLS
from tests.harness.mcp import message

ALL = "notes,api,books"
SECRET = "zqhush"


@pytest.fixture
async def world(ana):
    """Memos with all that can hang on one. Whatever is outside the tag `open` has SECRET in it."""
    text = f"# {SECRET}a\n- [ ] {SECRET}b @2026-05-01\n\n#{SECRET} #book/{SECRET}"
    uid = await ana.add(text, pinned=True, at="2026-05-01T12:00:00Z")
    inside = await ana.add("# Inside\n- [ ] task\n\n#open", at="2026-05-01T12:00:00Z")
    await ana.add(f"{SECRET}c #opener", state="ARCHIVED")
    comment, file = await ana.comment(uid, f"{SECRET}d"), await ana.attach(uid, f"{SECRET}e.txt", SECRET.encode())
    reaction = await ana.react(uid, "👍")
    await ana.link(uid, inside)
    await ana.link(inside, uid)
    await ana.save_view(f"{SECRET}f", "pinned")
    name, stored = f"memos/{uid}", {"name": file["name"], "filename": "a", "type": "text/plain"}
    return {
        "id": [uid, comment, inside],
        "memo": [uid, comment],
        "target": [uid, inside],
        "attachment": [file["name"]],
        "reaction": [reaction["name"].rpartition("/")[2]],
        "user": [ana.name],
        "author": ["anyone", ana.name],
        "query": ["zqhu", "zqhusha", "zqhusxa", '"hush"', "task"],
        "slug": [SECRET],
        "old": [SECRET, "open"],
        "parent": [SECRET, "book"],
        "filename": [file["name"].removeprefix("attachments/")],
        "find": ["zqhu"],
        "emoji": ["👍", "🎉"],
        "date": ["2026-05-01"],
        "updateMask": ["content"],
        "body": [
            {"content": "changed"},
            {"content": "new", "attachments": [stored]},
            {"attachments": []},
            {"relations": []},
            {"reaction": {"contentId": name, "reactionType": "🎉"}},
            {"filename": "a.txt", "type": "text/plain", "content": "YQ==", "memo": name},
        ],
    }


def calls(world):
    """For each tool, each mix of its required arguments: alone, and with each value of each other argument."""
    for tool in sorted(TOOLS, key=lambda tool: "delete" in tool.name):
        schema = tool.arguments.flat_schema()

        def values(name, schema=schema):
            field = schema["properties"][name]
            if name in world:
                return world[name]
            if field["type"] == "array":
                return [field["items"].get("enum", ["changed"])]
            return field.get("enum") or {"boolean": [True], "integer": [5], "string": ["changed"]}[field["type"]]

        required = schema.get("required", [])
        optional = [name for name in schema["properties"] if name not in required]
        extras = [{}, *({name: value} for name in optional for value in values(name))]
        extras.append({name: values(name)[0] for name in optional if name in ("text", "find")})
        for mix, extra in itertools.product(itertools.product(*map(values, required)), extras):
            yield tool, dict(zip(required, mix, strict=True)) | extra


async def walk(mcp, world):
    """The names of the tools that told a secret, and of those that succeeded."""
    told, succeeded = set(), set()
    for tool, arguments in calls(world):
        result = await mcp.raw(tool.name, **arguments)
        text = orjson.dumps(result).decode()
        for sent in arguments.values():  # repeating what the caller sent tells nothing
            text = text.replace(sent, "") if isinstance(sent, str) and SECRET in sent else text
        assert '\\"error\\":\\"internal' not in text, (tool.name, arguments)
        told |= {tool.name} if SECRET in text else set()
        succeeded |= set() if result["isError"] else {tool.name}
    for method, params in (
        ("resources/read", {"uri": f"memo://memos/{world['id'][0]}"}),
        (
            "completion/complete",
            {"ref": {"type": "ref/prompt", "name": "capture"}, "argument": {"name": "tags", "value": ""}},
        ),
    ):
        told |= {method} if SECRET in str(await mcp.send(message(method, params))) else set()
    return told, succeeded


async def hidden_state(ana, world):
    memos = [await ana.memo(uid) for uid in world["id"][:2]]
    for memo in memos:  # a link to it belongs to the memo inside the scope
        memo["relations"] = [
            (r["type"], r["relatedMemo"]["name"])
            for r in memo["relations"]
            if r["memo"]["name"] != f"memos/{world['id'][2]}"
        ]
    return memos


@pytest.mark.parametrize("how", ["setting", "header"])
async def test_read_only_mode_writes_nothing(start, world, proxy, how):
    mcp = await start(toolsets=ALL, read_only=how == "setting")
    mcp = mcp.using(X_MCP_Readonly="false" if how == "setting" else "true")
    told, succeeded = await walk(mcp, world)
    reading = {tool.name for tool in TOOLS if tool.read_only}
    assert succeeded == {tool["name"] for tool in await mcp.tools()} == reading
    assert told >= {"search", "get", "tags", "tasks", "read_file", "account", "resources/read"}, (
        "the walk can find a leak"
    )
    assert {request.line for request in proxy.requests if not request.line.startswith("GET")} <= {
        "POST /api/v1/users:batchGet"
    }
    assert "capture" not in str(await mcp.send(message("prompts/list")))


@pytest.mark.both_sources
@pytest.mark.parametrize("how", ["setting", "header"])
async def test_nothing_outside_a_tag_scope_shows_or_changes(start, ana, world, how):
    before, mcp = (
        await hidden_state(ana, world),
        await start(toolsets=ALL, tag_scope="#Open" if how == "setting" else ""),
    )
    for tool, arguments in calls(world):  # whatever this puts in the cache must not serve the scope
        if tool.read_only:
            await mcp.raw(tool.name, **arguments)
    mcp = mcp.using(X_MCP_Tags="open") if how == "header" else mcp
    page = await mcp("search")
    assert (page.get("totalFound", 1), page.get("archivedFound", 0), len(page["memos"])) == (1, 0, 1)
    told, succeeded = await walk(mcp, world)
    assert told == set()
    assert {"search", "get", "create", "edit", "comment", "delete"} <= succeeded
    assert not {tool.name for tool in TOOLS if tool.toolset == "api"} & (
        succeeded | {tool["name"] for tool in await mcp.tools()}
    )
    for memo in before:
        memo["relations"] = [relation for relation in memo["relations"] if relation[0] == "COMMENT"]
    assert await hidden_state(ana, world) == before  # but for its link to the memo inside, which the walk deleted
    assert all("#open" in memo["content"].lower() for memo in await ana.memos() if SECRET not in memo["content"])


@pytest.mark.parametrize("who", ["user", "admin"])
async def test_a_second_user_sees_and_changes_nothing(start, ana, ben, admin, world, who):
    before, mcp = await hidden_state(ana, world), await start(toolsets=ALL)
    for tool, arguments in calls(world):
        if tool.read_only:
            await mcp.raw(tool.name, **arguments)
    told, succeeded = await walk(mcp.using((ben if who == "user" else admin).token), world)
    # Memos itself shows an admin the names of everyone's files, and `api` passes on what it shows.
    assert told <= ({"attachment_get_attachment", "memo_list_memo_attachments"} if who == "admin" else set())
    assert "create" in succeeded
    assert await hidden_state(ana, world) == before


async def test_a_write_cannot_move_a_memo_out_of_scope(start, ana):
    mcp = await start(tag_scope="work")
    made = await mcp("create", content="word " * 3000)
    assert [(await ana.memo(uid))["tags"] for uid in made["parts"]] == [["work"]] * 2
    uid = (await mcp("create", content="note #work/a"))["uid"]
    await mcp.fails("forbidden", "update", id=uid, content="note `#work`")
    await mcp.fails("forbidden", "edit", id=uid, action="replace", find="#work/a", text="#home")
    assert (await mcp("rename_tag", old="work/a", new="home", apply=True))["failures"][0]["error"] == "forbidden"
    assert await ana.text(uid) == "note #work/a"
    assert "#a or #b" in (await (await start(tag_scope="a, b")).fails("forbidden", "create", content="x"))["message"]


async def test_headers_only_narrow(start, ana):
    uids = [
        await ana.add(text, at=1_700_000_000 + n) for n, text in enumerate(["#work/a/x", "#work/b", "#work", "#home"])
    ]
    mcp = await start(tag_scope="work/a,work/b", toolsets="notes")
    for header, expected in (("work", uids[:2]), ("#Work/a/x, home", uids[:1]), ("", uids[:2])):
        assert await mcp.using(X_MCP_Tags=header).found(sort="oldest") == expected
    for header in ("home", "{{TAGS}}", ","):
        assert "X-MCP-Tags" in (await mcp.using(X_MCP_Tags=header).fails("invalid", "search"))["message"]
    await mcp.using(X_MCP_Toolsets="notes,books").fails("forbidden", "list_books")
    await mcp.using(X_MCP_Readonly="{{UNSET}}").fails("forbidden", "create", content="x")
    assert "X-MCP-Toolsets" in (await mcp.using(X_MCP_Toolsets="all").send(message("tools/list")))["error"]["message"]


async def test_a_preview_warns_of_a_rename_out_of_the_scope(start, ana):
    await ana.add("#work/a")
    await ana.add("#work/a #work/b")
    mcp = await start(tag_scope="work")
    assert "warning" not in await mcp("rename_tag", old="work/a", new="work/c")
    assert (await mcp("rename_tag", old="work/a", new="job"))["warning"].startswith("1 would leave")
    assert (await mcp("rename_tag", old="work/a", new="job", apply=True))["failed"] == 1
